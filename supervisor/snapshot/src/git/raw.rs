//! The records that `git diff-tree --raw` prints.

use bstr::ByteSlice;

use super::Oid;
use crate::Mode;

/// A path's mode and content in one commit, if that has it.
type RawSide = Option<(Mode, Oid)>;

/// Reads `:MODE MODE ID ID STATUS`, which has a colon, a mode and an id more for each further
/// parent. The parents' sides come first, and the commit's own last.
pub(crate) fn raw_sides(record: &[u8]) -> Option<Vec<RawSide>> {
    let parents = record.iter().take_while(|&&byte| byte == b':').count();
    let fields: Vec<&[u8]> = record[parents..].fields().collect();
    let (modes, rest) = fields.split_at_checked(parents + 1)?;
    let mut sides = Vec::new();
    for (mode, id) in modes.iter().zip(rest.get(..modes.len())?) {
        let oid = Oid::parse(id)?;
        sides.push(Mode::from_octal(mode).map(|mode| (mode, oid)));
    }
    Some(sides)
}
