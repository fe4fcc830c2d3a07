//! Masks each value of a dotenv file, unless it is plainly no secret.

use bstr::ByteSlice;

use super::files::listed;
use super::mask::{Finds, Rule};

pub(super) fn find(text: &[u8], finds: &mut Finds) {
    let mut at = 0;
    for line in text.lines_with_terminator() {
        let start = line.find_byte(b'=').map_or(0, |sign| sign + 1);
        if !listed("true false", line[start..].trim_ascii()) {
            finds.add(Rule::silent("value"), at + start..at + line.trim_ascii_end().len());
        }
        at += line.len();
    }
}
