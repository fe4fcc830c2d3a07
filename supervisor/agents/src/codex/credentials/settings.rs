//! What Codex's settings, the user's and the organisation's, say about reaching the model.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use toml::{Table, Value};

use crate::credentials::{Env, Error, sources};

const SETTINGS: &str = "Codex's config.toml";
/// The organisation's files that outrank the settings which oqx gives the confined Codex.
const BINDING: [&str; 2] = ["managed_config.toml", "requirements.toml"];

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Settings {
    pub(super) model: Option<String>,
    pub(super) model_provider: Option<String>,
    pub(super) model_providers: BTreeMap<String, Provider>,
    pub(super) openai_base_url: Option<String>,
    pub(super) chatgpt_base_url: Option<String>,
    pub(super) cli_auth_credentials_store: Option<String>,
    pub(super) forced_login_method: Option<String>,
    pub(super) forced_chatgpt_workspace_id: Option<Value>,
    pub(super) enforce_residency: Option<String>,
    /// The MCP servers in the organisation's files, which apply inside.
    #[serde(skip)]
    pub(super) managed_servers: Vec<(String, &'static str)>,
    #[serde(skip)]
    pub(super) has_forced_telemetry: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Provider {
    pub(super) base_url: Option<String>,
    pub(super) wire_api: Option<String>,
    pub(super) requires_openai_auth: bool,
    pub(super) env_key: Option<String>,
    pub(super) experimental_bearer_token: Option<String>,
    pub(super) auth: Option<AuthCommand>,
    pub(super) aws: Option<Value>,
    pub(super) http_headers: BTreeMap<String, String>,
    pub(super) env_http_headers: BTreeMap<String, String>,
    pub(super) query_params: BTreeMap<String, String>,
}

#[derive(Deserialize)]
pub(super) struct AuthCommand {
    pub(super) command: String,
    #[serde(default)]
    pub(super) args: Vec<String>,
}

impl Settings {
    pub(super) fn read(env: &Env, own: Option<&Path>, managed: &Path) -> Result<Self, Error> {
        sources::refuse_profile(env, "com.openai.codex")?;
        own.map_or(Ok(()), |own| check_dot_env(&own.with_file_name(".env")))?;
        let weakest = managed.join("config.toml");
        let binding = BINDING.map(|name| managed.join(name));
        let mut merged = Table::new();
        let mut managed_servers = Vec::new();
        let mut has_forced_telemetry = false;
        for path in [&*weakest].into_iter().chain(own).chain(binding.iter().map(|path| &**path)) {
            let Some(file) = sources::toml::<Table>(path)? else { continue };
            if Some(path) != own {
                check_managed(&file, path, path != weakest)?;
                managed_servers.extend(servers(&file).map(|(name, server)| {
                    (name.clone(), if server.get("url").is_some() { "url" } else { "command" })
                }));
                has_forced_telemetry |= path != weakest && file.contains_key("otel");
            }
            merge(&mut merged, file);
        }
        if let Some(name) = merged.get("profile").and_then(Value::as_str) {
            let profile = merged.get("profiles").and_then(|all| all.get(name)?.as_table()).cloned();
            let missing = || Error::invalid(SETTINGS)(format!("it has no profile {name:?}"));
            let profile = profile.ok_or_else(missing)?;
            merge(&mut merged, profile);
        }
        // The parser's own message could quote a key.
        let unclear = "a setting about the provider or the login has the wrong type";
        let settings = merged.try_into().map_err(|_| Error::invalid(SETTINGS)(unclear))?;
        Ok(Self { managed_servers, has_forced_telemetry, ..settings })
    }
}

/// The MCP servers that a file defines. `requirements.toml` only lists those that are allowed.
fn servers(file: &Table) -> impl Iterator<Item = (&String, &Value)> {
    let all = file.get("mcp_servers").and_then(Value::as_table).into_iter().flatten();
    all.filter(|(_, server)| server.get("command").or(server.get("url")).is_some())
}

/// Codex takes variables from this file too.
fn check_dot_env(file: &Path) -> Result<(), Error> {
    let text = sources::text(file)?.unwrap_or_default();
    let mut lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    if !lines.any(|line| line.contains("OPENAI_BASE_URL")) {
        return Ok(());
    }
    let what = format!("{} names an endpoint, and oqx does not load that file", file.display());
    Err(Error::Unsupported { what, cure: "move it to openai_base_url in config.toml" })
}

fn merge(under: &mut Table, over: Table) {
    for (key, value) in over {
        match (under.get_mut(&key), value) {
            (Some(Value::Table(under)), Value::Table(over)) => merge(under, over),
            (_, value) => drop(under.insert(key, value)),
        }
    }
}

/// Codex reads these files inside the sandbox, and so can its commands.
fn check_managed(file: &Table, path: &Path, is_binding: bool) -> Result<(), Error> {
    let refuse = |what: &str, cure| {
        Err(Error::Unsupported { what: format!("{} {what}", path.display()), cure })
    };
    let providers = file.get("model_providers").and_then(Value::as_table).into_iter().flatten();
    if providers.into_iter().any(|(_, provider)| holds_key(provider)) {
        let cure = "ask your administrator to supply it through env_key or an auth command";
        return refuse("holds a key, and the reviewer's commands could read it there", cure);
    }
    if is_binding && file.contains_key("model_provider") {
        let cure = "use another reviewer, or ask your administrator to move that setting to \
                    config.toml in the same folder, where oqx honours it";
        return refuse("forces a model_provider, which would take Codex past the gateway", cure);
    }
    let modes = file.get("allowed_sandbox_modes").and_then(Value::as_array);
    if modes.is_some_and(|modes| !modes.contains(&Value::from("danger-full-access"))) {
        let cure = "use another reviewer, or ask your administrator to add danger-full-access \
                    to allowed_sandbox_modes";
        return refuse("demands Codex's own sandbox, which cannot start inside oqx's", cure);
    }
    if is_binding && file.contains_key("hooks") {
        let cure = "use another reviewer, or ask your administrator to make the hooks optional";
        return refuse("sets managed hooks, whose programs cannot run during a review", cure);
    }
    let policies = file.get("allowed_approval_policies").and_then(Value::as_array);
    if policies
        .is_some_and(|all| all.first().is_some_and(asks_first) && !all.contains(&"never".into()))
    {
        let cure = "use another reviewer, or ask your administrator to add never to that list";
        return refuse(
            "has allowed_approval_policies under which nobody could approve a command",
            cure,
        );
    }
    if let Some(setting) = unworkable(file).filter(|_| is_binding) {
        let cure = "use another reviewer, or ask your administrator to move that setting to \
                    config.toml in the same folder, where a review can override it";
        return refuse(&format!("forces {setting}, which cannot work during a review"), cure);
    }
    Ok(())
}

fn asks_first(policy: &Value) -> bool {
    policy.as_str() == Some("untrusted")
}

/// A setting that starts Codex's own sandbox or another program, or waits for a person.
fn unworkable(file: &Table) -> Option<&'static str> {
    let is_forced_on = |server: &Value| server.get("enabled") == Some(&Value::Boolean(true));
    if file.get("sandbox_mode").is_some_and(|mode| mode.as_str() != Some("danger-full-access")) {
        Some("sandbox_mode")
    } else if file.get("approval_policy").is_some_and(asks_first) {
        Some("approval_policy")
    } else if file.get("notify").and_then(Value::as_array).is_some_and(|words| !words.is_empty()) {
        Some("notify")
    } else if servers(file).any(|(_, server)| is_forced_on(server)) {
        Some("mcp_servers")
    } else {
        None
    }
}

fn holds_key(provider: &Value) -> bool {
    let tables = ["http_headers", "query_params"].map(|name| provider.get(name)?.as_table());
    provider.get("experimental_bearer_token").is_some()
        || tables
            .into_iter()
            .flatten()
            .flat_map(Table::keys)
            .any(|name| oqx_policy::text::names_a_secret(name))
}
