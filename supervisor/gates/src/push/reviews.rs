//! What the ledger says of one ref of a push.

use std::collections::BTreeSet;

use jiff::Timestamp;
use oqx_report::{
    ChangeFacts, Code, NO_REVIEW, NOT_REVIEWED, Omission, Reason, Report, Source, Unit,
    UnitAccount, Verdict,
};
use oqx_snapshot::{Error, RepoPath, Repository, Scope};
use oqx_state::acceptances::{Debt, Override, Overrides};
use oqx_state::receipts;
use oqx_state::settings::Folders;

use super::cure::{near_miss, review_command};
use super::update::{Update, resolve};
use crate::decision::Decision;
use crate::gate::{Gate, Task};
use crate::quote::{quoted, shown};
use crate::words;

const MOST_FILES_NAMED: usize = 5;
const TRIPS_END: &str = "No review closes a trip. It ends when it is accepted, or when the change \
                         has none of the files that the reviewer had been given.";

pub(super) struct Outgoing<'a> {
    pub(super) gate: &'a Gate<'a>,
    pub(super) folders: &'a Folders,
    pub(super) repo: &'a Repository,
    pub(super) update: &'a Update,
}

impl Outgoing<'_> {
    /// How the pushed change stands, or else a wider one that ends alike and has passed.
    pub(super) fn standing(&self) -> Result<Report, Error> {
        let exact = self.ask(self.update.change());
        let (Some(base), Some(head), Some(end)) =
            (&exact.change.base_commit, &exact.change.head, exact.change.after)
        else {
            return Ok(exact);
        };
        if unreviewed(&exact).is_empty() || self.gate.objections(&exact).is_block() {
            return Ok(exact);
        }
        for review in receipts::ending_at(self.folders, end) {
            if let Some(start) = review.change.base_commit.filter(|start| start != base)
                && let Some(start) = resolve(self.repo, &start, "commit")?
                && self.repo.query(&["merge-base", "--is-ancestor", &start, base])?.is_some()
            {
                let wider = self.ask(Scope::Between { base: Some(start), head: head.clone() });
                if wider.verdict == Verdict::Passed
                    && wider.change.team == exact.change.team
                    && self.stands_for(&wider, &exact)?
                {
                    return Ok(wider);
                }
            }
        }
        Ok(exact)
    }

    /// A wider review never shows that the push undoes something which came between the two bases.
    /// So that stretch must be this branch's own work, reviewed here, in files that it still changes.
    fn stands_for(&self, wider: &Report, exact: &Report) -> Result<bool, Error> {
        let (Some(start), Some(base)) = (&wider.change.base_commit, &exact.change.base_commit)
        else {
            return Ok(false);
        };
        let side = self.ask(Scope::Branch { name: base.clone(), base: None });
        let Some(fork) = &side.change.base_commit else { return Ok(false) };
        if self.repo.query(&["merge-base", "--is-ancestor", fork, start])?.is_none() {
            return Ok(false);
        }
        let stretch = self.ask(Scope::Between { base: Some(start.clone()), head: base.clone() });
        let (own, sent) = (covered(&stretch), covered(wider));
        let touched = BTreeSet::from_iter(stretch.coverage.units.iter().flat_map(names));
        let is_own = |path: &RepoPath| own.contains(path) || !touched.contains(path);
        let mut lacking =
            exact.coverage.units.iter().filter(|it| it.account == UnitAccount::Uncovered);
        let is_shown = |unit: &Unit| names(unit).all(is_own) && sent.contains(&unit.path);
        Ok(stretch.change.after.is_some() && lacking.all(is_shown))
    }

    /// `needs_review` is false where `block_on` is `never`.
    pub(super) fn decide(&self, standing: &Report, needs_review: bool) -> Result<Decision, Error> {
        let objections = self.gate.objections(standing);
        if objections.is_block() {
            return Ok(self.stopped().and(objections).and(self.after_the_fix(standing)));
        }
        match standing.verdict {
            Verdict::Empty => self.known_to_be_blocked(standing),
            Verdict::Passed => Ok(Decision::Pass),
            Verdict::Blocked => Ok(self.stopped()),
            Verdict::Incomplete | Verdict::Unavailable if lacks_only_a_review(standing) => {
                Ok(self.missing(standing, needs_review))
            }
            Verdict::Incomplete | Verdict::Unavailable => {
                let causes = Vec::from_iter(standing.reasons.iter().map(|it| shown(&it.message)));
                let said = format!("{}\n{}", self.not_covered(), causes.join("\n"));
                Ok(Decision::refusal(needs_review, said))
            }
        }
    }

    fn ask(&self, scope: Scope) -> Report {
        self.gate.run(Task::Standing, self.repo.root().into(), scope)
    }

    /// Being on the remote already spares a commit a review. It does not undo one that blocked it.
    fn known_to_be_blocked(&self, standing: &Report) -> Result<Decision, Error> {
        let (Some(head), Some(replaced)) = (&standing.change.head, &self.update.to.replaces) else {
            return Ok(Decision::Pass);
        };
        let Some(base) = resolve(self.repo, replaced, "commit")?.filter(|base| base != head) else {
            return Ok(Decision::Pass);
        };
        // A branch that is wound back gains nothing, but may lose a fix.
        let is_wound_back =
            self.repo.query(&["merge-base", "--is-ancestor", head, &base])?.is_some();
        let base = Some(base).filter(|_| !is_wound_back);
        let mut gained = self.ask(Scope::Branch { name: head.clone(), base });
        // oqx's own findings are about publishing, which has happened.
        gained.findings.retain(|finding| finding.source == Source::Reviewer);
        Ok(match self.gate.objections(&gained) {
            Decision::Block(why) => self.stopped().and(Decision::Block(why)),
            Decision::Pass | Decision::Warn(_) => Decision::Pass,
        })
    }

    fn stopped(&self) -> Decision {
        let name = shown(&self.update.name);
        Decision::Block(format!("oqx: the push of {name} is stopped by its review."))
    }

    fn not_covered(&self) -> String {
        format!("oqx: no review covers the push of {}.", shown(&self.update.name))
    }

    /// A review of the commit that is being pushed would not see a fix that is yet to be made.
    fn after_the_fix(&self, standing: &Report) -> Decision {
        if standing.blocking().next().is_none() {
            return Decision::Block(TRIPS_END.into());
        }
        let command = |tip| review_command(self.repo, standing.change.base_commit.as_deref(), tip);
        let rule = "a reviewer must rule on that:\n  ";
        let once = format!("Once the fix is committed, {rule}{}", command("HEAD"));
        Decision::Block(match standing.change.head.as_deref() {
            Some(head) if !unreviewed(standing).is_empty() => {
                format!("If it is fixed already, {rule}{}", command(head))
            }
            // Every file has its review, so the plain command would ask nobody.
            Some(head) => format!(
                "{once}\nIf a later commit has fixed it, and had no ruling:\n  {} --no-cache",
                command(head)
            ),
            None => once,
        })
    }

    fn missing(&self, standing: &Report, needs_review: bool) -> Decision {
        let overrides = self.gate.overrides(self.repo.root()).filter(|_| needs_review);
        let failed = overrides.as_ref().and_then(|it| it.inexcusable(standing));
        let overrides = overrides.filter(|_| failed.is_none());
        if let Some(overrides) = &overrides
            && let Some(made) = overrides.in_force()
        {
            return self.owe(overrides, made, standing);
        }
        let (files, head) = (unreviewed(standing), standing.change.head.as_deref());
        let names = words::first(files.iter(), MOST_FILES_NAMED, |it| quoted(&it.path.to_string()));
        let mut lines = vec![self.not_covered(), format!("Not reviewed: {}", names.join(" "))];
        let half = files.iter().find(|file| file.reason != NO_REVIEW);
        let half =
            half.map(|it| format!("{}: {}.", quoted(&it.path.to_string()), shown(&it.reason)));
        lines.extend(half.or_else(|| near_miss(self.folders, &standing.change)));
        lines.extend(failed.map(|path| {
            let path = quoted(&path.to_string());
            format!(
                "A review of {path} failed in a way that a change can cause: no override applies."
            )
        }));
        let when = if head.is_some() { "" } else { ", after the commit" };
        let command = self.cure(standing);
        let or_else = overrides.map(|_| words::how_to_override(self.repo.root()));
        lines.push(format!("To make one{when}:\n  {command}{}", or_else.unwrap_or_default()));
        Decision::refusal(needs_review, lines.join("\n"))
    }

    /// With one base named, a merge's review would take in the published work of its other side.
    fn cure(&self, standing: &Report) -> String {
        let ChangeFacts { base_commit, head, before, after, team, .. } = &standing.change;
        let is_theirs = |unit: &Unit| unit.account == UnitAccount::Carried && unit.by.is_empty();
        if standing.coverage.units.iter().any(is_theirs) {
            let usual = self.ask(Scope::Default).change;
            if (&usual.before, &usual.after, &usual.team) == (before, after, team) {
                return format!("oqx review -C {}", words::argument(self.repo.root()));
            }
        }
        review_command(self.repo, base_commit.as_deref(), head.as_deref().unwrap_or("HEAD"))
    }

    /// A debt that cannot be recorded is not run up.
    fn owe(&self, overrides: &Overrides, made: Override, standing: &Report) -> Decision {
        let branch = || self.repo.query(&["rev-parse", "--symbolic-full-name", "HEAD"]).ok()?;
        let said = format!("{}\n{}", self.not_covered(), words::overridden(&made));
        let debt = Debt {
            name: self.update.name.clone(),
            base: standing.change.base_commit.clone(),
            head: standing.change.head.clone().or_else(branch).unwrap_or_else(|| "HEAD".into()),
            content: standing.change.after,
            files: unreviewed(standing).len(),
            pushed: Timestamp::now(),
            under: made,
        };
        match overrides.owe(&debt) {
            Ok(()) => Decision::Warn(format!(
                "{said}\nIt is NOT REVIEWED, and `oqx findings` lists it until it is."
            )),
            Err(error) => Decision::Block(format!(
                "{}\nThe override does not apply, as the push cannot be recorded: {error}",
                self.not_covered()
            )),
        }
    }
}

fn unreviewed(standing: &Report) -> Vec<&Omission> {
    standing.coverage.uncovered.iter().filter(|file| file.code == NOT_REVIEWED).collect()
}

/// The files that reviews cover, under each of their names.
fn covered(standing: &Report) -> BTreeSet<&RepoPath> {
    let units = standing.coverage.units.iter().filter(|it| it.account == UnitAccount::Carried);
    units.flat_map(names).collect()
}

fn names(unit: &Unit) -> impl Iterator<Item = &RepoPath> {
    unit.old_path.iter().chain([&unit.path])
}

/// Whether a review is all that it lacks, and nothing in it is beyond checking.
fn lacks_only_a_review(standing: &Report) -> bool {
    let files = unreviewed(standing).len();
    files > 0
        && files == standing.coverage.uncovered.len()
        && standing.reasons.iter().all(|reason: &Reason| reason.is(Code::Uncovered))
}
