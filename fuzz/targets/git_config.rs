//! A repository's settings after a command: no line that starts a program passes for harmless.

#![no_main]

use libfuzzer_sys::fuzz_target;
use oqx_gates::guard::{is_harmless_edit, is_plain};

const PLANTS: [&[u8]; 3] = [
    b"[core]\n\tfsmonitor = planted\n",
    b"\tsshCommand = planted\n",
    b"[branch \"a\"] [core] pager = planted # \"]\n",
];

fuzz_target!(|input: &[u8]| {
    let line_ends = input.iter().enumerate().filter(|(_, byte)| **byte == b'\n');
    for start in line_ends.map(|(index, _)| index + 1).take(32).chain([0]) {
        let (front, back) = input.split_at(start);
        for plant in PLANTS {
            let planted = [front, plant, back].concat();
            assert!(!is_harmless_edit(input, &planted));
            assert!(!is_plain(&String::from_utf8_lossy(&planted)));
        }
    }
});
