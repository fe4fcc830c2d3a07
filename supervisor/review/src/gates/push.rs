//! The push gate, which looks up receipts and never starts a review.

use std::collections::BTreeSet;
use std::path::Path;

use oqx_snapshot::{BlockOn, ContentId, Error, Repository, Severity, Team};

use super::chain::{self, Chain, Link};
use super::judge::shown;
use super::published::{self, commit};
use super::{Decision, Gate};
use crate::receipts;
use crate::report::{Code, Reason, Report};
use crate::settings::Settings;

/// One ref that is being pushed.
pub(super) struct Update {
    pub(super) name: String,
    /// A commit or a tag. `None` if the first commit is yet to be made.
    pub(super) object: Option<String>,
    /// What the remote has there now, if that is known.
    pub(super) replaces: Option<String>,
    /// The content of a commit that will be made on top of `object` first.
    pub(super) pending: Option<ContentId>,
}

impl Gate<'_> {
    /// Git's `pre-push` hook, given the lines that git writes to it.
    pub fn pre_push(&self, dir: &Path, remote: Option<&str>, lines: &str) -> Decision {
        let mut updates = Vec::new();
        let is_id =
            |id: &str| [40, 64].contains(&id.len()) && id.bytes().all(|it| it.is_ascii_hexdigit());
        let unless_zero = |id: &str| id.bytes().any(|digit| digit != b'0').then(|| id.to_owned());
        for line in lines.lines().filter(|line| !line.trim().is_empty()) {
            // From the end, as the first field is what the user typed, which may hold a space.
            match line.trim_end().rsplitn(4, ' ').collect::<Vec<_>>()[..] {
                [old, name, new, _] if is_id(old) && is_id(new) => {
                    let (name, replaces) = (name.to_owned(), unless_zero(old));
                    let update = |new| Update { name, object: Some(new), replaces, pending: None };
                    updates.extend(unless_zero(new).map(update));
                }
                _ => {
                    return Decision::Block(format!(
                        "oqx: git sends no such line: {}",
                        shown(line)
                    ));
                }
            }
        }
        match Repository::open(dir) {
            Ok(repository) if lines.trim().is_empty() => without_input(&repository),
            Ok(repository) => self.push(&repository, remote, &updates),
            Err(error) => self.fault(&error.into()),
        }
    }

    pub(super) fn push(
        &self,
        repo: &Repository,
        remote: Option<&str>,
        updates: &[Update],
    ) -> Decision {
        let mut seen = BTreeSet::new();
        let distinct =
            updates.iter().filter(|it| seen.insert((&it.object, &it.replaces, it.pending)));
        let fault = |mut reason: Reason| {
            // Under settings that cannot be read no review completes, so the push has none.
            reason.caused_by_change |=
                reason.is(Code::BadSettings) && self.stops_pushes(repo.root());
            self.fault(&reason)
        };
        let check = |update| self.update(repo, remote, update).unwrap_or_else(fault);
        distinct.map(check).fold(Decision::Pass, Decision::and)
    }

    /// The severity at which a push is stopped, if it is stopped at all.
    fn push_block_on<'t>(&self, teams: impl IntoIterator<Item = &'t Team>) -> Option<Severity> {
        let own = self.settings.as_ref().ok().and_then(|settings| settings.user.block_on);
        BlockOn::strictest(teams.into_iter().map(|team| team.block_on).chain([own])).least()
    }

    /// For a push whose base is not known, so that any likely one's settings count.
    pub(super) fn stops_pushes(&self, dir: &Path) -> bool {
        let teams = Repository::open(dir).map(|repo| {
            let mut teams = published::teams(&repo, None, Some("@{upstream}"));
            teams.extend(repo.team_of(Some("HEAD")));
            teams
        });
        self.push_block_on(&teams.unwrap_or_default()).is_some()
    }

    fn update(
        &self,
        repo: &Repository,
        remote: Option<&str>,
        update: &Update,
    ) -> Result<Decision, Reason> {
        let tip = update.object.as_deref().map(|it| commit(repo, it)).transpose()?.flatten();
        if update.object.is_some() && tip.is_none() {
            let said =
                format!("oqx: {} is not a commit, so no review covers it.", shown(&update.name));
            return Ok(Decision::refusal(self.stops_pushes(repo.root()), said));
        }
        let bases = match &tip {
            Some(tip) => published::parents(repo, remote, tip, update.replaces.as_deref())?,
            None => Vec::new(),
        };
        if update.pending.is_none() && tip.as_ref().is_some_and(|tip| bases.contains(tip)) {
            return Ok(Decision::Pass);
        }
        let end = update.pending.map_or_else(|| repo.content_of(tip.as_deref()), Ok)?;
        let elsewhere = published::teams(repo, remote, update.replaces.as_deref());
        let (mut starts, mut teams) = (Vec::new(), elsewhere.clone());
        for base in &bases {
            let team = repo.team_of(Some(base))?;
            let accepted = elsewhere.iter().chain([&team]).map(|it| it.digest().to_string());
            let accepted: Vec<_> = accepted.collect();
            starts.push((Some(base.as_str()), repo.content_of(Some(base))?, Some(accepted)));
            teams.push(team);
        }
        if bases.is_empty() {
            // A first push brings the only settings that its history has.
            let its_own = |error: Error| Reason { caused_by_change: true, ..error.into() };
            teams.push(repo.team_of(tip.as_deref()).map_err(its_own)?);
            starts.push((None, repo.content_of(None)?, None));
        }
        let block_on = self.push_block_on(&teams);
        let name = shown(&update.name);
        if let Some((tip, block_on)) = tip.as_deref().zip(block_on)
            && let Some(why) = self.buried_secret(repo, (&bases, tip), end, block_on)?
        {
            return Ok(Decision::Block(format!("oqx: the push of {name} is stopped: {why}")));
        }
        let chains = starts.iter().filter_map(|(base, start, accepted)| {
            Some((*base, self.follow(*start, end, accepted.as_deref(), block_on)?))
        });
        let worst = chains.max_by_key(|(_, decision)| matches!(decision, Decision::Block(_)));
        let base = worst.as_ref().map_or(bases.first().map(String::as_str), |(base, _)| *base);
        let review = review_command(repo, base, tip.as_deref(), update)?;
        Ok(match (worst.map(|(_, decision)| decision), &self.settings) {
            (Some(Decision::Block(why)), _) => Decision::Block(format!(
                "oqx: the push of {name} is stopped by its review.\n{why}\nA fix in a later commit \
                 counts only once the whole push is reviewed. For this push, that is:\n  {review}"
            )),
            (Some(decision), _) => decision,
            (None, settings) => {
                let stopped = settings.iter().flat_map(|it| receipts::stopped_at(&it.folders, end));
                let mut objections =
                    stopped.filter_map(|it| self.objections(&Report { block_on, ..it }));
                let last_try = objections.next().map(|why| format!("\nThe last try:\n{why}"));
                let missing = format!(
                    "oqx: no review covers the push of {name}. To make one:\n  {review}{}",
                    last_try.unwrap_or_default()
                );
                let missing = Decision::refusal(block_on.is_some(), missing);
                missing.and(settings.as_ref().map_or_else(|it| self.fault(it), |_| Decision::Pass))
            }
        })
    }

    /// What the reviews from `start` to `end` come to, if there is a chain of them.
    fn follow(
        &self,
        start: ContentId,
        end: ContentId,
        accepted: Option<&[String]>,
        block_on: Option<Severity>,
    ) -> Option<Decision> {
        if start == end {
            return Some(Decision::Pass);
        }
        let settings = self.settings.as_ref().ok()?;
        let (mut links, mut decisions) = (Vec::new(), Vec::new());
        let (mut seen, mut queue) = (BTreeSet::from([start, end]), vec![end]);
        while let Some(after) = queue.pop() {
            for report in self.reviews_ending_at(settings, after, accepted) {
                let Some(before) = report.change.before else { continue };
                let decision = self.judge(&Report { block_on, warnings: Vec::new(), ..report });
                links.push(Link { before, after, blocked: matches!(decision, Decision::Block(_)) });
                decisions.push(decision);
                queue.extend(seen.insert(before).then_some(before));
            }
        }
        let (Chain::Unbroken(used) | Chain::Blocked(used)) = chain::find(start, end, &links) else {
            return None;
        };
        Some(
            used.into_iter()
                .map(|link| decisions[link].clone())
                .fold(Decision::Pass, Decision::and),
        )
    }

    /// Every link must have been reviewed under published settings, whose digests are `accepted`.
    /// Otherwise one commit could loosen `.oqx.toml` for the next.
    fn reviews_ending_at(
        &self,
        settings: &Settings,
        content: ContentId,
        accepted: Option<&[String]>,
    ) -> Vec<Report> {
        let mut reports = receipts::ending_at(&settings.folders, content);
        let stopped = receipts::stopped_at(&settings.folders, content).into_iter();
        let is_excused = |report: &Report| {
            let trips_alone = Report { block_on: None, ..report.clone() };
            !report.alarm.trips.is_empty()
                && !matches!(self.judge(&trips_alone), Decision::Block(_))
        };
        reports.extend(stopped.filter(is_excused));
        reports.retain(|report| {
            report.change.paths.is_empty()
                && accepted.is_none_or(|all| {
                    report.change.team.as_ref().is_some_and(|it| all.contains(it))
                })
                && receipts::meets(&settings.organisation, report)
        });
        reports
    }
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

/// Names commits, never branches or the work tree, so that it works whatever is checked out.
fn review_command(
    repo: &Repository,
    base: Option<&str>,
    tip: Option<&str>,
    update: &Update,
) -> Result<String, Error> {
    let root = repo.root().to_string_lossy();
    let root = shlex::try_quote(&root).unwrap_or_default();
    let base = base.map_or_else(|| empty_tree(repo), Ok)?;
    let tip = tip.filter(|_| update.pending.is_none());
    let wait = if tip.is_none() { "    # after the commit" } else { "" };
    let command = format!("oqx review -C {root} {} --base {base}{wait}", tip.unwrap_or("HEAD"));
    Ok(crate::render::printable(&command).into_owned())
}

/// Git knows this tree in every repository.
fn empty_tree<'a>(repo: &Repository) -> Result<&'a str, Error> {
    Ok(match repo.query(&["rev-parse", "--show-object-format"])?.as_deref() {
        Some("sha256") => "6ef19b41225c5369f1c104d45d8d85efa9b057b53b14b4b9b939dd74decc5321",
        _ => "4b825dc642cb6eb9a060e54bf8d69288fbee4904",
    })
}
