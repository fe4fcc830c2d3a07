//! A reviewer's answer: what is accepted is all that it said, and a refusal gives its reasons.

#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use oqx_fuzz::json::{items, mutate};
use oqx_review::answer::{Answer, MOST_FINDINGS, claims_in, messages, parse, pointer_to_answer};
use serde_json::{Value, json};

const WORDS: &str = "summary findings severity category file line end_line title problem consequence \
    fix critical HIGH medium low major minor nitpick info P0 P3 P4 bug Security style ``` \u{a0}";

fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    mutate(data, size, max_size, seed, WORDS)
});

fuzz_target!(|input: &[u8]| {
    let Ok(text) = str::from_utf8(input) else { return };
    for (claim, _) in claims_in(text) {
        assert!((1..=claim.end_line()).contains(&claim.line) && !claim.title.trim().is_empty());
    }
    check_wrapped(text);
    match parse(text) {
        Ok(answer) => check_accepted(text, &answer),
        Err(faults) => {
            assert!((1..=MOST_FINDINGS + 1).contains(&faults.len()));
            assert!(faults.iter().all(|fault| (1..400).contains(&fault.chars().count())));
        }
    }
});

/// The text as an agent's output, and as a message in that output.
fn check_wrapped(text: &str) {
    if let Some(pointer) = pointer_to_answer(text) {
        assert!(parse(&messages(text.as_bytes(), Some(&pointer)).pop().unwrap()).is_ok());
    }
    let printed = format!("{}\n{{}}", json!({"part": {"text": text}}));
    assert_eq!(messages(printed.as_bytes(), Some("/part/text")), [text]);
    assert_eq!(pointer_to_answer(&printed).is_some(), parse(text).is_ok());
}

fn check_accepted(text: &str, answer: &Answer) {
    let object = &text[text.find('{').unwrap()..=text.rfind('}').unwrap()];
    assert_eq!(parse(&format!("```json\n{object}\n```")).as_ref(), Ok(answer));
    for ambiguous in [format!("{text}\n{text}"), format!("No. {object}"), format!("{text} But")] {
        assert!(parse(&ambiguous).is_err(), "more than one object was accepted");
    }
    // A tree cannot hold all valid JSON, such as half a surrogate pair.
    let Ok(said) = serde_json::from_str::<Value>(object) else { return };
    assert_eq!(said["summary"], answer.summary);
    assert_eq!(items(&said["findings"]).len(), answer.findings.len(), "a finding was lost");
    let recovered = claims_in(&format!("Broken: [{}", said["findings"]));
    let worst = answer.findings.iter().map(|claim| claim.severity).max();
    assert!(recovered.first().map(|(claim, _)| claim.severity) >= worst, "a fault lost a finding");
    for (said, claim) in items(&said["findings"]).iter().zip(&answer.findings) {
        assert!(said["line"] == claim.line && (1..=claim.end_line()).contains(&claim.line));
        assert_eq!(said["severity"].as_str().unwrap().parse().ok(), Some(claim.severity));
        let texts = [
            ("file", &claim.file),
            ("title", &claim.title),
            ("problem", &claim.problem),
            ("consequence", &claim.consequence),
            ("fix", &claim.fix),
        ];
        for (name, text) in texts {
            assert!(said[name] == *text && !text.trim().is_empty(), "`{name}` was changed");
        }
    }
}
