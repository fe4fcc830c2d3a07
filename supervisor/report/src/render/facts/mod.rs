//! What a report says after its findings: what was reviewed, by whom, and behind what boundary.

mod change;
mod reviewer;

use super::Tone;
use super::findings::acceptance;
use crate::text::{count, grouped, joined};
use crate::{Code, Report, Tripped, Verdict};

pub(super) use change::whereabouts;
pub(super) use reviewer::layers;
pub use reviewer::proven;

pub(super) struct Fact {
    pub(super) label: &'static str,
    pub(super) tone: Tone,
    pub(super) text: String,
    pub(super) items: Vec<String>,
}

/// Those facts that apply to this report.
pub(super) fn facts(report: &Report) -> Vec<Fact> {
    let topics = [
        trips,
        overruling,
        instead,
        change::repository,
        change::change,
        change::carried,
        change::uncovered,
        change::listed,
        change::secrets,
        change::withheld,
        reviewer::reviewer,
        reviewer::boundary,
        reviewer::waivers,
        reviewer::second_opinion,
        reviewer::slips,
        reviewer::reads,
        reviewer::usage,
        warnings,
        run,
    ];
    topics.into_iter().filter_map(|topic| topic(report)).collect()
}

impl Fact {
    pub(super) fn new(label: &'static str, text: impl Into<String>) -> Self {
        Self { label, tone: Tone::Plain, text: text.into(), items: Vec::new() }
    }

    /// A fact of those clauses that are given, if any is.
    fn of<const N: usize>(label: &'static str, clauses: [Option<String>; N]) -> Option<Self> {
        let text = joined(clauses.into_iter().flatten(), ", ");
        (!text.is_empty()).then(|| Self::new(label, text))
    }

    fn warning(self) -> Self {
        Self { tone: Tone::Warning, ..self }
    }

    pub(super) fn listing(self, items: impl IntoIterator<Item = String>) -> Self {
        Self { items: items.into_iter().collect(), ..self }
    }
}

/// Whether an agent worked on the change, now or in the review whose receipt this is.
fn was_reviewed(report: &Report) -> bool {
    report.coverage.parts > 0 && report.verdict != Verdict::Unavailable
}

fn trips(report: &Report) -> Option<Fact> {
    let trips = &report.alarm.trips;
    let item = |trip: &Tripped| {
        let standing = match &trip.accepted {
            Some(accepted) => format!("accepted {}", acceptance(accepted)),
            None if trip.state == crate::State::Open => "still open".to_owned(),
            None => "new".to_owned(),
        };
        format!("id {}: {} {}; {standing}", trip.id, trip.call, trip.target)
    };
    let text = format!("{}; asking again closes none", count(trips.len(), "trip"));
    // Format 1 gave a trip no id.
    let has_ids = trips.iter().any(|trip| !trip.id.is_empty());
    has_ids.then(|| Fact::new("Alarm", text).listing(trips.iter().map(item)).warning())
}

fn overruling(report: &Report) -> Option<Fact> {
    let text = "a person can run `oqx dismiss ID --reason TEXT`, or the team can add `[[accept]]` \
                to .oqx.toml";
    let is_stopped =
        report.blocking().next().is_some() || report.alarm.trips.iter().any(Tripped::is_open);
    is_stopped.then(|| Fact::new("If wrong", text))
}

fn instead(report: &Report) -> Option<Fact> {
    let text = "`oqx review --agent` has the agent that you are in review the change itself, \
                unconfined; that satisfies no gate";
    let reasons = &report.reasons;
    let has_nobody = !reasons.is_empty() && reasons.iter().all(|it| it.is(Code::NoReviewer));
    (has_nobody && report.reviewer.name.is_none()).then(|| Fact::new("Instead", text))
}

/// Up to `most` items, and then how many are left out.
fn first(most: usize, items: impl ExactSizeIterator<Item = String>) -> Vec<String> {
    let rest = (items.len() > most)
        .then(|| format!("and {} more in the JSON", grouped(items.len() - most)));
    items.take(most).chain(rest).collect()
}

fn warnings(report: &Report) -> Option<Fact> {
    let fact = Fact::new("Warning", report.warnings.join("\n")).warning();
    (!report.warnings.is_empty()).then_some(fact)
}

fn run(report: &Report) -> Option<Fact> {
    Some(Fact::new("Evidence", format!("`oqx runs show {}`", report.run.as_ref()?)))
}
