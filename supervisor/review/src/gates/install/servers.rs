//! The MCP server's entry: JSON for Claude Code, TOML for Codex.

use serde_json::{Value, json};
use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::{Agent, hooks, is_oqx};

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
    https_proxy no_proxy";

/// The server named `oqx` in an agent's settings, whoever put it there.
pub(super) fn find(agent: Agent, text: Option<&str>) -> Result<Option<Value>, String> {
    let servers = match agent {
        Agent::Claude => hooks::parse(text)?["mcpServers"].clone(),
        Agent::Codex => parse_toml(text)?["mcp_servers"].clone(),
    };
    Ok(servers.get(NAME).cloned())
}

pub(super) fn parse_toml(text: Option<&str>) -> Result<Value, String> {
    let text = text.unwrap_or_default();
    toml::from_str(text).map_err(|error: toml::de::Error| {
        // The error's own display quotes the line, which may hold a token.
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("it is not valid TOML: line {}: {}", before.split('\n').count(), error.message())
    })
}

/// The entry as it is shown before it is written.
pub(super) fn describe(agent: Agent, program: &str) -> String {
    match agent {
        Agent::Claude => format!("mcpServers.{NAME}: {}", json_entry(program)),
        Agent::Codex => format!("[mcp_servers.{NAME}]\n{}", toml_entry(program)),
    }
}

/// Adds a server that runs `program`, or with none removes it.
pub(super) fn set(
    agent: Agent,
    text: Option<&str>,
    program: Option<&str>,
) -> Result<Option<String>, String> {
    let found = find(agent, text)?;
    let current =
        found.as_ref().and_then(|server| server["command"].as_str()).filter(|it| is_oqx(it));
    match (current, program) {
        _ if current == program => Ok(text.map(str::to_owned)),
        (None, Some(_)) if found.is_some() => {
            Err(format!("it has another MCP server named {NAME:?}; rename or remove that one"))
        }
        _ if agent == Agent::Claude => hooks::rewrite(text, "mcpServers", |servers| {
            match (servers.object_value(NAME), program) {
                (Some(server), Some(program)) => server.get("command")?.set_value(program.into()),
                (None, Some(program)) => {
                    drop(servers.append(NAME, hooks::input(&json_entry(program))))
                }
                (_, None) => servers.get(NAME)?.remove(),
            }
            Some(())
        }),
        _ => set_toml(text.unwrap_or_default(), program),
    }
}

fn set_toml(text: &str, program: Option<&str>) -> Result<Option<String>, String> {
    let mut document: DocumentMut = text.parse().map_err(|_| "it is not valid TOML")?;
    let mut fresh = Table::new();
    fresh.set_implicit(true);
    let servers = document.entry("mcp_servers").or_insert(Item::Table(fresh));
    let servers = servers.as_table_like_mut().ok_or("its mcp_servers is not a table")?;
    match (servers.get_mut(NAME), program) {
        (Some(server), Some(program)) => server["command"] = value(program),
        (None, Some(program)) => drop(servers.insert(NAME, Item::Table(toml_entry(program)))),
        (_, None) => drop(servers.remove(NAME)),
    }
    let edited = super::agents::with_line_ends_of(text, &document.to_string());
    Ok((!edited.trim().is_empty()).then_some(edited))
}

fn json_entry(program: &str) -> Value {
    json!({"type": "stdio", "command": program, "args": ["mcp", "--agent", "claude"]})
}

fn toml_entry(program: &str) -> Table {
    Table::from_iter([
        ("command", value(program)),
        ("args", value(Array::from_iter(["mcp", "--agent", "codex"]))),
        ("env_vars", value(Array::from_iter(VARIABLES.split_ascii_whitespace()))),
    ])
}
