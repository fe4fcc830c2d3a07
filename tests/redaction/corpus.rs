//! Turns the templates in this folder into files with freshly drawn secrets.
//!
//! `=== path` starts a file. `«pattern»` is to be masked and `‹pattern›` is to stay, each drawn from
//! that regular expression, in which `\A` is a letter or digit, `\B` base64, `\U` base64 for URLs,
//! `\H` hexadecimal and `\G` a UUID.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

/// Secrets in the files where people leave them.
pub(crate) const SECRETS: &str = include_str!("secrets.txt");
/// Ordinary files that look as if they might hold one.
pub(crate) const ORDINARY: &str = include_str!("ordinary.txt");

const HIDDEN: &str = "[REDACTED]";

#[derive(Default)]
pub(crate) struct File {
    pub(crate) path: String,
    pub(crate) text: String,
    /// The text with a nameless marker for each secret.
    expected: String,
}

impl File {
    /// The lines of a redacted copy that are not as they should be.
    pub(crate) fn faults(&self, redacted: &str) -> Vec<String> {
        let mut parts = redacted.split("[REDACTED:");
        let first = parts.next().unwrap().to_owned();
        let nameless =
            parts.fold(first, |text, part| text + HIDDEN + part.split_once(']').unwrap().1);
        assert_eq!(
            nameless.split('\n').count(),
            self.expected.split('\n').count(),
            "{}",
            self.path
        );
        let lines = nameless.split('\n').zip(self.expected.split('\n'));
        let wrong = lines.filter(|(got, expected)| got != expected);
        wrong
            .map(|(got, expected)| format!("{}: got {got}, expected {expected}", self.path))
            .collect()
    }
}

pub(crate) fn draw(template: &str, seed: u64) -> Vec<File> {
    let mut rng = StdRng::seed_from_u64(seed);
    let files = template.split("=== ").skip(1).map(|file| file.split_once('\n').unwrap());
    files.map(|(path, body)| draw_file(path, body, &mut rng)).collect()
}

fn draw_file(path: &str, body: &str, rng: &mut StdRng) -> File {
    let mut file = File { path: path.into(), ..File::default() };
    for part in body.split_inclusive(['»', '›']) {
        let (plain, pattern) = part.split_once(['«', '‹']).unwrap_or((part, ""));
        let drawn = sample(pattern.trim_end_matches(['»', '›']), rng);
        file.text.extend([plain, &drawn]);
        file.expected.extend([plain, if part.ends_with('»') { HIDDEN } else { &drawn }]);
    }
    file
}

pub(crate) fn sample(pattern: &str, rng: &mut StdRng) -> String {
    let pattern = pattern
        .replace(r"\G", r"\H{8}-\H{4}-4\H{3}-a\H{3}-\H{12}")
        .replace(r"\A", "[A-Za-z0-9]")
        .replace(r"\B", "[A-Za-z0-9+/]")
        .replace(r"\U", "[A-Za-z0-9_-]")
        .replace(r"\H", "[0-9a-f]");
    rng.sample(rand_regex::Regex::compile(&pattern, 1).unwrap())
}
