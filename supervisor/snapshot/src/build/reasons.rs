//! Decides whether a changed file's lines are sent, and if not, why.

use super::plan::Job;
use super::version::{Version, Versions};
use crate::kind::{is_code, is_program};
use crate::lfs::resembles_pointer;
use crate::listing::Item;
use crate::team::{Cover, Rules};
use crate::{Binary, Mode, State, Unsent};

pub(super) fn unsent(rules: &Rules, job: &Job<'_>, versions: Versions<'_>) -> Option<Unsent> {
    let start = versions.new.map_or(&b""[..], |new| new.start);
    if job.crosses_cover {
        return Some(across_cover(rules, job, versions.new));
    }
    let holds_credentials = job.cover == Some(Cover::CredentialFile) || job.dotenv.is_some();
    let obstacle = versions.new.or(versions.old).and_then(Version::obstacle);
    match job.cover {
        Some(Cover::Withheld) => Some(Unsent::Withheld),
        _ if rules.skips(job.pair.path) => Some(Unsent::Skipped),
        Some(Cover::NewlyWithheld) if job.is_pure_rename() => Some(Unsent::PureRename),
        Some(Cover::NewlyWithheld) => Some(Unsent::NewlyWithheld),
        _ if holds_credentials && job.pair.new.is_some_and(|new| runs(new, start)) => {
            Some(Unsent::Disguised)
        }
        Some(Cover::CredentialFile) if job.is_same_content() => only_names(job),
        Some(Cover::CredentialFile) if obstacle == Some(State::Encrypted) => {
            Some(Unsent::Encrypted)
        }
        Some(Cover::CredentialFile) => Some(Unsent::CredentialFile),
        None if holds_credentials && obstacle == Some(State::Binary) => {
            Some(Unsent::CredentialFile)
        }
        None => match (job.pair.old, versions.new) {
            (Some(old), Some(new)) if job.is_same_content() => by_new_name(job, old, new),
            _ => by_content(versions),
        },
    }
}

/// A rename or a copy of which only one name is withheld, or is a credential file's.
fn across_cover(rules: &Rules, job: &Job<'_>, new: Option<&Version<'_>>) -> Unsent {
    let Some(new) = new.filter(|_| job.is_pure_rename() || job.is_copy) else {
        return Unsent::WithheldRename;
    };
    let Item { path, mode, .. } = new.content.item;
    match rules.cover(path) {
        Some(Cover::CredentialFile) => Unsent::CredentialFile,
        Some(Cover::Withheld | Cover::NewlyWithheld) => Unsent::PureRename,
        // What comes out of hiding was never reviewed, and still cannot be shown.
        None if is_code(path, *mode, new.start) => Unsent::WithheldRename,
        None if new.obstacle() == Some(State::Binary) => Unsent::Binary,
        None if job.is_copy => Unsent::WithheldCopy,
        None => Unsent::PureRename,
    }
}

/// Whether a file that is kept back for its name is something that runs.
fn runs(item: &Item, start: &[u8]) -> bool {
    matches!(item.mode, Mode::Executable | Mode::Link) || is_program(&item.path, start)
}

fn only_names(job: &Job<'_>) -> Option<Unsent> {
    job.is_pure_rename().then_some(Unsent::PureRename)
}

/// The content is the same, so names and modes are the whole change. But they can make code of
/// content that nobody is shown.
fn by_new_name(job: &Job<'_>, old: &Item, new: &Version<'_>) -> Option<Unsent> {
    let item = new.content.item;
    if item.mode == Mode::Submodule {
        return Some(Unsent::DirtySubmodule);
    }
    let is_code = |item: &Item| is_code(&item.path, item.mode, new.start);
    let becomes_code = (is_code(item) && !is_code(old))
        || (item.mode == Mode::Executable && old.mode != Mode::Executable);
    let is_news = match (new.binary_as(old), new.binary_as(item)) {
        // Media is listed wherever it goes.
        (_, Some(Binary::Media)) => true,
        (Some(was), Some(is)) => is > was || becomes_code,
        _ => becomes_code,
    };
    hidden(new).filter(|_| is_news).or(only_names(job))
}

fn by_content(Versions { old, new }: Versions<'_>) -> Option<Unsent> {
    let Some(new) = new else { return old.and_then(hidden) };
    let was_text = old.and_then(|old| old.text.as_ref().ok()).is_some_and(|text| {
        // Binary data may pass for text by chance, but not for this.
        text.plain.is_clean() && !text.plain.text.is_empty()
    });
    let is_media = || new.binary_as(new.content.item) == Some(Binary::Media);
    match (old.and_then(hidden), hidden(new)) {
        // Its lines are gone, or hidden.
        (_, Some(Unsent::Binary)) if was_text && !is_media() => Some(Unsent::Disguised),
        (_, Some(reason)) => Some(reason),
        // The new text shows as added lines.
        (Some(Unsent::Binary | Unsent::Disguised | Unsent::Submodule | Unsent::TooLarge), None) => {
            None
        }
        (reason, None) => reason,
    }
}

/// Why a version's content cannot be shown.
fn hidden(version: &Version<'_>) -> Option<Unsent> {
    let Item { path, mode, .. } = version.content.item;
    Some(match version.state() {
        State::Copied | State::Redacted | State::Converted => {
            let is_odd_pointer =
                resembles_pointer(version.start) && is_code(path, *mode, version.start);
            return is_odd_pointer.then_some(Unsent::Disguised);
        }
        State::Binary if is_code(path, *mode, version.start) => Unsent::Disguised,
        State::Binary => Unsent::Binary,
        State::Withheld => Unsent::Withheld,
        State::CredentialFile => Unsent::CredentialFile,
        State::Submodule => Unsent::Submodule,
        State::Encrypted => Unsent::Encrypted,
        State::Filtered => Unsent::Filtered,
        State::NotFetched => Unsent::NotFetched,
        State::TooLarge => Unsent::TooLarge,
        State::Missing => Unsent::Missing,
        State::Unreadable => Unsent::Unreadable,
    })
}
