//! Looks up the files and lines that an answer cites: in the manifest, never on disk.

use oqx_snapshot::{Manifest, RepoPath, Side, Status};

use super::{Answer, Claim, in_finding, parse};
use crate::round::Reply;

/// An answer that the alarm let through, of the right shape, citing only lines that exist.
pub(crate) struct Accepted {
    summary: String,
    findings: Vec<Cited>,
}

pub(crate) struct Cited {
    pub(crate) claim: Claim,
    pub(crate) path: RepoPath,
    pub(crate) side: Side,
}

impl Accepted {
    pub(crate) fn into_parts(self) -> (String, Vec<Cited>) {
        (self.summary, self.findings)
    }
}

pub(crate) fn check(reply: &Reply, manifest: &Manifest) -> Result<Accepted, Vec<String>> {
    let Answer { summary, findings: claims } = parse(reply.text())?;
    let (mut findings, mut faults) = (Vec::new(), Vec::new());
    for (index, claim) in claims.into_iter().enumerate() {
        match look_up(claim, manifest) {
            Ok(cited) => findings.push(cited),
            Err(fault) => faults.push(in_finding(index, &fault)),
        }
    }
    if faults.is_empty() { Ok(Accepted { summary, findings }) } else { Err(faults) }
}

fn look_up(claim: Claim, manifest: &Manifest) -> Result<Cited, String> {
    let deleted = || {
        let names = [RepoPath::new(&claim.file), RepoPath::parse(&claim.file)];
        let mut files = manifest.changes.iter();
        files.find(|file| file.status == Status::Deleted && names.contains(&file.path))
    };
    let (path, side, lines) = if let Some(entry) = manifest.find(&claim.file) {
        (&entry.path, Side::New, entry.lines)
    } else if let Some(file) = deleted() {
        (&file.path, Side::Old, file.removed)
    } else {
        let file = &claim.file;
        return Err(format!("the repository has no file {file:?}; give its path from the root"));
    };
    // Line 1 stands for the whole of a file that is empty or withheld.
    if claim.end_line() > lines.max(1) {
        return Err(format!("{path} has {lines} lines, so there is no line {}", claim.end_line()));
    }
    Ok(Cited { path: path.clone(), side, claim })
}
