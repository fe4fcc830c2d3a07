//! Finds the agent behind wrapper scripts.
//!
//! Only the process that the sandbox starts may reach the gateway, so a wrapper that forks would
//! leave the agent without its model. The agent is started directly instead.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access};
use oqx_report::{Code, Reason};
use oqx_state::settings::Settings;

use crate::list::VENDORS;

const LONGEST_WRAPPER: u64 = 64 * 1024;
const MOST_WRAPPERS: usize = 4;
/// How any program may be given other variables, and how a preset's agent another server.
const STEERING: [&str; 6] =
    ["--env-file", "_BASE_URL", "-base-url", "_USE_VERTEXAI", "OPENCODE_CONFIG", "_SETTINGS_PATH"];
const BEFORE_A_COMMAND: [&str; 11] =
    ["!", "{", "builtin", "command", "do", "elif", "else", "if", "then", "until", "while"];

/// The agent at `path`, or the one that a shell script there names.
pub(crate) fn see_through(
    mut path: PathBuf,
    agent: &str,
    settings: &Settings,
) -> Result<PathBuf, Reason> {
    for _ in 0..MOST_WRAPPERS {
        let Some((real, script)) = shell_script(&path) else { break };
        if let Some(what) = steering(&script) {
            return Err(steers(&path, &what));
        }
        let mut named = paths_in(&script, &real, settings.folders.home.as_deref()).into_iter();
        match named.rfind(|path| looks_like(agent, path)) {
            Some(wrapped) => path = wrapped,
            None => break,
        }
    }
    Ok(path)
}

pub(crate) fn steers(wrapper: &Path, what: &str) -> Reason {
    let message = format!(
        "{} is a wrapper that {what}, which oqx would not apply; \
         set what it sets in your environment and put the agent itself first on PATH",
        wrapper.display()
    );
    Reason::new(Code::BadSettings, message)
}

/// A wrapper that names any agent's such setting, in any letter case, may choose where code is
/// sent, so it cannot be passed over.
pub(crate) fn endpoint_setting_in(text: &str) -> Option<&'static str> {
    let text = text.to_lowercase();
    let of_vendors =
        VENDORS.iter().filter_map(|vendor| vendor.release()).flat_map(|it| it.steering);
    of_vendors.copied().chain(STEERING).find(|name| text.contains(&name.to_lowercase()))
}

fn is_program(path: &Path) -> bool {
    path.is_file() && access(path, AccessFlags::X_OK).is_ok()
}

/// What a wrapper does that may choose an endpoint. It is public for the fuzzer.
pub fn steering(script: &str) -> Option<String> {
    let code = script.lines().filter(|line| !line.trim_start().starts_with('#'));
    let code = code.collect::<Vec<_>>().join("\n").to_lowercase();
    if let Some(name) = endpoint_setting_in(&code) {
        return Some(format!("names {name}"));
    }
    let mut commands = code.split(['\n', ';', '&', '|']).filter_map(command_name);
    let loads = commands.any(|command| [".", "\\.", "source", "eval"].contains(&command));
    loads.then(|| "loads settings from elsewhere".to_owned())
}

/// The word that says what is run, past keywords, a subshell's bracket and a pattern of `case`.
fn command_name(command: &str) -> Option<&str> {
    let mut words = command.split_whitespace().map(|word| word.trim_start_matches('('));
    words.find(|word| !word.is_empty() && !word.ends_with(')') && !BEFORE_A_COMMAND.contains(word))
}

pub(crate) fn shell_script(path: &Path) -> Option<(PathBuf, String)> {
    let real = path.canonicalize().ok()?;
    let mut bytes = Vec::new();
    File::open(&real).ok()?.take(LONGEST_WRAPPER).read_to_end(&mut bytes).ok()?;
    // A shell runs a script in any encoding.
    let text = String::from_utf8_lossy(&bytes).into_owned();
    let interpreter = text.strip_prefix("#!")?.lines().next()?;
    interpreter.split_whitespace().any(|word| word.ends_with("sh")).then_some((real, text))
}

/// The words of a script, with the usual names for its own folder and the home folder filled in.
fn paths_in(script: &str, own_path: &Path, home: Option<&Path>) -> Vec<PathBuf> {
    let script = script.replace(r#"$(dirname "$0")"#, "$basedir");
    let own = own_path.parent();
    let folders = [("$basedir/", own), ("$HOME/", home), ("${HOME}/", home), ("~/", home)];
    let expand = |word: String| {
        let expanded =
            folders.iter().find_map(|(name, to)| Some((*to)?.join(word.strip_prefix(name)?)));
        expanded.unwrap_or_else(|| word.into())
    };
    script.lines().filter_map(shlex::split).flatten().map(expand).collect()
}

/// Named for the agent, or for a version of it as a vendor's own installer does.
fn looks_like(agent: &str, path: &Path) -> bool {
    let versions = Path::new(agent).join("versions");
    let named = path.file_stem().is_some_and(|stem| stem == agent)
        || path.parent().is_some_and(|folder| folder.ends_with(versions));
    named && path.is_absolute() && is_program(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_that_are_loaded_in_a_condition_a_subshell_or_a_case_are_noticed() {
        for line in ["if . ~/a; then", "! source ~/a", "(. ~/a; run)", "( . ~/a", "work) . ~/a ;;"]
        {
            assert_eq!(steering(line).as_deref(), Some("loads settings from elsewhere"), "{line}");
        }
        for line in ["if cp ~/a .; then", "echo '(see above). Then'", "# . ~/a"] {
            assert_eq!(steering(line), None, "{line}");
        }
    }

    #[test]
    fn a_wrapper_that_is_not_utf8_is_still_read() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(file.path(), b"#!/bin/sh\n# caf\xe9\n. ~/a\n").unwrap();
        let (_, script) = shell_script(file.path()).unwrap();
        assert!(script.ends_with("\n. ~/a\n"));
    }
}
