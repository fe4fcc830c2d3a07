//! Works out what a shell command line would commit or push, without running any of it.
//!
//! The line is followed as far as its effects are certain. A commit that comes after anything else
//! is reported as [`Intent::Unknown`], never guessed at.

mod intent;
mod mentions;
mod message;
mod options;
mod subcommands;
#[cfg(test)]
mod tests;
mod walk;
mod word;

use std::panic::{AssertUnwindSafe, catch_unwind};

pub(super) use intent::{Commit, Intent, Push, Refspec, Staged, unreadable};
pub(super) use mentions::concerns_git;
pub(super) use message::Message;
pub(super) use subcommands::Act;
pub(super) use walk::Surroundings;
pub(super) use word::Word;

pub(super) fn analyse(line: &str, surroundings: &Surroundings) -> Vec<Intent> {
    if !concerns_git(line) {
        return Vec::new();
    }
    // The parser's library panics on some words, such as a descriptor of twenty digits.
    let walk = AssertUnwindSafe(|| walk::Walk::new(line, surroundings).finish());
    catch_unwind(walk).unwrap_or_else(|_| {
        Vec::from_iter(unreadable(line, "the command cannot be parsed as bash"))
    })
}
