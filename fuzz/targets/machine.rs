//! The small formats that oqx meets on a machine: each is read as its owner means it.
//!
//! The input's first byte picks the reader. Each check says what holds for its own. Nothing that
//! the input names is opened or connected to.

#![no_main]

use std::net::IpAddr;
use std::os::unix::ffi::OsStrExt;

use bstr::ByteSlice;
use libfuzzer_sys::fuzz_target;
use oqx_agents::steering;
use oqx_gates::pushed_ref;
use oqx_review::checked_signers;
use oqx_sandbox::Target;
use oqx_state::git_folder::path_after;
use oqx_state::settings::AllowList;
use serde_json::json;

const CHECKS: [fn(&[u8]); 6] =
    [check_socket, check_git_file, check_push, check_wrapper, check_signers, check_allow_list];

const AF_UNIX: u16 = 1;
const AF_INET: u16 = 2;
const AF_INET6: u16 = 10;

fuzz_target!(|input: &[u8]| {
    let Some((&choice, rest)) = input.split_first() else { return };
    CHECKS[usize::from(choice) % CHECKS.len()](rest);
});

/// A socket address is read as ip(7), ipv6(7) and unix(7) lay it out, and none that Linux would take
/// passes for another family's.
fn check_socket(raw: &[u8]) {
    let family = raw.first_chunk().copied().map(u16::from_ne_bytes);
    match Target::of(raw) {
        Target::Internet(address) => {
            assert_eq!(raw[2..4], address.port().to_be_bytes());
            assert_eq!(address.ip(), address.ip().to_canonical());
            match (family, address.ip()) {
                (Some(AF_INET), IpAddr::V4(ip)) => assert_eq!(raw[4..8], ip.octets()),
                (Some(AF_INET6), IpAddr::V4(ip)) => {
                    assert_eq!(raw[8..24], ip.to_ipv6_mapped().octets());
                }
                (Some(AF_INET6), IpAddr::V6(ip)) => assert_eq!(raw[8..24], ip.octets()),
                _ => panic!("{address} is of another family"),
            }
        }
        Target::Path(path) => {
            let path = path.as_os_str().as_bytes();
            assert!(family == Some(AF_UNIX) && !path.is_empty() && !path.contains(&0));
            assert!(matches!(raw[2..].strip_prefix(path), Some([] | [0, ..])));
        }
        Target::Abstract => assert!(family == Some(AF_UNIX) && matches!(raw[2..], [] | [0, ..])),
        Target::Other => {
            let is_whole = matches!(
                (family, raw.len()),
                (Some(AF_UNIX), _) | (Some(AF_INET), 16..) | (Some(AF_INET6), 24..)
            );
            assert!(!is_whole, "an address was overlooked");
        }
    }
}

/// Of the path in a `.git` file, only what follows a NUL and the last line ends are dropped.
fn check_git_file(file: &[u8]) {
    let path = path_after("gitdir: ", file);
    assert_eq!(path.is_some(), file.starts_with(b"gitdir: "));
    let Some(path) = path else { return };
    let path = path.as_os_str().as_bytes();
    let dropped = file["gitdir: ".len()..].strip_prefix(path).unwrap();
    let is_line_end = |byte: &u8| b"\r\n".contains(byte);
    assert!(!path.contains(&0));
    if !dropped.starts_with(b"\0") {
        assert!(dropped.iter().all(is_line_end) && !path.last().is_some_and(is_line_end));
    }
}

/// A line for the `pre-push` hook ends in its three fields, and nothing that was typed shifts them.
fn check_push(input: &[u8]) {
    let line = input.to_str_lossy();
    if let Some((name, old, new)) = pushed_ref(&line) {
        assert!(line.trim_end().ends_with(&format!(" {new} {name} {old}")));
        assert!(old.bytes().chain(new.bytes()).all(|digit| digit.is_ascii_hexdigit()));
    }
    let (old, new) = ("1".repeat(40), "2".repeat(40));
    let typed = format!("{line} {new} refs/heads/main {old}");
    assert_eq!(pushed_ref(&typed), Some(("refs/heads/main", old.as_str(), new.as_str())));
}

/// No lines around it hide one that may choose the agent's endpoint.
fn check_wrapper(input: &[u8]) {
    let script = input.to_str_lossy();
    for line in [". ~/work", "if source ~/work; then", "export OPENAI_BASE_URL=$1"] {
        assert!(steering(&format!("{script}\n{line}\n{script}")).is_some(), "{line}");
    }
}

/// A list of signers keeps its words and its lines, and a comment lists nobody.
fn check_signers(list: &[u8]) {
    let comment = [b"#".as_slice(), list.replace("\n", " ").as_slice(), b"\n".as_slice()].concat();
    assert!(checked_signers(&comment).is_err(), "a comment listed someone");

    let Ok(checked) = checked_signers(list) else { return };
    let written = str::from_utf8(list).unwrap().trim_start_matches('\u{feff}');
    assert!(checked.split_whitespace().eq(written.split_whitespace()), "a word was changed");
    if written.contains('\n') {
        assert_eq!(checked.matches('\n').count(), written.matches('\n').count());
    }
}

/// A pattern allows the names that it matches as a wildcard, and no others. The input is the
/// pattern, a space and the name.
fn check_allow_list(input: &[u8]) {
    let Some(text) = input.to_str().ok().filter(|text| text.is_ascii()) else { return };
    let Some((pattern, name)) = text.split_once(' ') else { return };
    let list: AllowList = serde_json::from_value(json!([pattern])).unwrap();
    let wanted = is_match(&pattern.trim().to_ascii_lowercase(), &name.to_ascii_lowercase());
    assert_eq!(list.allows(name), wanted);
}

/// The slow way, which tries every length for each star.
fn is_match(pattern: &str, name: &str) -> bool {
    // For each length, whether the pattern so far matches that much of the name.
    let mut matched = vec![false; name.len() + 1];
    matched[0] = true;
    for sign in pattern.bytes() {
        let mut next = vec![sign == b'*' && matched[0]];
        for (at, letter) in name.bytes().enumerate() {
            let is_matched = match sign {
                b'*' => matched[at + 1] || next[at],
                _ => matched[at] && letter == sign,
            };
            next.push(is_matched);
        }
        matched = next;
    }
    matched[name.len()]
}
