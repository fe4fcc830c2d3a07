//! What a scanner prints: no bytes make a reader panic, and only JSON is taken for a report.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use oqx_fuzz::json::mutate;

const WORDS: &str = "runs tool driver rules id defaultConfiguration results ruleId ruleIndex kind \
    pass level error note message text locations physicalLocation artifactLocation uri index region \
    startLine endLine artifacts invocations executionSuccessful toolExecutionNotifications comments \
    Results Misconfigurations CauseMetadata PASS HIGH packages groups ids max_severity 9.8 NaN MAL-1";

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate(data, size, max_size, seed, WORDS)
});

fuzz_target!(|input: &[u8]| {
    let read = oqx_insight::scanners::read_every_way(input);
    if read.iter().any(Option::is_some) {
        assert!(matches!(input.trim_ascii().first(), Some(b'{' | b'[')));
    }
    assert!(read.into_iter().flatten().all(|remarks| remarks < input.len()));
});
