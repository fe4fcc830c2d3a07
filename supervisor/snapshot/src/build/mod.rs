//! Reads, redacts and compares the files of a change, on every core.

mod file;
mod names;
mod output;
mod plan;
mod reasons;
mod renames;
pub(crate) mod version;

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

pub(crate) use output::{Output, Seal};

use crate::limits::{HUNK_BYTES, HUNK_LINES, MIB, REDACTIONS};
use crate::parallel::in_order;
use crate::{Change, Entry, Error, Manifest, Mode, Progress, State, work};
use file::{Outcome, Worker};
use plan::Job;

/// Which files' hunks stay in memory.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Keep {
    /// Every file's, or else the change is refused.
    All,
    WithSecrets,
    None,
}

/// Decides whether a file's hunks are kept, and counts those that are.
struct Allowance {
    keep: Keep,
    bytes: AtomicU64,
    lines: AtomicUsize,
}

impl Allowance {
    fn wants(&self, has_secret: bool) -> bool {
        self.keep == Keep::All || (self.keep == Keep::WithSecrets && has_secret)
    }

    fn admit(&self, bytes: u64, lines: usize) -> Result<bool, Error> {
        let fits = self.bytes.fetch_add(bytes, Relaxed) + bytes <= HUNK_BYTES
            && self.lines.fetch_add(lines, Relaxed) + lines <= HUNK_LINES;
        if !fits && self.keep == Keep::All {
            return Err(Error::TooLarge(format!(
                "the diff is over {} MiB or {HUNK_LINES} lines; take it in parts with --path",
                HUNK_BYTES / MIB
            )));
        }
        Ok(fits)
    }
}

/// With an output, every file is read and written. Without one, only the changed files are read.
pub(crate) fn run(
    change: &Change,
    mut output: Option<&mut Output>,
    keep: Keep,
    progress: &dyn Fn(Progress),
) -> Result<Manifest, Error> {
    let jobs = plan::jobs(change, output.is_some())?;
    let mut manifest = empty_manifest(change, &jobs);
    let mut done = Progress { files: 0, total_files: jobs.len() as u64 };
    progress(done);
    let allowance = Allowance { keep, bytes: 0.into(), lines: 0.into() };
    let tree = output.as_ref().map(|output| output.tree());
    let hire = || {
        let mut worker = Worker::new(change, tree.as_ref(), &allowance);
        move |job: &Job<'_>| worker.run(job)
    };
    let gather = |outcome: Outcome| {
        if let Some(output) = &mut output {
            output.record(&outcome.diff, outcome.written)?;
        }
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
    in_order(&jobs, Job::weight, &change.repository.git.cancel, hire, gather)?;
    if output.is_some() && change.is_work_tree {
        for path in work::special_files(&change.repository, &change.after) {
            let at = manifest.files.partition_point(|entry| entry.path < path);
            manifest.files.insert(at, Entry::absent(path, Mode::File, State::Unreadable));
        }
    }
    Ok(manifest)
}

fn empty_manifest(change: &Change, jobs: &[Job<'_>]) -> Manifest {
    let (before, after) = change.contents();
    Manifest {
        version: 1,
        base: change.base().clone(),
        head: change.head().map(Into::into),
        before,
        after,
        paths: change.paths().into(),
        changes: Vec::with_capacity(jobs.iter().filter(|job| job.is_change).count()),
        redactions: Vec::new(),
        files: Vec::with_capacity(jobs.len()),
    }
}
