use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::super::Redactor;
use super::{MARKER, draw, redacted, token};

/// Pieces that start, or end, something that a rule looks for.
const FRAGMENTS: &[&str] = &[
    "password",
    "api_key",
    "Token",
    "kind: Secret\n",
    "data:\n",
    "=",
    ": ",
    "\"",
    "'",
    "`",
    "\\",
    "\\\"",
    "%41",
    "\n",
    "\r\n",
    "  ",
    "://",
    "@",
    "<",
    ">",
    "${",
    "(",
    ")",
    "-----BEGIN ",
    "-----END ",
    "PRIVATE KEY-----",
    "Bearer ",
    "eyJ",
    "sk-",
    "é",
    "QUFB",
    "a1",
    "<<A\n",
    "/",
    "$(",
    "}",
    "f\"",
    "\x1b[0m",
];

fn text() -> impl Strategy<Value = String> {
    let piece = prop_oneof![
        6 => prop::sample::select(FRAGMENTS).prop_map(String::from),
        1 => "[A-Za-z0-9+/]{1,70}",
    ];
    prop::collection::vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 1000, ..ProptestConfig::default() })]

    #[test]
    fn a_token_never_survives_and_the_rest_keeps_its_place(
        before in text(),
        after in text(),
        path in prop::sample::select(&["a.py", "a.js", "a.sh", "a.rb", ".env", "a.ini", "a.yml", "a.txt"][..]),
    ) {
        let token = token();
        let text = format!("{before} {token} {after}");
        let result = Redactor::default().redact_file(path.as_bytes(), text.as_bytes());
        let output = str::from_utf8(&result.bytes).unwrap();
        prop_assert!(!output.contains(&token[4..16]));
        prop_assert_eq!(output.split('\n').count(), text.split('\n').count());
        for (number, (was, is)) in (1..).zip(text.split('\n').zip(output.split('\n'))) {
            let is_marked = result.marks.iter().any(|mark| (mark.line..=mark.end_line).contains(&number));
            prop_assert!(was == is || is_marked);
            prop_assert_eq!(was.ends_with('\r'), is.ends_with('\r'));
        }
    }
}

/// In quadratic time, any one of these would take hours.
#[test]
fn a_token_is_found_at_the_end_of_a_long_hostile_line() {
    let header = format!("-----BEGIN {} KEY-----", "PRIVATE");
    let footer = format!("{} {}", draw("[A-Za-z0-9]{64}", 1), header.replace("BEGIN", "END"));
    let units = [
        "key=",
        "token='",
        "secret=\\\"",
        "xsk-",
        "eyJ-",
        "://a:",
        "%25",
        "QUFB",
        "BEGIN+PRIVATE+KEY+",
        "kind: Secret\n",
        &header,
        &footer,
    ];
    for unit in units {
        let text = format!("{} {}", unit.repeat(200_000 / unit.len()), token());
        assert!(redacted(&text).ends_with(MARKER), "{unit}");
    }
}

#[test]
fn a_value_is_found_before_a_long_hostile_program() {
    let value = draw("[A-Za-z0-9]{32}", 1);
    for unit in
        ["`${", "\"$(", "=/[", "<<A ", "<<A\n$(", "f'{", "$((", "a=\"", "pass=a1b2c3;", "a1.B2-"]
    {
        for path in ["a.js", "a.sh", "a.py", "a.rb", ".env"] {
            let text = format!("x='{value}'\n{}", unit.repeat(50_000 / unit.len()));
            assert!(!super::shown(path, &text).contains(&value), "{path}: {unit}");
        }
    }
}
