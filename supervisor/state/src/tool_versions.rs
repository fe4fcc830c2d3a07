//! Copies the user's choice of tool versions to where a version manager looks in another home.
//!
//! Nothing else is copied: the same files set variables and hooks, which often hold tokens.

use std::path::Path;
use std::{fs, io};

use oqx_snapshot::{TomlFault, parse_toml};
use toml::{Table, Value};

use crate::text_file;

const LARGEST_FILE: u64 = 1 << 20;
/// These have a project's `.nvmrc` and its like heeded. Without them another version would run.
const ASDF_SETTING: &str = "legacy_version_file";
const MISE_SETTING: &str = "idiomatic_version_file_enable_tools";

/// From the user's own home.
pub fn copy_for_asdf(from: &Path, home: &Path) -> io::Result<()> {
    if let Some(versions) = read(from, ".tool-versions")? {
        fs::write(home.join(".tool-versions"), versions)?;
    }
    let is_on = |line: &str| {
        let setting = line.split_once('=').map(|(name, value)| (name.trim(), value.trim()));
        setting == Some((ASDF_SETTING, "yes"))
    };
    if read(from, ".asdfrc")?.is_some_and(|settings| settings.lines().any(is_on)) {
        fs::write(home.join(".asdfrc"), format!("{ASDF_SETTING} = yes\n"))?;
    }
    Ok(())
}

/// From the folder of mise's settings.
pub fn copy_for_mise(from: &Path, home: &Path) -> io::Result<()> {
    let Some(text) = read(from, "config.toml")? else { return Ok(()) };
    // The parser's message may quote a value.
    let invalid = |TomlFault { line, .. }| format!("config.toml: line {line} is not valid TOML");
    let all: Table = parse_toml(&text).map_err(invalid).map_err(io::Error::other)?;
    let section = |name: &str| all.get(name).and_then(Value::as_table).into_iter().flatten();
    let tools = section("tools").filter_map(|(name, it)| Some((name.clone(), version(it)?)));
    let settings = section("settings").filter(|(name, _)| *name == MISE_SETTING);
    let settings = settings.map(|(name, value)| (name.clone(), value.clone()));
    let chosen = Table::from_iter([
        ("tools".into(), Value::Table(tools.collect())),
        ("settings".into(), Value::Table(settings.collect())),
    ]);
    let folder = home.join(".config/mise");
    fs::create_dir_all(&folder)?;
    fs::write(folder.join("config.toml"), chosen.to_string())
}

fn version(choice: &Value) -> Option<Value> {
    match choice {
        Value::String(_) => Some(choice.clone()),
        Value::Array(several) => Some(Value::Array(several.iter().filter_map(version).collect())),
        Value::Table(options) => version(options.get("version")?),
        _ => None,
    }
}

fn read(folder: &Path, name: &str) -> io::Result<Option<String>> {
    let text = text_file::read_if_present(&folder.join(name), LARGEST_FILE);
    text.map_err(|error| io::Error::other(format!("{name}: {error}")))
}
