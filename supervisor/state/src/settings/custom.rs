//! `[reviewers.NAME]` in the user's settings. A preset has the same form.
//!
//! What may hold a key is never written out.

use std::collections::BTreeMap;
use std::path::PathBuf;

use oqx_policy::Host;
use oqx_sandbox::Room;
use serde::{Deserialize, Serialize};

use super::file;

/// Any program that takes a brief on standard input and answers on standard output.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CustomReviewer {
    /// The program and its arguments.
    pub command: Vec<String>,
    /// The names of the variables that it inherits.
    #[serde(default)]
    pub env: Vec<String>,
    /// Variables with fixed values.
    #[serde(default, skip_serializing)]
    pub set: BTreeMap<String, String>,
    /// The text of files in its home, by name.
    #[serde(default, skip_serializing)]
    pub files: BTreeMap<PathBuf, String>,
    #[serde(default)]
    pub hosts: Vec<Host>,
    /// What it may read and execute beside its own install.
    #[serde(default)]
    pub read: Vec<PathBuf>,
    /// Programs on the user's `PATH` that it starts.
    #[serde(default)]
    pub needs: Vec<String>,
    /// What it looks for by itself outside the snapshot. That is refused, and trips no alarm.
    #[serde(default)]
    pub quiet: Vec<PathBuf>,
    /// Likewise the hosts that it asks its proxy for, and can do without.
    #[serde(default)]
    pub quiet_hosts: Vec<Host>,
    /// `false` leaves out the proxy variables, for an agent that ignores `NO_PROXY`.
    pub proxy: Option<bool>,
    #[serde(default, deserialize_with = "file::keywords")]
    pub room: Vec<Room>,
    /// If it prints JSON values, the pointer to the answer's text in the last that has one.
    pub answer: Option<String>,
    /// Ways to its model for which the gateway holds the key. The first that has a key is taken.
    #[serde(default, skip_serializing)]
    pub api: Vec<CustomApi>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct CustomApi {
    #[serde(deserialize_with = "file::keyword")]
    pub kind: ApiKind,
    /// A model that is named `PROVIDER/MODEL` chooses this API.
    pub provider: Option<String>,
    /// The variables that may hold the key. A server that wants none has none.
    #[serde(default)]
    pub key_env: Vec<String>,
    /// A variable that takes precedence over `base_url`.
    pub base_url_env: Option<String>,
    pub base_url: Option<String>,
    /// A variable that takes precedence over `model`.
    pub model_env: Option<String>,
    /// For when the user asks for none.
    pub model: Option<String>,
    /// Further variables, for when this API is taken.
    #[serde(default)]
    pub set: BTreeMap<String, String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ApiKind {
    Messages,
    Responses,
    ChatCompletions,
    Gemini,
}

impl CustomReviewer {
    /// Whether it has settings that an organisation forbids with `grants`.
    pub fn has_grants(&self) -> bool {
        let is_quiet = !self.quiet.is_empty() || !self.quiet_hosts.is_empty();
        is_quiet || !self.read.is_empty() || !self.needs.is_empty()
    }
}
