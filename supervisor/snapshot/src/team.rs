//! The team's settings, `.oqx.toml`, and the rules that they give a snapshot.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use crate::globs::Globs;
use crate::limits::{SECRET_PATTERNS, SETTINGS_BYTES};
use crate::listing::Listing;
use crate::redact::{Redactor, is_credential_file};
use crate::{BlockOn, ContentId, Error, OnFailure, RepoPath};

pub(crate) const FILE: &str = ".oqx.toml";
const ID_LENGTH: usize = 16;
const MOST_LISTED: usize = 5;

/// The team's settings. None of them can name a program, a host, a grant or a waiver.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Team {
    #[serde(skip_serializing)]
    version: Option<u32>,
    /// Which findings block.
    pub block_on: Option<BlockOn>,
    /// Text for the reviewer.
    pub instructions: Option<String>,
    /// Paths that are never shown to the model.
    pub withhold: Vec<String>,
    /// Paths that are in the tree, but whose changes are not reviewed.
    pub skip: Vec<String>,
    /// The ids of dismissed findings.
    pub ignore: Vec<String>,
    /// Regular expressions for the team's own secrets.
    pub secret_patterns: Vec<String>,
    // Stored receipts hold the digest, so a key that format 1 lacks counts only where it is set.
    /// Paths whose secrets are masked as ever, and do not block.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub fixtures: Vec<String>,
    /// What the gates do in an outage.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_failure: Option<OnFailure>,
}

impl Team {
    /// A hash of the settings. Comments, layout and line endings do not count.
    pub fn digest(&self) -> ContentId {
        ContentId::of(&serde_json::to_vec(self).expect("strings and lists always serialise"))
    }

    /// Takes on whatever another copy hides.
    pub(crate) fn hide_as(&mut self, other: &Self) {
        self.withhold.extend(missing_from(&self.withhold, &other.withhold));
        self.secret_patterns.extend(missing_from(&self.secret_patterns, &other.secret_patterns));
    }

    /// Blocks whatever another copy blocks. Anything laxer than the default needs the word of both.
    pub(crate) fn block_as(&mut self, other: &Self) {
        let is_unanimous = self.block_on.is_some() && other.block_on.is_some();
        let stricter = self.block_on.max(other.block_on);
        self.block_on = stricter.filter(|it| is_unanimous || *it >= BlockOn::DEFAULT);
        self.on_failure = self.on_failure.max(other.on_failure);
    }

    /// Takes on whatever another copy hides, and whatever it asks to have blocked.
    pub(crate) fn protect_as(&mut self, other: &Self) {
        self.hide_as(other);
        if other.block_on > Some(BlockOn::strictest([self.block_on])) {
            self.block_on = other.block_on;
        }
        if other.on_failure.unwrap_or_default() > self.on_failure.unwrap_or_default() {
            self.on_failure = other.on_failure;
        }
    }

    /// Each way in which a newer copy would quieten later reviews, as the end of a sentence.
    pub(crate) fn loosenings_in(&self, newer: &Self) -> Vec<String> {
        let mut found = Vec::new();
        for (key, old, new) in [
            ("ignore", &self.ignore, &newer.ignore),
            ("skip", &self.skip, &newer.skip),
            ("withhold", &self.withhold, &newer.withhold),
            ("fixtures", &self.fixtures, &newer.fixtures),
        ] {
            found.extend(listed(&missing_from(old, new)).map(|it| format!("adds {it} to `{key}`")));
        }
        let shown = listed(&missing_from(&newer.withhold, &self.withhold));
        found.extend(shown.map(|it| format!("removes {it} from `withhold`")));
        // A pattern may spell out the secret itself.
        if !missing_from(&newer.secret_patterns, &self.secret_patterns).is_empty() {
            found.push("removes or edits one of the `secret_patterns`".into());
        }
        let [old, new] = [self, newer].map(|team| BlockOn::strictest([team.block_on]));
        if new < old {
            found.push(format!("loosens `block_on` from {old} to {new}"));
        }
        if newer.on_failure.unwrap_or_default() < self.on_failure.unwrap_or_default() {
            found.push("loosens `on_failure` from block to warn".into());
        }
        if newer.instructions != self.instructions {
            found.push("edits the reviewer's `instructions`".into());
        }
        found.iter().map(|what| format!("{what} in {FILE}")).collect()
    }

    /// A warning for each list, here or in the change's own copy, with entries that do nothing.
    pub(crate) fn idle_entries(
        &self,
        own: &Self,
        before: &Listing,
        after: &Listing,
    ) -> Vec<String> {
        let both = |list: fn(&Self) -> &Vec<String>| {
            [list(self).clone(), missing_from(list(self), list(own))].concat()
        };
        let mut warnings = Vec::new();
        for (key, patterns) in [
            ("withhold", both(|team| &team.withhold)),
            ("skip", both(|team| &team.skip)),
            ("fixtures", both(|team| &team.fixtures)),
        ] {
            let Ok(globs) = Globs::new(&patterns) else { continue };
            let idle = globs.idle(before.pairs(after).map(|pair| pair.path));
            let idle: Vec<_> = idle.into_iter().map(|at| patterns[at].clone()).collect();
            warnings.extend(listed(&idle).map(|idle| {
                format!(
                    "no file matches {idle} under `{key}` in {FILE}; letter case counts, and each \
                     string is one pattern"
                )
            }));
        }
        let mut malformed = both(|team| &team.ignore);
        malformed
            .retain(|id| id.len() != ID_LENGTH || !id.bytes().all(|it| it.is_ascii_hexdigit()));
        warnings.extend(listed(&malformed).map(|malformed| {
            format!(
                "no finding has the id {malformed} under `ignore` in {FILE}; a report gives each \
                 id, as {ID_LENGTH} hexadecimal digits"
            )
        }));
        warnings
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() as u64 > SETTINGS_BYTES {
            return Err(too_large());
        }
        let text = str::from_utf8(bytes).map_err(|_| "it is not UTF-8; save it as UTF-8")?;
        let mut team: Self = toml::from_str(text).map_err(|error| toml_fault(text, &error))?;
        if let Some(version) = team.version.take().filter(|&version| version != 1) {
            return Err(format!("this oqx reads version 1, not {version}; upgrade oqx"));
        }
        team.instructions = team.instructions.map(|text| text.replace("\r\n", "\n"));
        if team.secret_patterns.len() > SECRET_PATTERNS {
            return Err(format!("more than {SECRET_PATTERNS} secret_patterns"));
        }
        // In double quotes, TOML reads the `\b` of a regular expression as a backspace.
        let is_stray = |letter: char| letter.is_control() && !"\t\r\n".contains(letter);
        if let Some(at) = team.secret_patterns.iter().position(|it| it.contains(is_stray)) {
            return Err(format!(
                "secret pattern {} holds a control character, which TOML makes of \\b in double \
                 quotes; put it in single quotes",
                at + 1
            ));
        }
        Rules::new(&team, &[])?;
        Ok(team)
    }
}

/// Where a TOML file is at fault, and why. The line itself is not quoted: it may hold a secret.
pub fn toml_fault(text: &str, error: &toml::de::Error) -> String {
    let before = text.bytes().take(error.span().map_or(0, |span| span.start));
    let line = before.filter(|&byte| byte == b'\n').count();
    let looks_right =
        |letter: char| !letter.is_ascii() && (letter.is_whitespace() || "‘’“”".contains(letter));
    let hint = match text.lines().nth(line).is_some_and(|line| line.contains(looks_right)) {
        true => "; it has a curly quote or a no-break space, so type it again",
        false => "",
    };
    format!("line {}: {}{hint}", line + 1, error.message())
}

/// The items of `new` that `old` lacks.
fn missing_from(old: &[String], new: &[String]) -> Vec<String> {
    let old: HashSet<_> = old.iter().collect();
    new.iter().filter(|item| !old.contains(item)).cloned().collect()
}

/// The first few items, if there are any.
fn listed(items: &[String]) -> Option<String> {
    match items.split_at(items.len().min(MOST_LISTED)) {
        ([], _) => None,
        (first, []) => Some(format!("{first:?}")),
        (first, rest) => Some(format!("{first:?} and {} more", rest.len())),
    }
}

pub(crate) fn too_large() -> String {
    format!("it is over {} KiB", SETTINGS_BYTES / 1024)
}

/// Which copy of the settings is meant.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Place {
    Base,
    Change,
    WorkTree,
}

impl Place {
    pub(crate) fn error(self, cause: String) -> Error {
        let place = match self {
            Self::Base => "the base",
            Self::Change => "the change",
            Self::WorkTree => "the work tree",
        };
        Error::Settings { place, cause, in_change: self != Self::Base }
    }
}

/// Why a path's content is kept from the model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cover {
    Withheld,
    CredentialFile,
    NewlyWithheld,
}

/// The base's settings, plus whatever newer copies add that hides more.
#[derive(Clone, Debug, Default)]
pub(crate) struct Rules {
    withhold: Globs,
    new_withhold: Globs,
    skip: Globs,
    pub(crate) fixtures: Globs,
    pub(crate) redactor: Redactor,
    /// The base's patterns alone, if there are others.
    pub(crate) base_redactor: Option<Redactor>,
    /// Everything is withheld but the settings file.
    is_repair: bool,
}

impl Rules {
    pub(crate) fn new(base: &Team, newer: &[Team]) -> Result<Self, String> {
        let added = |list: fn(&Team) -> &Vec<String>| -> Vec<String> {
            newer.iter().flat_map(|team| missing_from(list(base), list(team))).collect()
        };
        let redactor = |extra: &[String]| {
            let patterns = base.secret_patterns.iter().chain(extra);
            Redactor::new(patterns).map_err(|error| error.to_string())
        };
        let new_patterns = added(|team| &team.secret_patterns);
        Ok(Self {
            withhold: Globs::new(&base.withhold)?,
            new_withhold: Globs::new(&added(|team| &team.withhold))?,
            skip: Globs::new(&base.skip)?,
            fixtures: Globs::new(&base.fixtures)?,
            redactor: redactor(&new_patterns)?,
            base_redactor: (!new_patterns.is_empty()).then(|| redactor(&[])).transpose()?,
            is_repair: false,
        })
    }

    pub(crate) fn for_repair() -> Self {
        Self { is_repair: true, ..Self::default() }
    }

    pub(crate) fn cover(&self, path: &RepoPath) -> Option<Cover> {
        if self.withhold.matches(path) || self.is_repair && path.as_bytes() != FILE.as_bytes() {
            Some(Cover::Withheld)
        } else if is_credential_file(path.as_bytes()) {
            Some(Cover::CredentialFile)
        } else {
            self.new_withhold.matches(path).then_some(Cover::NewlyWithheld)
        }
    }

    pub(crate) fn skips(&self, path: &RepoPath) -> bool {
        self.skip.matches(path)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_way_the_file_was_saved_does_not_count() {
        let clean = "block_on = \"high\"\ninstructions = \"\"\"\none\ntwo\"\"\"\n";
        let saved = format!("\u{feff}version = 1 # ours\n{clean}").replace("high", "MAJOR");
        let team = Team::parse(saved.replace('\n', "\r\n").as_bytes()).unwrap();
        assert_eq!(team.block_on, Some(BlockOn::DEFAULT));
        assert_eq!(team.digest(), Team::parse(clean.as_bytes()).unwrap().digest());
        assert_ne!(team.digest(), Team::default().digest());
    }

    #[test]
    fn a_fault_is_named() {
        for (text, cause) in [
            (&b"\nreviewer = 'sh'"[..], "line 2: unknown field `reviewer`"),
            (b"block_on = 'huge'", "\"huge\" is not a severity"),
            (b"withhold = ['!a']", "negated"),
            (b"skip = ['a{']", "\"a{\""),
            (b"secret_patterns = ['(']", "not a usable regular expression"),
            (br#"secret_patterns = ["\bacme_[0-9]+"]"#, "single quotes"),
            (br"withhold = ['customers\**']", "put / between folders"),
            (br#"withhold = ["customers\new"]"#, "put / between folders"),
            (b"skip = ['../vendor']", "from the repository's root"),
            (b"fixtures = ['C:/app/tests']", "from the repository's root"),
            ("\nskip\u{a0}= []".as_bytes(), "no-break space"),
            (b"version = 2", "upgrade oqx"),
            (b"\xff\xfea\0", "save it as UTF-8"),
        ] {
            let error = Team::parse(text).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
