//! Applies the built-in rules to one text.

use std::ops::Range;

use super::files::Syntax;
use super::look::{before, has_both_cases, is_stand_in};
use super::mask::{Finds, Piece, Rule};
use super::names::Name;
use super::notation::is_notation;
use super::random::Runs;
use super::search::Search;
use super::{encoded, escaped, keys, places, public, tokens, words};

/// How many layers of base64 and escapes are taken off.
const DEEPEST: u8 = 3;

pub(super) fn apply(text: &[u8], syntax: Syntax) -> Finds {
    apply_under(0, text, syntax)
}

/// `depth` is under how many layers of encoding the text lies.
fn apply_under(depth: u8, text: &[u8], syntax: Syntax) -> Finds {
    run(&Search { text, syntax, decoded: &|plain| secrets_in(depth + 1, plain, syntax) })
}

fn secrets_in(depth: u8, plain: &[u8], outer: Syntax) -> Vec<Piece> {
    if depth > DEEPEST {
        return Vec::new();
    }
    let syntax = if matches!(outer, Syntax::Opaque) { Syntax::Opaque } else { Syntax::Message };
    let mut finds = apply_under(depth, plain, syntax);
    finds.0.retain(|piece| piece.rule.certainty.is_secret());
    finds.settle(plain)
}

fn run(search: &Search) -> Finds {
    let mut finds = Finds::default();
    keys::find(search.text, &mut finds);
    let mut runs = Runs::default();
    let mut decoded = 0;
    for word in words::candidates(search.text) {
        if public::is_checksum(&search.text[word.clone()]) {
            continue;
        }
        tokens::find(search, word.clone(), &mut finds);
        escaped::find(search, word.clone(), &mut finds);
        if public::is_public_word(search.text, word.clone()) {
            continue;
        }
        for run in runs.of(search.text, word) {
            if run.start >= decoded {
                decoded = encoded::find(search, run.clone(), &mut finds);
            }
            if let Some(rule) = rule_for(search, run.clone()) {
                finds.add(rule, run.clone());
            }
        }
    }
    if !matches!(search.syntax, Syntax::Opaque) {
        places::find(search, &mut finds);
    }
    finds.spare(Rule::RANDOM, || public::certificates(search.text));
    finds
}

/// What a random run is, going by what stands before it.
fn rule_for(search: &Search, run: Range<usize>) -> Option<Rule> {
    let value = &search.text[run.clone()];
    let path = || before(search.text, run.start, 200).rsplit(u8::is_ascii_whitespace).next();
    let is_in_path = || path().is_some_and(|path| path.contains(&b'/'));
    let may_be_secret = match search.syntax {
        Syntax::Opaque => false,
        // Ids of commits, findings and runs have one letter case.
        Syntax::Message => has_both_cases(value) && value.len() >= 24 && !is_in_path(),
        // All is digests here, but a private registry's address may hold a token.
        Syntax::Lockfile => has_both_cases(value) && is_in_path(),
        Syntax::Program(_) | Syntax::Settings | Syntax::Script | Syntax::Prose => true,
    };
    let is_suspect = may_be_secret && !is_notation(value);
    let name = is_suspect.then(|| Name::before(search.text, run.start))?;
    // In a path, what stands before is a folder or a package.
    let is_given = !matches!(search.text[..run.start], [.., b'/' | b'@']);
    let named = name.as_ref().filter(|_| is_given).and_then(|name| name.rule_for(value));
    let unnamed = || !public::is_pinned(search.text, run.clone(), name.as_ref());
    named.filter(|_| !is_stand_in(value)).or_else(|| unnamed().then_some(Rule::RANDOM))
}
