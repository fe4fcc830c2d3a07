//! The push gate, which searches for secrets, asks the ledger, and never starts a review.

mod cure;
mod reviews;
mod update;

use std::collections::BTreeSet;
use std::path::Path;

use oqx_snapshot::{Destination, Error, Repository, Witness};

pub use cure::review_command;
use reviews::Outgoing;
pub(super) use update::{Pending, Update, resolve};

use crate::decision::Decision;
use crate::gate::{Gate, Task};
use crate::quote::shown;
use crate::{install, words};

impl Gate<'_> {
    /// Git's `pre-push` hook, given the lines that git writes to it.
    pub fn pre_push(
        &self,
        dir: &Path,
        remote: Option<&str>,
        url: Option<&str>,
        lines: &str,
    ) -> Decision {
        let mut updates = Vec::new();
        for line in lines.lines().filter(|line| !line.trim().is_empty()) {
            let Some((name, old, new)) = pushed_ref(line) else {
                return Decision::Block(format!("oqx: git sends no such line: {}", shown(line)));
            };
            // A deletion sends nothing.
            let Some(object) = unless_zero(new) else { continue };
            let to = Destination {
                remote: remote.map(String::from),
                branch: name.strip_prefix("refs/heads/").map(String::from),
                replaces: unless_zero(old),
                witness: url.map_or(Witness::Remote, |url| Witness::Url(url.into())),
            };
            updates.push(Update { name: name.into(), object: Some(object), to, pending: None });
        }
        match Repository::open(dir) {
            Ok(repository) if lines.trim().is_empty() => without_input(&repository),
            Ok(repository) => self.push(&repository, &updates).and(self.lost_gates(&repository)),
            Err(error) => Decision::not_reviewed(&error.to_string()),
        }
    }

    pub(super) fn push(&self, repo: &Repository, updates: &[Update]) -> Decision {
        let mut seen = BTreeSet::new();
        let distinct =
            updates.iter().filter(|it| seen.insert((&it.object, &it.to, it.pending.is_some())));
        let checked = distinct.map(|update| self.update(repo, update));
        checked
            .map(|it| it.unwrap_or_else(|error| Decision::not_reviewed(&error.to_string())))
            .collect()
    }

    /// No commit can overwrite git's hook, so this gate speaks for those that one has.
    fn lost_gates(&self, repo: &Repository) -> Decision {
        let Ok(settings) = &self.settings else { return Decision::Pass };
        let losses = install::losses(&settings.env, repo.root());
        losses.iter().map(|loss| Decision::Warn(format!("oqx: {}.", shown(&loss.cause)))).collect()
    }

    /// For a push whose content is not known.
    pub(super) fn stops_pushes(&self, dir: &Path) -> bool {
        self.strictness(dir).ok().is_none_or(|strictness| strictness.block_on.least().is_some())
    }

    fn update(&self, repo: &Repository, update: &Update) -> Result<Decision, Error> {
        let settings = match &self.settings {
            Ok(settings) => settings,
            Err(reason) => return Ok(Decision::not_reviewed(&reason.message)),
        };
        let name = shown(&update.name);
        if let Some(object) = &update.object
            && resolve(repo, object, "commit")?.is_none()
        {
            let said = format!("oqx: {name} is not a commit, so no review covers it.");
            return Ok(Decision::refusal(self.stops_pushes(repo.root()), said));
        }
        let scan = self.run(Task::Scan, repo.root().into(), update.commits());
        // Nothing comes after this gate, so no failure of the scan is forgiven.
        if scan.verdict.exit_code() != 0 {
            let stopped = Decision::Block(format!("oqx: the push of {name} is stopped."));
            let failures = scan.reasons.iter().map(|it| Decision::not_reviewed(&it.message));
            let why = self.objections(&scan).and(failures.collect());
            return Ok(stopped.and(why).and(words::warnings(&scan)));
        }
        if update.is_of_notes(repo)? {
            return Ok(words::remarks(&[&scan]));
        }
        let outgoing = Outgoing { gate: self, folders: &settings.folders, repo, update };
        let mut standing = outgoing.standing()?;
        let decision = match outgoing.decide(&standing, scan.block_on.is_some())? {
            Decision::Block(why) => Decision::Block(why),
            passed => passed.and(words::remarks(&[&standing, &scan])),
        };
        standing.warnings.retain(|warning| !scan.warnings.contains(warning));
        Ok(decision.and(words::warnings(&scan)).and(words::warnings(&standing)))
    }
}

/// The remote's ref in one of git's lines, with its old id and its new one. It is public for the
/// fuzzer.
pub fn pushed_ref(line: &str) -> Option<(&str, &str, &str)> {
    let is_id =
        |id: &str| [40, 64].contains(&id.len()) && id.bytes().all(|it| it.is_ascii_hexdigit());
    // From the end, as the first field is what the user typed, which may hold a space.
    match line.trim_end().rsplitn(4, ' ').collect::<Vec<_>>()[..] {
        [old, name, new, _] if is_id(old) && is_id(new) => Some((name, old, new)),
        _ => None,
    }
}

fn unless_zero(id: &str) -> Option<String> {
    id.bytes().any(|digit| digit != b'0').then(|| id.to_owned())
}

/// Git gives the hook no input when there is nothing to push. So does a hook manager that keeps the
/// input to itself, and that must not read as a pass.
fn without_input(repo: &Repository) -> Decision {
    match repo.query(&["rev-list", "--max-count=1", "HEAD", "--not", "--remotes", "--"]) {
        Ok(Some(unpushed)) if unpushed.is_empty() => Decision::Pass,
        _ => Decision::Warn(
            "oqx: the push gate was given no ref, and checked nothing. If this push sends commits, \
             another hook has used up git's input."
                .into(),
        ),
    }
}
