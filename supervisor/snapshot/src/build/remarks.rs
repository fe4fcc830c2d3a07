//! Says in words what a changed file's lines cannot show.

use super::plan::Job;
use super::version::{Version, Versions};
use crate::text::Decoded;
use crate::{Encoding, Mode, RepoPath, State};

/// The remarks on a file that is sent.
pub(super) fn of(job: &Job<'_>, versions: Versions<'_>, has_lines: bool) -> Vec<String> {
    let Versions { old, new } = versions;
    let Some(latest) = new.or(old).filter(|_| job.cover.is_none()) else {
        return vec!["its content is the same, and is withheld".into()];
    };
    let Ok(text) = &latest.text else {
        return vec!["its content is the same, and cannot be shown".into()];
    };
    let earlier = new.and(old);
    let mut remarks = saving(earlier.and_then(plain), &text.plain);
    remarks.extend(earlier.and_then(|earlier| origin(earlier, latest)).map(String::from));
    if latest.content.item.mode == Mode::Link && !has_lines {
        let target = latest.as_text().redacted;
        remarks.push(format!("it links to {}", RepoPath::new(target)));
    }
    remarks
}

fn plain<'a>(version: &'a Version<'_>) -> Option<&'a Decoded<'a>> {
    version.text.as_ref().ok().map(|text| &text.plain)
}

/// What is new in how the text is saved, and what was converted to show it.
fn saving(old: Option<&Decoded<'_>>, new: &Decoded<'_>) -> Vec<String> {
    let mut remarks = Vec::new();
    match (old.map(|old| old.encoding), new.encoding) {
        (Some(old), new) if old != new => {
            remarks.push(format!("it was saved in {old}, and is now saved in {new}"));
        }
        (_, wide @ (Encoding::Utf16Le | Encoding::Utf16Be)) => {
            remarks.push(format!("it is saved in {wide}"));
        }
        (_, Encoding::Utf8 | Encoding::Unknown) => {}
    }
    match old.and_then(|old| old.line_ends().zip(new.line_ends())) {
        Some((old, new)) if old != new => {
            remarks.push(format!("its line ends were {old}, and are now {new}"));
        }
        _ if new.had_cr => remarks.push("its line ends are CR".into()),
        _ if old.is_some_and(|old| old.had_cr) => remarks.push("its line ends were CR".into()),
        _ => {}
    }
    remarks
}

/// What the file was, where that is of another sort.
fn origin(old: &Version<'_>, new: &Version<'_>) -> Option<&'static str> {
    match (old.obstacle(), old.content.pointer.is_some(), new.content.pointer.is_some()) {
        (Some(State::Submodule), ..) => None,
        (Some(State::TooLarge), ..) => {
            Some("its old version is too large to show, so all of it is shown as added")
        }
        (Some(_), ..) => Some("it was binary, so all of it is shown as added"),
        (None, false, true) => Some("git now stores only an LFS pointer to it"),
        (None, true, false) => Some("it is no longer in LFS"),
        (None, ..) => None,
    }
}
