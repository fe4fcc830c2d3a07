//! The versions that the user has chosen for every project, in the places where the tools look.

use std::path::Path;
use std::{fs, io};

use toml::{Table, Value};

pub(super) fn of_asdf(root: &Path, home: &Path) -> io::Result<()> {
    fs::write(home.join(".tool-versions"), fs::read(root.join(".tool-versions"))?)
}

/// Only the versions: the same file sets variables, which are often tokens.
pub(super) fn of_mise(root: &Path, home: &Path) -> io::Result<()> {
    // The parser's message would quote the file.
    let invalid = |_| io::Error::other("config.toml is not valid TOML");
    let settings: Table = fs::read_to_string(root.join("config.toml"))?.parse().map_err(invalid)?;
    let tools = settings.get("tools").and_then(Value::as_table).into_iter().flatten();
    let tools: Table = tools.filter_map(|(name, it)| Some((name.clone(), version(it)?))).collect();
    let folder = home.join(".config/mise");
    fs::create_dir_all(&folder)?;
    fs::write(
        folder.join("config.toml"),
        Table::from_iter([("tools".into(), tools.into())]).to_string(),
    )
}

fn version(choice: &Value) -> Option<Value> {
    match choice {
        Value::String(_) => Some(choice.clone()),
        Value::Array(several) => Some(Value::Array(several.iter().filter_map(version).collect())),
        Value::Table(options) => version(options.get("version")?),
        _ => None,
    }
}
