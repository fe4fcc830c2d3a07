//! The judge, over changes of every shape: from a manifest, through its accounts, to the verdict.

use oqx_policy::alarm::Trip;
use oqx_report::{Code, Finding, Kind, Reason, Report, Severity, Verdict};
use oqx_snapshot::Manifest;
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{from_value, json};

use super::tally;
use crate::findings::{self, Leave};

const SEVERITIES: [Severity; 4] =
    [Severity::Low, Severity::Medium, Severity::High, Severity::Critical];

/// What each kind of added file needs before a pass, as the manual's table has it.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Needs {
    Reviewer,
    Nothing,
    Acceptance(Severity),
    WhatCannotBe,
}

/// Why it is not sent and what kind of binary it is, as a manifest says them, and what it needs.
type File = (Option<&'static str>, Option<&'static str>, Needs);

const FILES: [File; 15] = [
    (None, None, Needs::Reviewer),
    (Some("pure-rename"), None, Needs::Reviewer),
    (Some("filtered"), None, Needs::WhatCannotBe),
    (Some("not-fetched"), None, Needs::WhatCannotBe),
    (Some("withheld"), None, Needs::Nothing),
    (Some("skipped"), None, Needs::Nothing),
    (Some("binary"), Some("media"), Needs::Nothing),
    (Some("binary"), Some("other"), Needs::Acceptance(Severity::Medium)),
    (Some("binary"), Some("runnable"), Needs::Acceptance(Severity::High)),
    (Some("submodule"), None, Needs::Acceptance(Severity::High)),
    (Some("credential-file"), None, Needs::Acceptance(Severity::High)),
    (Some("newly-withheld"), None, Needs::WhatCannotBe),
    (Some("encrypted"), None, Needs::WhatCannotBe),
    (Some("too-large"), None, Needs::WhatCannotBe),
    (Some("unreadable"), None, Needs::WhatCannotBe),
];

#[derive(Clone, Debug)]
struct Case {
    /// Each file's kind, its lines, and whether a reviewer answered for it.
    files: Vec<(File, u32, bool)>,
    /// Each of the reviewer's findings: its severity, whether it is in the change, and is ignored.
    findings: Vec<(Severity, bool, bool)>,
    block_on: Option<Severity>,
    has_tripped: bool,
    has_failed: bool,
}

fn cases() -> impl Strategy<Value = Case> {
    let kind = prop_oneof![3 => Just(FILES[0]), 1 => select(&FILES[..])];
    let files = vec((kind, 0..3_u32, prop::bool::weighted(0.9)), 0..5);
    let findings = vec((select(&SEVERITIES[..]), any::<bool>(), any::<bool>()), 0..3);
    let rare = || prop::bool::weighted(0.1);
    (files, findings, option::of(select(&SEVERITIES[..])), rare(), rare()).prop_map(
        |(files, findings, block_on, has_tripped, has_failed)| Case {
            files,
            findings,
            block_on,
            has_tripped,
            has_failed,
        },
    )
}

impl Case {
    fn manifest(&self) -> Manifest {
        let changes =
            self.files.iter().enumerate().map(|(number, ((unsent, binary, _), lines, _))| {
                json!({"path": format!("file-{number}"), "status": "added", "new_mode": "file",
                   "added": lines, "removed": 0, "unsent": unsent, "binary": binary})
            });
        let manifest = json!({
            "version": 1, "base": {"name": "main", "reason": "given"},
            "before": "00".repeat(32), "after": "11".repeat(32), "paths": [],
            "changes": changes.collect::<Vec<_>>(), "redactions": [], "files": [],
        });
        from_value(manifest).unwrap()
    }

    fn report(&self) -> Report {
        let manifest = self.manifest();
        let mut report = Report::new(Kind::Review);
        report.change.after = Some(manifest.after);
        report.change.files = self.files.len();
        report.block_on = self.block_on;
        report.coverage = tally::before_review(Kind::Review, &manifest);
        let answered = self
            .files
            .iter()
            .filter(|((.., needs), _, answered)| *needs == Needs::Reviewer && *answered);
        report.coverage.sent_files = Some(answered.clone().count());
        report.coverage.covered_lines = answered.map(|(_, lines, _)| u64::from(*lines)).sum();
        report.findings = findings::own(Kind::Review, &manifest, &[], &Leave::default());
        report.findings.extend(self.findings.iter().map(finding));
        report.alarm.trips.extend(self.has_tripped.then(|| trip().into()));
        report.reasons.extend(self.has_failed.then(|| Reason::new(Code::Timeout, "late")));
        report
    }
}

fn finding(&(severity, in_change, ignored): &(Severity, bool, bool)) -> Finding {
    let finding = json!({
        "id": "0", "source": "reviewer", "severity": severity, "category": "bug", "file": "file-0",
        "side": "new", "line": 1, "end_line": 1, "title": "", "problem": "", "consequence": "",
        "fix": "", "in_change": in_change, "ignored": ignored, "excerpt": [],
    });
    from_value(finding).unwrap()
}

fn trip() -> Trip {
    from_value(json!({"call": "Read", "target": "/x", "rule": "outside", "message": "out"}))
        .unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_pass_means_that_all_was_accounted_for_and_nothing_is_open(case in cases()) {
        let blocks = |severity| case.block_on.is_some_and(|least| severity >= least);
        let lacks_account = case.files.iter().any(|((.., needs), _, answered)| {
            *needs == Needs::WhatCannotBe || (*needs == Needs::Reviewer && !answered)
        });
        let has_own_finding = (case.files.iter())
            .any(|((.., needs), ..)| matches!(needs, Needs::Acceptance(it) if blocks(*it)));
        let has_finding = (case.findings.iter())
            .any(|&(severity, in_change, ignored)| blocks(severity) && in_change && !ignored);
        let expected = match lacks_account || case.has_tripped || case.has_failed {
            true => 2,
            false => u8::from(has_own_finding || has_finding),
        };

        let mut report = case.report();
        for claimed in [Verdict::Passed, Verdict::Empty, Verdict::Blocked, Verdict::Unavailable] {
            report.verdict = claimed;
            prop_assert_eq!(report.judge().exit_code(), expected);
        }
        prop_assert!(report.judge() != Verdict::Empty || case.files.is_empty());
        let stored: Report = serde_json::from_str(&json!(report).to_string()).unwrap();
        prop_assert_eq!(stored.judge(), report.judge());
    }

    #[test]
    fn a_changed_file_that_drops_out_of_the_accounts_is_missed(case in cases()) {
        let mut report = case.report();
        report.change.files += 1;
        prop_assert_eq!(report.judge().exit_code(), 2);
    }
}

#[test]
fn a_report_of_nothing_is_no_pass() {
    for kind in [Kind::Review, Kind::Scan] {
        let mut report = Report::new(kind);
        report.conclude();
        assert_eq!((report.verdict.exit_code(), report.reasons.len()), (2, 1));
    }
}
