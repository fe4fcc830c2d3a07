//! Every way to use oqx, on any repository, each beside a peer.
//!
//! Usage: paths REPOSITORY FILES ROUNDS [WORD...]. The repository is cloned, and small source files
//! are added until the clone has FILES. With words, only the rows that hold one are run.

#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

mod apart;
mod commands;
mod median;
mod race;
mod reviewers;
mod subject;
#[path = "../../../../tests/support/mod.rs"]
mod support;

use std::env;
use std::path::Path;

use race::Race;
use subject::Subject;

/// How many files the usual change edits, and ten times that.
const SIZES: [usize; 2] = [3, 30];

fn main() {
    let mut args = env::args().skip(1).filter(|arg| arg != "--bench");
    let first = args.next().expect("give the path of a repository");
    if first == commands::AS_LIBRARY {
        return commands::review_in_this_process();
    }
    apart::leave_other_processes();
    let mut number = |what| args.next().and_then(|word| word.parse().ok()).expect(what);
    let (least_files, rounds) = (number("give a number of files"), number("give the rounds"));
    let race = Race { rounds, words: args.collect() };
    let subject = Subject::clone_of(Path::new(&first), least_files);
    for files in SIZES {
        println!("\n{} files, {files} of them changed", subject.files);
        subject.edit(files);
        reviewers::review(&race, &subject);
        commands::before_the_commit(&race, &subject);
        subject.commit();
        commands::after_the_commit(&race, &subject);
        subject.start_again();
    }
}
