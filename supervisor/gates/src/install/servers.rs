//! The MCP server's entry: JSON for Claude Code, TOML for Codex.

use serde_json::Value;
use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::{Agent, Call, is_oqx, json};

/// The server, among the names of the gates.
pub(super) const MCP: &str = "mcp";
const NAME: &str = "oqx";
/// Codex hands a server only the variables that its entry names. These are the ones that oqx reads,
/// with those that make it refuse a reviewer: without them the code would go to another provider.
const VARIABLES: &str = "ALL_PROXY ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL \
    ANTHROPIC_CUSTOM_HEADERS ANTHROPIC_DEFAULT_HAIKU_MODEL ANTHROPIC_DEFAULT_OPUS_MODEL \
    ANTHROPIC_DEFAULT_SONNET_MODEL ANTHROPIC_MODEL ANTHROPIC_PROFILE ANTHROPIC_SMALL_FAST_MODEL \
    ANTHROPIC_UNIX_SOCKET CLAUDE_CODE_CLIENT_CERT CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS \
    CLAUDE_CODE_MAX_OUTPUT_TOKENS CLAUDE_CODE_OAUTH_TOKEN CLAUDE_CODE_USE_ANTHROPIC_AWS \
    CLAUDE_CODE_USE_ANTHROPIC_GOOGLE_CLOUD CLAUDE_CODE_USE_BEDROCK CLAUDE_CODE_USE_FOUNDRY \
    CLAUDE_CODE_USE_GATEWAY CLAUDE_CODE_USE_GATEWAY_AUTH CLAUDE_CODE_USE_MANTLE CLAUDE_CODE_USE_VERTEX \
    CLAUDE_CONFIG_DIR CODEX_API_KEY CODEX_CA_CERTIFICATE CODEX_HOME HTTPS_PROXY HTTP_PROXY \
    NODE_EXTRA_CA_CERTS NO_PROXY OPENAI_API_KEY OPENAI_BASE_URL OPENAI_ORGANIZATION OPENAI_PROJECT \
    OQX_HOME SSL_CERT_DIR SSL_CERT_FILE XDG_CONFIG_HOME XDG_STATE_HOME all_proxy http_proxy \
    https_proxy no_proxy \
    ANTHROPIC_BEDROCK_BASE_URL ANTHROPIC_BEDROCK_MANTLE_BASE_URL ANTHROPIC_BEDROCK_REGION_PREFIX \
    ANTHROPIC_BEDROCK_SERVICE_TIER ANTHROPIC_DEFAULT_FABLE_MODEL ANTHROPIC_FOUNDRY_API_KEY \
    ANTHROPIC_FOUNDRY_AUTH_TOKEN ANTHROPIC_FOUNDRY_BASE_URL ANTHROPIC_FOUNDRY_RESOURCE \
    ANTHROPIC_VERTEX_BASE_URL ANTHROPIC_VERTEX_PROJECT_ID AWS_ACCESS_KEY_ID \
    AWS_BEARER_TOKEN_BEDROCK AWS_CA_BUNDLE AWS_CONFIG_FILE AWS_DEFAULT_PROFILE AWS_DEFAULT_REGION \
    AWS_EC2_METADATA_DISABLED AWS_ENDPOINT_URL_BEDROCK_RUNTIME AWS_PROFILE AWS_REGION \
    AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN AWS_SHARED_CREDENTIALS_FILE AWS_USE_FIPS_ENDPOINT \
    AZURE_CONFIG_DIR CLAUDE_CODE_SKIP_BEDROCK_AUTH CLAUDE_CODE_SKIP_FOUNDRY_AUTH \
    CLAUDE_CODE_SKIP_MANTLE_AUTH CLAUDE_CODE_SKIP_VERTEX_AUTH CLOUDSDK_AUTH_ACCESS_TOKEN \
    CLOUDSDK_CONFIG CLOUDSDK_CORE_CHECK_GCE_METADATA CLOUD_ML_REGION GCLOUD_PROJECT \
    GOOGLE_APPLICATION_CREDENTIALS GOOGLE_CLOUD_PROJECT GOOGLE_CLOUD_QUOTA_PROJECT";

/// The server named `oqx` in an agent's settings, whoever put it there.
pub(super) fn find(agent: Agent, text: Option<&str>) -> Result<Option<Value>, String> {
    let servers = match agent {
        Agent::Claude => json::parse(text)?["mcpServers"].clone(),
        Agent::Codex => parse_toml(text)?["mcp_servers"].clone(),
    };
    Ok(servers.get(NAME).cloned())
}

pub(super) fn parse_toml(text: Option<&str>) -> Result<Value, String> {
    let text = text.unwrap_or_default();
    oqx_snapshot::parse_toml(text).map_err(|fault| format!("it is not valid TOML: {fault}"))
}

/// How a server's entry starts oqx, if it does.
pub(super) fn call_in(server: &Value) -> Option<Call> {
    let program = server["command"].as_str().filter(|program| is_oqx(program))?;
    let args = server["args"].as_array().into_iter().flatten().filter_map(Value::as_str);
    Some(Call::of(program, args.skip(1)))
}

/// The entry as it is shown before it is written.
pub(super) fn describe(agent: Agent, call: &Call) -> String {
    match agent {
        Agent::Claude => format!("mcpServers.{NAME}: {}", json_entry(call)),
        Agent::Codex => format!("[mcp_servers.{NAME}]\n{}", toml_entry(call)),
    }
}

/// Adds a server that makes `call`, or with none removes it.
pub(super) fn set(
    agent: Agent,
    text: Option<&str>,
    call: Option<&Call>,
) -> Result<Option<String>, String> {
    let found = find(agent, text)?;
    let old = found.as_ref().and_then(call_in);
    let new = call.map(|call| old.as_ref().unwrap_or(call).updated(call));
    match (&old, &new) {
        _ if old == new => Ok(text.map(str::to_owned)),
        (None, Some(_)) if found.is_some() => {
            Err(format!("it has another MCP server named {NAME:?}; rename or remove that one"))
        }
        _ if agent == Agent::Claude => json::rewrite(text, "mcpServers", |servers| {
            match (servers.object_value(NAME), &new) {
                (Some(server), Some(call)) => {
                    server.get("command")?.set_value(call.program.as_str().into());
                    server.get("args")?.set_value(json::input(&args(call).into()));
                }
                (None, Some(call)) => drop(servers.append(NAME, json::input(&json_entry(call)))),
                (_, None) => servers.get(NAME)?.remove(),
            }
            Some(())
        }),
        _ => set_toml(text.unwrap_or_default(), new.as_ref()),
    }
}

fn set_toml(text: &str, call: Option<&Call>) -> Result<Option<String>, String> {
    let mut document: DocumentMut = text.parse().map_err(|_| "it is not valid TOML")?;
    let mut fresh = Table::new();
    fresh.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(Item::Table(fresh));
    let servers = servers.as_table_like_mut().ok_or("its mcp_servers is not a table")?;
    match (servers.get_mut(NAME), call) {
        (Some(server), Some(call)) => {
            server["command"] = value(&call.program);
            server["args"] = value(Array::from_iter(args(call)));
        }
        (None, Some(call)) => drop(servers.insert(NAME, Item::Table(toml_entry(call)))),
        (_, None) => drop(servers.remove(NAME)),
    }
    let edited = super::plan::with_line_ends_of(text, &document.to_string());
    Ok((!edited.trim().is_empty()).then_some(edited))
}

fn args(call: &Call) -> Vec<&str> {
    ["mcp"].into_iter().chain(call.options.iter().map(String::as_str)).collect()
}

fn json_entry(call: &Call) -> Value {
    serde_json::json!({"type": "stdio", "command": call.program, "args": args(call)})
}

fn toml_entry(call: &Call) -> Table {
    Table::from_iter([
        ("command", value(&call.program)),
        ("args", value(Array::from_iter(args(call)))),
        ("env_vars", value(Array::from_iter(VARIABLES.split_ascii_whitespace()))),
    ])
}
