//! Trips that the user's settings have since said to be a reviewer's own habit.
//!
//! A trip's message tells the user to list the path under `read` or `quiet`. That is as much a
//! person's word as a dismissal, so it ends the trip.

use std::path::{Component, Path};

use oqx_policy::alarm::{Rule, normalise};
use oqx_report::State;

use super::record::{Matter, Sighting};
use crate::settings::Settings;

impl Sighting {
    /// Lets later settings for this reviewer end a new trip. It tripped in spite of the present ones.
    pub fn allow_for_habits(&mut self, reviewer: Option<&str>, settings: &Settings) {
        let Matter::Trip(trip) = &self.matter else { return };
        if trip.state == State::New {
            self.reviewer = reviewer.map(String::from);
            if self.is_habit(settings) {
                self.reviewer = None;
            }
        }
    }

    /// Whether it is a trip on a path that the user has since named for its reviewer.
    pub fn is_habit(&self, settings: &Settings) -> bool {
        let (Matter::Trip(trip), Some(reviewer)) = (&self.matter, &self.reviewer) else {
            return false;
        };
        let (target, folders) = (normalise(Path::new(&trip.target)), &settings.folders);
        if trip.rule != Rule::Outside || target.components().any(|it| it == Component::ParentDir) {
            return false;
        }
        let is_quiet = |name: &Path| {
            if name.has_root() || name.starts_with("~") {
                target.starts_with(folders.expand(name))
            } else if name == Path::new(".") {
                folders.state.starts_with(&target)
            } else {
                target.ancestors().any(|path| path.ends_with(name))
            }
        };
        let custom = settings.user.reviewers.get(reviewer);
        let read = custom.iter().flat_map(|it| &it.read).map(|path| folders.expand(path));
        read.chain(settings.extra_grants()).any(|granted| target.starts_with(granted))
            || custom.iter().flat_map(|it| &it.quiet).any(|name| is_quiet(name))
    }
}
