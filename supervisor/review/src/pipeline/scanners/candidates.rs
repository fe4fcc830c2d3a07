//! Scanners' hits as candidates: each is put to the reviewer, and stands unless it is refuted.

use std::collections::{BTreeMap, BTreeSet};

use oqx_insight::scanners::{Hit, without_repeats};
use oqx_report::{
    Category, Finding, Kind, Reason, Report, ReviewerFacts, ScannerFacts, Source, Stamp, State,
};
use oqx_snapshot::{Manifest, RepoPath, Side};
use oqx_state::scanners::{Heard, Scans, Whereabouts};

use crate::answer::Decision;
use crate::findings;
use crate::pipeline::memory::Memory;
use crate::pipeline::parts::Question;
use crate::pipeline::plan::{Need, Plan};
use crate::pipeline::rulings::Hearing;
use crate::scrub::Scrub;

/// All that the scanners add to a report.
#[derive(Clone, Default)]
pub(in crate::pipeline) struct Candidates {
    all: Vec<Candidate>,
    /// No reviewer will see them, and nobody has asked that they block all the same.
    never_block: bool,
    pub(super) scanners: Vec<ScannerFacts>,
    /// Each file, with a scanner that did not check it.
    pub(super) failed: BTreeSet<(usize, String)>,
    pub(super) warnings: Vec<String>,
    pub(super) reasons: Vec<Reason>,
}

#[derive(Clone)]
struct Candidate {
    /// Among the manifest's changes.
    file: usize,
    finding: Finding,
    whereabouts: Whereabouts,
    heard: Vec<Heard>,
}

/// The rulings on a hit, less the refutations by reviews that do not count now.
pub(super) fn counting(mut heard: Vec<Heard>, memory: &Memory, starts_afresh: bool) -> Vec<Heard> {
    heard.retain(|it| match it {
        Heard::Refuted { by, .. } => !starts_afresh && memory.counts(by),
        Heard::Unanswered | Heard::Holds { .. } => true,
    });
    heard
}

impl Candidates {
    pub(super) fn new(never_block: bool) -> Self {
        Self { never_block, ..Self::default() }
    }

    pub(super) fn set(
        &mut self,
        hits: BTreeMap<(usize, String), Vec<Hit>>,
        manifest: &Manifest,
        rulings: impl Fn(&str, &Whereabouts) -> Vec<Heard>,
    ) {
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for ((file, _), hits) in hits {
            by_file.entry(file).or_default().extend(hits);
        }
        for (file, hits) in by_file {
            for hit in without_repeats(hits) {
                let version = manifest.changes[file].new_id.clone();
                let whereabouts = Whereabouts { surroundings: hit.surroundings.clone(), version };
                let heard = rulings(&hit.id, &whereabouts);
                let mut finding = finding(&hit, &manifest.changes[file].path);
                if self.never_block {
                    finding.state = State::Unchecked;
                } else if !heard.is_empty() {
                    finding.state = State::Open;
                }
                finding.excerpt = findings::quoted(&manifest.changes[file], hit.line, hit.end_line);
                self.all.push(Candidate { file, finding, whereabouts, heard });
            }
        }
    }

    /// Sends a covered file after all, if it has a hit that no reviewer has been shown.
    pub(in crate::pipeline) fn ask_for_rulings(&self, plan: &mut Plan) {
        for candidate in self.all.iter().filter(|it| it.heard.is_empty()) {
            if let need @ Need::Carried(_) = &mut plan.needs[candidate.file] {
                *need = Need::Whole;
            }
        }
    }

    /// Those in the files that are sent which nobody has upheld, and this reviewer has not refuted.
    pub(in crate::pipeline) fn questions(
        &self,
        plan: &Plan,
        asked: &ReviewerFacts,
    ) -> Vec<Question> {
        let leaves_it_open = |heard: &Heard| match heard {
            Heard::Unanswered => true,
            Heard::Refuted { by, .. } => by.reviewer.name != asked.name,
            Heard::Holds { .. } => false,
        };
        let is_unruled = |it: &&Candidate| it.heard.iter().all(leaves_it_open);
        let sent = self.all.iter().filter(|it| plan.needs[it.file].is_review());
        let mut asked = Vec::from_iter(sent.filter(is_unruled));
        // Where a brief has no room for all, each gets its turn.
        asked.sort_by_key(|it| !it.heard.is_empty());
        asked.iter().map(|it| Question { finding: it.finding.clone(), file: it.file }).collect()
    }

    /// Takes in the answers of the review with this stamp, and keeps them.
    pub(in crate::pipeline) fn hear(&mut self, hearings: &[Hearing], stamp: &Stamp, scans: &Scans) {
        let mut kept = Ok(());
        for candidate in &mut self.all {
            let id = &candidate.finding.id;
            let mut heard = Vec::new();
            for hearing in hearings.iter().filter(|hearing| hearing.asked.contains(id)) {
                heard.push(Heard::Unanswered);
                for ruling in hearing.rulings.iter().filter(|ruling| ruling.id == *id) {
                    let reason = ruling.reason.clone();
                    heard.extend(match ruling.decision {
                        Decision::Holds => Some(Heard::Holds { reason }),
                        Decision::Refuted => {
                            Some(Heard::Refuted { reason, by: stamp.clone().into() })
                        }
                        // The scanner has just found it there.
                        Decision::Fixed => None,
                    });
                }
            }
            for heard in &heard {
                kept = kept.and(scans.keep_ruling(id, &candidate.whereabouts, heard));
            }
            candidate.heard.extend(heard);
        }
        self.warnings.extend(kept.err().map(|error| format!("rulings were not kept: {error}")));
    }

    /// Takes in the hits that a second reviewer was given, with its rulings.
    pub(in crate::pipeline) fn add(&mut self, mut other: Self) {
        for theirs in other.all {
            match self.all.iter_mut().find(|it| it.finding.id == theirs.finding.id) {
                Some(same) => same.heard.extend(theirs.heard),
                None => self.all.push(theirs),
            }
        }
        other.scanners.retain(|theirs| self.scanners.iter().all(|it| it.name != theirs.name));
        other.warnings.retain(|warning| !self.warnings.contains(warning));
        other.reasons.retain(|reason| !self.reasons.contains(reason));
        self.scanners.extend(other.scanners);
        self.warnings.extend(other.warnings);
        self.reasons.extend(other.reasons);
    }

    /// Those that would be findings if nobody were asked.
    pub(in crate::pipeline) fn standing(&self, scrub: &Scrub) -> Vec<Finding> {
        let mut report = Report::new(Kind::Review);
        self.clone().tell(&mut report, scrub);
        report.findings
    }

    /// Adds everything to the report. Gives the reasons why that is not complete.
    pub(in crate::pipeline) fn tell(self, report: &mut Report, scrub: &Scrub) -> Vec<Reason> {
        for Candidate { mut finding, heard, .. } in self.all {
            let mut upheld = None;
            let mut refuted = None;
            for heard in heard {
                match heard {
                    Heard::Unanswered => {}
                    Heard::Holds { reason } => upheld = Some(reason),
                    Heard::Refuted { reason, .. } => refuted = Some(reason),
                }
            }
            // Asking again never erases what a reviewer has upheld.
            let is_refuted = upheld.is_none() && refuted.is_some();
            finding.ruling = upheld.or(refuted).map(|reason| scrub.text(&reason));
            finding.consequence = match finding.ruling {
                Some(_) => "See the reviewer's ruling.".into(),
                None => "No reviewer has ruled on it.".into(),
            };
            if is_refuted {
                report.closed.push(Finding { state: State::Refuted, ..finding });
            } else {
                report.findings.push(finding);
            }
        }
        report.scanners = self.scanners;
        report.warnings.extend(self.warnings.iter().map(|warning| scrub.text(warning)));
        self.reasons
    }
}

fn finding(hit: &Hit, file: &RepoPath) -> Finding {
    let Hit { scanner, rule, message, .. } = hit;
    Finding {
        id: hit.id.clone(),
        aliases: Vec::new(),
        state: State::New,
        ruling: None,
        accepted: None,
        run: None,
        site: None,
        source: Source::Scanner,
        severity: hit.severity,
        category: if hit.is_security { Category::Security } else { Category::Bug },
        file: file.clone(),
        side: Side::New,
        line: hit.line,
        end_line: hit.end_line,
        title: format!("{scanner} reports {rule}"),
        problem: message.clone(),
        consequence: String::new(),
        fix: "Mend the code. A suppression comment has no effect here.".into(),
        in_change: true,
        ignored: false,
        fixture: false,
        replacement: None,
        found_by: Vec::new(),
        commit: None,
        excerpt: Vec::new(),
    }
}
