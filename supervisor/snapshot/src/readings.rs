//! The fuzzer's way to the readers that otherwise only git feeds.

use crate::diff::{Comparison, Text, count_lines};
use crate::git::{Oid, raw_sides};
use crate::label::name_in_url;
use crate::listing::Item;
use crate::text::Decoded;
use crate::{Cancel, Encoding, Hunk, Mode};

/// A path's mode and id in one commit, if that has it.
type Side = Option<(Mode, String)>;

/// What each reader makes of the same bytes.
#[non_exhaustive]
pub struct Readings<'a> {
    /// As a file that is not binary: how it is saved, and its text.
    pub text: Option<(Encoding, Vec<u8>)>,
    /// As a file's new version: how it differs from the old one.
    pub hunks: Vec<Hunk>,
    /// As a record of `ls-tree` or `ls-files`: the mode, the id and the path.
    pub entry: Option<(Option<Mode>, String, &'a [u8])>,
    /// As a record of `diff-tree --raw`: the parents' sides, and then the commit's own.
    pub sides: Option<Vec<Side>>,
    /// As a remote's address: the repository's name.
    pub repository: Option<&'a str>,
}

/// Gives `bytes` to each reader. Only the comparison uses `old`. For the fuzzer.
pub fn read_every_way<'a>(bytes: &'a [u8], old: &[u8]) -> Readings<'a> {
    let decoded = Decoded::from_utf16(bytes).or_else(|| Decoded::from_bytes(bytes));
    let comparison = Comparison::new(unredacted(old), unredacted(bytes), &Cancel::default());
    let spelled = |side: Option<(Mode, Oid)>| side.map(|(mode, oid)| (mode, oid.to_string()));
    Readings {
        text: decoded.map(|decoded| (decoded.encoding, decoded.text.into_owned())),
        hunks: comparison.expect("nothing cancels it").hunks(),
        entry: Item::parse(bytes).map(|(mode, oid, path)| (mode, oid.to_string(), path)),
        sides: raw_sides(bytes).map(|sides| sides.into_iter().map(spelled).collect()),
        repository: str::from_utf8(bytes).ok().and_then(name_in_url),
    }
}

fn unredacted(bytes: &[u8]) -> Text<'_> {
    Text { plain: bytes, redacted: bytes, lines: count_lines(bytes) }
}
