//! What a failed command was refused, and which of that is likely to have mattered.

use std::collections::VecDeque;
use std::ffi::{OsStr, OsString};
use std::fmt;
use std::path::PathBuf;

use oqx_policy::{Action, Attempt, Witness};
use oqx_report::text::printable;
use oqx_runner::{Observation, Program, Ready};
use oqx_sandbox::{Grant, Policy, Proof};

use super::hint::{Given, Hint, Weight};

/// A command fails soon after the refusal that matters, so only the latest are kept.
const KEPT: usize = 4096;
const SHOWN: usize = 3;
const BETWEEN_WORDS: [char; 8] = [' ', '\n', '\'', '"', ';', '=', '(', ')'];

pub(super) struct Refusals {
    policy: Policy,
    proof: Proof,
    downloads: Vec<PathBuf>,
    latest: VecDeque<Attempt>,
    failed_tunnel: Option<String>,
    is_git: bool,
}

impl Refusals {
    pub(super) fn new(
        ready: &Ready,
        program: &Program,
        arguments: &[OsString],
        downloads: Vec<PathBuf>,
    ) -> Self {
        // The kernel starts an interpreter by itself, with no call that the broker could see.
        let starting = |file: &PathBuf| {
            Attempt::new(Witness::KernelOnAgent, "execve", Action::Execute(file.clone()))
        };
        // Most calls that only examine a path go unheard, so the command line stands in for them.
        let folder = ready.policy().folder();
        let words =
            arguments.iter().filter_map(|it| it.to_str()).flat_map(|it| it.split(BETWEEN_WORDS));
        let named = words.filter(|word| word.contains('/')).map(|word| folder.join(word));
        let looks = named
            .take(KEPT / 2)
            .map(|path| Attempt::new(Witness::KernelOnAgent, "stat", Action::Inspect(path)));
        let looks = looks.filter(|_| ready.policy().watch().is_some());
        Self {
            policy: ready.policy().clone(),
            proof: ready.proof().clone(),
            downloads,
            latest: looks.chain(program.withheld().iter().map(starting)).collect(),
            failed_tunnel: None,
            is_git: program.path().ends_with("git"),
        }
    }

    pub(super) fn observe(&mut self, observation: Observation) {
        match observation {
            Observation::Attempt(attempt) => {
                if self.latest.len() == KEPT {
                    self.latest.pop_front();
                }
                self.latest.push_back(attempt);
            }
            Observation::TunnelFailed(error) => self.failed_tunnel = Some(error.to_string()),
            // These need an alarm or a parser, or say only that the model works.
            Observation::Slip(_)
            | Observation::Signal(_)
            | Observation::Delivered(_)
            | Observation::Waiting(..) => {}
        }
    }

    /// The latest of the weightiest hints, oldest first, and one for each cure.
    fn hints(&self) -> Vec<Hint> {
        let names = |grant: &Grant| {
            let paths = [std::path::absolute(&grant.path), grant.path.canonicalize()];
            Vec::from_iter(paths.into_iter().flatten().map(|path| (path, grant.access)))
        };
        let given = Given {
            grants: self.policy.grants().iter().flat_map(names).collect(),
            downloads: &self.downloads,
            folder: self.policy.folder(),
            proof: &self.proof,
        };
        let mut hints = Vec::from_iter(self.latest.iter().rev().filter_map(|it| given.hint(it)));
        if self.failed_tunnel.is_some() || hints.iter().any(|hint| hint.weight == Weight::Need) {
            hints.retain(|hint| hint.weight == Weight::Need);
        }
        if hints.is_empty() && self.policy.watch().is_some() && self.is_git {
            hints.extend(given.repository_hint());
        }
        let mut shown: Vec<Hint> = Vec::new();
        for hint in hints {
            let repeats = |it: &Hint| {
                it.cure == hint.cure && (it.cure.is_some() || it.refused == hint.refused)
            };
            if shown.len() < SHOWN && !shown.iter().any(repeats) {
                shown.insert(0, hint);
            }
        }
        shown
    }
}

/// The command chose these names, so they must not be able to steer the terminal.
impl fmt::Display for Refusals {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Hint { refused, cure, .. } in self.hints() {
            match cure {
                Some(cure) => {
                    writeln!(out, "oqx: refused {}; {}", printable(&refused), printable(&cure))?
                }
                None => writeln!(out, "oqx: refused {}", printable(&refused))?,
            }
        }
        self.failed_tunnel.iter().try_for_each(|cause| writeln!(out, "oqx: {}", printable(cause)))
    }
}

/// The name in an argument, or after its `=`, of a descriptor that a shell opened for `<(...)`.
pub(super) fn other_descriptor(argument: &OsStr) -> Option<&str> {
    let name = argument.to_str()?.rsplit('=').next()?;
    let number = name.strip_prefix("/dev/fd/").or(name.strip_prefix("/proc/self/fd/"))?;
    number.parse::<u32>().is_ok_and(|number| number > 2).then_some(name)
}
