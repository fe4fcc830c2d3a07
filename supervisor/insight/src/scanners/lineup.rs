//! Which scanners the settings name, and what they ask of each.

use oqx_snapshot::{Account, FileChange, Globs, Mode, RepoPath, Unsent};
use oqx_state::settings::{CustomScanner, Settings};
use oqx_state::team::TeamScanners;
use serde_json::json;

use super::kinds::Kind;
use super::rows::{CUSTOM, ROWS, Row, SEMGREP};
use super::target::Target;

/// Every scanner that oqx, the user or the team names. Making it looks at no file.
pub struct Lineup {
    pub scanners: Vec<Scanner>,
    /// About names in the settings that do nothing.
    pub warnings: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Demand {
    Off,
    Optional,
    Required,
}

#[derive(Clone)]
pub struct Scanner {
    name: String,
    pub demand: Demand,
    pub(super) origin: Origin,
    pub(super) row: &'static Row,
    kinds: &'static [Kind],
    /// Narrows the kinds.
    paths: Option<Globs>,
}

#[derive(Clone)]
pub(super) enum Origin {
    BuiltIn,
    User(CustomScanner),
    Team(CustomScanner),
    /// The team requires it, and nobody says what it is.
    Undefined,
}

impl Lineup {
    pub fn new(settings: &Settings, team: &TeamScanners) -> Self {
        let user = &settings.user.scanners;
        let mut lineup = Self { scanners: Vec::new(), warnings: Vec::new() };
        for row in &ROWS {
            let takes_any = row.name == SEMGREP && user.semgrep_rules.is_some();
            let kinds = if takes_any { CUSTOM.kinds } else { row.kinds };
            lineup.scanners.push(Scanner { row, kinds, ..Scanner::new(row.name, Origin::BuiltIn) });
        }
        for (name, entry) in &team.custom {
            lineup.add(Scanner::new(name, Origin::Team(entry.clone())));
        }
        for (name, entry) in &user.custom {
            if team.custom.get(name) != Some(entry) {
                lineup.add(Scanner::new(name, Origin::User(entry.clone())));
            }
        }
        for name in team.off.iter().chain(&user.off) {
            match lineup.named(name) {
                Some(scanner) => scanner.demand = Demand::Off,
                None => lineup.warnings.push(format!(
                    "no scanner has the name {name:?} under `off`; `oqx scanners` lists them"
                )),
            }
        }
        for name in &team.required {
            match lineup.named(name) {
                Some(scanner) => scanner.demand = Demand::Required,
                None => {
                    let undefined = Scanner::new(name, Origin::Undefined);
                    lineup.add(Scanner { demand: Demand::Required, ..undefined });
                }
            }
        }
        lineup
    }

    fn add(&mut self, scanner: Scanner) {
        if self.named(&scanner.name).is_none() {
            self.scanners.push(scanner);
        } else {
            let name = scanner.name;
            self.warnings.push(format!(
                "[scanners.custom.{name}] is not used: oqx or the team has a scanner of that name"
            ));
        }
    }

    fn named(&mut self, name: &str) -> Option<&mut Scanner> {
        self.scanners.iter_mut().find(|scanner| scanner.name.eq_ignore_ascii_case(name.trim()))
    }
}

impl Scanner {
    fn new(name: &str, origin: Origin) -> Self {
        let paths = origin.entry().and_then(CustomScanner::globs);
        let (row, kinds) = (&CUSTOM, CUSTOM.kinds);
        Self { name: name.into(), demand: Demand::Optional, origin, row, kinds, paths }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its entry in the settings, unless it is built in.
    pub fn entry(&self) -> Option<&CustomScanner> {
        self.origin.entry()
    }

    /// Its name and how it is run, so that another program's word cannot stand for its own.
    pub fn identity(&self) -> String {
        json!([self.name, self.row.arguments, self.entry()]).to_string()
    }

    /// Whether a changed file may call for it. Some are known only by their content.
    pub fn may_take(&self, file: &FileChange) -> bool {
        let is_file = matches!(file.new_mode, Some(Mode::File | Mode::Executable));
        let is_shown = file.account() == Account::Sent && file.binary.is_none();
        let is_copy = file.unsent == Some(Unsent::WithheldCopy);
        is_file && is_shown && !is_copy && self.kind_at(&file.path, None).is_some()
    }

    pub(super) fn kind_of(&self, target: &Target) -> Option<Kind> {
        self.kind_at(&target.path, Some(&target.text))
    }

    /// Whether the file's earlier name or content kept it from the scanner, so that all of it is new.
    pub(super) fn is_new_to(&self, target: &Target) -> bool {
        let old_path = target.old_path.as_ref().unwrap_or(&target.path);
        self.kind_at(old_path, Some(&target.old_text())) != self.kind_of(target)
    }

    /// What its suppression comments begin with, in lower case.
    pub(super) fn suppressions(&self) -> Vec<String> {
        match self.entry() {
            Some(entry) => entry.suppressions.iter().map(|it| it.to_ascii_lowercase()).collect(),
            None => self.row.suppressions.iter().map(|it| (*it).to_owned()).collect(),
        }
    }

    /// What is misspelt in the files that it gets. A built-in scanner's name is so with or without
    /// its colon, or `if use_ruff:` would name another variable than `use_ruff = True`.
    pub(super) fn words_to_disarm(&self) -> Vec<String> {
        if self.entry().is_some() {
            return self.suppressions();
        }
        self.row.suppressions.iter().map(|it| it.trim_end_matches(':').to_owned()).collect()
    }

    fn kind_at(&self, path: &RepoPath, text: Option<&[u8]>) -> Option<Kind> {
        let kind = self.kinds.iter().copied().find(|kind| kind.has(path, text));
        kind.filter(|_| self.paths.as_ref().is_none_or(|paths| paths.matches(path)))
    }
}

impl Origin {
    fn entry(&self) -> Option<&CustomScanner> {
        match self {
            Self::User(entry) | Self::Team(entry) => Some(entry),
            Self::BuiltIn | Self::Undefined => None,
        }
    }
}
