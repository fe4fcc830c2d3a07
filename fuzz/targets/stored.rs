//! LFS pointers and zip archives: a pointer holds nothing else, and no bytes hide a program's name.

#![no_main]

use bstr::ByteSlice;
use libfuzzer_sys::fuzz_target;
use oqx_snapshot::{Binary, Mode, Pointer, RepoPath};

fuzz_target!(|input: &[u8]| {
    if Pointer::parse(input).is_some() {
        let lines: Vec<_> = input.split_str("\n").collect();
        let [version, hash, size, b""] = lines[..] else { panic!("not three lines") };
        assert_eq!(version, b"version https://git-lfs.github.com/spec/v1");
        let hash = hash.strip_prefix(b"oid sha256:").unwrap();
        assert!(hash.len() == 64 && hash.iter().all(u8::is_ascii_hexdigit));
        assert!(size.strip_prefix(b"size ").unwrap().iter().all(u8::is_ascii_digit));
    }

    let kind = |bytes: &[u8]| Binary::of(&RepoPath::new("a.zip"), Mode::File, bytes, true);
    kind(input);
    // Some formats are told by bytes further in, which the input must not supply.
    let header = [&b"PK\x03\x04"[..], &[0; 40_000]].concat();
    let entry = [&b"PK\x01\x02"[..], &[0; 24], &[4, 0], &[0; 16], b"a.py"].concat();
    let (before, after) = input.split_at(input.len() / 2);
    assert_eq!(kind(&[&header, before, &entry, after].concat()), Binary::Runnable);
});
