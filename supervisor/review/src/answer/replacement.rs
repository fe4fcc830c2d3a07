//! Checks the code that a reviewer offers in place of a finding's lines.
//!
//! The reviewer saw masks and escapes where the file has other bytes, so a replacement is kept only
//! where what it saw is what is there. One that fails is dropped, and its finding stays.

use std::fs;
use std::ops::RangeInclusive;

use bstr::ByteSlice;
use oqx_snapshot::{Change, Line, Mode, Side, Snapshot};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::{Cited, LONGEST_TEXT};
use crate::brief::Spelling;
use crate::scrub::Scrub;

const MOST_LINES: usize = 100;
const MASK: &str = "[REDACTED";

/// Anything but text is no replacement, and no fault either.
pub(super) fn lenient<'de, D: Deserializer<'de>>(from: D) -> Result<Option<String>, D::Error> {
    Ok(Value::deserialize(from)?.as_str().map(String::from))
}

/// Moves each replacement that applies from its claim to its finding. It blocks.
pub(crate) fn check_replacements(
    findings: &mut [Cited],
    change: &Change,
    snapshot: &Snapshot,
    scrub: &Scrub,
) {
    for cited in findings {
        let offered = cited.claim.replacement.take();
        let checked = offered.and_then(|text| check(&text, cited, change, snapshot));
        cited.replacement = checked.filter(|text| scrub.text(text) == *text);
    }
}

fn check(offered: &str, cited: &Cited, change: &Change, snapshot: &Snapshot) -> Option<String> {
    let (manifest, Cited { claim, path, .. }) = (snapshot.manifest(), cited);
    let entry = manifest.get(path)?;
    let edited = manifest.change_to(path);
    let was_shortened = edited.is_some_and(|file| file.short.is_some());
    if cited.side == Side::Old
        || cited.mended.is_some()
        || was_shortened
        || entry.mode == Mode::Link
    {
        return None;
    }
    let name = entry.name.as_ref()?.as_bytes().to_path().ok()?;
    let seen = fs::read(snapshot.tree().join(name)).ok()?;
    let hunks = edited.iter().flat_map(|file| &file.hunks);
    let in_diff = Vec::from_iter(hunks.flat_map(|hunk| &hunk.lines).map(|it| it.bytes.as_slice()));
    let (old, new) = fit(offered, &seen, claim.line..=claim.end_line(), &in_diff)?;
    change.has_lines(path, claim.line, old.as_bytes()).ok()?.then_some(new)
}

/// Those lines of `file`, and the text that takes their place up to the end of the last.
/// `in_diff` are the file's lines in the brief, removed ones too.
fn fit(
    offered: &str,
    file: &[u8],
    cited: RangeInclusive<u32>,
    in_diff: &[&[u8]],
) -> Option<(String, String)> {
    let all = Vec::from_iter(file.lines_with_terminator());
    let old = all.get((*cited.start() as usize).checked_sub(1)?..*cited.end() as usize)?;
    let was_shown_whole = old.iter().all(|line| line.len() <= Line::CONTEXT_BYTES);
    if old.len() > MOST_LINES || offered.len() > LONGEST_TEXT || !was_shown_whole {
        return None;
    }
    let end = ending(old.first()?).or(ending(all.first()?)).unwrap_or("\n");
    let is_verbatim = |lines: &[&[u8]]| {
        let bare = lines.iter().map(|line| line.strip_suffix(end.as_bytes()).unwrap_or(line));
        Spelling::of(bare) == Spelling::Verbatim
    };
    let new = Vec::from_iter(offered.lines()).join(end);
    let may_be_spelled = Spelling::has_escape(&new) && !(is_verbatim(&all) && is_verbatim(in_diff));
    if may_be_spelled
        || !is_verbatim(old)
        || !is_verbatim(&Vec::from_iter(new.as_bytes().lines_with_terminator()))
    {
        return None;
    }
    let old = String::from_utf8(old.concat()).ok()?;
    let is_idle = new.trim().is_empty() || old.strip_suffix(end).unwrap_or(&old) == new;
    (!is_idle && !old.contains(MASK) && !new.contains(MASK)).then_some((old, new))
}

fn ending(line: &[u8]) -> Option<&'static str> {
    ["\r\n", "\n"].into_iter().find(|end| line.ends_with(end.as_bytes()))
}
