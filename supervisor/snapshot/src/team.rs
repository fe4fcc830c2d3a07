//! The team's settings, `.oqx.toml`, and how far each copy of it is trusted.

use serde::{Deserialize, Serialize};

use crate::globs::Globs;
use crate::limits::{SECRET_PATTERNS, SETTINGS_BYTES};
use crate::redact::{Redactor, is_credential_file};
use crate::{BlockOn, ContentId, Error, OnFailure, RepoPath};

pub(crate) const FILE: &str = ".oqx.toml";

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

    /// What a newer copy adds that keeps findings or files out of a review.
    pub(crate) fn suppressions_in(&self, newer: &Self) -> Vec<String> {
        let lists = [
            ("ignore", &self.ignore, &newer.ignore),
            ("skip", &self.skip, &newer.skip),
            ("withhold", &self.withhold, &newer.withhold),
        ];
        let warning = |(key, old, new): (&str, &Vec<String>, &Vec<String>)| {
            let added: Vec<_> = new.iter().filter(|item| !old.contains(item)).collect();
            (!added.is_empty()).then(|| format!("this change adds {added:?} to `{key}` in {FILE}"))
        };
        lists.into_iter().filter_map(warning).collect()
    }

    pub(crate) fn parse(bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() as u64 > SETTINGS_BYTES {
            return Err(too_large());
        }
        let text = str::from_utf8(bytes).map_err(|_| "it is not UTF-8; save it as UTF-8")?;
        let mut team: Self = toml::from_str(text).map_err(|error| {
            // The line itself is not quoted: it may hold a secret.
            let before = bytes.iter().take(error.span().map_or(0, |span| span.start));
            let line = before.filter(|&&byte| byte == b'\n').count() + 1;
            format!("line {line}: {}", error.message())
        })?;
        if let Some(version) = team.version.take().filter(|&version| version != 1) {
            return Err(format!("this oqx reads version 1, not {version}; upgrade oqx"));
        }
        team.instructions = team.instructions.map(|text| text.replace("\r\n", "\n"));
        Rules::new(&team, &[])?;
        Ok(team)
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
}

impl Rules {
    pub(crate) fn new(base: &Team, newer: &[Team]) -> Result<Self, String> {
        let added = |list: fn(&Team) -> &Vec<String>| -> Vec<String> {
            newer.iter().flat_map(list).filter(|item| !list(base).contains(item)).cloned().collect()
        };
        let redactor = |extra: &[String]| {
            let patterns = base.secret_patterns.iter().chain(extra);
            Redactor::new(patterns).map_err(|error| error.to_string())
        };
        if base.secret_patterns.len() > SECRET_PATTERNS {
            return Err(format!("more than {SECRET_PATTERNS} secret_patterns"));
        }
        let new_patterns = added(|team| &team.secret_patterns);
        Ok(Self {
            withhold: Globs::new(&base.withhold)?,
            new_withhold: Globs::new(&added(|team| &team.withhold))?,
            skip: Globs::new(&base.skip)?,
            fixtures: Globs::new(&base.fixtures)?,
            redactor: redactor(&new_patterns)?,
            base_redactor: (!new_patterns.is_empty()).then(|| redactor(&[])).transpose()?,
        })
    }

    pub(crate) fn cover(&self, path: &RepoPath) -> Option<Cover> {
        if self.withhold.matches(path) {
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
            (b"version = 2", "upgrade oqx"),
            (b"\xff\xfea\0", "save it as UTF-8"),
        ] {
            let error = Team::parse(text).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
