//! One copy of `.oqx.toml`.

use std::collections::HashSet;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::globs::Globs;
use crate::limits::{SECRET_PATTERNS, SETTINGS_BYTES};
use crate::redact::Redactor;
use crate::{Error, parse_toml};

/// The name of the team's settings file, at the top of the repository.
pub const TEAM_FILE: &str = ".oqx.toml";

/// The keys of the team's file that keep things out of a snapshot.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Hiding {
    /// Paths whose content is never shown.
    pub withhold: Vec<String>,
    /// Paths that are in the tree, but whose changes are not in the diff.
    pub skip: Vec<String>,
    /// Regular expressions for the team's own secrets.
    pub secret_patterns: Vec<String>,
}

impl Hiding {
    /// Takes on whatever another copy withholds or masks.
    pub(crate) fn add(&mut self, other: &Self) {
        self.withhold.extend(missing_from(&self.withhold, &other.withhold));
        self.secret_patterns.extend(missing_from(&self.secret_patterns, &other.secret_patterns));
    }

    fn check(&self) -> Result<(), String> {
        if self.secret_patterns.len() > SECRET_PATTERNS {
            return Err(format!("more than {SECRET_PATTERNS} secret_patterns"));
        }
        // In double quotes, TOML reads the `\b` of a regular expression as a backspace.
        let is_stray = |letter: char| letter.is_control() && !"\t\r\n".contains(letter);
        if let Some(at) = self.secret_patterns.iter().position(|it| it.contains(is_stray)) {
            return Err(format!(
                "secret pattern {} holds a control character, which TOML makes of \\b in double \
                 quotes; put it in single quotes",
                at + 1
            ));
        }
        Globs::new(&self.withhold)?;
        Globs::new(&self.skip)?;
        Redactor::new(&self.secret_patterns).map_err(|error| error.to_string())?;
        Ok(())
    }
}

/// Every key that the file may have. Those of other readers are named so that a misspelt
/// `withhold` is an error for a program that takes a snapshot and nothing else.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Keys {
    version: Option<u32>,
    withhold: Vec<String>,
    skip: Vec<String>,
    secret_patterns: Vec<String>,
    accept: IgnoredAny,
    block_on: IgnoredAny,
    fixtures: IgnoredAny,
    ignore: IgnoredAny,
    instructions: IgnoredAny,
    models: IgnoredAny,
    on_failure: IgnoredAny,
    reviewers: IgnoredAny,
    rules: IgnoredAny,
    scanners: IgnoredAny,
    signers: IgnoredAny,
}

/// One copy of the team's file. It is TOML, has no unknown key, and its [`Hiding`] can be used.
///
/// Where there is no file, this is an empty one.
#[derive(Clone, Debug, Default)]
pub struct TeamFile {
    text: String,
    hiding: Hiding,
    place: Whereabouts,
}

impl TeamFile {
    /// Checks a file's bytes. An error names it as the base's copy.
    ///
    /// ```
    /// use oqx_snapshot::TeamFile;
    ///
    /// assert_eq!(TeamFile::parse(b"withhold = ['keys/']")?.hiding().withhold, ["keys/"]);
    /// assert!(TeamFile::parse(b"withold = ['keys/']").is_err());
    /// # Ok::<_, oqx_snapshot::Error>(())
    /// ```
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        Self::at(Whereabouts::Base, bytes).map_err(|cause| Whereabouts::Base.error(cause))
    }

    pub(crate) fn at(place: Whereabouts, bytes: &[u8]) -> Result<Self, String> {
        if bytes.len() as u64 > SETTINGS_BYTES {
            return Err(too_large());
        }
        let text = str::from_utf8(bytes).map_err(|_| "it is not UTF-8; save it as UTF-8")?;
        let Keys { version, withhold, skip, secret_patterns, .. } =
            parse_toml(text).map_err(|fault| fault.to_string())?;
        if let Some(version) = version.filter(|&version| version != 1) {
            return Err(format!("this oqx reads version 1, not {version}; upgrade oqx"));
        }
        let hiding = Hiding { withhold, skip, secret_patterns };
        hiding.check()?;
        Ok(Self { text: text.into(), hiding, place })
    }

    /// The whole file, for the reader of its other keys. It is not redacted.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What this copy alone keeps out of a snapshot.
    pub fn hiding(&self) -> &Hiding {
        &self.hiding
    }

    /// The error for a fault in one of the other keys, which says where this copy is.
    pub fn fault(&self, cause: String) -> Error {
        self.place.error(cause)
    }
}

/// The items of `new` that `old` lacks.
pub(super) fn missing_from(old: &[String], new: &[String]) -> Vec<String> {
    let old: HashSet<_> = old.iter().collect();
    new.iter().filter(|item| !old.contains(item)).cloned().collect()
}

pub(crate) fn too_large() -> String {
    format!("it is over {} KiB", SETTINGS_BYTES / 1024)
}

/// Which copy of the settings is meant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Whereabouts {
    #[default]
    Base,
    RemoteBranch,
    Change,
    WorkTree,
}

impl Whereabouts {
    pub(crate) fn error(self, cause: String) -> Error {
        let (place, in_change) = match self {
            Self::Base => ("the base", false),
            Self::RemoteBranch => ("a remote's branch", false),
            Self::Change => ("the change", true),
            Self::WorkTree => ("the work tree", true),
        };
        Error::Settings { place, cause, in_change }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_fault_is_named() {
        for (text, cause) in [
            (&b"\nreviewer = 'sh'"[..], "line 2: unknown field `reviewer`"),
            (b"withhold = ['!a']", "negated"),
            (b"skip = ['a{']", "\"a{\""),
            (b"secret_patterns = ['(']", "not a usable regular expression"),
            (br#"secret_patterns = ["\bacme_[0-9]+"]"#, "single quotes"),
            (br"withhold = ['customers\**']", "put / between folders"),
            (br#"withhold = ["customers\new"]"#, "put / between folders"),
            (b"skip = ['../vendor']", "from the repository's root"),
            (b"skip = ['C:/app/tests']", "from the repository's root"),
            ("\nskip\u{a0}= []".as_bytes(), "no-break space"),
            (b"version = 2", "upgrade oqx"),
            (b"\xff\xfea\0", "save it as UTF-8"),
        ] {
            let error = TeamFile::parse(text).unwrap_err().to_string();
            assert!(error.contains(cause), "{error}");
        }
    }
}
