//! A second look at the files, for values that were masked in another.
//!
//! Which values there are is known only once every file has been redacted. Few files hold a copy, so
//! each is written at once, and those few are done again.

use super::file::{Outcome, Pass, Worker};
use super::output::Output;
use super::plan::Job;
use crate::parallel::in_order;
use crate::{Entry, Error, Manifest, State};

/// `pass` has the redactor that knows the values.
pub(super) fn mask(
    pass: Pass<'_>,
    manifest: &mut Manifest,
    output: Option<&mut Output>,
) -> Result<(), Error> {
    let first = &*manifest;
    let hire = || {
        let mut worker = Worker::new(pass);
        move |job: &Job<'_>| {
            let entry = job.pair.new.and_then(|new| first.get(pass.plan.paths.shown(&new.path)));
            if !may_show_copy(pass, &mut worker, job, entry) {
                return Ok(None);
            }
            worker.run(job, entry.and_then(|entry| entry.name.as_ref())).map(Some)
        }
    };
    let mut revision = output.map(Output::revise_diff).transpose()?;
    let (mut entries, mut changes) = (Vec::new(), Vec::new());
    let gather = |outcome: Option<Outcome>| {
        if let Some(revision) = &mut revision {
            revision.next(outcome.as_ref().map(|outcome| &outcome.diff[..]))?;
        }
        if let Some(Outcome { entry, change, .. }) = outcome {
            entries.extend(entry);
            changes.extend(change);
        }
        Ok(())
    };
    in_order(&pass.plan.jobs, Job::weight, &pass.change.repository.git.cancel, hire, gather)?;
    revision.map(|revision| revision.finish()).transpose()?;
    // A copy is masked in silence, so the secrets and the reasons stand.
    for entry in entries {
        if let Ok(at) = manifest.files.binary_search_by(|first| first.path.cmp(&entry.path)) {
            manifest.files[at] = entry;
        }
    }
    for mut change in changes {
        if let Ok(at) = manifest.changes.binary_search_by(|first| first.path.cmp(&change.path)) {
            change.unsent = manifest.changes[at].unsent;
            manifest.changes[at] = change;
        }
    }
    Ok(())
}

/// The file in the tree tells, unless the diff has lines that are not in it.
fn may_show_copy(
    pass: Pass<'_>,
    worker: &mut Worker<'_>,
    job: &Job<'_>,
    entry: Option<&Entry>,
) -> bool {
    if job.cover.is_some() {
        return false;
    }
    let (Some(tree), Some(entry), None) = (&mut worker.tree, entry, job.old) else { return true };
    let Some(name) = &entry.name else { return false };
    // A copy may have `␀` between its letters.
    let is_suspect = |bytes: &[u8]| {
        pass.redactor.finds_copy(bytes)
            || (entry.state != State::Copied
                && memchr::memmem::find(bytes, "␀".as_bytes()).is_some())
    };
    tree.read(name, entry.size).is_none_or(|bytes| is_suspect(&bytes))
}
