//! Outside scanners, each behind the boundary, and their hits on a change.
//!
//! ```text
//! settings ─► lineup ─► locate ─► stage ─► run ─► read ─► keep what the change touches
//!                                         (confined)
//! ```
//!
//! A scanner is never shown the tree. It gets copies of the changed files that it is for, each in
//! a folder of its own, so no file of the repository can be taken for its settings.

mod dry_run;
mod hit;
mod install;
mod kinds;
mod launch;
mod lineup;
mod output;
mod rows;
mod stage;
mod target;

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use oqx_runner::Policy;
use oqx_snapshot::Snapshot;
use tokio::task::JoinSet;

pub use dry_run::dry_run;
pub use hit::{Hit, without_repeats};
pub use install::{Absence, Install};
pub use lineup::{Demand, Lineup, Scanner};
pub use output::read_every_way;

use launch::Job;
use target::Target;

/// One scanner, and the files to give it, as indexes into the manifest's changes.
pub struct Order {
    pub scanner: Scanner,
    pub install: Result<Install, Absence>,
    pub files: Vec<usize>,
    /// Its last hits in these files. Where it fails now, those whose code is still there stand.
    pub earlier: HashMap<usize, Vec<Hit>>,
}

/// What one scanner made of one file. All of its text is untrusted.
#[derive(Clone)]
pub struct Scanned {
    pub scanner: String,
    /// Among the manifest's changes.
    pub file: usize,
    /// Those on the change. A scanner that failed may have left some too.
    pub hits: Vec<Hit>,
    /// Why the file cannot be taken for clean.
    pub failure: Option<String>,
}

/// Carries out the orders side by side, under `policy` and in new folders below `scratch`.
///
/// A file whose content is not for its scanner after all is left out. Dropping the future ends
/// every scanner.
pub async fn run(
    orders: Vec<Order>,
    snapshot: &Snapshot,
    policy: &Policy,
    scratch: &Path,
) -> Vec<Scanned> {
    let (mut targets, mut jobs, mut all) = (HashMap::new(), JoinSet::new(), Vec::new());
    let mut known = HashMap::new();
    for Order { scanner, install, files, earlier } in orders {
        known.insert(scanner.name().to_owned(), (scanner.clone(), earlier));
        let failed = |file, failure: String| Scanned {
            scanner: scanner.name().into(),
            file,
            hits: Vec::new(),
            failure: Some(failure),
        };
        let mut taken = Vec::new();
        for file in files {
            match targets.entry(file).or_insert_with(|| Target::read(snapshot, file).map(Arc::new))
            {
                Ok(target) => taken.extend(scanner.kind_of(target).map(|it| (it, target.clone()))),
                Err(error) => all.push(failed(file, format!("it cannot be read: {error}"))),
            }
        }
        match install {
            Ok(install) => {
                let neighbours = target::terraform_beside(snapshot, &taken);
                let (policy, scratch) = (policy.clone(), scratch.to_owned());
                jobs.spawn(Job { scanner, install, policy, scratch, neighbours }.run(taken));
            }
            Err(absence) => {
                all.extend(taken.iter().map(|(_, it)| failed(it.index, absence.to_string())));
            }
        }
    }
    all.extend(jobs.join_all().await.into_iter().flatten());
    for scanned in all.iter_mut().filter(|it| it.failure.is_some()) {
        if let Some((scanner, earlier)) = known.get(&scanned.scanner)
            && let Some(earlier) = earlier.get(&scanned.file)
            && let Some(Ok(target)) = targets.get(&scanned.file)
        {
            let mut standing = hit::still_there(scanner, target, earlier);
            standing.retain(|old| scanned.hits.iter().all(|new| new.id != old.id));
            scanned.hits.extend(standing);
        }
    }
    all.sort_by(|one, other| (one.file, &one.scanner).cmp(&(other.file, &other.scanner)));
    all
}
