//! Finds many names in a text at once, as whole words.
//!
//! Names such as `i` and `err` are inside most words, so a search for substrings stops everywhere.
//! This looks each word up instead.

use std::collections::HashMap;
use std::ops::Range;

use memchr::memmem::Finder;

/// Each name is known by its place among those given.
pub(super) struct Names<'a> {
    words: HashMap<&'a [u8], usize>,
    /// For each first byte, a bit for each length. It rules out most words.
    lengths: [u64; 256],
    /// Those that are not one plain word, such as `valid?`.
    others: Vec<(usize, Finder<'a>)>,
}

impl<'a> Names<'a> {
    pub(super) fn new(names: impl IntoIterator<Item = &'a String>) -> Self {
        let mut all = Self { words: HashMap::new(), lengths: [0; 256], others: Vec::new() };
        for (number, name) in names.into_iter().map(String::as_bytes).enumerate() {
            match name.first().filter(|_| name.iter().all(is_in_word)) {
                Some(&first) => {
                    all.words.insert(name, number);
                    all.lengths[usize::from(first)] |= length_bit(name);
                }
                None => all.others.push((number, Finder::new(name))),
            }
        }
        all
    }

    /// Tells `found` each name in `text`, and where it is.
    pub(super) fn find(&self, text: &[u8], mut found: impl FnMut(usize, Range<usize>)) {
        let mut start = 0;
        for word in text.split(|byte| !is_in_word(byte)) {
            if let Some(&first) = word.first()
                && self.lengths[usize::from(first)] & length_bit(word) != 0
                && let Some(&number) = self.words.get(word)
            {
                found(number, start..start + word.len());
            }
            start += word.len() + 1;
        }
        for (number, finder) in &self.others {
            for start in finder.find_iter(text) {
                let end = start + finder.needle().len();
                if !text[..start].last().into_iter().chain(text.get(end)).any(is_in_word) {
                    found(*number, start..end);
                }
            }
        }
    }
}

fn length_bit(word: &[u8]) -> u64 {
    1 << (word.len() % 64)
}

fn is_in_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() | (*byte == b'_')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_are_found() {
        let names = ["save", "sane", "valid?", "größe"].map(String::from);
        let text = "save(saved, _save) valid? invalid? größe größer a.save";
        let mut found = Vec::new();
        Names::new(&names).find(text.as_bytes(), |number, at| found.push((number, at.start)));
        assert_eq!(found, [(0, 0), (0, text.len() - 4), (2, 19), (3, 35)]);
    }
}
