//! All that an agent tries, for a run that is to learn its habits and gives no verdict.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use oqx_policy::{Action, Attempt, Host, Witness};

/// A runtime opens thousands of its own files.
const MOST_QUIET: usize = 100_000;
const MOST_REFUSED: usize = 1_000;

/// Clones share what they have heard.
#[derive(Clone, Default)]
pub(crate) struct Habits(Arc<Mutex<Heard>>);

#[derive(Default)]
pub(crate) struct Heard {
    /// What left the alarm quiet.
    pub(crate) quiet: Vec<Attempt>,
    /// What would have been a trip or a slip, each once.
    pub(crate) refused: Vec<Attempt>,
    /// Whether it asked its proxy for the gateway itself.
    pub(crate) ignores_no_proxy: bool,
    seen: HashSet<String>,
    /// Whether some refused attempts were not kept.
    pub(crate) is_cut: bool,
}

impl Habits {
    pub(super) fn quiet(&self, attempt: &Attempt) {
        let mut heard = self.heard();
        if heard.quiet.len() < MOST_QUIET {
            heard.quiet.push(attempt.clone());
        }
    }

    pub(super) fn refused(&self, attempt: &Attempt, gateway: &str) {
        let mut heard = self.heard();
        if asked_host(attempt).is_some_and(|host| gateway.parse().ok() == Some(host)) {
            heard.ignores_no_proxy = true;
        } else if heard.refused.len() == MOST_REFUSED {
            heard.is_cut = true;
        } else if heard.seen.insert(format!("{attempt:?}")) {
            heard.refused.push(attempt.clone());
        }
    }

    pub(crate) fn take(&self) -> Heard {
        std::mem::take(&mut self.heard())
    }

    fn heard(&self) -> MutexGuard<'_, Heard> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The host that the agent asked its proxy for.
pub(crate) fn asked_host(attempt: &Attempt) -> Option<Host> {
    let Action::Connect(target) = &attempt.action else { return None };
    target.parse().ok().filter(|_| attempt.witness == Witness::Gateway)
}
