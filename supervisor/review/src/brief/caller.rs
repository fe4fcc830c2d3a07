//! The brief for an agent that reviews its own change.

use oqx_report::Finding;
use oqx_report::text::misleads;

use super::{Part, Selection, Wishes, fenced, message, questions};

const SURROUNDINGS: &str = include_str!("caller.md");
const CLOSING: &str = "Give one answer for all that is above. Write it to a file outside the \
    repository, and run `oqx review --finalize FILE` before you edit anything.";
const HITS: &str = "Scanners raised these. Each is a finding of this review whatever you answer, so \
    do not repeat it. Only a mend, a confined reviewer or a person can close one.";

/// The standing instructions and every part, as one text that is safe to print.
pub(crate) fn for_caller(
    selection: Selection<'_>,
    parts: &[Part],
    wishes: &Wishes,
    hits: &[Finding],
) -> String {
    let mut sections = Vec::new();
    for section in include_str!("system.md").split("\n## ") {
        sections.push(if section.starts_with("Your surroundings") {
            SURROUNDINGS
        } else {
            section
        });
    }
    let mut text = sections.join("\n## ");
    for part in parts {
        let message = message(selection, (part, 1), wishes, &[]);
        text += &format!("\n# Part {} of {}\n\n{message}\n", part.number, parts.len());
    }
    if !hits.is_empty() {
        let hits = fenced("hits", &String::from_iter(hits.iter().map(questions::entry)));
        text += &format!("\n# Scanners' hits\n\n{HITS} {hits}\n");
    }
    let spell = |character: char| match misleads(character) && !"\n\t".contains(character) {
        true => character.escape_unicode().to_string(),
        false => character.to_string(),
    };
    format!("{text}\n{CLOSING}\n").chars().map(spell).collect()
}
