mod lockfiles;
mod notebooks;
mod samples;

use super::ShortForm;
use crate::RepoPath;

/// The rows of a short form, each after its line's number and its sign.
fn short(name: &str, old: &str, new: &str) -> Option<String> {
    let form = ShortForm::between(&RepoPath::new(name), old.as_bytes(), new.as_bytes())?;
    let rows = form
        .rows()
        .map(|row| format!("{} {}{}\n", row.new.or(row.old).unwrap(), row.kind.sign(), row.text()));
    Some(rows.collect())
}

/// The text with one replacement, which must apply.
#[track_caller]
fn edited(text: &str, from: &str, to: &str) -> String {
    assert!(text.contains(from), "no {from:?} in {text}");
    text.replacen(from, to, 1)
}

fn line_of(text: &str, part: &str) -> usize {
    1 + text.lines().position(|line| line.contains(part)).unwrap()
}

/// Changes each letter and digit of a marked text in turn. No change outside the marks may give
/// the form that the text itself has, or that another change has. Gives the share that had a form.
fn check_every_change_shows(name: &str, old: &str, marked: &str) -> f64 {
    let unmarked = |text: &str| text.replace(['«', '»'], "");
    let plain = short(name, old, &unmarked(marked)).unwrap();
    let mut seen = std::collections::HashMap::from([(plain, "nothing".to_owned())]);
    let (mut is_free, mut tried) = (false, 0);
    for (at, character) in marked.char_indices() {
        is_free = (is_free || character == '«') && character != '»';
        if is_free || !character.is_ascii_alphanumeric() {
            continue;
        }
        let other = match character {
            '7' => '8',
            '0'..='9' => '7',
            'e' => 'd',
            _ => 'e',
        };
        let new = unmarked(&format!("{}{other}{}", &marked[..at], &marked[at + 1..]));
        let earlier = short(name, old, &new).and_then(|form| seen.insert(form, new.clone()));
        assert_eq!(earlier, None, "{name} reads the same as:\n{new}");
        tried += 1;
    }
    seen.len() as f64 / f64::from(tried)
}
