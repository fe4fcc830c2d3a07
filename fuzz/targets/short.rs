//! Short forms: each row stands on a real line, and a planted path is never left out.
//!
//! The input's first byte picks the kind of file, and a NUL parts the old side from the new. In the
//! new side, 0x01 stands for the path.

#![no_main]

use bstr::ByteSlice;
use libfuzzer_sys::fuzz_target;
use oqx_snapshot::{RepoPath, ShortForm, locked_versions};

const NAMES: [&str; 9] = [
    "a.ipynb",
    "package-lock.json",
    "pnpm-lock.yaml",
    "yarn.lock",
    "Cargo.lock",
    "uv.lock",
    "poetry.lock",
    "go.sum",
    "Gemfile.lock",
];
/// No rule takes this for a hash, a range or a file of a release.
const PLANT: &str = "/../$planted";
/// Fields that describe a release, in which anything may be left out.
const DESCRIPTIVE: &str = "funding license engines os cpu libc conditions peerDependenciesMeta \
    transitivePeerDependencies description extras python markers optional svg plotly";

fuzz_target!(|input: &[u8]| {
    let Some((&choice, sides)) = input.split_first() else { return };
    let Some((old, template)) = sides.split_once_str("\0") else { return };
    let new = template.replace("\x01", PLANT);
    let path = RepoPath::new(NAMES[usize::from(choice) % NAMES.len()]);
    drop(locked_versions(&path, &new));
    let Some(form) = ShortForm::between(&path, old, &new) else { return };

    let cited = if new.is_empty() { old } else { &new };
    for row in form.rows() {
        let number = if new.is_empty() { row.old } else { row.new };
        let lines = 1..=cited.lines().count() as u32;
        assert!(number.is_some_and(|number| lines.contains(&number)), "no such line: {row:?}");
        assert!(!row.text().contains('\n'), "a row poses as two: {row:?}");
    }
    let mut words = new.split(|byte| !byte.is_ascii_alphabetic());
    let describes = words.any(|word| DESCRIPTIVE.split(' ').any(|it| it.as_bytes() == word));
    if template.contains(&1) && !old.contains_str("planted") && !describes {
        assert!(form.rows().any(|row| row.text().contains("planted")), "left out: {form:?}");
    }
});
