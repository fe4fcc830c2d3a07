//! One defect, as a report gives it.

use std::fmt;

use oqx_snapshot::{RepoPath, Side};
use serde::{Deserialize, Serialize};

use crate::ledger::{Site, State};
use crate::{Acceptance, Severity};

/// One defect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// The same for a defect on the same code, whatever it is called and wherever its lines move.
    pub id: String,
    /// Other ids that mean it: those of the first release, and those that its code has had.
    #[serde(default)]
    pub aliases: Vec<String>,
    /// Where it stands.
    #[serde(default)]
    pub state: State,
    /// The reason that a reviewer gave when it last ruled on it.
    #[serde(default)]
    pub ruling: Option<String>,
    /// Who accepted it, and why.
    #[serde(default)]
    pub accepted: Option<Acceptance>,
    /// The run that raised it, if that is an earlier one.
    #[serde(default)]
    pub run: Option<String>,
    /// What a later review knows it by. oqx finds its own findings afresh, so they need none.
    #[serde(default)]
    pub site: Option<Site>,
    /// Who raised it.
    pub source: Source,
    /// The reviewers that raised it, by name. Empty for oqx's own findings and a scanner's.
    #[serde(default)]
    pub found_by: Vec<String>,
    /// How bad it is.
    pub severity: Severity,
    /// What kind of defect it is.
    pub category: Category,
    /// The file that has it.
    pub file: RepoPath,
    /// Which version of the file the lines count in: the old one only if the file was deleted.
    pub side: Side,
    /// Its first line.
    pub line: u32,
    /// Its last line.
    pub end_line: u32,
    /// The defect, in one line.
    pub title: String,
    /// What the code does wrong.
    pub problem: String,
    /// What then happens.
    pub consequence: String,
    /// The smallest change that removes it.
    pub fix: String,
    /// Code to take the place of its lines, up to the last one's line end. It was checked to apply to
    /// the file as it is, and has that file's line ends.
    #[serde(default)]
    pub replacement: Option<String>,
    /// It is on a changed line or in a hunk's context. Only such a finding can block.
    pub in_change: bool,
    /// It is accepted, the team's `ignore` list has its id, or it is a `fixture`.
    pub ignored: bool,
    /// It is a secret under a path that the team's `fixtures` names.
    #[serde(default)]
    pub fixture: bool,
    /// The commit or tag that holds it, or `index`, for a secret that is not in the change's end result.
    pub commit: Option<String>,
    /// The redacted code at its lines, with a little context.
    pub excerpt: Vec<ExcerptLine>,
}

impl Finding {
    /// Whether this id means it.
    pub fn is_called(&self, id: &str) -> bool {
        self.id == id || self.aliases.iter().any(|alias| alias == id)
    }

    /// Adds to those who found it.
    pub fn credit(&mut self, names: &[String]) {
        self.found_by.extend_from_slice(names);
        self.found_by.sort();
        self.found_by.dedup();
    }

    /// Lets it by.
    pub fn accept(&mut self, acceptance: Acceptance) {
        self.state = State::Accepted;
        self.accepted = Some(acceptance);
        self.ignored = true;
    }

    /// Whether it stands in the way of a pass.
    pub fn blocks(&self, block_on: Option<Severity>) -> bool {
        let counts = self.in_change && !self.ignored && self.state != State::Unchecked;
        counts && block_on.is_some_and(|least| self.severity >= least)
    }
}

/// Who raised a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    /// The model.
    Reviewer,
    /// oqx itself, for a secret or a credential file.
    SecretScan,
    /// oqx itself, for a changed file that no reviewer can be shown.
    NotShown,
    /// An outside scanner.
    Scanner,
}

/// What kind of defect a finding is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Category {
    /// A wrong result or a crash.
    Bug,
    /// A way in for an attacker.
    Security,
    /// Slowness that will be felt.
    Performance,
    /// A trap for the next change.
    Maintainability,
    /// A matter of form.
    Style,
}

impl fmt::Display for Category {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(out)
    }
}

/// One line of the code at a finding.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ExcerptLine {
    /// Its number.
    pub line: u32,
    /// Its redacted text.
    pub text: String,
}
