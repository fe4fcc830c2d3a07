//! `read`: numbered lines of one file.

use std::ops::RangeInclusive;
use std::path::Path;

use serde::Deserialize;

use super::place::{self, Page, Trouble};

const LONGEST_LINE: usize = 2_000;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(in crate::builtin) struct Input {
    pub(super) path: String,
    offset: Option<u32>,
    limit: Option<u32>,
}

impl Input {
    /// Returns the lines that it showed whole, up to the first that it did not.
    pub(super) fn run(
        &self,
        file: &Path,
        page: &mut Page,
    ) -> Result<Option<RangeInclusive<u32>>, Trouble> {
        let content = place::content(file)?;
        let first = self.offset.unwrap_or(1).max(1);
        let count = self.limit.filter(|&limit| limit > 0).unwrap_or(u32::MAX);
        let lines = (1..).zip(content.split_inclusive(|&byte| byte == b'\n'));
        let mut last_whole = None;
        let mut is_whole = true;
        for (number, line) in lines.skip(first as usize - 1).take(count as usize) {
            let line = line.strip_suffix(b"\n").unwrap_or(line);
            let row = format!("{number}\t{}", place::piece(line, 0, LONGEST_LINE));
            if !page.add(&row, || format!("read on from offset {number}")) {
                break;
            }
            is_whole &= line.len() <= LONGEST_LINE;
            if is_whole {
                last_whole = Some(number);
            }
        }
        Ok(last_whole.map(|last| first..=last))
    }
}
