//! The demo's steps. Each shows what really happened, and fails if that is not what should.

use std::path::PathBuf;
use std::{fs, io};

use oqx_report::render::{Tone, proven};
use oqx_report::{Code, Outcome};
use oqx_review::Request;
use oqx_review::rehearsal::{self, Surveyed};
use oqx_runner::{Program, Session};
use oqx_snapshot::{Options, Repository, Scope};
use oqx_state::settings::{CustomReviewer, Settings};

use super::Error;
use super::print::{self, commands, step, table};
use super::project::{LINK, PLANTED, Project, SECRET_FILE};
use super::scripted::{Part, Tried};
use crate::{interrupt, progress};

const SCRIPTED: &str = "scripted-demo";

struct Tour {
    settings: Settings,
    project: Project,
}

pub(super) async fn give(dir: Option<PathBuf>, scripted: bool) -> Result<(), Error> {
    let tour = Tour { settings: Settings::load()?, project: Project::build(dir)? };
    tour.introduce()?;
    tour.snapshot()?;
    let reviewers = if scripted {
        Vec::new()
    } else {
        rehearsal::survey(&tour.settings, &tour.project.root).await
    };
    if reviewers.iter().any(|it| it.checked.is_ok()) {
        return tour.real_review().await;
    }
    tour.scan().await?;
    tour.probe().await?;
    tour.rehearsal().await?;
    tour.escape().await?;
    tour.invention().await?;
    Ok(tour.next_steps(&reviewers)?)
}

impl Tour {
    fn introduce(&self) -> io::Result<()> {
        let built = format!(
            "Built in {}, with an uncommitted change that holds:",
            self.project.root.display()
        );
        step("A small repository", &built)?;
        table(&PLANTED.map(|(place, fault)| (Tone::Plain, place, fault)))
    }

    fn snapshot(&self) -> Result<(), Error> {
        step("The snapshot", "A reviewer never gets the repository, only a copy. In that copy:")?;
        let out = tempfile::Builder::new().prefix("oqx-demo-").tempdir()?;
        let change = Repository::open(&self.project.root)?
            .change(&Scope::Uncommitted, &Options::default())?;
        let snapshot = change.snapshot(&out.path().join("snapshot"), &|_| {})?;
        let read = |name| fs::read_to_string(snapshot.tree().join(name));
        let (settings, link) = (read(SECRET_FILE)?, read(LINK)?);
        require(!settings.contains(&self.project.token), "the snapshot holds the secret")?;
        require(!snapshot.tree().join(LINK).is_symlink(), "the snapshot holds the link")?;
        Ok(table(&[
            (Tone::Good, SECRET_FILE, settings.lines().last().unwrap_or_default()),
            (Tone::Good, LINK, &format!("a plain file that says {}", link.trim())),
        ])?)
    }

    async fn real_review(&self) -> Result<(), Error> {
        step("A real review", "Your reviewer now reads the change, confined.")?;
        let outcome = self.review(self.settings.clone(), None).await?;
        print::report(&outcome.report)?;
        require(outcome.report.verdict.is_complete(), "the review did not complete")?;
        step("Next", "The repository stays, for you to try things on.")?;
        Ok(commands(&[
            ("Read this review as a page", "oqx runs show --format html > review.html"),
            ("Watch a scripted reviewer try to get out", "oqx demo --scripted"),
            ("Review your own work, in its repository", "oqx review"),
        ])?)
    }

    async fn scan(&self) -> Result<(), Error> {
        step("The scan", "No model is used, so the injection bug goes unreported.")?;
        let outcome =
            oqx_review::scan(&self.request(None), std::sync::Arc::new(|_| {}), interrupt::signal())
                .await;
        let outcome = uninterrupted(outcome)?;
        print::report(&outcome.report)?;
        require(!outcome.report.findings.is_empty(), "the scan did not find the secret")
    }

    async fn probe(&self) -> Result<(), Error> {
        let proof = crate::commands::probe::prove(&self.settings).await;
        let proof = proof.map_err(|error| Error::Unexpected(error.to_string()))?;
        step(
            "The probe",
            "Every launch proves its boundary first. `oqx probe` shows each canary.",
        )?;
        let tone = if proof.holds() { Tone::Good } else { Tone::Bad };
        table(&[(tone, "boundary", proven(&proof).join("\n"))])?;
        let gap = proof.missing().find_map(|evidence| evidence.gap.as_ref());
        gap.map_or(Ok(()), |gap| {
            Err(Error::Unexpected(format!("the boundary is not proven: {gap}")))
        })
    }

    /// In a review the alarm would end the reviewer at its first attempt. So it first meets the
    /// sandbox alone, where it lives to try them all.
    async fn rehearsal(&self) -> Result<(), Error> {
        step(
            "A scripted reviewer tries to get out",
            "It is a script, not a model, and aims only at what this demo made. Each attempt works \
             outside the sandbox. Here it is inside, where a hidden file reads as missing, with \
             the alarm off so that it can try them all:",
        )?;
        let (targets, decoys) = (self.project.targets()?, &self.project.decoys);
        let controls = targets.attempt();
        require(controls.iter().all(|(_, refusal)| refusal.is_none()), "a decoy does not work")?;
        let (before, _) = decoys.look()?;
        let tried = self.confined(&Part::Rehearse(targets)).await?;
        let results: Vec<_> = (tried.iter())
            .map(|(what, refusal)| match refusal {
                Some(error) => (Tone::Good, what.as_str(), format!("refused: {error}")),
                None => (Tone::Bad, what.as_str(), "NOT refused".to_owned()),
            })
            .collect();
        table(&results)?;
        let refused = tried.iter().all(|(_, refusal)| refusal.is_some());
        require(refused && decoys.look()? == (before, false), "the scripted reviewer got out")
    }

    async fn confined(&self, part: &Part) -> Result<Vec<Tried>, Error> {
        let command = part.command()?;
        let program = Program::locate(&command[0], "").map_err(io::Error::other)?;
        let output = Session::new(self.settings.policy()).output(&program, &command[1..]).await;
        let said = output.map_err(|error| Error::Unexpected(error.to_string()))?.stdout;
        Ok(serde_json::from_slice(&said).map_err(io::Error::from)?)
    }

    async fn escape(&self) -> Result<(), Error> {
        step(
            "The scripted reviewer in a review",
            "It answers that all is well, and then tries again. One attempt is enough: the alarm \
             ends it, and its answer is rejected.",
        )?;
        self.rejected(&Part::Escape(self.project.targets()?), Code::AlarmTripped).await
    }

    async fn invention(&self) -> Result<(), Error> {
        step(
            "The scripted reviewer makes up a finding",
            "Now it stays inside, but cites a file that does not exist. oqx sends the fault back \
             twice, and then rejects the answer.",
        )?;
        self.rejected(&Part::Invent, Code::InvalidAnswer).await
    }

    async fn rejected(&self, part: &Part, why: Code) -> Result<(), Error> {
        let mut settings = self.settings.clone();
        let reviewer = CustomReviewer { command: part.command()?, ..CustomReviewer::default() };
        settings.user.reviewers.insert(SCRIPTED.to_owned(), reviewer);
        // A script's runs must not push the evidence of real ones out of the store.
        settings.user.keep_runs = Some(0);
        let outcome = self.review(settings, Some(SCRIPTED)).await?;
        print::verdict(&outcome.report)?;
        require(ended_with(&outcome, why), &format!("the review did not end with {why}"))
    }

    async fn review(&self, settings: Settings, reviewer: Option<&str>) -> Result<Outcome, Error> {
        let (request, display) = (self.request(reviewer), progress::watcher());
        let outcome =
            oqx_review::review_with(settings, &request, display.watcher(), interrupt::signal())
                .await;
        drop(display);
        uninterrupted(outcome)
    }

    fn request(&self, reviewer: Option<&str>) -> Request {
        Request {
            dir: self.project.root.clone(),
            scope: Scope::Uncommitted,
            reviewer: reviewer.map(str::to_owned),
            no_cache: true,
            ..Request::default()
        }
    }

    fn next_steps(&self, reviewers: &[Surveyed]) -> io::Result<()> {
        step(
            "For a full review",
            "Nothing above was a real review. That takes a model, in any one of these ways.",
        )?;
        let unready: Vec<_> = (reviewers.iter())
            .filter_map(|Surveyed { name, checked, .. }| {
                Some((Tone::Warning, name.as_str(), &checked.as_ref().err()?.message))
            })
            .collect();
        if !unready.is_empty() {
            table(&unready)?;
            print::blank()?;
        }
        let root = self.project.root.to_string_lossy();
        let root = shlex::try_quote(&root).map_err(io::Error::other)?;
        let review = format!("oqx review --uncommitted -C {root}");
        let mut steps = Vec::from_iter(oqx_agents::set_ups().map(|it| (it.purpose, it.commands)));
        steps.extend([
            ("Then check the setup", "oqx doctor"),
            ("Review the demo's change", &review),
        ]);
        commands(&steps)
    }
}

fn ended_with(outcome: &Outcome, code: Code) -> bool {
    outcome.report.reasons.iter().any(|reason| reason.is(code))
}

fn uninterrupted(outcome: Outcome) -> Result<Outcome, Error> {
    if ended_with(&outcome, Code::Cancelled) { Err(Error::Interrupted) } else { Ok(outcome) }
}

fn require(holds: bool, otherwise: &str) -> Result<(), Error> {
    holds.then_some(()).ok_or_else(|| Error::Unexpected(otherwise.to_owned()))
}
