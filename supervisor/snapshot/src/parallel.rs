//! Work on every core, with results in order and a bound on the memory that they hold.

use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::thread;

use crate::limits::MIB;
use crate::{Cancel, Error};

/// A worker takes up to this many neighbours at once, so that it mostly has a folder to itself.
const BATCH: usize = 128;
/// Batches take a place in the queue for each of these, or part of one, that they read.
const PLACE_BYTES: u64 = MIB;
const PLACES: usize = 24;
/// More workers than places would only wait.
const WORKERS: usize = PLACES;
/// One batch with no more to read than this is done before a thread could start.
const LITTLE_BYTES: u64 = 32 << 10;

/// Asking reads several files.
static CORES: LazyLock<usize> =
    LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// A batch's results to come, or a place that a large batch keeps.
type Place<R> = Option<Receiver<Result<Vec<R>, Error>>>;

/// Runs a worker from `hire` on each job, and hands the results to `sink` on this thread, in order.
/// The first error ends it.
pub(crate) fn in_order<J: Sync, R: Send, W: FnMut(&J) -> Result<R, Error>>(
    jobs: &[J],
    bytes: impl Fn(&J) -> u64 + Sync,
    cancel: &Cancel,
    hire: impl Fn() -> W + Sync,
    mut sink: impl FnMut(R) -> Result<(), Error>,
) -> Result<(), Error> {
    let is_little = jobs.len() <= BATCH && jobs.iter().map(&bytes).sum::<u64>() <= LITTLE_BYTES;
    if is_little || jobs.len() == 1 {
        let mut worker = hire();
        return jobs.iter().try_for_each(|job| sink(cancel.check().and_then(|()| worker(job))?));
    }
    let cores = *CORES;
    let (queue, places) = mpsc::sync_channel(PLACES);
    let rest = Mutex::new(jobs);
    // A small tree is shared out too.
    let most = BATCH.min(jobs.len().div_ceil(4 * cores));
    let run = |queue: SyncSender<Place<R>>| {
        let mut worker = hire();
        while let Some((batch, results)) = take_batch(&rest, most, &bytes, &queue) {
            let done = batch.iter().map(|job| cancel.check().and_then(|()| worker(job)));
            _ = results.send(done.collect());
        }
    };
    thread::scope(|scope| {
        for queue in vec![queue; cores.min(WORKERS).min(jobs.len())] {
            scope.spawn(|| run(queue));
        }
        // Leaving this loop closes the queue, which stops the workers.
        for batch in places.into_iter().flatten() {
            // A batch is dropped unanswered only by a panic, which the scope passes on.
            let Ok(results) = batch.recv() else { break };
            results?.into_iter().try_for_each(&mut sink)?;
        }
        Ok(())
    })
}

type Batch<'a, J, R> = (&'a [J], SyncSender<Result<Vec<R>, Error>>);

/// Takes the next jobs, once there is room for them. The lock keeps the queue in the jobs' order.
fn take_batch<'a, J, R>(
    rest: &Mutex<&'a [J]>,
    most: usize,
    bytes: impl Fn(&J) -> u64,
    queue: &SyncSender<Place<R>>,
) -> Option<Batch<'a, J, R>> {
    let mut rest = rest.lock().unwrap_or_else(PoisonError::into_inner);
    let (mut count, mut total) = (0, 0);
    while count < rest.len().min(most) && total < PLACE_BYTES {
        total += bytes(&rest[count]);
        count += 1;
    }
    let batch = rest.split_off(..count).filter(|batch| !batch.is_empty())?;
    let (results, receiver) = mpsc::sync_channel(1);
    queue.send(Some(receiver)).ok()?;
    for _ in 0..((total / PLACE_BYTES) as usize).min(PLACES) {
        queue.send(None).ok()?;
    }
    Some((batch, results))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_order_whatever_their_weight() {
        let jobs: Vec<u64> = (0..5000).collect();
        let bytes = |job: &u64| if job.is_multiple_of(97) { 100 * MIB } else { *job };
        let mut seen = Vec::new();
        let sink = |result| {
            seen.push(result);
            Ok(())
        };
        in_order(&jobs, bytes, &Cancel::default(), || |job: &u64| Ok(*job), sink).unwrap();
        assert_eq!(seen, jobs);
    }

    #[test]
    fn cancelling_stops_the_workers() {
        let (jobs, cancel) = (vec![(); 100_000], Cancel::default());
        let sink = |()| {
            cancel.cancel();
            Ok(())
        };
        let result = in_order(&jobs, |()| 0, &cancel, || |(): &()| Ok(()), sink);
        assert!(matches!(result, Err(Error::Cancelled)));
    }
}
