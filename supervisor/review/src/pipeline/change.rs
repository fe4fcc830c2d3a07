//! The steps of a run that read the repository. They block, so each runs on another thread.

use std::sync::Arc;

use oqx_report::{BlockOn, ChangeFacts, Code, Reason};
use oqx_snapshot::{Change, Manifest, Options, Repository, Snapshot};
use oqx_state::settings::Settings;
use oqx_state::team::InForce;

use super::memory::Memory;
use super::run::Run;
use super::{size, tally};
use crate::findings::Leave;
use crate::request::Progress;
use crate::workspace::{self, Workspace};
use crate::{carry, findings};

type Hear = dyn Fn(oqx_snapshot::Progress) + Sync;

impl Run<'_> {
    /// If the team's settings cannot be used there is no review, but a secret must still be found.
    pub(super) async fn find_change(
        &mut self,
        settings: Option<&Settings>,
    ) -> Result<Arc<Change>, Reason> {
        let mut options = Options::default();
        options.paths.clone_from(&self.request.paths);
        options.state_dir = settings.map(|settings| settings.folders.state.clone());
        options.outputs.clone_from(&self.request.outputs);
        options.cancel = self.stop.cancel();
        let most_kb = self.request.max_review_kb.or(settings.and_then(|it| it.user.max_review_kb));
        self.most_kb = most_kb.map_or(size::USUAL_KB, u64::from);
        self.options = options.clone();
        let found = self.find(settings, options.clone()).await;
        if found.as_ref().is_err_and(|reason| reason.is(Code::BadSettings)) {
            options.without_team = true;
            if let Ok(change) = self.find(settings, options).await {
                self.scan(change).await?;
            }
            // The team's own patterns were not applied, so no line may be shown or kept.
            self.outcome.manifest = None;
            self.outcome.report.findings.iter_mut().for_each(|it| it.excerpt.clear());
        }
        if let (Ok(change), Some(settings)) = (&found, settings) {
            self.read_statements(change.clone(), settings).await?;
        }
        found
    }

    async fn read_statements(
        &mut self,
        change: Arc<Change>,
        settings: &Settings,
    ) -> Result<(), Reason> {
        let (team, organisation) = (self.team.clone(), settings.organisation.clone());
        let files = self.request.attestations.clone();
        let kind = self.outcome.report.kind;
        let read = move |_: &Hear| Ok(carry::read(kind, &change, &team, &organisation, &files));
        self.carried = self.blocking(read).await??;
        self.outcome.report.warnings.append(&mut self.carried.warnings);
        Ok(())
    }

    async fn find(
        &mut self,
        settings: Option<&Settings>,
        options: Options,
    ) -> Result<Arc<Change>, Reason> {
        let request = self.request;
        let (dir, scope) = (request.dir.clone(), request.scope.clone());
        let find = move |_: &Hear| {
            options.state_dir.iter().for_each(|state| workspace::sweep(state));
            let repository = Repository::open(&dir)?;
            let change = repository.change(&scope, &options)?;
            Ok((change.label(&scope), InForce::of(&change)?, change))
        };
        let (label, in_force, change) = self.blocking(find).await?;
        self.scrub.redactor = change.redactor().clone();

        let base = change.base();
        let team = &in_force.team;
        let (before, after) = change.contents();
        let report = &mut self.outcome.report;
        report.change = ChangeFacts {
            repository: Some(change.repository().root().to_string_lossy().into_owned()),
            name: label.repository.map(|name| self.scrub.text(&name)),
            branch: label.branch.map(|name| self.scrub.text(&name)),
            commit: label.commit,
            base: Some(base.name.clone()),
            base_commit: base.commit.clone(),
            base_reason: Some(base.reason.to_string()),
            head: change.head().map(String::from),
            before: Some(before),
            after: Some(after),
            team: Some(in_force.digest().to_string()),
            paths: request.paths.clone(),
            ..ChangeFacts::default()
        };
        let block_on = match settings {
            Some(settings) => settings.block_on(request.block_on, team.block_on),
            None => request.block_on.unwrap_or(BlockOn::strictest([team.block_on])),
        };
        report.block_on = block_on.least();
        let warnings = in_force.warnings.iter().chain(change.warnings());
        report.warnings.extend(warnings.map(|warning| self.scrub.text(warning)));
        let change = Arc::new(change);
        self.leave = Leave::of(&in_force);
        self.team = in_force;
        let commits = change.clone();
        self.buried = self.blocking(move |_| commits.buried()).await?;
        Ok(change)
    }

    /// Reads the changed files alone, and writes nothing.
    pub(super) async fn scan(&mut self, change: Arc<Change>) -> Result<(), Reason> {
        let manifest = self.blocking(move |progress| change.scan(progress)).await?;
        self.describe(manifest);
        Ok(())
    }

    /// Writes the redacted tree, in a workspace of its own.
    pub(super) async fn snapshot(
        &self,
        change: &Arc<Change>,
        memory: &Arc<Memory>,
    ) -> Result<(Workspace, Snapshot), Reason> {
        let (change, memory) = (change.clone(), memory.clone());
        let workspace = Self::workspace(&memory.settings)?;
        let folder = workspace.snapshot_folder();
        let snapshot = self
            .blocking(move |progress| {
                change.snapshot_since(&folder, &|file| memory.patches(file), progress)
            })
            .await?;
        Ok((workspace, snapshot))
    }

    pub(super) fn workspace(settings: &Settings) -> Result<Workspace, Reason> {
        let state = &settings.folders.state;
        Workspace::create(state).map_err(|error| {
            let message = format!(
                "cannot make a snapshot in {}: {error}; set XDG_STATE_HOME to a folder that you can \
                 write to",
                state.display()
            );
            Reason::new(Code::LaunchFailed, message)
        })
    }

    pub(super) fn describe(&mut self, manifest: Manifest) {
        let report = &mut self.outcome.report;
        report.change.files = manifest.changes.len();
        report.change.added = manifest.changes.iter().map(|file| u64::from(file.added)).sum();
        report.change.removed = manifest.changes.iter().map(|file| u64::from(file.removed)).sum();
        report.coverage = tally::before_review(report.kind, &manifest);
        report.findings = findings::own(report.kind, &manifest, &self.buried, &self.leave);
        report.note_redactions(&manifest.redactions);
        self.outcome.manifest = Some(manifest);
    }

    pub(super) async fn blocking<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Hear) -> Result<T, oqx_snapshot::Error> + Send + 'static,
    ) -> Result<T, Reason> {
        let watcher = self.watcher.clone();
        let progress = move |made: oqx_snapshot::Progress| {
            watcher(Progress::Snapshot { files: made.files, total_files: made.total_files });
        };
        let done = tokio::task::spawn_blocking(move || work(&progress)).await;
        let done = done.map_err(|panic| Reason::new(Code::LaunchFailed, panic))?;
        self.stop.blame(done.map_err(Reason::from)).await
    }
}
