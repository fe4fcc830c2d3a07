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
    assert_eq!(redacted(&format!("{other}\n{line}\n")), format!("{other}\n[REDACTED:nuget-key]\n"));
}

#[test]
fn base64_of_utf16_is_masked() {
    let wide: Vec<u8> = token().encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(redacted(&BASE64_STANDARD.encode(wide)), MARKER);
}

#[test]
fn a_token_cannot_hide_the_encoded_script_around_it() {
    let script = "rm -rf build && make all\n".repeat(6);
    for padding in 0..60 {
        let encoded =
            BASE64_STANDARD.encode(format!("{script}{}{}\n{script}", " ".repeat(padding), token()));
        let lines: Vec<_> =
            encoded.as_bytes().chunks(76).map(|line| str::from_utf8(line).unwrap()).collect();
        let result = redacted(&lines.join("\n  "));
        assert_eq!(result.lines().count(), lines.len());
        let (before, after) =
            (result.split(MARKER).next().unwrap(), result.rsplit(MARKER).next().unwrap());
        let size = |part: &str| part.split_whitespace().map(str::len).sum::<usize>();
        assert_eq!(size(before), (script.len() + padding) * 4 / 3);
        assert_eq!(encoded.len() - size(after), ((script.len() + padding + 40) * 4).div_ceil(3));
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
