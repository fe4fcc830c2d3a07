//! The organisation's policy, which can only tighten and which nothing overrides.

use std::os::unix::fs::MetadataExt;
use std::path::Path;

use oqx_report::{BlockOn, Code, CredentialMode, Reason};
use oqx_sandbox::Guarantee;
use serde::{Deserialize, Deserializer, Serialize};
use url::Url;

use super::allow_list::AllowList;
use super::file::{self, FormatVersion};
use super::user::Gate;

pub const POLICY_FILE: &str = "/etc/oqx/policy.toml";

/// A list that is left out allows anything. An empty one allows nothing.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Organisation {
    #[serde(skip_serializing, rename = "version")]
    _version: FormatVersion,
    #[serde(deserialize_with = "file::keywords")]
    pub forbid: Vec<Liberty>,
    /// Nobody can set a laxer one.
    pub block_on: Option<BlockOn>,
    #[serde(skip_serializing_if = "AllowList::is_open")]
    pub reviewers: AllowList,
    #[serde(skip_serializing_if = "AllowList::is_open")]
    pub models: AllowList,
    /// Base URLs. Each admits the paths below it.
    pub endpoints: Option<Vec<Url>>,
    #[serde(deserialize_with = "some_keywords")]
    pub credential_modes: Option<Vec<CredentialMode>>,
    pub require: Vec<Guarantee>,
    pub gate: Gate,
}

/// Something that a user may do unless the organisation forbids it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Liberty {
    Web,
    Waivers,
    Grants,
    Dismissals,
}

impl Organisation {
    pub fn load() -> Result<Self, Reason> {
        let path = Path::new(POLICY_FILE);
        if path.metadata().is_ok_and(|file| file.uid() != 0 || file.mode() & 0o022 != 0) {
            return Err(file::fault(path, "must belong to root and be writable by root alone"));
        }
        file::read_toml(path)
    }

    /// The stricter of `block_on` and the organisation's own.
    pub fn tighten(&self, block_on: BlockOn) -> BlockOn {
        BlockOn::strictest([Some(block_on), self.block_on])
    }

    pub fn allows(&self, liberty: Liberty) -> Result<(), Reason> {
        let what = match liberty {
            Liberty::Web => "web tools; leave out --web",
            Liberty::Waivers => "waivers; remove `waive` from your settings",
            Liberty::Grants => "extra grants; remove them from your settings",
            Liberty::Dismissals => "dismissals",
        };
        permit(!self.forbid.contains(&liberty), what)
    }

    pub fn allows_credential_mode(&self, mode: CredentialMode) -> Result<(), Reason> {
        let allowed = self.credential_modes.as_ref().is_none_or(|list| list.contains(&mode));
        permit(allowed, &format!("the credential mode {mode}"))
    }

    pub fn allows_endpoint(&self, endpoint: &str) -> Result<(), Reason> {
        let admits = |allowed: &Url| {
            Url::parse(endpoint).is_ok_and(|url| {
                url.origin() == allowed.origin()
                    && Path::new(url.path()).starts_with(allowed.path())
            })
        };
        let allowed = self.endpoints.as_ref().is_none_or(|list| list.iter().any(admits));
        permit(allowed, &format!("the endpoint {endpoint}"))
    }
}

fn some_keywords<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<Option<Vec<CredentialMode>>, D::Error> {
    file::keywords(from).map(Some)
}

fn permit(allowed: bool, what: &str) -> Result<(), Reason> {
    if allowed { Ok(()) } else { Err(refusal(POLICY_FILE, what)) }
}

pub(super) fn refusal(file: &str, what: &str) -> Reason {
    Reason::new(Code::Forbidden, format!("{file} does not allow {what}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_endpoint_is_matched_by_origin_and_whole_path_segments() {
        let policy: Organisation =
            toml::from_str(r#"endpoints = ["https://llm.test/team"]"#).unwrap();
        assert!(policy.allows_endpoint("https://LLM.test:443/team/v1").is_ok());
        for other in
            ["https://llm.test/team2", "http://llm.test/team", "https://llm.test.example/team"]
        {
            assert!(policy.allows_endpoint(other).is_err(), "{other}");
        }
    }

    #[test]
    fn an_empty_list_allows_nothing_and_an_absent_one_anything() {
        let policy: Organisation = toml::from_str("reviewers = []\nendpoints = []").unwrap();
        assert!(!policy.reviewers.allows("claude"));
        assert!(policy.allows_endpoint("https://llm.test").is_err());
        assert!(policy.allows_credential_mode(CredentialMode::Key).is_ok());
    }

    #[test]
    fn a_credential_mode_is_read_in_any_letter_case_and_a_misspelt_one_is_refused() {
        let policy: Organisation = toml::from_str("credential_modes = ['ChatGPT-Login']").unwrap();
        assert!(policy.allows_credential_mode(CredentialMode::GatewayLogin).is_ok());
        assert!(policy.allows_credential_mode(CredentialMode::Key).is_err());
        assert!(toml::from_str::<Organisation>("credential_modes = ['keys']").is_err());
    }
}
