//! How Claude Code is started for one round.

use std::collections::BTreeMap;
use std::{fs, io};

use oqx_sandbox::Watch;
use serde_json::json;

use super::events;
use crate::driver::{Driver, Launch, Seat};

const FILE_TOOLS: [&str; 3] = ["Read", "Grep", "Glob"];
const WEB_TOOLS: [&str; 2] = ["WebSearch", "WebFetch"];

/// Each of these keeps something of the repository's or the user's from being loaded or run.
const ISOLATION: &[&str] = &[
    "--permission-mode=dontAsk",
    "--setting-sources=",
    "--disable-slash-commands",
    "--no-session-persistence",
    "--restricted",
    "--safe-mode",
];

/// Beside a managed list of servers these are refused. `--safe-mode` alone then keeps it from
/// starting any, and the alarm checks that it has none.
const NO_MCP: [&str; 2] = ["--strict-mcp-config", r#"--mcp-config={"mcpServers":{}}"#];

const QUIET: [(&str, &str); 6] = [
    ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
    ("CLAUDE_CODE_DISABLE_ATTACHMENTS", "1"),
    // It would tell the model to leave out what was stopped, and take the rest for the answer.
    ("CLAUDE_CODE_DISABLE_REFUSAL_RETRY", "1"),
    // With nowhere to put them, it starts no git to fetch an organisation's plugins.
    ("CLAUDE_CODE_PLUGIN_CACHE_DIR", "/dev/null"),
    // A summary would take the place of the change.
    ("DISABLE_COMPACT", "1"),
    ("DISABLE_AUTOUPDATER", "1"),
];

/// The plugins that the tested version has built in.
const OWN_PLUGINS: [&str; 6] =
    ["agents-md", "flag", "flag-gate", "plugin-authoring", "privacy", "verbs"];

const LAST_CALL: &str = "You have used all your turns. Open nothing more, and give your answer now, \
                         with the defects that you have found. Say in the summary what you had no \
                         time to check.";

/// What a launch has to allow for in the organisation's settings, which apply inside.
#[derive(Clone, Debug, Default)]
pub(super) struct ManagedRules {
    /// A file lists the MCP servers, and no flag may then say anything about them.
    pub(super) has_mcp_file: bool,
    /// Paths of a repository that may not be read, from its root.
    pub(super) unreadable: Vec<String>,
    /// A cloud account's own id for each model, which the user's settings may name too.
    pub(super) model_overrides: BTreeMap<String, String>,
}

pub(super) struct ClaudeDriver(pub(super) ManagedRules);

/// The tools that a review grants.
pub(super) fn tools(web: bool) -> Vec<&'static str> {
    FILE_TOOLS.into_iter().chain(WEB_TOOLS.into_iter().filter(|_| web)).collect()
}

impl Driver for ClaudeDriver {
    fn launch(&self, seat: &Seat<'_>) -> io::Result<Launch> {
        let tools = tools(seat.facts.web);
        // The organisation's rules start from the working folder, which is above the repository.
        let denied = self.0.unreadable.iter().map(|pattern| format!("Read(./tree/{pattern})"));
        let settings = json!({
            "permissions": {"deny": Vec::from_iter(denied)},
            "autoMemoryEnabled": false,
            "modelOverrides": self.0.model_overrides,
            "hooks": {},
            "disableAllHooks": true,
            // The preflight goes to the vendor's host, whatever endpoint the user chose.
            "skipWebFetchPreflight": true,
        });
        let mut args = vec![
            "--print".to_owned(),
            "--verbose".into(),
            "--input-format=stream-json".into(),
            "--output-format=stream-json".into(),
            "--max-turns=50".into(),
            format!("--tools={}", tools.join(",")),
            format!("--settings={settings}"),
            format!("--system-prompt={}", seat.system),
            format!("--json-schema={}", seat.schema),
        ];
        args.extend(ISOLATION.iter().copied().map(String::from));
        if !self.0.has_mcp_file {
            args.extend(NO_MCP.map(String::from));
        }
        args.extend(seat.facts.web.then(|| format!("--allowedTools={}", WEB_TOOLS.join(","))));
        args.extend(seat.facts.requested_model.iter().map(|model| format!("--model={model}")));
        args.extend(seat.facts.effort.iter().map(|effort| format!("--effort={effort}")));

        fs::write(Seat::settings_in(seat.home).join(".claude.json"), state(seat))?;

        let parser = events::Parser::new(seat.cwd, seat.home, tools);
        // No vendor or cloud serves plain HTTP, and a local server may answer under any name.
        let is_local = seat.facts.endpoint.as_ref().is_some_and(|url| url.starts_with("http:"));
        let parser = if is_local { parser.unpriced() } else { parser };
        // Its own start-up looks at every parent folder, and its tool calls are in its events.
        let launch = Launch::with_events(verbatim, parser, Watch::Tools);
        Ok(Launch { last_call: Some(verbatim(LAST_CALL)), ..launch }
            .args(args)
            .envs(QUIET)
            // On macOS it would use `/tmp`, whatever `TMPDIR` says.
            .envs([("CLAUDE_CODE_TMPDIR", seat.tmp)])
            .envs([("CLAUDE_CONFIG_DIR", Seat::settings_in(seat.home))]))
    }
}

/// What the tested version writes in a new home, where it would wait for the disk three times. The
/// keys are undocumented, and it writes any that it misses. The ids are new for each round.
fn state(seat: &Seat<'_>) -> String {
    let id = || format!("{:032x}{:032x}", rand::random::<u128>(), rand::random::<u128>());
    let now = jiff::Timestamp::now();
    let unused =
        json!({"usageCount": 0, "lastUsedAt": now.as_millisecond(), "lastUsedNumStartups": 0});
    let plugins = OWN_PLUGINS.map(|name| (format!("cc-plugin-{name}@builtin"), &unused));
    let state = json!({
        "migrationVersion": 15,
        "firstStartTime": format!("{now:.3}"),
        "firstStartVersion": seat.facts.version,
        "machineID": id(),
        "userID": id(),
        "pluginUsage": BTreeMap::from(plugins),
    });
    state.to_string()
}

/// Claude Code sends the file behind any `@path` in a message, and runs a leading `/command`, with
/// no event to show it. `client_composed` stops that, as does keeping the text out of the last
/// block, as does `CLAUDE_CODE_DISABLE_ATTACHMENTS`.
fn verbatim(message: &str) -> String {
    let content = [message, "Begin."].map(|text| json!({"type": "text", "text": text}));
    let message = json!({"role": "user", "content": content});
    format!("{}\n", json!({"type": "user", "client_composed": true, "message": message}))
}
