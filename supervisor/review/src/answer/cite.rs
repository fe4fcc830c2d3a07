//! Looks up the files and lines that an answer cites: in the manifest, never on disk.

use oqx_snapshot::{Manifest, RepoPath, Side, Status};

use super::{Claim, Rejected, read};
use crate::round::Reply;

/// An answer that the alarm let through, of the right shape, citing only lines that exist.
pub(crate) struct Accepted {
    pub(crate) summary: String,
    pub(crate) findings: Vec<Cited>,
    /// Only [`check`] can make one.
    _checked: (),
}

pub(crate) struct Cited {
    pub(crate) claim: Claim,
    pub(crate) path: RepoPath,
    pub(crate) side: Side,
}

pub(crate) fn check(reply: &Reply, manifest: &Manifest) -> Result<Accepted, Rejected<Cited>> {
    let (summary, findings) = read(reply.text(), |claim| look_up(claim, manifest))?;
    Ok(Accepted { summary, findings, _checked: () })
}

/// Adds each earlier finding that the later ones do not make again, so that a correction, which a
/// fresh agent writes, cannot lose a sound one.
pub(crate) fn keep_unrepeated(later: &mut Vec<Cited>, mut earlier: Vec<Cited>) {
    earlier.retain(|earlier| !later.iter().any(|later| later.repeats(earlier)));
    later.extend(earlier);
}

impl Cited {
    fn repeats(&self, other: &Self) -> bool {
        let (one, two) = (&self.claim, &other.claim);
        (&self.path, one.category) == (&other.path, two.category)
            && one.severity >= two.severity
            && one.line <= two.end_line()
            && two.line <= one.end_line()
    }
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
