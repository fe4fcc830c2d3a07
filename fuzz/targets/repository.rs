//! What a repository holds, and what git says of it: nothing is lost or shifted in the reading.
//!
//! The input's first byte picks the reader. Each check says what holds for its own.

#![no_main]

use std::sync::LazyLock;

use bstr::ByteSlice;
use libfuzzer_sys::fuzz_target;
use oqx_insight::scanners::{Lineup, dry_run};
use oqx_snapshot::{Encoding, LineKind, Mode, RepoPath, read_every_way};
use oqx_state::settings::{Env, Folders, Organisation, Settings, User};
use oqx_state::team::TeamScanners;

const CHECKS: [fn(&[u8]); 6] =
    [check_text, check_diff, check_entry, check_sides, check_address, check_scanned];

/// Enough of these make a file longer than the window that is compared at once.
const LINES_IN_A_BLOCK: usize = 64;
const MOST_BLOCKS: usize = 40;

/// Some scanners, each with one of its suppressions.
const SCANNERS: [(&str, &str); 6] = [
    ("ruff", "noqa"),
    ("semgrep", "nosem"),
    ("shellcheck", "shellcheck"),
    ("oxlint", "@flow"),
    ("zizmor", "zizmor: ignore"),
    ("trivy", "tfsec"),
];
/// To ruff, this rule is about a whole call.
const RULE: &str = "S602";

static LINEUP: LazyLock<Lineup> = LazyLock::new(|| {
    let settings = Settings {
        env: Env::new(),
        folders: Folders { home: None, config: "/fuzz/config".into(), state: "/fuzz/state".into() },
        user: User::default(),
        organisation: Organisation::default(),
    };
    Lineup::new(&settings, &TeamScanners::default())
});

fuzz_target!(|input: &[u8]| {
    let Some((&choice, rest)) = input.split_first() else { return };
    CHECKS[usize::from(choice) % CHECKS.len()](rest);
});

/// The file can be made again from its text, and plain UTF-8 is never binary.
fn check_text(file: &[u8]) {
    let Some((encoding, text)) = read_every_way(file, b"").text else {
        assert!(file.contains(&0) || !file.is_utf8(), "plain text was taken for binary");
        return;
    };
    assert_eq!(encoding == Encoding::Utf8, file.is_utf8());
    let is_kept = saved(&text, encoding) == file;
    let had_only_returns = saved(&text.replace("\n", "\r"), encoding) == file;
    assert!(is_kept || had_only_returns, "the text is not the file's");
}

fn saved(text: &[u8], encoding: Encoding) -> Vec<u8> {
    let order = match encoding {
        Encoding::Utf16Le => u16::to_le_bytes,
        Encoding::Utf16Be => u16::to_be_bytes,
        Encoding::Utf8 | Encoding::Unknown => return text.to_vec(),
    };
    let units = str::from_utf8(text).unwrap().encode_utf16();
    [0xfeff].into_iter().chain(units).flat_map(order).collect()
}

/// The hunks turn the old side into the new, and each line has its number. A NUL parts the sides.
fn check_diff(sides: &[u8]) {
    let Some((old, new)) = sides.split_once_str("\0") else { return };
    let (old, new) = (with_blocks(old), with_blocks(new));
    let old_lines = Vec::from_iter(old.lines_with_terminator());
    let mut made: Vec<&[u8]> = Vec::new();
    let mut taken = 0;
    let hunks = read_every_way(&new, &old).hunks;
    for line in hunks.iter().flat_map(|hunk| &hunk.lines) {
        if line.kind != LineKind::Added {
            let number = line.old.unwrap() as usize;
            assert_eq!(old_lines[number - 1], line.bytes.as_slice());
            made.extend_from_slice(&old_lines[taken..number - 1]);
            taken = number;
        }
        if line.kind != LineKind::Removed {
            made.push(line.bytes.as_slice());
            assert_eq!(line.new, Some(made.len() as u32));
        }
    }
    made.extend_from_slice(&old_lines[taken..]);
    assert!(made.concat() == new, "a change was left out");
}

/// A byte outside ASCII stands for a block of lines of its own, so that short inputs make long files.
fn with_blocks(template: &[u8]) -> Vec<u8> {
    let mut text = Vec::new();
    let mut blocks = 0;
    for &byte in template {
        if byte.is_ascii() || blocks == MOST_BLOCKS {
            text.push(byte);
        } else {
            blocks += 1;
            for number in 0..LINES_IN_A_BLOCK {
                text.extend(format!("{byte} {number}\n").into_bytes());
            }
        }
    }
    text
}

/// A path is all that follows the first tab, and no path changes the mode or the id before it.
fn check_entry(input: &[u8]) {
    if let Some((_, id, path)) = read_every_way(input, b"").entry {
        let (fields, rest) = input.split_once_str("\t").unwrap();
        assert!(path == rest && fields.to_ascii_lowercase().contains_str(&id));
    }
    let id = "1".repeat(40);
    for fields in [format!("100755 blob {id}\t"), format!("100755 {id} 0\t")] {
        let record = [fields.as_bytes(), input].concat();
        let entry = read_every_way(&record, b"").entry;
        assert_eq!(entry, Some((Some(Mode::Executable), id.clone(), input)));
    }
}

/// There is a side for each parent and one more, and they read the same when written as git does.
fn check_sides(record: &[u8]) {
    let Some(sides) = read_every_way(record, b"").sides else { return };
    let parents = record.iter().take_while(|&&byte| byte == b':').count();
    assert_eq!(sides.len(), parents + 1);
    let no_id = "0".repeat(40);
    let (mut modes, mut ids) = (Vec::new(), Vec::new());
    for side in &sides {
        modes.push(side.as_ref().map_or("000000", |(mode, _)| mode.octal()));
        ids.push(side.as_ref().map_or(no_id.as_str(), |(_, id)| id.as_str()));
    }
    let written = format!("{}{} {} M", ":".repeat(parents), modes.join(" "), ids.join(" "));
    assert_eq!(read_every_way(written.as_bytes(), b"").sides, Some(sides));
}

/// A repository's name is one plain name, and never a part of the password in its address.
fn check_address(input: &[u8]) {
    if let Some(name) = read_every_way(input, b"").repository {
        assert!(!name.contains(['/', '@', ':', '?', '#', ' ']), "{name:?}");
    }
    let host = [b"https://ann:".as_slice(), input, b"@git.example".as_slice()].concat();
    assert_eq!(read_every_way(&host, b"").repository, None);
    let whole = [host.as_slice(), b"/shop.git".as_slice()].concat();
    assert!(read_every_way(&whole, b"").repository.is_none_or(|name| name == "shop"));
}

/// A scanner's copy is UTF-8 with the file's lines and no suppression. Its error on an added file is
/// kept, on lines that exist. The input is a byte each for the scanner and the error's first and
/// last line, a line with the path, and the text.
fn check_scanned(input: &[u8]) {
    let Some((&[choice, first, last], rest)) = input.split_first_chunk::<3>() else { return };
    let Some((path, text)) = rest.split_once_str("\n") else { return };
    let (name, suppression) = SCANNERS[usize::from(choice) % SCANNERS.len()];
    let scanner = LINEUP.scanners.iter().find(|scanner| scanner.name() == name).unwrap();
    let lines = (u32::from(first), u32::from(last));
    let Some((copy, hits)) = dry_run(scanner, &RepoPath::new(path), text, RULE, lines) else {
        return;
    };
    assert!(copy.is_utf8() && copy.find_iter("\n").eq(text.find_iter("\n")));
    assert!(!copy.to_ascii_lowercase().contains_str(suppression), "a suppression still works");
    assert!(text.is_empty() || hits.iter().any(|hit| hit.rule == RULE), "the error was lost");
    let last_line = text.lines().count().max(1) as u32;
    for hit in hits {
        assert!((1..=hit.end_line).contains(&hit.line) && hit.end_line <= last_line, "{hit:?}");
    }
}
