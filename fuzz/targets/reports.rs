//! A stored report: every format can show it, and its text stays text in a terminal and a page.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use oqx_fuzz::json::mutate;
use oqx_report::render::{Format, render};
use oqx_report::{Outcome, Report};

const WORDS: &str = "passed blocked empty unavailable review scan critical high medium low accepted \
    ignored replacement <script> \u{1b}[2J \u{202e} ``` ::error:: @name ![a](b)";

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate(data, size, max_size, seed, WORDS)
});

fuzz_target!(|input: &[u8]| {
    let Ok(report) = serde_json::from_slice::<Report>(input) else { return };
    let outcome = Outcome::from(report);
    for format in Format::ALL {
        let text = render(&outcome, format);
        assert!(!text.contains(['\u{1b}', '\u{202e}']), "{format:?} passes a control on");
        if format == Format::Html {
            assert!(!text.contains("<script"));
        }
    }
});
