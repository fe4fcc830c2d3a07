//! What a run does once, however many reviewers it asks.

use oqx_insight::context::{Gathered, Shown};
use oqx_insight::scanners::Scanned;
use oqx_snapshot::{Manifest, Snapshot, UnitId};

use crate::once::Once;
use crate::workspace::Workspace;

/// For each changed file, the earlier reviews that it goes on from.
pub(super) type Footing = Vec<Option<Vec<UnitId>>>;

/// The code around each part, by what the part shows and by its budget.
pub(super) type Surroundings = Once<(Vec<Shown>, usize), Gathered>;

/// Clones share their results. The last to be dropped removes the snapshots.
#[derive(Clone, Default)]
pub(super) struct Shared {
    /// A snapshot says what is new, so reviewers that last saw different versions get one each.
    pub(super) snapshots: Once<Footing, (Workspace, Snapshot)>,
    /// By each scanner's name and files.
    pub(super) scans: Once<Vec<(String, Vec<usize>)>, Vec<Scanned>>,
    pub(super) surroundings: Surroundings,
}

pub(super) fn footing(compared: &Manifest) -> Footing {
    let since = compared.changes.iter().map(|file| file.since.as_ref());
    since.map(|since| since.map(|it| it.through.clone())).collect()
}
