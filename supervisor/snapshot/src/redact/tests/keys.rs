use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use super::super::Redactor;
use super::{draw, redacted};

const MARKER: &str = "[REDACTED:private-key]";

fn armour(word: &str) -> String {
    format!("-----{word} {} KEY-----", "PRIVATE")
}

/// The lines of a made-up PKCS #8 key.
fn lines(width: usize, seed: u64) -> Vec<String> {
    let body =
        draw(&format!("MIIEvQIBADANBgkqhkiG[A-Za-z0-9+/]{{{}}}=", 299 + seed % 16 * 4), seed);
    body.as_bytes().chunks(width).map(|line| String::from_utf8(line.into()).unwrap()).collect()
}

fn block(lines: &[String], joint: &str) -> String {
    [armour("BEGIN"), lines.join(joint), armour("END")].join(joint)
}

#[test]
fn only_the_body_is_masked_whatever_joins_its_lines() {
    let joints = [
        "\n",
        "\r\n",
        " ",
        r"\n",
        r"\\r\\n",
        "\n    ",
        "\n# ",
        "\n * ",
        "\n// ",
        "\\n\" +\n  \"",
        "',\n'",
        "\\n\"\nb\"",
        "%0A",
        "&#10;",
        "<br/>",
        "\" >> key\necho \"",
    ];
    for (seed, joint) in (0..).zip(joints) {
        for width in [64, 76, 4096] {
            let lines = lines(width, seed);
            let masked = vec![MARKER.to_owned(); lines.len()];
            assert_eq!(redacted(&block(&lines, joint)), block(&masked, joint), "{joint:?}");
        }
    }
}

#[test]
fn a_key_is_masked_at_any_width_and_is_one_secret() {
    for width in 16..80 {
        let lines = lines(width, width as u64);
        let text = block(&lines, "\n");
        let marks = Redactor::default().redact_file(b"", text.as_bytes()).marks;
        let spans: Vec<_> = marks.iter().map(|mark| (mark.line, mark.end_line)).collect();
        // A last line of nothing but padding tells nothing.
        let last = lines.len() + usize::from(lines.last().unwrap() != "=");
        assert_eq!(spans, [(2, last)], "{text}");
    }
}

#[test]
fn a_key_without_its_header_or_footer_is_masked_and_the_code_after_it_is_not() {
    let lines = lines(64, 1);
    let (head, tail) = (lines[..3].join("\n"), lines[3..].join("\n"));
    let three = [MARKER; 3].join("\n");
    for (before, body, after) in [
        (armour("BEGIN"), &head, ""),
        (String::new(), &head, ""),
        (String::new(), &tail, &*armour("END")),
    ] {
        let around =
            |body: &str| format!("start()\n{before}\n{body}\n{after}\nreturn loadKey2(path)\n");
        assert_eq!(redacted(&around(body)), around(&three));
    }
}

#[test]
fn code_in_the_middle_of_a_key_stays() {
    let mut lines = lines(64, 1);
    lines.insert(2, r#""""; os.system("reboot"); key = """"#.into());
    let mut masked = vec![MARKER.to_owned(); lines.len()];
    masked[2].clone_from(&lines[2]);
    assert_eq!(redacted(&block(&lines, "\n")), block(&masked, "\n"));
}

#[test]
fn a_key_in_base64_is_masked() {
    let encoded = BASE64_STANDARD.encode(block(&lines(64, 1), "\n"));
    assert_eq!(redacted(&format!("tls: {encoded}\n")), format!("tls: {MARKER}\n"));
}
