//! Which endpoint and credential are chosen, and what is refused.

use std::fs;
use std::path::Path;

use oqx_gateway::{Config, Gateway, Network};
use oqx_policy::{Action, Attempt, Witness};
use serde_json::json;
use tempfile::TempDir;

use crate::credentials::{Env, Error};
use crate::uplink::{Admission, Uplink};
use crate::{claude, codex};

type Found = Result<Box<dyn Uplink>, Error>;
type Resolve = fn(&Env, &Path) -> Found;

const CLAUDE: Resolve = claude::credentials::resolve;
const CODEX: Resolve = codex::credentials::resolve;
const CLAUDE_LOGIN: (&str, &str) =
    ("home/.claude/.credentials.json", r#"{"claudeAiOauth": {"accessToken": "hunter2"}}"#);
const CODEX_LOGIN: (&str, &str) =
    ("home/.codex/auth.json", r#"{"tokens": {"access_token": "hunter2", "account_id": "ours"}}"#);
const CLAUDE_SETTINGS: &str = "home/.claude/settings.json";
const CLAUDE_MANAGED: &str = "etc/managed-settings.json";
const CODEX_SETTINGS: &str = "home/.codex/config.toml";
const CLAUDE_KEY: (&str, &str) = ("ANTHROPIC_API_KEY", "hunter2");
const CODEX_KEY: (&str, &str) = ("CODEX_API_KEY", "hunter2");

type Pairs<'a> = &'a [(&'a str, &'a str)];

fn machine(vendor: Resolve, variables: Pairs, files: Pairs) -> (TempDir, Found) {
    let root = TempDir::new().unwrap();
    for (name, content) in files {
        let path = root.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }
    let mut env = Env::from([("HOME".into(), root.path().join("home").into())]);
    env.extend(variables.iter().map(|(name, value)| (name.into(), value.into())));
    let uplink = vendor(&env, &root.path().join("etc"));
    (root, uplink)
}

/// The choice or the refusal, in words.
fn outcome(vendor: Resolve, variables: Pairs, files: Pairs) -> String {
    let (_root, uplink) = machine(vendor, variables, files);
    assert!(!format!("{uplink:?}").contains("hunter2"));
    uplink.map_or_else(|error| error.to_string(), |uplink| format!("{uplink:?}"))
}

#[track_caller]
fn refused(outcome: &str, words: &[&str]) {
    assert!(words.iter().all(|word| outcome.contains(word)), "{outcome}");
}

#[test]
fn claude_takes_a_key_before_a_login() {
    let (key, login) =
        ("key for https://api.anthropic.com", "claude-login for https://api.anthropic.com");
    let token = ("CLAUDE_CODE_OAUTH_TOKEN", "hunter2");
    let console = ("home/.claude.json", r#"{"primaryApiKey": "hunter2"}"#);
    assert_eq!(outcome(CLAUDE, &[CLAUDE_KEY, token], &[CLAUDE_LOGIN]), key);
    assert_eq!(outcome(CLAUDE, &[("ANTHROPIC_AUTH_TOKEN", "hunter2"), token], &[]), key);
    assert_eq!(outcome(CLAUDE, &[token], &[(CLAUDE_SETTINGS, r#"{"apiKeyHelper": "x"}"#)]), key);
    assert_eq!(outcome(CLAUDE, &[token], &[console]), login);
    assert_eq!(outcome(CLAUDE, &[("ANTHROPIC_API_KEY", "")], &[CLAUDE_LOGIN, console]), login);
    assert_eq!(outcome(CLAUDE, &[], &[console]), key);
    let cure = if cfg!(target_os = "macos") { "claude setup-token" } else { "claude auth login" };
    refused(&outcome(CLAUDE, &[], &[(CLAUDE_LOGIN.0, r#"{"mcpOAuth": {}}"#)]), &[cure]);
}

#[test]
fn the_organisation_outranks_the_user_and_the_user_outranks_the_shell() {
    let naming =
        |host| json!({"env": {"ANTHROPIC_BASE_URL": format!("https://{host}/x/")}}).to_string();
    let texts = ["user.test", "web.test", "managed.test", "extra.test"].map(naming);
    let names = [
        CLAUDE_SETTINGS,
        "home/.claude/remote-settings.json",
        CLAUDE_MANAGED,
        "etc/managed-settings.d/1.json",
    ];
    let files: Vec<_> = names.into_iter().zip(texts.iter().map(String::as_str)).collect();
    let variables = [CLAUDE_KEY, ("ANTHROPIC_BASE_URL", "https://shell.test/x?key=hunter2")];
    for (count, host) in ["shell", "user", "web", "managed", "extra"].iter().enumerate() {
        let expected = format!("key for https://{host}.test/x");
        assert_eq!(outcome(CLAUDE, &variables, &files[..count]), expected);
    }
}

#[test]
fn a_cloud_outranks_a_key_wherever_it_is_named() {
    let (switch, region) = ("CLAUDE_CODE_USE_BEDROCK", ("AWS_REGION", "eu-west-1"));
    let bedrock = "key for https://bedrock-runtime.eu-west-1.amazonaws.com";
    assert_eq!(outcome(CLAUDE, &[CLAUDE_KEY, region, (switch, "True")], &[]), bedrock);
    let text = json!({"env": {switch: 1}, "forceLoginMethod": "claudeai"}).to_string();
    for file in [CLAUDE_SETTINGS, CLAUDE_MANAGED] {
        assert_eq!(outcome(CLAUDE, &[region], &[(file, &text), CLAUDE_LOGIN]), bedrock);
    }
    assert!(outcome(CLAUDE, &[CLAUDE_KEY, (switch, "0")], &[]).ends_with("api.anthropic.com"));
    let holding = json!({"env": {switch: 1, "AWS_BEARER_TOKEN_BEDROCK": "hunter2"}}).to_string();
    refused(&outcome(CLAUDE, &[region], &[(CLAUDE_MANAGED, &holding)]), &["could read it"]);
}

#[test]
fn another_reviewer_gets_the_cloud_and_the_model_of_claudes_settings() {
    let env = json!({"CLAUDE_CODE_USE_BEDROCK": 1, "AWS_REGION": "eu-west-1", "ANTHROPIC_DEFAULT_SONNET_MODEL": "pinned[1m]"});
    let settings = json!({"env": env, "modelOverrides": {"claude-a": "arn:ours"}}).to_string();
    // A hook keeps only Claude Code from reviewing.
    let hook = r#"{"hooks": {"SessionStart": [{}]}}"#;
    let (root, claude) =
        machine(CLAUDE, &[], &[(CLAUDE_SETTINGS, &settings), (CLAUDE_MANAGED, hook)]);
    assert!(claude.is_err());
    let env = Env::from([("HOME".into(), root.path().join("home").into())]);
    let choice = claude::CloudChoice::find_under(&root.path().join("etc"), &env).unwrap().unwrap();
    let ids = [None, Some("sonnet"), Some("claude-a"), Some("claude-b")]
        .map(|it| choice.model_id(it, "claude-c"));
    assert_eq!(ids, ["pinned", "pinned", "arn:ours", "eu.anthropic.claude-b"]);
}

#[test]
fn a_provider_that_oqx_cannot_serve_is_refused_wherever_it_is_named() {
    let name = "CLAUDE_CODE_USE_ANTHROPIC_AWS";
    refused(&outcome(CLAUDE, &[CLAUDE_KEY, (name, "True")], &[]), &[name, "environment"]);
    for file in [CLAUDE_SETTINGS, CLAUDE_MANAGED] {
        let text = json!({"env": {name: 1}}).to_string();
        refused(&outcome(CLAUDE, &[CLAUDE_KEY], &[(file, &text)]), &[name, file]);
    }
}

#[test]
fn what_cannot_be_read_is_refused_without_quoting_it() {
    let broken = "{\n\"env\": \"hunter2\"}";
    refused(
        &outcome(CLAUDE, &[CLAUDE_KEY], &[(CLAUDE_SETTINGS, broken)]),
        &["settings.json", "line 2"],
    );
    refused(&outcome(CODEX, &[CODEX_KEY], &[(CODEX_SETTINGS, "\nkey = hunter2")]), &["line 2"]);
    refused(&outcome(CLAUDE, &[("ANTHROPIC_API_KEY", "hunter2\nx")], &[]), &["ANTHROPIC_API_KEY"]);
    for url in ["gateway.test", "https://me:hunter2@gateway.test", "file:///x"] {
        refused(&outcome(CLAUDE, &[CLAUDE_KEY, ("ANTHROPIC_BASE_URL", url)], &[]), &["base URL"]);
    }
    refused(&outcome(CODEX, &[CODEX_KEY, ("CODEX_HOME", ".codex")], &[]), &["absolute"]);
}

#[test]
fn settings_saved_on_windows_work() {
    let json = "\u{feff}{\"env\":\r\n{\"ANTHROPIC_BASE_URL\": \"https://a.test\"}}\r\n";
    assert_eq!(
        outcome(CLAUDE, &[CLAUDE_KEY], &[(CLAUDE_SETTINGS, json)]),
        "key for https://a.test"
    );
    let toml = "\u{feff}openai_base_url = 'https://a.test'\r\n";
    assert_eq!(outcome(CODEX, &[CODEX_KEY], &[(CODEX_SETTINGS, toml)]), "key for https://a.test");
}

#[test]
fn a_managed_hook_is_refused_only_if_it_would_run() {
    let with = |file, event: &str, matcher: &str| {
        let text = json!({"hooks": {event: [{"matcher": matcher, "hooks": [{}]}]}}).to_string();
        outcome(CLAUDE, &[CLAUDE_KEY], &[(file, &text)])
    };
    for (event, matcher) in
        [("SessionStart", "startup"), ("PreToolUse", "Bash|Read"), ("PreToolUse", ".*")]
    {
        refused(&with(CLAUDE_MANAGED, event, matcher), &[event, "administrator"]);
        assert!(with(CLAUDE_SETTINGS, event, matcher).starts_with("key for"));
    }
    assert!(with(CLAUDE_MANAGED, "PreToolUse", "Bash|Edit").starts_with("key for"));
}

#[test]
fn a_key_that_would_be_readable_inside_is_refused() {
    let json = r#"{"env": {"ANTHROPIC_AUTH_TOKEN": "hunter2"}}"#;
    refused(&outcome(CLAUDE, &[], &[(CLAUDE_MANAGED, json)]), &["apiKeyHelper"]);
    let toml = "model_providers.x.http_headers.Api-Key = 'hunter2'";
    refused(&outcome(CODEX, &[CODEX_KEY], &[("etc/config.toml", toml)]), &["env_key"]);
}

#[test]
fn a_managed_proxy_rules_out_a_login_file_and_nothing_else() {
    let files = [(CLAUDE_MANAGED, r#"{"env": {"https_proxy": "p.test"}}"#), CLAUDE_LOGIN];
    refused(&outcome(CLAUDE, &[], &files), &["claude setup-token"]);
    let with_token = outcome(CLAUDE, &[("CLAUDE_CODE_OAUTH_TOKEN", "hunter2")], &files);
    assert!(with_token.starts_with("claude-login for"));
}

#[test]
fn a_key_does_not_get_round_a_managed_login_rule() {
    let json = r#"{"forceLoginMethod": "claudeai", "env": {"HTTPS_PROXY": "p.test"}}"#;
    refused(&outcome(CLAUDE, &[CLAUDE_KEY], &[(CLAUDE_MANAGED, json)]), &["demands a login"]);
}

#[test]
fn codex_takes_its_own_key_then_a_login_then_openais_key() {
    let (key, other) = ("key for https://api.openai.com/v1", ("OPENAI_API_KEY", "hunter2"));
    assert_eq!(outcome(CODEX, &[CODEX_KEY], &[CODEX_LOGIN]), key);
    let login = outcome(CODEX, &[other], &[CODEX_LOGIN]);
    assert_eq!(login, "chatgpt-login for https://chatgpt.com/backend-api");
    assert_eq!(outcome(CODEX, &[other], &[]), key);
    assert_eq!(outcome(CODEX, &[], &[(CODEX_LOGIN.0, r#"{"OPENAI_API_KEY": "hunter2"}"#)]), key);
    refused(&outcome(CODEX, &[], &[]), &["codex login"]);
    refused(
        &outcome(CODEX, &[other], &[(CODEX_LOGIN.0, r#"{"auth_mode": "bedrock"}"#)]),
        &["kind"],
    );
}

#[test]
fn a_login_in_a_key_ring_gets_the_one_time_step() {
    for store in ["keyring", "auto"] {
        let toml = format!("cli_auth_credentials_store = '{store}'");
        refused(&outcome(CODEX, &[], &[(CODEX_SETTINGS, &toml)]), &["= \"file\"", "codex login"]);
        assert!(outcome(CODEX, &[CODEX_KEY], &[(CODEX_SETTINGS, &toml)]).starts_with("key for"));
    }
}

#[test]
fn codexs_provider_is_honoured_or_refused() {
    let defined = "[model_providers.ours]\nbase_url = 'https://ours.test/v1'\nenv_key = 'OURS'";
    let chosen = "profile = 'work'\nprofiles.work.model_provider = 'ours'";
    let files = [("etc/config.toml", defined), (CODEX_SETTINGS, chosen), CODEX_LOGIN];
    assert_eq!(outcome(CODEX, &[("OURS", "hunter2")], &files), "key for https://ours.test/v1");
    refused(&outcome(CODEX, &[CODEX_KEY], &files), &["OURS", "not set"]);
    refused(&outcome(CODEX, &[CODEX_KEY], &[(CODEX_SETTINGS, "profile = 'gone'")]), &["gone"]);
    for (file, text, word) in [
        (CODEX_SETTINGS, "model_provider = 'amazon-bedrock'", "amazon-bedrock"),
        (CODEX_SETTINGS, "model_providers.openai.base_url = 'https://a.test'", "openai_base_url"),
        ("etc/managed_config.toml", "model_provider = 'ours'", "forces"),
        ("home/.codex/.env", "export OPENAI_BASE_URL=https://ours.test", "openai_base_url"),
        ("etc/requirements.toml", "allowed_sandbox_modes = ['read-only']", "own sandbox"),
        ("etc/requirements.toml", "[hooks]", "managed hooks"),
        ("etc/managed_config.toml", "forced_login_method = 'api'", "forced_login_method"),
        (CODEX_SETTINGS, "forced_chatgpt_workspace_id = ['theirs']", "workspace"),
    ] {
        refused(&outcome(CODEX, &[], &[(file, text), CODEX_LOGIN]), &[word, "nothing was sent"]);
    }
}

#[tokio::test]
async fn a_key_stays_outside_and_managed_settings_are_readable() {
    for (vendor, key) in [(CLAUDE, CLAUDE_KEY), (CODEX, CODEX_KEY)] {
        let (root, uplink) = machine(vendor, &[key], &[(CLAUDE_MANAGED, "{}")]);
        let uplink = uplink.unwrap();
        let gateway =
            Gateway::start(uplink.configure(Config::new(Network::direct()))).await.unwrap();
        let Admission { env, read } = uplink.admit(&gateway, root.path()).unwrap();
        assert!(env.iter().any(|(_, value)| value == gateway.placeholder()));
        assert!(!format!("{env:?}").contains("hunter2"));
        assert_eq!(read, [root.path().join("etc")]);
    }
}

#[tokio::test]
async fn a_failing_key_helper_is_named_and_its_output_is_not() {
    for command in ["echo hunter2; exit 3", "true"] {
        let settings = json!({"apiKeyHelper": command}).to_string();
        let (_root, uplink) = machine(CLAUDE, &[], &[(CLAUDE_SETTINGS, &settings)]);
        let error = uplink.unwrap().prepare(Path::new("unused")).await.unwrap_err().to_string();
        assert!(error.starts_with("apiKeyHelper") && !error.contains("hunter2"), "{error}");
    }
}

#[test]
fn only_a_logins_renewal_and_the_organisations_telemetry_may_knock() {
    let knock =
        |witness, host: &str| Attempt::new(witness, "CONNECT", Action::Connect(host.into()));
    let login = machine(CLAUDE, &[], &[CLAUDE_LOGIN]).1.unwrap();
    let key = machine(CLAUDE, &[CLAUDE_KEY], &[]).1.unwrap();
    assert!(login.tolerates(&knock(Witness::Gateway, "platform.claude.com:443"), true));
    assert!(!key.tolerates(&knock(Witness::Gateway, "platform.claude.com:443"), true));
    let telemetry = r#"{"env": {"OTEL_EXPORTER_OTLP_ENDPOINT": "https://otel.test/v1"}}"#;
    for (file, expected) in [(CLAUDE_MANAGED, true), (CLAUDE_SETTINGS, false)] {
        let uplink = machine(CLAUDE, &[CLAUDE_KEY], &[(file, telemetry)]).1.unwrap();
        assert_eq!(uplink.tolerates(&knock(Witness::Gateway, "otel.test:443"), true), expected);
    }
    assert!(!login.tolerates(&knock(Witness::Gateway, "elsewhere.test:443"), true));
    assert!(!login.tolerates(&knock(Witness::KernelOnTool, "platform.claude.com:443"), true));
}

#[tokio::test]
async fn a_renewal_runs_with_nothing_that_leads_into_the_repository() {
    use std::os::unix::fs::PermissionsExt;

    use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};

    let token = format!("e30.{}.x", BASE64_URL_SAFE_NO_PAD.encode(r#"{"exp": 1}"#));
    let codex = json!({"tokens": {"access_token": token, "account_id": "ours"}}).to_string();
    let claude = json!({"claudeAiOauth": {"expiresAt": 1}}).to_string();
    for (vendor, file, login) in [(CLAUDE, CLAUDE_LOGIN.0, claude), (CODEX, CODEX_LOGIN.0, codex)] {
        let repository = TempDir::new().unwrap();
        fs::create_dir(repository.path().join(".git")).unwrap();
        let inside = repository.path().join(".venv").display().to_string();
        let variables = [("PATH", &*format!("{inside}:/usr/bin")), ("TMPDIR", &inside)];
        let script = "#!/bin/sh\necho \"$PATH ${TMPDIR-none}\" >\"$HOME/seen\"\n";
        let (root, uplink) = machine(vendor, &variables, &[(file, &login), ("agent", script)]);
        let (agent, mut uplink) = (root.path().join("agent"), uplink.unwrap());
        fs::set_permissions(&agent, fs::Permissions::from_mode(0o755)).unwrap();
        uplink.check_checkout(repository.path()).unwrap();
        assert!(matches!(uplink.refresh(&agent).await, Err(Error::Expired { .. })));
        assert_eq!(fs::read_to_string(root.path().join("home/seen")).unwrap(), "/usr/bin none\n");
    }
}
