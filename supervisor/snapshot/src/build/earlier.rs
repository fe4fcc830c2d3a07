//! Names a file's change, and sets it beside the patches that the caller remembers.

use std::collections::HashMap;

use super::plan::Job;
use super::since::Face;
use super::version::{Version, Versions};
use crate::diff::Comparison;
use crate::listing::Item;
use crate::redact::Redactor;
use crate::{
    Blob, Cancel, ContentId, Error, FileChange, Hunk, Line, LineKind, Patch, Since, UnitId, git,
};

/// Gives the earlier patches for a file, oldest first, each with its unit.
pub type Recall<'a> = dyn Fn(&FileChange) -> Vec<(UnitId, Patch)> + Sync + 'a;

/// What is kept back goes by git's id, so that it never passes for content that was shown.
pub(super) fn unit(
    job: &Job<'_>,
    versions: Versions<'_>,
    cancel: &Cancel,
) -> Result<UnitId, Error> {
    let ids = [job.pair.old, job.pair.new].map(|item| item.map(|it| it.oid.to_string()));
    let sides = [(job.pair.old, versions.old, &ids[0]), (job.pair.new, versions.new, &ids[1])];
    let [old, new] = sides.map(|(item, version, id)| {
        let content = version.map(|it| it.content);
        let bytes = match content.filter(|it| it.pointer.is_none()).map(|it| &it.blob) {
            Some(Ok(git::Blob::Whole(bytes))) if job.cover.is_none() => Some(&bytes[..]),
            Some(_) | None => None,
        };
        Some(Blob { path: &item?.path, mode: item?.mode, id: id.as_deref()?, bytes })
    });
    UnitId::unless_cancelled(old, new, cancel)
}

/// Gives a file whose lines are all shown its patch, and what is new in it if that is shorter.
pub(super) fn relate(
    file: &mut FileChange,
    job: &Job<'_>,
    versions: Versions<'_>,
    comparison: &Comparison<'_>,
    recall: &Recall<'_>,
    redactor: &Redactor,
    cancel: &Cancel,
) -> Result<(), Error> {
    let old = if job.is_same_content() { versions.new } else { versions.old };
    let (Some(old), Some(new)) = (face(job.pair.old, old), face(job.pair.new, versions.new)) else {
        return Ok(());
    };
    file.patch = Some(Patch::new(old, new, comparison).into());
    let patches = recall(file);
    if patches.is_empty() {
        return Ok(());
    }
    let Some(mut since) = Since::of(&patches, (old, new), redactor, cancel)? else { return Ok(()) };
    let size =
        |lines: &mut dyn Iterator<Item = &Line>| lines.map(|it| it.bytes.len() + 1).sum::<usize>();
    let whole = match &file.short {
        Some(short) => size(&mut short.rows()),
        None => size(&mut lines(&file.hunks)),
    };
    copy_notes(&file.hunks, &mut since.hunks);
    if since.hunks.is_empty() || size(&mut lines(&since.hunks)) < whole {
        file.since = Some(since);
    } else if file.short.is_none() {
        file.longer_since = Some(since);
    }
    Ok(())
}

/// `None` if it is there and is not text.
fn face<'a>(item: Option<&Item>, version: Option<&'a Version<'a>>) -> Option<Face<'a>> {
    let Some(item) = item else { return Some(Face { form: None, text: Default::default() }) };
    let version = version?;
    let plain = &version.text.as_ref().ok()?.plain;
    let is_in_lfs = version.content.pointer.is_some();
    let saved = format!("{} {} {} {is_in_lfs} ", item.mode.octal(), plain.encoding, plain.had_cr);
    let form = ContentId::of(&[saved.as_bytes(), item.path.as_bytes()].concat());
    Some(Face { form: Some(form), text: version.as_text() })
}

fn lines(hunks: &[Hunk]) -> impl Iterator<Item = &Line> {
    hunks.iter().flat_map(|hunk| &hunk.lines)
}

/// What is said of a masked value holds for the change as a whole.
fn copy_notes(whole: &[Hunk], part: &mut [Hunk]) {
    let noted = lines(whole).filter(|line| line.kind == LineKind::Added && !line.hidden.is_empty());
    let notes: HashMap<_, _> = noted.map(|line| (line.new, &line.hidden)).collect();
    for line in part.iter_mut().flat_map(|hunk| &mut hunk.lines) {
        if let Some(hidden) = notes.get(&line.new).filter(|_| line.kind == LineKind::Added) {
            line.hidden.clone_from(hidden);
        }
    }
}
