//! Writes a round's record: redacted, in the user's terms, and within bounds.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;
use std::path::Path;

use oqx_policy::Attempt;
use oqx_policy::alarm::{Trip, normalise};
use oqx_report::{Author, Step, StepKind};
use oqx_runner::events::Usage;

use super::context::{Context, Record};

const MOST_KEPT_REQUESTS: usize = 256 << 20;
const MOST_DRAFTS: usize = 1024;
const MOST_MODELS: usize = 16;
const MOST_WARNINGS: usize = 16;
const MOST_SLIPS: usize = 100;
const MOST_STEPS: usize = 5_000;
const MOST_FILES_READ: usize = 20_000;
pub(super) const QUOTED_CHARACTERS: usize = 600;

pub(super) struct Journal<'a, S> {
    pub(super) context: &'a Context<S>,
    record: &'a mut Record,
    request_bytes: usize,
}

/// More than may be dropped or can be kept. The words complete the sentence "the reviewer …".
pub(super) struct Excess(pub(super) String);

impl<'a, S> Journal<'a, S> {
    pub(super) fn new(context: &'a Context<S>, record: &'a mut Record) -> Self {
        Self { context, record, request_bytes: 0 }
    }

    pub(super) fn quiet(&self, attempt: &Attempt) {
        self.record.habits.iter().for_each(|habits| habits.quiet(attempt));
    }

    pub(super) fn has_model(&self) -> bool {
        !self.record.models.is_empty()
    }

    pub(super) fn model(&mut self, name: &str) {
        if self.record.models.len() < MOST_MODELS {
            self.record.models.insert(self.quoted(name));
        }
    }

    pub(super) fn warning(&mut self, words: &str) {
        if self.record.warnings.len() < MOST_WARNINGS {
            self.record.warnings.insert(self.quoted(words));
        }
    }

    /// The message that the agent was given, and what went wrong in making it.
    pub(super) fn sent(&mut self, message: &str, warnings: &BTreeSet<String>) {
        self.record.note(Author::Oqx, message.into());
        warnings.iter().for_each(|warning| self.warning(warning));
    }

    pub(super) fn usage(&mut self, usage: Usage) {
        self.record.usage += usage;
    }

    pub(super) fn slip(&mut self, slip: Trip) {
        if self.record.slips.len() < MOST_SLIPS {
            let slip = self.for_the_user(slip);
            if !self.record.slips.contains(&slip) {
                self.record.slips.push(slip);
            }
        }
    }

    /// `trip` has been put [for the user](Self::for_the_user).
    pub(super) fn trip(&mut self, trip: Trip) {
        self.step(StepKind::Trip, &trip.call, &trip.target);
        self.record.trips.push(trip);
    }

    pub(super) fn for_the_user(&self, mut trip: Trip) -> Trip {
        // The folder's name means nothing to the user, and it is about to be removed.
        let outside = format!("outside {}", self.context.workspace.snapshot_folder().display());
        if let Some(start) = trip.message.strip_suffix(&outside) {
            trip.message = format!("{start}outside the snapshot");
        }
        for text in [&mut trip.call, &mut trip.target, &mut trip.message] {
            *text = self.context.scrub.text(text);
        }
        trip
    }

    /// Keeps whatever could be an answer, so that no later one can take its findings back.
    pub(super) fn draft(&mut self, text: &str) -> Result<(), Excess> {
        let drafts = &mut self.record.other_answers;
        if !text.contains('{') || drafts.iter().any(|draft| draft == text) {
            return Ok(());
        }
        if drafts.len() == MOST_DRAFTS {
            return Err(Excess(format!("gave more than {MOST_DRAFTS} answers")));
        }
        drafts.push(text.to_owned());
        Ok(())
    }

    /// Keeps a request to the model, if the user wants them kept.
    pub(super) fn request(&mut self, body: &[u8]) -> Result<(), Excess> {
        if !self.context.keep_requests {
            return Ok(());
        }
        self.request_bytes += body.len();
        if self.request_bytes > MOST_KEPT_REQUESTS {
            let limit = MOST_KEPT_REQUESTS >> 20;
            return Err(Excess(format!(
                "sent more than the {limit} MiB of requests that can be kept"
            )));
        }
        let text = self.context.scrub.text(&String::from_utf8_lossy(body));
        self.record.transcript.requests.push(text);
        Ok(())
    }

    /// Notes a read, and says whether it is the first of a file in the tree.
    pub(super) fn read(&mut self, path: &Path, lines: Option<RangeInclusive<u32>>) -> bool {
        let reads = &mut self.record.reads;
        // The tree holds no links, so `..` means what it says.
        let path = normalise(path);
        let Ok(name) = path.strip_prefix(self.context.workspace.tree()) else { return false };
        let is_new = !reads.contains_key(name);
        if is_new && reads.len() == MOST_FILES_READ {
            return false;
        }
        reads.entry(name.to_owned()).or_default().extend(lines);
        is_new
    }

    pub(super) fn step(&mut self, kind: StepKind, call: &str, target: &str) {
        if self.record.transcript.timeline.len() >= MOST_STEPS && kind != StepKind::Trip {
            self.record.transcript.steps_dropped += 1;
            return;
        }
        let milliseconds = self.context.began.elapsed().as_millis() as u64;
        let step =
            Step { milliseconds, kind, call: call.into(), target: self.shown_target(target) };
        self.record.transcript.timeline.push(step);
    }

    pub(super) fn shown_target(&self, target: &str) -> String {
        let inside = self.context.workspace.snapshot_folder().join(target);
        let inside = inside.strip_prefix(self.context.workspace.tree());
        self.quoted(inside.ok().and_then(Path::to_str).unwrap_or(target))
    }

    /// Redacts before it cuts, since half a secret is not recognised.
    pub(super) fn quoted(&self, text: &str) -> String {
        self.context.scrub.text(text).chars().take(QUOTED_CHARACTERS).collect()
    }
}
