//! Finds the agent behind a wrapper script.
//!
//! Only the process that the sandbox starts may reach the gateway, so a wrapper that forks would
//! leave the agent without its model. The agent is started directly instead.

use std::ffi::OsStr;
use std::fs::File;
use std::io::Read;
use std::path::Path;

use bstr::ByteSlice;
use oqx_sandbox::{LocateError, Program};

use super::choose::BuiltIn;
use crate::report::{Code, Reason};

const LONGEST_WRAPPER: u64 = 64 * 1024;
/// A wrapper that sets one of these chooses where code is sent, so it cannot be passed over.
const ENDPOINT_VARIABLES: [&str; 6] = [
    "ANTHROPIC_BASE_URL",
    "CLAUDE_CODE_USE_",
    "CLAUDE_CONFIG_DIR",
    "OPENAI_BASE_URL",
    "CODEX_HOME",
    "model_provider",
];

pub(super) fn see_through(agent: &BuiltIn, search_path: &OsStr) -> Result<Program, Reason> {
    let unusable = |error| {
        let cause = match error {
            LocateError::NotFound(_) => "it is not on PATH".to_owned(),
            other => other.to_string(),
        };
        Reason::new(Code::NoReviewer, format!("{cause}; run `npm install -g {}`", agent.package))
    };
    let found = Program::locate(agent.name, search_path).map_err(unusable)?;
    let Some(text) = script(found.real_path()) else { return Ok(found) };
    if let Some(variable) = ENDPOINT_VARIABLES.iter().find(|name| text.contains_str(name)) {
        let message = format!(
            "{} is a wrapper that names {variable}, which oqx would not apply; \
             set that in your environment and put the agent itself first on PATH",
            found.path().display()
        );
        return Err(Reason::new(Code::BadSettings, message));
    }
    let is_agent = |path: &Path| {
        let named = path.file_stem().is_some_and(|stem| stem == agent.name);
        named && path.is_file() && script(path).is_none()
    };
    match found.needs().iter().find(|path| is_agent(path)) {
        Some(agent) => Program::locate(agent, search_path).map_err(unusable),
        None => Ok(found),
    }
}

fn script(path: &Path) -> Option<Vec<u8>> {
    let mut text = Vec::new();
    File::open(path).ok()?.take(LONGEST_WRAPPER).read_to_end(&mut text).ok()?;
    text.starts_with(b"#!").then_some(text)
}
