//! Which of a scanner's remarks are about the change, and how each is known again.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::ops::RangeInclusive;

use bstr::ByteSlice;
use oqx_policy::text::excerpt;
use oqx_report::Severity;
use oqx_snapshot::locked_versions;
use oqx_state::receipts::name_for;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::lineup::Scanner;
use super::output::{Package, Remark};
use super::target::Target;

const MOST_IN_A_FILE: usize = 30;
const LONGEST_RULE: usize = 100;
const LONGEST_MESSAGE: usize = 400;
const ID_LENGTH: usize = 16;
/// A hit stays upheld while this many lines on each side of it stay as they are.
const SURROUNDING_LINES: u32 = 3;
/// How many bytes of a call are searched for its end.
const LONGEST_CALL: usize = 8 << 10;
const COMMENT_MARKS: [&str; 6] = ["#", "//", "/*", "--", ";", "%"];

/// What a scanner has against some changed lines. Its rule and message are untrusted.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Hit {
    /// The same for the same rule on the same code, wherever its lines move.
    pub id: String,
    /// A hash of the code around it.
    pub surroundings: String,
    /// A hash of its first line, to find it by without the scanner.
    #[serde(default)]
    pub opening: String,
    /// The name and the version that an advisory is about, to the same end.
    #[serde(default)]
    pub package: Option<Package>,
    pub scanner: String,
    pub rule: String,
    pub message: String,
    pub severity: Severity,
    pub is_security: bool,
    pub line: u32,
    pub end_line: u32,
}

/// A hit that has no id yet.
struct Draft {
    rule: String,
    message: String,
    severity: Severity,
    lines: RangeInclusive<u32>,
    subject: Subject,
}

/// What a hit is about, and so what its id is made of.
#[derive(PartialEq)]
enum Subject {
    Lines,
    Package(Package),
    File,
}

struct File<'a> {
    target: &'a Target,
    lines: Vec<&'a [u8]>,
    /// The scanner had no business with it before the change.
    is_new: bool,
}

/// The remarks on what the change did, and the suppressions that it adds. Worst first.
pub(super) fn on_change(scanner: &Scanner, target: &Target, remarks: Vec<Remark>) -> Vec<Hit> {
    let file = File::new(scanner, target);
    let has_packages = remarks.iter().any(|remark| remark.package.is_some());
    let locked_before = has_packages.then(|| file.locked_before()).flatten();
    let mut drafts = file.suppressions(scanner);
    for remark in remarks {
        let Some(severity) = (scanner.row.grade)(&remark) else { continue };
        let lines = match &remark.package {
            Some(package) => {
                file.line_that_brings(package, locked_before.as_ref()).map(|it| it..=it)
            }
            None if (scanner.row.is_about_call)(&remark.rule) => file
                .edited(remark.lines.map(|(first, end)| (first, file.end_of_call(first).max(end)))),
            None => file.edited(remark.lines),
        };
        let Remark { rule, message, package, .. } = remark;
        let subject = package.map_or(Subject::Lines, Subject::Package);
        drafts.extend(lines.map(|lines| Draft { rule, message, severity, lines, subject }));
    }
    drafts.sort_by_cached_key(|it| (Reverse(it.severity), *it.lines.start(), it.rule.clone()));
    drafts.dedup_by(|one, other| {
        (&one.rule, &one.lines, &one.subject) == (&other.rule, &other.lines, &other.subject)
    });
    let rest = drafts.split_off(MOST_IN_A_FILE.min(drafts.len()));
    drafts.extend(rest.first().map(|worst| Draft {
        rule: "more".into(),
        message: format!("{} more hits in this file, which count as the worst of them", rest.len()),
        severity: worst.severity,
        lines: worst.lines.clone(),
        subject: Subject::File,
    }));
    drafts.into_iter().map(|draft| file.hit(scanner, draft)).collect()
}

/// Those of a file's earlier hits whose code is still in the change, where it is now.
pub(super) fn still_there(scanner: &Scanner, target: &Target, earlier: &[Hit]) -> Vec<Hit> {
    let file = File::new(scanner, target);
    let lines = (1..).take(file.lines.len());
    let openings = Vec::from_iter(lines.map(|line| (line, file.code(line..=line))));
    let find = |old: &Hit| {
        if let Some(package) = &old.package {
            let line = file.line_that_pins(package)?;
            return Some(Hit { line, end_line: line, ..old.clone() });
        }
        let alike = openings.iter().filter(|(_, opening)| *opening == old.opening);
        let length = old.end_line.saturating_sub(old.line);
        let places =
            alike.filter_map(|(line, _)| file.edited(Some((*line, line.saturating_add(length)))));
        let mut hits = places.take(MOST_IN_A_FILE).map(|lines| {
            let (rule, message) = (old.rule.clone(), old.message.clone());
            let (severity, subject) = (old.severity, Subject::Lines);
            file.hit(scanner, Draft { rule, message, severity, lines, subject })
        });
        hits.find(|hit| hit.id == old.id)
    };
    earlier.iter().filter_map(find).collect()
}

/// One file's hits, less those of bandit that ruff has too. Their rules differ in one letter.
pub fn without_repeats(mut hits: Vec<Hit>) -> Vec<Hit> {
    let by_ruff = Vec::from_iter(hits.iter().filter(|hit| hit.scanner == "ruff").cloned());
    let repeats = |hit: &Hit, first: &Hit| {
        let overlaps = hit.line <= first.end_line && first.line <= hit.end_line;
        hit.rule == first.rule.replacen('S', "B", 1) && overlaps && hit.severity <= first.severity
    };
    hits.retain(|hit| hit.scanner != "bandit" || !by_ruff.iter().any(|it| repeats(hit, it)));
    hits
}

impl<'a> File<'a> {
    fn new(scanner: &Scanner, target: &'a Target) -> Self {
        Self { target, lines: target.text.lines().collect(), is_new: scanner.is_new_to(target) }
    }

    /// The line that closes the brackets which this line of Python opens.
    fn end_of_call(&self, first: u32) -> u32 {
        let lines = self.lines.iter().skip((first as usize).saturating_sub(1));
        let bytes = lines.flat_map(|line| line.iter().chain(b"\n")).take(LONGEST_CALL);
        let (mut line, mut depth, mut until, mut is_escaped) = (first, 0_u32, None, false);
        for &byte in bytes {
            match (until, byte) {
                _ if is_escaped => is_escaped = false,
                (None | Some(b'"' | b'\''), b'\\') => is_escaped = true,
                (Some(end), _) if byte == end => until = None,
                (None, b'"' | b'\'') => until = Some(byte),
                (None, b'#') => until = Some(b'\n'),
                (None, b'(' | b'[' | b'{') => depth += 1,
                (None, b')' | b']' | b'}') => depth = depth.saturating_sub(1),
                _ => {}
            }
            if byte == b'\n' {
                if depth == 0 {
                    break;
                }
                line = line.saturating_add(1);
            }
        }
        line
    }

    /// The lines of a remark, if the change touches them. One with none is about the whole file.
    fn edited(&self, lines: Option<(u32, u32)>) -> Option<RangeInclusive<u32>> {
        let last = u32::try_from(self.lines.len()).unwrap_or(u32::MAX).max(1);
        let Some((first, end)) = lines else { return Some(1..=last) };
        let first = first.clamp(1, last);
        let lines = first..=end.clamp(first, last);
        (self.is_new || self.target.is_edited_in(&lines)).then_some(lines)
    }

    fn suppressions(&self, scanner: &Scanner) -> Vec<Draft> {
        let starts = scanner.suppressions();
        let suppresses = |line: &[u8]| {
            let line = line.to_ascii_lowercase();
            let mut places = starts.iter().flat_map(|start| line.find_iter(start));
            places.any(|at| COMMENT_MARKS.iter().any(|it| line[..at].trim_end().ends_with_str(it)))
        };
        let added = self.target.added.iter().copied();
        let found = added.filter(|line| self.text(*line..=*line).into_iter().any(suppresses));
        let draft = |line| Draft {
            rule: "suppression".into(),
            message: format!("An added comment tells {} what to pass over", scanner.name()),
            severity: Severity::Low,
            lines: line..=line,
            subject: Subject::Lines,
        };
        found.map(draft).collect()
    }

    /// `None` for a file that has one package to a line, or that did not parse.
    fn locked_before(&self) -> Option<HashSet<Package>> {
        locked_versions(&self.target.path, b"")?;
        let old = locked_versions(&self.target.path, &self.target.old_text()).unwrap_or_default();
        Some(old.into_iter().map(|(name, version)| (folded(&name), version)).collect())
    }

    /// Where the change brings this version of a package in, if it does.
    fn line_that_brings(
        &self,
        package: &Package,
        before: Option<&HashSet<Package>>,
    ) -> Option<u32> {
        let (name, version) = (folded(&package.0), package.1.clone());
        let mut added = self.target.added.iter().copied();
        let Some(before) = before else {
            let named = added.find(|&line| self.names(line..=line, &name));
            return named.or(self.is_new.then_some(1));
        };
        let is_brought = self.is_new || !before.contains(&(name, version));
        is_brought.then(|| self.line_that_pins(package).or(added.next()).unwrap_or(1))
    }

    /// The added line that has this version, with the package's name on it or just above.
    fn line_that_pins(&self, (name, version): &Package) -> Option<u32> {
        let name = folded(name);
        self.target.added.iter().copied().find(|&line| {
            self.text(line..=line).iter().any(|it| it.contains_str(version))
                && self.names(line.saturating_sub(2)..=line, &name)
        })
    }

    /// Whether one of these lines has a package's [`folded`] name.
    fn names(&self, lines: RangeInclusive<u32>, name: &str) -> bool {
        let is_in_name = |it: char| it.is_alphanumeric() || "@/-".contains(it);
        self.text(lines).into_iter().any(|line| {
            let line = folded(&line.to_str_lossy());
            line.split(|it| !is_in_name(it)).any(|word| {
                let word = word.rsplit_once("node-modules/").map_or(word, |(_, last)| last);
                word.strip_prefix(name).is_some_and(|it| it.is_empty() || it.starts_with('@'))
            })
        })
    }

    fn hit(&self, scanner: &Scanner, draft: Draft) -> Hit {
        let Draft { rule, message, severity, lines, subject } = draft;
        let (line, end_line) = (*lines.start(), *lines.end());
        let (what, surroundings) = match &subject {
            Subject::Package((name, version)) => {
                (json!(format!("{name} {version}")), String::new())
            }
            Subject::File => {
                let whole = name_for(json!(self.target.text.to_str_lossy()));
                (json!(whole), String::new())
            }
            Subject::Lines => {
                let own = self.text(line..=line);
                let above = self.text(1..=line - 1);
                let earlier = above.iter().filter(|it| own.first() == Some(it)).count();
                let around = line.saturating_sub(SURROUNDING_LINES)..=end_line + SURROUNDING_LINES;
                (json!([self.code(lines), earlier]), self.code(around))
            }
        };
        let mut id = name_for(json!([scanner.name(), rule, self.target.path, what]));
        id.truncate(ID_LENGTH);
        let (rule, message) = (excerpt(&rule, LONGEST_RULE), excerpt(&message, LONGEST_MESSAGE));
        let (is_security, scanner) = ((scanner.row.is_security)(&rule), scanner.name().into());
        let opening = self.code(line..=line);
        let package = match subject {
            Subject::Package(package) => Some(package),
            Subject::Lines | Subject::File => None,
        };
        Hit {
            id,
            surroundings,
            opening,
            package,
            scanner,
            rule,
            message,
            severity,
            is_security,
            line,
            end_line,
        }
    }

    /// A hash of these lines.
    fn code(&self, lines: RangeInclusive<u32>) -> String {
        name_for(json!(bstr::join("\n", self.text(lines)).to_str_lossy()))
    }

    /// Those of these lines that exist, without their indentation.
    fn text(&self, lines: RangeInclusive<u32>) -> Vec<&[u8]> {
        let first = (*lines.start() as usize).saturating_sub(1);
        let end = self.lines.len().min(*lines.end() as usize);
        self.lines.get(first..end).unwrap_or_default().iter().map(|line| line.trim()).collect()
    }
}

/// Registries and scanners differ in how they spell one package.
fn folded(name: &str) -> String {
    name.to_lowercase().replace(['_', '.'], "-")
}
