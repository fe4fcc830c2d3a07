//! The findings that oqx raises itself, for secrets on added lines.

use std::collections::{BTreeMap, HashMap};

use oqx_snapshot::redact::Certainty;
use oqx_snapshot::{Line, Manifest, Redaction, Severity, Side};

use super::{CONTEXT_LINES, change_to, excerpt, id, lines_of};
use crate::report::{Category, Finding, Source};

/// Uses the diff alone, so that a scan and a review give a secret the same id.
pub(crate) fn secret_findings(manifest: &Manifest) -> Vec<Finding> {
    let added: Vec<_> =
        manifest.redactions.iter().filter(|it| it.changed && it.side == Side::New).collect();
    let mut findings = Vec::new();
    for in_one_file in added.chunk_by(|one, next| one.path == next.path) {
        let lines = change_to(manifest, &in_one_file[0].path).into_iter().flat_map(lines_of);
        let lines: BTreeMap<u32, &Line> =
            lines.filter_map(|line| Some((line.new?, line))).collect();
        let mut seen = HashMap::<(&str, String), usize>::new();
        for secret in in_one_file {
            let near = secret.line.saturating_sub(CONTEXT_LINES)..=secret.line + CONTEXT_LINES;
            let near = lines.range(near).map(|(number, line)| (*number, start_of(line)));
            let excerpt = excerpt(near, secret.line, secret.line);
            let own = excerpt.iter().find(|shown| shown.line == secret.line);
            let text = own.map_or("", |shown| shown.text.trim());
            let earlier =
                seen.entry((&secret.rule, text.into())).and_modify(|n| *n += 1).or_default();
            let id = id::of(&secret.rule, &secret.path, text, *earlier);
            findings.push(Finding { id, excerpt, ..describe(secret) });
        }
    }
    findings
}

/// A line of a megabyte may hold thousands of secrets, each of which wants an excerpt.
fn start_of(line: &Line) -> String {
    String::from_utf8_lossy(&line.bytes[..line.bytes.len().min(4 * super::WIDEST_LINE)])
        .into_owned()
}

fn describe(secret: &Redaction) -> Finding {
    let rule = &secret.rule;
    let (severity, title, problem) = match secret.certainty {
        Certainty::Known => (
            Severity::High,
            format!("A secret is added ({rule})"),
            "The value has the format of a real credential.",
        ),
        _ => (
            Severity::Medium,
            format!("What may be a secret is added ({rule})"),
            "The value stands where a credential would.",
        ),
    };
    Finding {
        id: String::new(),
        source: Source::SecretScan,
        severity,
        category: Category::Security,
        file: secret.path.clone(),
        side: Side::New,
        line: secret.line,
        end_line: secret.end_line,
        title,
        problem: problem.into(),
        consequence: "Anyone who can read the repository or its history can use it.".into(),
        fix: "Load it from the environment or a secret store, and revoke it if it was ever pushed."
            .into(),
        in_change: true,
        ignored: false,
        excerpt: Vec::new(),
    }
}
