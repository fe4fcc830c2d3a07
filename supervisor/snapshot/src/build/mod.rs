//! Reads, redacts and compares the files of a change, on every core.

mod allowance;
mod copies;
mod earlier;
mod file;
mod masked_paths;
mod masking;
mod names;
mod output;
pub(crate) mod pieces;
mod plan;
mod reasons;
mod remarks;
mod renames;
mod secrets;
mod since;
pub(crate) mod version;

use std::thread;

pub(crate) use allowance::Keep;
pub use earlier::Recall;
pub(crate) use masked_paths::shown_path;
pub(crate) use output::{DIFF, Output, TREE};

use crate::limits::REDACTIONS;
use crate::parallel::in_order;
use crate::redact::Values;
use crate::{Change, Entry, Error, Manifest, Mode, Progress, State, work};
use allowance::Allowance;
use file::{Outcome, Pass, Worker};
use plan::Job;

/// With an output, every file is read and written. Without one, only the changed files are read.
pub(crate) fn run(
    change: &Change,
    mut output: Option<&mut Output>,
    keep: Keep<'_>,
    progress: &dyn Fn(Progress),
) -> Result<Manifest, Error> {
    let whole_tree = output.is_some();
    let (plan, special_files) = thread::scope(|threads| {
        let list = || work::special_files(&change.repository, &change.after);
        let special = (whole_tree && change.is_work_tree).then(|| threads.spawn(list));
        let plan = plan::make(change, whole_tree);
        (plan, special.map(|files| files.join().expect("listing does not panic")))
    });
    let plan = plan?;
    let mut manifest = empty_manifest(change, &plan.jobs);
    let tree = output.as_ref().map(|output| output.tree());
    let first = Pass {
        change,
        plan: &plan,
        tree: tree.as_ref(),
        allowance: &Allowance::new(keep),
        redactor: &change.rules.redactor,
        is_first: true,
    };
    let values = redact_all(first, &mut manifest, output.as_deref_mut(), progress)?;
    if !values.is_empty() {
        let redactor = &first.redactor.knowing(&values);
        let second = Pass { redactor, is_first: false, allowance: &Allowance::new(keep), ..first };
        copies::mask(second, &mut manifest, output)?;
    }
    for path in special_files.unwrap_or_default() {
        let (path, _) = shown_path(first.redactor, &path);
        let at = manifest.files.partition_point(|entry| entry.path <= path);
        manifest.files.insert(at, Entry::absent(path, Mode::File, State::Unreadable));
    }
    Ok(manifest)
}

/// Does every job, and gives the values that are to be masked wherever else they are.
fn redact_all(
    pass: Pass<'_>,
    manifest: &mut Manifest,
    mut output: Option<&mut Output>,
    progress: &dyn Fn(Progress),
) -> Result<Values, Error> {
    let jobs = &pass.plan.jobs;
    let mut values = Values::default();
    let mut done = Progress { files: 0, total_files: jobs.len() as u64 };
    progress(done);
    let hire = || {
        let mut worker = Worker::new(pass);
        move |job: &Job<'_>| worker.run(job, None)
    };
    let gather = |outcome: Outcome| {
        if let Some(output) = &mut output {
            output.record(&outcome.diff, outcome.folders)?;
        }
        values.merge(outcome.values);
        manifest.files.extend(outcome.entry);
        manifest.changes.extend(outcome.change);
        manifest.redactions.extend(outcome.redactions);
        if manifest.redactions.len() > REDACTIONS {
            return Err(Error::TooLarge(format!(
                "there are more than {REDACTIONS} secrets to mask"
            )));
        }
        done.files += 1;
        progress(done);
        Ok(())
    };
    in_order(jobs, Job::weight, &pass.change.repository.git.cancel, hire, gather)?;
    Ok(values)
}

fn empty_manifest(change: &Change, jobs: &[Job<'_>]) -> Manifest {
    let (before, after) = change.contents();
    Manifest {
        version: 1,
        base: change.base().clone(),
        head: change.head().map(Into::into),
        before,
        after,
        paths: change
            .paths()
            .iter()
            .map(|glob| change.redactor().redact_str(glob).into())
            .collect(),
        changes: Vec::with_capacity(jobs.iter().filter(|job| job.is_change).count()),
        redactions: Vec::new(),
        files: Vec::with_capacity(jobs.len()),
    }
}
