//! The user's `config.toml`.

use std::collections::BTreeMap;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};

use oqx_policy::Host;
use oqx_report::{BlockOn, Code, OnFailure, Reason};
use oqx_sandbox::Guarantee;
use serde::{Deserialize, Serialize};

use super::builtin::Builtin;
use super::custom::CustomReviewer;
use super::file::{self, FormatVersion};
use super::scanners::UserScanners;

const RUNS_KEPT: usize = 20;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct User {
    #[serde(skip_serializing, rename = "version")]
    _version: FormatVersion,
    #[serde(skip_serializing_if = "Choice::is_auto")]
    pub reviewer: Choice,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub block_on: Option<BlockOn>,
    pub max_review_kb: Option<NonZeroU64>,
    pub code_context: Option<bool>,
    pub waive: Vec<Guarantee>,
    pub grants: Grants,
    /// Never written out, as it may hold a password.
    #[serde(skip_serializing)]
    pub proxy: Option<String>,
    pub no_proxy: Vec<String>,
    pub ca_file: Option<PathBuf>,
    pub keep_runs: Option<usize>,
    pub keep_requests: bool,
    pub gate: Gate,
    pub builtin: Builtin,
    pub scanners: UserScanners,
    pub reviewers: BTreeMap<String, CustomReviewer>,
}

/// The reviewers to try, in order. Empty for `auto`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(try_from = "Names", into = "Names")]
pub struct Choice(Vec<String>);

#[derive(Serialize, Deserialize)]
#[serde(untagged, expecting = "a reviewer's name, or a list of names")]
enum Names {
    One(String),
    Many(Vec<String>),
}

impl Choice {
    pub fn names(&self) -> &[String] {
        &self.0
    }

    pub fn is_auto(&self) -> bool {
        self.0.is_empty()
    }
}

impl TryFrom<Names> for Choice {
    type Error = &'static str;

    fn try_from(names: Names) -> Result<Self, Self::Error> {
        let is_auto = |name: &String| name.eq_ignore_ascii_case("auto");
        match names {
            Names::One(name) if is_auto(&name) => Ok(Self::default()),
            Names::One(name) => Ok(Self(vec![name])),
            Names::Many(names) if names.is_empty() || names.iter().any(is_auto) => {
                Err("a list of reviewers names one or more, and not `auto`")
            }
            Names::Many(names) => Ok(Self(names)),
        }
    }
}

impl From<Choice> for Names {
    fn from(Choice(names): Choice) -> Self {
        <[String; 1]>::try_from(names).map_or_else(Self::Many, |[name]| Self::One(name))
    }
}

/// What every reviewer is given beyond its own needs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Grants {
    /// To read and execute.
    pub read: Vec<PathBuf>,
    pub hosts: Vec<Host>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Gate {
    pub on_failure: Option<OnFailure>,
}

impl User {
    pub fn wants_code_context(&self) -> bool {
        self.code_context.unwrap_or(true)
    }

    pub(super) fn load(path: &Path) -> Result<Self, Reason> {
        let mut user: Self = file::read_toml(path)?;
        for (name, reviewer) in std::mem::take(&mut user.reviewers) {
            user.add_reviewer(&name, reviewer).map_err(|fault| file::fault(path, fault))?;
        }
        Ok(user)
    }

    pub fn add_reviewer(&mut self, name: &str, reviewer: CustomReviewer) -> Result<(), Reason> {
        let fault = if name.eq_ignore_ascii_case("auto") {
            "that name is built in"
        } else if reviewer.command.is_empty() {
            "`command` is empty"
        } else {
            self.reviewers.insert(name.into(), reviewer);
            return Ok(());
        };
        Err(Reason::new(Code::BadSettings, format!("[reviewers.{name}]: {fault}")))
    }

    /// How many runs keep their evidence.
    pub fn runs_kept(&self) -> usize {
        self.keep_runs.unwrap_or(RUNS_KEPT)
    }
}
