//! Agents that review with no settings. Each is one file here: a custom reviewer's settings, and a
//! few facts about its program.

use std::path::{Path, PathBuf};

use jsonc_parser::errors::ParseError;
use jsonc_parser::{JsonValue, ParseOptions, parse_to_value};
use oqx_report::{Reason, ReviewerFacts};
use oqx_runner::Program;
use oqx_state::settings::{CustomReviewer, Env, Settings};
use semver::Version;
use serde::Deserialize;

use crate::credentials::{Error, sources, surroundings};
use crate::custom::{Found, Way};
use crate::locate;
use crate::reviewer::{Reviewer, no_web_tools};
use crate::vendor::not_installed;

const FILES: [(&str, &str); 3] = [
    ("gemini", include_str!("gemini.toml")),
    ("opencode", include_str!("opencode.toml")),
    ("qwen", include_str!("qwen.toml")),
];

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Preset {
    /// What `--reviewer` calls it, which is also its program's name.
    #[serde(skip)]
    pub name: &'static str,
    /// Its name on npm.
    pub package: String,
    /// The version that oqx's tests run.
    pub tested: String,
    /// The agent's own settings, which oqx does not apply. The first takes precedence.
    own_settings: Vec<PathBuf>,
    /// Variables, and words in those settings, that choose another server than the usual one.
    steering: Vec<String>,
    /// The key in those settings that names its model, if that chooses the provider too.
    model_key: Option<String>,
    reviewer: CustomReviewer,
}

#[derive(Deserialize)]
struct Manifest {
    name: String,
    version: String,
}

impl Preset {
    /// Every preset's name, but for those that the user has given to a reviewer of their own.
    pub fn names(settings: &Settings) -> impl Iterator<Item = &'static str> {
        let is_taken =
            |name| settings.user.reviewers.keys().any(|theirs| theirs.eq_ignore_ascii_case(name));
        FILES.into_iter().map(|(name, _)| name).filter(move |name| !is_taken(name))
    }

    /// The preset of this name, in any letter case.
    pub fn named(name: &str, settings: &Settings) -> Option<Self> {
        Self::read(Self::names(settings).find(|ours| ours.eq_ignore_ascii_case(name))?)
    }

    pub fn read(name: &str) -> Option<Self> {
        let (name, text) = FILES.into_iter().find(|(ours, _)| *ours == name)?;
        Some(Self { name, ..toml::from_str(text).expect("the tests read every preset") })
    }

    pub(crate) async fn reviewer(
        &self,
        mut facts: ReviewerFacts,
        settings: &Settings,
        dir: &Path,
    ) -> Result<Reviewer, Reason> {
        if facts.web {
            return Err(no_web_tools());
        }
        let found = locate::program(self.name, settings, dir).await?;
        let found = found.ok_or_else(|| not_installed(&self.package, locate::ABSENT))?;
        let program = Program::locate(found, settings.search_path())
            .map_err(|error| not_installed(&self.package, error))?;
        let version = self.version_of(&program);

        // None is passed on, so a report must not claim one.
        facts.effort = None;
        let own_settings = self.read_own_settings(settings)?;
        if facts.requested_model.is_none() {
            facts.requested_model = self.own_model(&own_settings, dir)?;
        }
        let custom = &self.reviewer;
        let way = Way::find(&custom.api, facts.requested_model.as_deref(), &settings.env)?;
        if way.as_ref().is_some_and(|way| !way.is_named) {
            self.check_the_usual_server_is_meant(&own_settings, &settings.env)?;
        }
        let found = Found { custom, program, way, own: None, is_preset: true };
        let mut reviewer = found.reviewer(facts, settings)?;
        if let (Some(version), Some(hash)) = (version, &mut reviewer.facts.version) {
            *hash = format!("{version}+{hash}");
        }
        Ok(reviewer)
    }

    /// What npm installed. Asking the program would take seconds.
    fn version_of(&self, program: &Program) -> Option<Version> {
        let real = program.path().canonicalize().ok()?;
        let folder = real.ancestors().find(|folder| folder.ends_with(&self.package))?;
        let manifest: Manifest = sources::json(&folder.join("package.json")).ok()??;
        manifest.version.parse().ok().filter(|_| manifest.name == self.package)
    }

    /// Each of its settings files that exists, with its text.
    fn read_own_settings(&self, settings: &Settings) -> Result<Vec<(PathBuf, String)>, Error> {
        let mut found = Vec::new();
        for file in &self.own_settings {
            let file = match file.strip_prefix("~/.config") {
                Ok(rest) => sources::user_path(&settings.env, "XDG_CONFIG_HOME", ".config")?
                    .map(|folder| folder.join(rest)),
                Err(_) => Some(settings.folders.expand(file)),
            };
            let Some(file) = file else { continue };
            found.extend(sources::text(&file)?.map(|text| (file, text)));
        }
        Ok(found)
    }

    /// The model chooses the provider too, so the repository at `dir` may not name it.
    fn own_model(
        &self,
        own_settings: &[(PathBuf, String)],
        dir: &Path,
    ) -> Result<Option<String>, Error> {
        let Some(key) = &self.model_key else { return Ok(None) };
        for (file, text) in own_settings {
            let malformed = |error: ParseError| Error::Malformed {
                file: file.clone(),
                line: error.line_display(),
            };
            let value = parse_to_value(text, &ParseOptions::default()).map_err(malformed)?;
            if let Some(JsonValue::Object(object)) = value
                && let Some(model) = object.get_string(key)
            {
                surroundings::refuse_files(std::slice::from_ref(file), dir)?;
                return Ok(Some(model.to_string()));
            }
        }
        Ok(None)
    }

    /// Code must not go to the vendor when the agent by itself would send it elsewhere.
    fn check_the_usual_server_is_meant(
        &self,
        own_settings: &[(PathBuf, String)],
        env: &Env,
    ) -> Result<(), Error> {
        let refuse = |what: String| Error::Unsupported {
            what: format!("{what} may name another server, which oqx would not use"),
            cure: "name the server that you mean in the variable that `oqx guide reviewers` gives",
        };
        if let Some(name) = self.steering.iter().find(|name| sources::is_on(env, name)) {
            return Err(refuse(name.clone()));
        }
        for (file, text) in own_settings {
            if let Some(word) = self.steering.iter().find(|word| text.contains(*word)) {
                return Err(refuse(format!("{word} in {}", file.display())));
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_preset_keeps_its_key_outside_and_is_granted_no_file_or_host() {
        for (name, _) in FILES {
            let Preset { reviewer, tested, .. } = Preset::read(name).unwrap();
            assert!(tested.parse::<Version>().is_ok() && reviewer.command[0] == name, "{name}");
            assert!(!reviewer.api.is_empty() && reviewer.env.is_empty(), "{name}");
            assert!(reviewer.hosts.is_empty() && reviewer.read.is_empty(), "{name}");
        }
    }
}
