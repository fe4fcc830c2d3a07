//! Gives each part of a change to a fresh agent, and sends faulty answers back.

use std::mem;
use std::sync::Arc;

use tokio::sync::Semaphore;
use tokio::task::JoinSet;

use crate::Progress;
use crate::answer::{self, Accepted, Cited};
use crate::brief::{self, Part, Wishes};
use crate::report::{Code, Reason};
use crate::round::{self, Context, Record};

const AGENTS_AT_ONCE: usize = 4;
const MOST_CORRECTIONS: usize = 2;
const MOST_FAULTS_NAMED: usize = 20;

pub(super) struct Reviewed {
    pub(super) part: Part,
    pub(super) rounds: Vec<Record>,
    pub(super) answer: Result<Corrected, Reason>,
    /// The sound findings of faulty answers, if no answer was accepted.
    pub(super) sound: Vec<Cited>,
}

pub(super) struct Corrected {
    pub(super) accepted: Accepted,
    /// How many faulty findings were left out rather than put right.
    pub(super) dropped: usize,
}

/// One failed part makes the review incomplete, so it stops the others before they cost more.
pub(super) async fn review_all(
    context: &Arc<Context>,
    parts: Vec<Part>,
    wishes: Wishes,
) -> Vec<Reviewed> {
    let (count, seats) = (parts.len(), Arc::new(Semaphore::new(AGENTS_AT_ONCE)));
    let mut tasks = JoinSet::new();
    for part in parts {
        let seat = seats.clone().acquire_owned().await;
        let message = brief::message(context.snapshot.manifest(), &part, count, &wishes);
        let context = context.clone();
        tasks.spawn(async move {
            let (mut rounds, mut sound) = (Vec::new(), Vec::new());
            let answer =
                review_one(&context, (part.number, count), &message, &mut rounds, &mut sound).await;
            if let Err(reason) = &answer {
                context.stop.raise(reason.clone());
            }
            drop(seat);
            Reviewed { part, rounds, answer, sound }
        });
    }
    let mut reviewed = tasks.join_all().await;
    reviewed.sort_by_key(|reviewed| reviewed.part.number);
    reviewed
}

async fn review_one(
    context: &Context,
    (part, parts): (usize, usize),
    first_message: &str,
    rounds: &mut Vec<Record>,
    sound: &mut Vec<Cited>,
) -> Result<Corrected, Reason> {
    let reviewer = context.reviewer.facts.name.clone().unwrap_or_default();
    let mut message = first_message.to_owned();
    let mut most_claimed = 0_usize;
    loop {
        let mut record = Record::default();
        record.transcript.part = part;
        let started = Progress::Reviewing { reviewer: reviewer.clone(), part, parts };
        let reply = round::run(context, &message, started, &mut record).await;
        rounds.push(record);
        let reply = reply?;
        let mut faults = match answer::check(&reply, context.snapshot.manifest()) {
            Ok(mut accepted) => {
                answer::keep_unrepeated(&mut accepted.findings, mem::take(sound));
                let dropped = most_claimed.saturating_sub(accepted.findings.len());
                return Ok(Corrected { accepted, dropped });
            }
            Err(mut rejected) => {
                answer::keep_unrepeated(&mut rejected.sound, mem::take(sound));
                (*sound, most_claimed) = (rejected.sound, most_claimed.max(rejected.claimed));
                rejected.faults
            }
        };
        faults.truncate(MOST_FAULTS_NAMED);
        if rounds.len() > MOST_CORRECTIONS {
            let faults = faults.join("; ");
            let message =
                format!("the answer was not valid after {MOST_CORRECTIONS} corrections: {faults}");
            return Err(Reason::new(Code::InvalidAnswer, message));
        }
        (context.watcher)(Progress::Correcting);
        let faults: Vec<_> = faults.iter().map(|fault| context.scrub.text(fault)).collect();
        message = brief::correction(first_message, &context.scrub.text(reply.text()), &faults);
    }
}
