//! Every secret here is drawn at run time, so that none is committed.

mod encodings;
mod findings;
mod formats;
mod interface;
mod keys;
mod nearby;
mod programs;
mod properties;
mod shown;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use super::Redactor;

/// A string that matches the pattern, the same for the same seed.
fn draw(pattern: &str, seed: u64) -> String {
    let pattern = pattern.replace(r"\b", "");
    let syntax = regex_syntax::ParserBuilder::new().unicode(false).build().parse(&pattern).unwrap();
    let generator = rand_regex::Regex::with_hir(syntax, 8).unwrap();
    StdRng::seed_from_u64(seed).sample(generator)
}

fn token() -> String {
    draw("ghp_[A-Za-z0-9]{36}", 1)
}

fn redacted(text: &str) -> String {
    Redactor::default().redact_str(text).into_owned()
}

fn shown(path: &str, text: &str) -> String {
    let redacted = Redactor::default().redact_file(path.as_bytes(), text.as_bytes());
    String::from_utf8(redacted.bytes.into_owned()).unwrap()
}

const MARKER: &str = "[REDACTED:github-token]";
