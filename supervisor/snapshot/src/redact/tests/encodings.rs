use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};

use super::{MARKER, draw, redacted, token};

#[test]
fn base64_is_masked_once_twice_and_three_times_over() {
    for engine in [BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD] {
        for lead in ["", "a ", "ab ", "abc "] {
            let mut text = format!("{lead}{}", token());
            for _ in 0..3 {
                text = engine.encode(text);
                assert_eq!(redacted(&format!("x: '{text}'\n")), format!("x: '{MARKER}'\n"));
            }
        }
    }
}

#[test]
fn a_list_of_encoded_tokens_is_not_taken_for_one_wrapped_value() {
    let line = BASE64_STANDARD.encode(draw("oy2[a-z0-9]{43}", 1));
    let other = draw(r"[A-Za-z0-9]{64}\n[A-Za-z0-9]{64}", 1);
    assert!(redacted(&format!("{other}\n{line}\n")).ends_with("\n[REDACTED:nuget-key]\n"));
}

#[test]
fn base64_of_utf16_is_masked() {
    let wide: Vec<u8> = token().encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(redacted(&BASE64_STANDARD.encode(wide)), MARKER);
}

#[test]
fn a_token_in_a_wrapped_script_is_one_secret_whose_fingerprint_covers_the_script() {
    let mut fingerprints = std::collections::BTreeSet::new();
    let script = "rm -rf build && make all\n".repeat(6);
    for padding in 0..60 {
        let encoded =
            BASE64_STANDARD.encode(format!("{script}{}{}\n{script}", " ".repeat(padding), token()));
        let wrapped = encoded.as_bytes().chunks(76).collect::<Vec<_>>().join(&b"\n  "[..]);
        let marks = super::Redactor::default().redact_file(b"a.yml", &wrapped).marks;
        let found: Vec<_> = marks.iter().map(|mark| (mark.rule, mark.span.clone())).collect();
        assert_eq!(found, [("github-token", 0..wrapped.len())]);
        assert!(fingerprints.insert(marks[0].fingerprint));
    }
}

#[test]
fn a_token_is_found_after_an_escape_and_with_one_inside() {
    let token = token();
    for escape in [
        r"\n",
        r"\\n",
        r"\t",
        r"\u0022",
        r"\u201c",
        r"\ub\n\n",
        r"\x20",
        "%20",
        "%253D",
        "\x1b[1;31m",
    ] {
        assert_eq!(redacted(&format!(r"a{escape}{token}\n")), format!(r"a{escape}{MARKER}\n"));
    }
    for underscore in [r"\_", r"\u005f", r"\x5F", "%5F"] {
        assert_eq!(redacted(&token.replace('_', underscore)), MARKER);
    }
}
