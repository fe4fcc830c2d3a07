//! A reviewer's table as the user wrote it, with what has been learnt.

use std::collections::BTreeSet;
use std::path::PathBuf;

use oqx_report::text::{misleads, printable};
use oqx_report::{Code, Reason};
use oqx_state::settings::{CustomReviewer, Settings, read_text};
use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::advice::Advice;

const TOP: &str = "reviewers";

pub(super) fn write(
    name: &str,
    before: &CustomReviewer,
    advice: &Advice,
    settings: &Settings,
) -> Result<String, Reason> {
    let mut table = as_written(name, settings)?;
    table["command"] = value(Array::from_iter(&before.command));
    let paths = |all: &BTreeSet<PathBuf>| all.iter().map(|it| it.display().to_string()).collect();
    let new_room = advice.room.iter().filter(|room| !before.room.contains(room));
    let additions: [(&str, Vec<String>); 6] = [
        ("hosts", advice.hosts.iter().cloned().collect()),
        ("read", paths(&advice.read)),
        ("needs", advice.needs.iter().filter(|it| !before.needs.contains(it)).cloned().collect()),
        ("quiet", paths(&advice.quiet)),
        ("quiet_hosts", advice.quiet_hosts.iter().cloned().collect()),
        ("room", new_room.map(|room| room.name().into()).collect()),
    ];
    let mut notes = advice.notes.clone();
    for (key, items) in additions {
        // The agent chose these words, and a person has to be able to read what they paste.
        let (odd, items): (Vec<_>, Vec<_>) =
            items.into_iter().partition(|it| it.contains(misleads));
        notes.extend(odd.iter().map(|item| format!("Left out of `{key}`: {item}")));
        if !items.is_empty() {
            let mut list = table.get(key).and_then(Item::as_array).cloned().unwrap_or_default();
            list.extend(items);
            table[key] = value(list);
        }
    }
    if advice.drops_the_proxy {
        table["proxy"] = value(false);
    }
    if let (None, Some(pointer)) = (&before.answer, &advice.answer) {
        table["answer"] = value(pointer);
    }

    let mut reviewers = Table::from_iter([(name, Item::Table(table))]);
    reviewers.set_implicit(true);
    let document = DocumentMut::from(Table::from_iter([(TOP, Item::Table(reviewers))]));
    let comment = |note: &String| format!("# {}\n", printable(&note.replace('\n', "\\n")));
    Ok(String::from_iter(notes.iter().map(comment)) + document.to_string().trim_start())
}

fn as_written(name: &str, settings: &Settings) -> Result<Table, Reason> {
    let file = settings.folders.settings_file();
    if !file.exists() {
        return Ok(Table::new());
    }
    let unreadable = |_| Reason::new(Code::BadSettings, format!("{} is not TOML", file.display()));
    let document: DocumentMut = read_text(&file)?.parse().map_err(unreadable)?;
    let written = document.get(TOP).and_then(|reviewers| reviewers.get(name)).cloned();
    let mut table = written.and_then(|item| item.into_table().ok()).unwrap_or_default();
    table.set_dotted(false);
    table.set_implicit(false);
    table.decor_mut().clear();
    Ok(table)
}
