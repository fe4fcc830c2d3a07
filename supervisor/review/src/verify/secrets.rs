//! The secrets in a range. No statement is asked: two histories with the same ends differ in these.

use std::collections::HashMap;

use oqx_report::{Finding, Kind, Report};
use oqx_snapshot::{Buried, Change, Commit, Trace};

use super::standing::{Answer, Bench};
use crate::findings;
use crate::signed::Error;

/// The id and the answer of each finding that would block, by the commit that brings it.
pub(super) type Secrets = HashMap<String, Vec<(String, Answer)>>;

pub(super) fn search(range: &Change, commits: &[Commit], bench: &Bench) -> Result<Secrets, Error> {
    let manifest = range.scan(&drop)?;
    let buried = range.buried()?;
    let mut report = Report::new(Kind::Scan);
    report.findings = findings::own(Kind::Scan, &manifest, &buried, &bench.leave);
    findings::settle(&mut report.findings, &bench.leave);
    bench.settle(&mut report);
    let mut secrets = Secrets::new();
    for finding in &report.findings {
        let Finding { id, title, file, .. } = finding;
        if let Some(answer) = bench.answer(finding, format!("{title}: {file}, finding {id}")) {
            let commit = culprit(finding, &buried, commits);
            secrets.entry(commit).or_default().push((id.clone(), answer));
        }
    }
    Ok(secrets)
}

/// Always one of `commits`, so that no finding is lost.
fn culprit(finding: &Finding, buried: &[Buried], commits: &[Commit]) -> String {
    let is_in_file =
        |it: &&Buried| matches!(&it.trace, Trace::InFile(it) if it.path == finding.file);
    let named = finding.commit.as_ref().or(buried.iter().find(is_in_file).map(|it| &it.commit));
    let edits_it = |commit: &&Commit| {
        commit.parents.len() < 2 && commit.edits.iter().any(|edit| edit.path == finding.file)
    };
    let found = commits.iter().find(|commit| Some(&commit.id) == named);
    let found = found.or_else(|| commits.iter().rfind(edits_it)).or(commits.last());
    found.map(|commit| commit.id.clone()).unwrap_or_default()
}
