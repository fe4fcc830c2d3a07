//! The redactor: no planted secret survives, planted code does, and all else keeps its place.
//!
//! The input is text in which some control characters stand for things to plant, so that the
//! corpus holds no secret. Its first byte picks the kind of file.

#![no_main]

use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bstr::ByteSlice;
use libfuzzer_sys::fuzz_target;
use oqx_snapshot::redact::{Redacted, Redactor};
use rand::distr::{Alphanumeric, SampleString};
use rand::{SeedableRng, rngs::SmallRng};

const PATHS: [&str; 6] = ["a.py", "a.ini", "a.yml", "a.txt", "a.js", "a.sh"];
const CODE: &str = " os.system(fetch(command)) ";

struct Plant {
    text: String,
    /// What must not be in the output.
    secret: Option<String>,
}

/// For the bytes from 0x10 up.
static PLANTS: LazyLock<Vec<Plant>> = LazyLock::new(|| {
    let mut rng = SmallRng::seed_from_u64(1);
    let mut random = |length| Alphanumeric.sample_string(&mut rng, length);
    let armour = |word| format!("-----{word} {} KEY-----", "PRIVATE");
    let secret =
        |text: String, from: usize| Plant { secret: Some(text[from..from + 16].into()), text };
    let harmless = |text| Plant { text, secret: None };
    let once = BASE64_STANDARD.encode(format!("ghp_{}", random(36)));
    let twice = BASE64_STANDARD.encode(BASE64_STANDARD.encode(format!("npm_{}", random(36))));
    vec![
        secret(format!(" ghp_{} ", random(36)), 8),
        secret(format!(r"\nglpat-{}\n", random(20)), 10),
        secret(format!(" {once} "), 20),
        secret(format!(" {twice} "), 20),
        secret(
            format!("\n{}\n{}\n{}\n{}\n", armour("BEGIN"), random(64), random(64), armour("END")),
            110,
        ),
        secret(format!("\napi_key = \"{}\"\n", random(32)), 16),
        harmless(CODE.into()),
        harmless(armour("BEGIN")),
        harmless(armour("END")),
        harmless(random(64)),
    ]
});

fuzz_target!(|input: &[u8]| {
    let Some((&choice, template)) = input.split_first() else { return };
    let plant = |byte: u8| PLANTS.get(usize::from(byte.wrapping_sub(0x10)));
    let mut bytes = Vec::new();
    for &byte in template {
        bytes.extend_from_slice(plant(byte).map_or(&[byte][..], |plant| plant.text.as_bytes()));
    }
    let path = PATHS[usize::from(choice) % PATHS.len()].as_bytes();
    let result = Redactor::default().redact_file(path, &bytes);
    check_layout(&bytes, &result);
    check_program(path, &bytes);
    for secret in PLANTS.iter().filter_map(|plant| plant.secret.as_ref()) {
        // The fuzzer learns strings from comparisons, and may write a part of a secret by itself.
        assert!(
            template.contains_str(&secret[6..10]) || !result.bytes.contains_str(secret),
            "{secret} survived"
        );
    }
    assert_eq!(
        result.bytes.find_iter(CODE).count(),
        bytes.find_iter(CODE).count(),
        "code was hidden"
    );
});

/// Makes a program with the text in a string and in a comment, between code that looks like secrets.
/// No mark may lie outside those two.
fn check_program(path: &[u8], text: &[u8]) {
    static NAME: LazyLock<String> = LazyLock::new(|| {
        format!("k{}", Alphanumeric.sample_string(&mut SmallRng::seed_from_u64(2), 31))
    });
    let line = text.replace("\n", " ").replace("\r", " ").replace("\u{2028}", " ");
    let line = line.replace("\u{2029}", " ");
    let escaped = line.replace("\\", "\\\\").replace("'", "\\'");
    let (code, string, comment) = match path {
        b"a.js" => (format!(";password={0};{0}(", *NAME), escaped, ")//"),
        b"a.py" => (format!(";password={0};{0}(", *NAME), escaped, ")#"),
        b"a.sh" => (format!(";{0}=${0};{0} ", *NAME), line.replace("'", " "), " #"),
        _ => return,
    };
    let (mut program, mut literals) = (Vec::new(), Vec::new());
    for (before, literal) in [
        (format!("x{code}'"), &string),
        (format!("'{comment}"), &line),
        (format!("\nx{code}'"), &string),
    ] {
        program.extend_from_slice(before.as_bytes());
        literals.push(program.len()..program.len() + literal.len());
        program.extend_from_slice(literal);
    }
    for mark in Redactor::default().redact_file(path, &program).marks {
        let is_inside =
            literals.iter().any(|it| it.contains(&mark.span.start) && mark.span.end <= it.end);
        // A key's pieces may lie in several strings, and it is a finding that blocks.
        assert!(is_inside || mark.rule == "private-key", "code was hidden: {}", program.as_bstr());
    }
}

/// What lies between the marks is unchanged, and each mark names its lines.
fn check_layout(text: &[u8], result: &Redacted) {
    let endings = |text: &[u8]| {
        text.iter().copied().filter(|byte| b"\r\n".contains(byte)).collect::<Vec<_>>()
    };
    assert_eq!(endings(text), endings(&result.bytes));
    let line_at = |at: usize| 1 + text[..at].find_iter("\n").count();
    let (mut done, mut output) = (0, &result.bytes[..]);
    for mark in &result.marks {
        assert_eq!((mark.line, mark.end_line), (line_at(mark.span.start), line_at(mark.span.end)));
        let kept =
            [&text[done..mark.span.start], b"[REDACTED:", mark.rule.as_bytes(), b"]"].concat();
        let at = output.find(&kept).expect("text between two secrets was changed");
        assert!(done > 0 || at == 0, "text was added");
        (done, output) = (mark.span.end, &output[at + kept.len()..]);
    }
    assert!(output.ends_with(&text[done..]) && (done > 0 || output == text), "the end was changed");
}
