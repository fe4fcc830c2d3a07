//! Decides whether a changed file's lines are sent, and if not, why.

use super::file::Version;
use super::plan::Job;
use crate::listing::Item;
use crate::team::{Cover, Rules};
use crate::{Mode, State, Unsent, text};

pub(super) fn unsent(
    rules: &Rules,
    job: &Job<'_>,
    old: Option<&Version<'_>>,
    new: Option<&Version<'_>>,
) -> Option<Unsent> {
    let path = job.pair.path;
    let start = new.map_or(&b""[..], |new| new.start);
    let new_mode = job.pair.new.map(|item| item.mode);
    let is_same = job.is_same_content() && job.pair.old.map(|item| item.mode) == new_mode;
    let is_pure_rename = is_same && job.pair.renamed_from().is_some();
    if job.crosses_cover {
        // What comes out of hiding was never reviewed, and still cannot be shown.
        let is_revealed_code = rules.cover(path).is_none() && text::is_program(path, start);
        let is_harmless = is_pure_rename && !is_revealed_code;
        return Some(if is_harmless { Unsent::PureRename } else { Unsent::WithheldRename });
    }
    match job.cover {
        Some(Cover::Withheld) => Some(Unsent::Withheld),
        _ if rules.skips(path) => Some(Unsent::Skipped),
        None if new.is_some_and(|new| is_disguised(job, new)) => Some(Unsent::Disguised),
        _ if is_pure_rename => Some(Unsent::PureRename),
        Some(Cover::NewlyWithheld) => Some(Unsent::NewlyWithheld),
        Some(Cover::CredentialFile) => {
            let is_code = new_mode == Some(Mode::Executable) || text::is_program(path, start);
            let is_only_name = is_code || new_mode == Some(Mode::Link);
            Some(if is_only_name { Unsent::Disguised } else { Unsent::CredentialFile })
        }
        // Only the mode changed, and the diff's header shows that.
        None if job.is_same_content() && new_mode != Some(Mode::Submodule) => None,
        None => by_content(old, new),
    }
}

/// Whether the new version is code that cannot be shown. A new name or mode can make it code.
fn is_disguised(job: &Job<'_>, new: &Version<'_>) -> bool {
    let is_hidden_code = |item: &Item| match new.text {
        Err(State::Binary) => text::is_code(&item.path, item.mode, new.start),
        _ => text::is_program_in_lfs(&item.path, new.start),
    };
    is_hidden_code(new.item) && !(job.is_same_content() && job.pair.old.is_some_and(is_hidden_code))
}

fn by_content(old: Option<&Version<'_>>, new: Option<&Version<'_>>) -> Option<Unsent> {
    let opaque = |version: Option<&Version<'_>>| version?.text.as_ref().err().copied();
    for state in [opaque(new), opaque(old)].into_iter().flatten() {
        match state {
            State::Encrypted => return Some(Unsent::Encrypted),
            State::TooLarge => return Some(Unsent::TooLarge),
            State::Missing => return Some(Unsent::Missing),
            State::Binary | State::Submodule => {}
            _ => return Some(Unsent::Unreadable),
        }
    }
    let has_lines = |version: Option<&Version<'_>>| version.is_some_and(|one| one.lines() > 0);
    match opaque(new).or(opaque(old))? {
        // A binary or a submodule turned into text, which shows as added lines.
        _ if has_lines(new) => None,
        State::Submodule if has_lines(old) => None,
        State::Submodule => Some(Unsent::Submodule),
        // Text turned binary: its lines are gone, or hidden.
        _ if has_lines(old) => Some(Unsent::Disguised),
        _ => Some(Unsent::Binary),
    }
}
