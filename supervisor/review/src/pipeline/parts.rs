//! Gives each part of a change to a fresh agent, and sends faulty answers back.

use std::mem;
use std::sync::{Arc, OnceLock};

use oqx_insight::context::{self, Gathered, Purpose};
use oqx_report::{Code, Finding, Reason, Severity};
use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use super::shared::Surroundings;
use crate::Progress;
use crate::answer::{self, Accepted, Cited};
use crate::brief::{self, Part, Selection, Showing, Wishes};
use crate::round::{self, Context, Message, Record, Reply};

const AGENTS_AT_ONCE: usize = 4;
const MOST_CORRECTIONS: usize = 2;
pub(super) const MOST_FAULTS_NAMED: usize = 20;
/// Of more open findings, the rest wait for the next review.
const MOST_QUESTIONS: usize = 50;
/// A model that cannot take this much has no room for the code around it either.
const SMALLEST_PART_BYTES: usize = 12_000;

/// All that came of putting a change to one reviewer.
#[derive(Default)]
pub(super) struct Reviewed {
    pub(super) parts: Vec<(Part, Result<Answered, Reason>)>,
    pub(super) rounds: Vec<Round>,
    /// From every answer that the alarm let through, accepted or not.
    pub(super) findings: Vec<Cited>,
}

pub(super) struct Round {
    pub(super) record: Record,
    /// Those that its part showed, among the manifest's changes.
    pub(super) files: Vec<usize>,
}

impl Reviewed {
    fn failures(&self) -> impl Iterator<Item = &Reason> {
        self.parts.iter().filter_map(|(_, answer)| answer.as_ref().err())
    }

    /// Why the model could not be asked, if that is all that went wrong.
    pub(super) fn outage(&self) -> Option<&Reason> {
        let is_outage = |it: &Reason| it.is(Code::UpstreamFailed) || it.is(Code::NotLoggedIn);
        self.failures().next().filter(|_| self.failures().all(is_outage))
    }
}

pub(super) struct Answered {
    pub(super) accepted: Accepted,
    /// The ids of the open findings that were put to it.
    pub(super) asked: Vec<String>,
    /// How many faulty findings, about no changed file, were left out rather than put right.
    pub(super) dropped: usize,
}

/// What every part is asked.
pub(super) struct Task {
    pub(super) showing: Vec<Showing>,
    pub(super) wishes: Wishes,
    /// Worst first.
    pub(super) questions: Vec<Question>,
    /// A finding this severe that lies outside the change is asked for its cause.
    pub(super) asks_from: Severity,
    pub(super) purpose: Purpose,
    pub(super) surroundings: Surroundings,
}

/// A finding that the reviewer is to rule on.
pub(super) struct Question {
    pub(super) finding: Finding,
    /// Its file, among the manifest's changes.
    pub(super) file: usize,
}

impl Task {
    /// A finding goes with its file. If that is not sent, any part may hold its fix.
    fn questions_for(&self, part: &Part) -> Vec<&Finding> {
        let belongs =
            |it: &&Question| part.files.contains(&it.file) || !self.showing[it.file].is_sent();
        self.questions.iter().filter(belongs).take(MOST_QUESTIONS).map(|it| &it.finding).collect()
    }
}

/// Where the parts are too long for the model, it begins again with smaller ones.
/// `findings` are those of a reviewer that could not finish.
pub(super) async fn review(
    context: &Arc<Context>,
    mut parts: Vec<Part>,
    task: &Arc<Task>,
    findings: Vec<Cited>,
) -> Reviewed {
    let mut reviewed = Reviewed { findings, ..Reviewed::default() };
    loop {
        review_all(context, parts, task, &mut reviewed).await;
        let failures: Vec<_> = reviewed.failures().collect();
        let is_length_alone = failures.iter().all(|reason| reason.is(Code::PromptTooLong));
        if failures.is_empty() || !is_length_alone {
            return reviewed;
        }
        let selection = Selection { manifest: context.snapshot.manifest(), showing: &task.showing };
        parts = match smaller_parts(selection, &reviewed) {
            Some(smaller) => smaller,
            None if reviewed.parts.iter().any(|(part, _)| part.context_bytes > 0) => {
                mem::take(&mut reviewed.parts).into_iter().map(|(part, _)| part.bare()).collect()
            }
            None => return reviewed,
        };
        (context.watcher)(Progress::Splitting);
    }
}

/// They come without the code around them.
fn smaller_parts(selection: Selection<'_>, reviewed: &Reviewed) -> Option<Vec<Part>> {
    let longest = reviewed.parts.iter().map(|(part, _)| part.text.len()).max()?;
    if longest <= SMALLEST_PART_BYTES {
        return None;
    }
    let smaller = brief::split(selection, SMALLEST_PART_BYTES.max(longest / 3)).ok()?;
    smaller.iter().all(|part| part.text.len() < longest).then_some(smaller)
}

/// After a failure no further part starts. Those under way finish, since the ledger keeps their
/// answers, unless the alarm has tripped.
async fn review_all(
    context: &Arc<Context>,
    parts: Vec<Part>,
    task: &Arc<Task>,
    all: &mut Reviewed,
) {
    let (count, seats) = (parts.len(), Arc::new(Semaphore::new(AGENTS_AT_ONCE)));
    let mut tasks = JoinSet::new();
    let failure = Arc::new(OnceLock::<Reason>::new());
    for part in parts {
        let seat = seats.clone().acquire_owned().await;
        let context = context.clone();
        let task = task.clone();
        let failure = failure.clone();
        let mut exchange =
            Exchange { context, task, part, parts: count, rounds: Vec::new(), found: Vec::new() };
        tasks.spawn(async move {
            let answer = match failure.get() {
                Some(reason) => Err(reason.clone()),
                None => exchange.settle().await,
            };
            if let Err(reason) = &answer {
                failure.get_or_init(|| reason.clone());
                if reason.is(Code::AlarmTripped) {
                    exchange.context.stop.raise(reason.clone());
                }
            }
            drop(seat);
            (answer, exchange)
        });
    }
    let mut done = tasks.join_all().await;
    done.sort_by_key(|(_, exchange)| exchange.part.number);
    all.parts.clear();
    let mut all_found = Vec::new();
    for (answer, Exchange { part, rounds, found, .. }) in done {
        all.rounds
            .extend(rounds.into_iter().map(|record| Round { record, files: part.files.clone() }));
        all.parts.push((part, answer));
        all_found.extend(found);
    }
    answer::gather(&mut all.findings, all_found);
}

/// The rounds that one part takes.
struct Exchange {
    context: Arc<Context>,
    task: Arc<Task>,
    part: Part,
    /// How many parts there are.
    parts: usize,
    rounds: Vec<Record>,
    found: Vec<Cited>,
}

impl Exchange {
    async fn settle(&mut self) -> Result<Answered, Reason> {
        let (brief, asked) = self.brief();
        let mut message = self.with_context(brief);
        let mut most_claimed = 0_usize;
        let mut first = None;
        let mut corrections = 0;
        let mut has_asked_for_causes = false;
        loop {
            let reply = self.ask(&mut message).await?;
            let manifest = self.context.snapshot.manifest();
            let mut faults = match answer::check(&reply, manifest) {
                Ok(mut accepted) => {
                    answer::gather(&mut self.found, mem::take(&mut accepted.findings));
                    let questions = self.causes_to_ask_for();
                    if questions.is_empty() || mem::replace(&mut has_asked_for_causes, true) {
                        let dropped = most_claimed.saturating_sub(self.found.len());
                        return Ok(Answered { accepted, asked, dropped });
                    }
                    questions
                }
                Err(rejected) => {
                    answer::gather(&mut self.found, answer::salvage(reply.text(), manifest));
                    most_claimed = most_claimed.max(rejected.claimed);
                    corrections += 1;
                    rejected.faults
                }
            };
            faults.truncate(MOST_FAULTS_NAMED);
            if corrections > MOST_CORRECTIONS {
                let faults = faults.join("; ");
                let message = format!(
                    "the answer was not valid after {MOST_CORRECTIONS} corrections: {faults}"
                );
                return Err(Reason::new(Code::InvalidAnswer, message));
            }
            (self.context.watcher)(Progress::Correcting);
            let scrub = &self.context.scrub;
            let faults: Vec<_> = faults.iter().map(|fault| scrub.text(fault)).collect();
            let first = first.get_or_insert_with(|| message.text().to_owned());
            message.replace(brief::correction(first, &scrub.text(reply.text()), &faults));
        }
    }

    /// The message, and the ids that it asks for rulings on.
    fn brief(&self) -> (String, Vec<String>) {
        let selection =
            Selection { manifest: self.context.snapshot.manifest(), showing: &self.task.showing };
        let open = self.task.questions_for(&self.part);
        let message = brief::message(selection, (&self.part, self.parts), &self.task.wishes, &open);
        (message, open.iter().map(|finding| finding.id.clone()).collect())
    }

    /// Starts to gather the code around the part, which goes on while its agent starts.
    fn with_context(&self, brief: String) -> Message {
        if self.part.context_bytes == 0 {
            return brief.as_str().into();
        }
        let code = context::Code::new(&self.context.snapshot, self.context.settings.policy());
        let (task, source) = (self.task.clone(), code.clone());
        let (shown, budget) = (self.part.code.clone(), self.part.context_bytes);
        let mut gathering = JoinSet::new();
        gathering.spawn(async move {
            let around = async { source.around(&shown, task.purpose, budget).await };
            task.surroundings.get((shown.clone(), budget), around).await
        });
        Message::coming(code, async move {
            let Gathered { text, warnings } = gathering.join_all().await.remove(0);
            Gathered { text: brief::with_context(&brief, &text), warnings }
        })
    }

    async fn ask(&mut self, message: &mut Message) -> Result<Reply, Reason> {
        let context = &*self.context;
        let part = self.part.number;
        let parts = self.parts;
        let reviewer = context.reviewer.facts.name.clone().unwrap_or_default();
        let mut record = Record::default();
        record.transcript.part = part;
        let started = Progress::Reviewing { reviewer, part, parts };
        let reply = round::run(context, message, started, &mut record).await;
        if record.trips.is_empty() {
            for text in mem::take(&mut record.other_answers) {
                answer::gather(
                    &mut self.found,
                    answer::salvage(&text, context.snapshot.manifest()),
                );
            }
        }
        self.rounds.push(record);
        reply
    }

    /// One for each finding that would block if it were in the change.
    fn causes_to_ask_for(&self) -> Vec<String> {
        let far = self
            .found
            .iter()
            .filter(|it| !it.in_change && it.claim.severity >= self.task.asks_from);
        let question = |Cited { claim, path, .. }: &Cited| {
            format!(
                "the {} finding {:?} cites {path}:{}, which is not in the change. If the change \
                 causes it or lets it be reached, cite the changed line that does, under the same \
                 title. If it was there before and the change has no part in it, give it again as \
                 it is",
                claim.severity, claim.title, claim.line
            )
        };
        far.map(question).collect()
    }
}
