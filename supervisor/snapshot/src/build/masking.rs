//! Masks the secrets of one file, in whatever form it holds them.
//!
//! NULs may stand between a secret's letters, as in UTF-16 with no mark, and a reader sees through
//! them. So bytes with NULs are searched twice: as they are, and with the NULs taken out.

use std::collections::{BTreeSet, HashSet};

use bstr::ByteSlice;

use crate::redact::{Mark, Redacted, Redactor, Values};

/// What was masked in a text.
pub(super) struct Masks {
    /// The masked text, with the same lines; `None` where there was nothing to mask.
    pub(super) text: Option<Vec<u8>>,
    /// In the order of their lines.
    pub(super) marks: Vec<Mark>,
    pub(super) values: Values,
}

/// `name` is the path that tells the rules how the file writes its values.
pub(super) fn in_text(redactor: &Redactor, name: &[u8], text: &[u8]) -> Masks {
    let Redacted { bytes, mut marks, mut values, .. } = redactor.redact_file(name, text);
    let mut masked = (!marks.is_empty()).then(|| bytes.into_owned());
    if text.find_byte(0).is_some() {
        let joined = text.replace("\0", "");
        let found = redactor.redact_file(name, &joined);
        if !found.marks.is_empty() {
            let restored = with_nuls_of(text, &found.bytes);
            masked = Some(redactor.redact_file(name, &restored).bytes.into_owned());
            add_others(&mut marks, found.marks);
            values.merge(found.values);
        }
    }
    Masks { text: masked, marks, values }
}

/// The secrets of a known format among bytes that are not text, each value once.
pub(super) fn in_binary(redactor: &Redactor, bytes: &[u8]) -> Vec<Mark> {
    let Redacted { bytes: rest, mut marks, .. } = redactor.redact_known(bytes);
    marks.extend(redactor.redact_known(&rest.replace("\0", "")).marks);
    let mut seen = HashSet::new();
    marks.retain(|mark| seen.insert(mark.fingerprint));
    marks
}

/// Adds the marks whose lines have none as certain yet. Without its NULs, a secret that was found
/// already may run into its neighbour and pass for another.
fn add_others(marks: &mut Vec<Mark>, more: Vec<Mark>) {
    let known: BTreeSet<_> = marks.iter().map(|mark| (mark.line, mark.certainty)).collect();
    let is_known = |mark: &Mark| {
        let next = known.range((mark.line, mark.certainty)..).next();
        next.is_some_and(|(line, _)| *line == mark.line)
    };
    marks.extend(more.into_iter().filter(|mark| !is_known(mark)));
    marks.sort_by_key(|mark| mark.line);
}

/// Puts the NULs of `text` back into its masked form, but for those from a line's first mask to its
/// last.
fn with_nuls_of(text: &[u8], masked: &[u8]) -> Vec<u8> {
    let lines = text.split_str("\n").zip(masked.split_str("\n")).map(|(line, masked)| {
        let (start, masked_start) = common_length(line.iter(), masked.iter());
        let (rest, masked) = (&line[start..], &masked[masked_start..]);
        let (end, masked_end) = common_length(rest.iter().rev(), masked.iter().rev());
        [&line[..start], &masked[..masked.len() - masked_end], &rest[rest.len() - end..]].concat()
    });
    bstr::join("\n", lines)
}

/// How many bytes of each agree, where the first has NULs that the second lacks.
fn common_length<'a>(
    with_nuls: impl Iterator<Item = &'a u8>,
    mut without: impl Iterator<Item = &'a u8>,
) -> (usize, usize) {
    let mut lengths = (0, 0);
    for byte in with_nuls {
        if *byte != 0 && without.next() != Some(byte) {
            break;
        }
        lengths = (lengths.0 + 1, lengths.1 + usize::from(*byte != 0));
    }
    lengths
}
