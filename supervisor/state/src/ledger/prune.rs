//! Forgets findings that were closed long ago. What is open anywhere is never forgotten.

use std::time::Duration;

use serde_json::json;

use super::record::Sighting;
use super::{Ledger, keys_of_site};
use crate::receipts::name_for;

/// Longer than a review counts, so that code which has the defect again goes to a reviewer.
const KEPT_FOR: Duration = Duration::from_secs(90 * 24 * 3600);

impl Ledger {
    pub(super) fn prune_closed(&self) {
        if !self.sightings.begin_pruning() {
            return;
        }
        for id in self.sightings.marks() {
            let shelf = self.sightings.under(&id);
            if shelf.idle_time().is_none_or(|idle| idle < KEPT_FOR) {
                continue;
            }
            let all: Vec<Sighting> = shelf.all("");
            if !is_closed_everywhere(&all) {
                continue;
            }
            // Rulings go last, so that an interruption opens nothing.
            let (rulings, raised): (Vec<_>, Vec<_>) =
                all.iter().partition(|it| it.ruled_by.is_some());
            for sighting in raised.into_iter().chain(rulings) {
                self.forget(&id, sighting);
            }
            shelf.remove_if_empty();
        }
    }

    fn forget(&self, id: &str, sighting: &Sighting) {
        self.sightings.under(id).remove(&name_for(json!(sighting)));
        for key in sighting.sites().iter().flat_map(|site| keys_of_site(site, &sighting.work)) {
            let marks = self.index.under(&key.name());
            marks.unmark(id);
            marks.remove_if_empty();
        }
    }
}

fn is_closed_everywhere(all: &[Sighting]) -> bool {
    let sites = || all.iter().flat_map(Sighting::sites);
    let closed = Vec::from_iter(sites().flat_map(|it| &it.mending).flat_map(|it| &it.closes));
    let mut raised = sites().filter(|site| site.mending.is_none());
    !closed.is_empty() && raised.all(|site| closed.contains(&&(site.unit, site.tree)))
}
