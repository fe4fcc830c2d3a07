//! The fuzzer's way to what reads a file before and after a scanner does.

use std::collections::BTreeMap;
use std::path::PathBuf;

use bstr::ByteSlice;
use oqx_snapshot::RepoPath;

use super::hit::{Hit, on_change};
use super::lineup::Scanner;
use super::output::{Level, Remark};
use super::stage::prepared;
use super::target::Target;

/// If the scanner takes this added file: the copy that it gets, and the hits once it has found an
/// error by `rule` on `lines`. Nothing is started. For the fuzzer.
pub fn dry_run(
    scanner: &Scanner,
    path: &RepoPath,
    text: &[u8],
    rule: &str,
    lines: (u32, u32),
) -> Option<(Vec<u8>, Vec<Hit>)> {
    let target = Target {
        index: 0,
        path: path.clone(),
        old_path: None,
        name: PathBuf::new(),
        text: text.to_vec(),
        added: (1..).take(text.lines().count()).collect(),
        removed: BTreeMap::new(),
    };
    scanner.kind_of(&target)?;
    let remark = Remark {
        place: String::new(),
        rule: rule.into(),
        message: String::new(),
        level: Level::Error,
        lines: Some(lines),
        package: None,
    };
    let copy = prepared(text, &scanner.words_to_disarm());
    Some((copy, on_change(scanner, &target, vec![remark])))
}
