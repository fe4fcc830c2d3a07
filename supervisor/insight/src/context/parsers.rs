//! The parsers, as the supervisor holds them: in a proven sandbox that is granted no file of the
//! repository, no home and no network.

use std::ops::ControlFlow;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;
use std::{fmt, iter, thread};

use oqx_runner::events::{Parser, Signal};
use oqx_runner::{Policy, Session};
use oqx_snapshot::RepoPath;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio::time::timeout;

use super::capture::Match;
use super::graph::File;
use super::languages::Language;
use super::patience::Patience;
use super::source::Source;
use super::worker::{self, WORKER};

const TIME_FOR_A_FILE: Duration = Duration::from_secs(3);
pub(super) const LARGEST_FILE: usize = 1 << 20;
/// Less than this is parsed before another worker has compiled its query.
const BYTES_FOR_A_WORKER: usize = 192 << 10;
const MOST_WORKERS: usize = 4;

pub(super) type Parsed = Result<File, (RepoPath, Unparsed)>;

/// Why a file was not parsed.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Unparsed {
    TooLarge,
    Unreadable,
    Crashed,
    TooSlow,
    OutOfTime,
    NoSandbox(String),
}

impl fmt::Display for Unparsed {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TooLarge => write!(out, "over {} MiB", LARGEST_FILE >> 20),
            Self::Unreadable => write!(out, "not readable"),
            Self::Crashed => write!(out, "the parser crashed or ran out of memory"),
            Self::TooSlow => write!(out, "the parser took over {TIME_FOR_A_FILE:?}"),
            Self::OutOfTime => write!(out, "the time for context ran out"),
            Self::NoSandbox(why) => write!(out, "the parsers cannot be confined: {why}"),
        }
    }
}

/// Starts a worker when it is first needed, and another after each that a file has broken.
pub(super) struct Parsers<'a> {
    policy: &'a Policy,
    patience: &'a Patience,
    worker: Option<Result<Worker, Unparsed>>,
}

impl<'a> Parsers<'a> {
    pub(super) fn new(policy: &'a Policy, patience: &'a Patience) -> Self {
        Self { policy, patience, worker: None }
    }

    /// The files in their order, parsed by as many workers as they are worth.
    pub(super) fn parse_all(&mut self, sources: Vec<Source>) -> Vec<Parsed> {
        let bytes: usize = sources.iter().map(|source| source.text.len()).sum();
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let helpers = (bytes / BYTES_FOR_A_WORKER).min(cores).min(MOST_WORKERS).saturating_sub(1);
        let queue = Mutex::new(sources.into_iter().enumerate());
        let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = |parsers: &mut Parsers| {
            let taken = iter::from_fn(next);
            Vec::from_iter(taken.map(|(place, source)| (place, parsers.parse(source, false))))
        };
        let (policy, patience) = (self.policy, self.patience);
        let help = || work(&mut Parsers::new(policy, patience));
        let mut parsed = thread::scope(|threads| {
            let helpers = Vec::from_iter((0..helpers).map(|_| threads.spawn(help)));
            let mut parsed = work(self);
            parsed.extend(helpers.into_iter().flat_map(|it| it.join().expect("no parse panics")));
            parsed
        });
        parsed.sort_by_key(|(place, _)| *place);
        parsed.into_iter().map(|(_, file)| file).collect()
    }

    pub(super) fn parse(&mut self, source: Source, is_past: bool) -> Parsed {
        match self.matches_in(&source) {
            Ok(matches) => Ok(File::new(source, &matches, is_past)),
            Err(why) => Err((source.path, why)),
        }
    }

    fn matches_in(&mut self, source: &Source) -> Result<Vec<Match>, Unparsed> {
        if source.text.len() > LARGEST_FILE {
            return Err(Unparsed::TooLarge);
        }
        let language = Language::number_of(&source.path).ok_or(Unparsed::Unreadable)?;
        let Self { policy, patience, .. } = *self;
        let start = || patience.wait(Worker::start(policy)).unwrap_or(Err(Unparsed::OutOfTime));
        let worker = self.worker.get_or_insert_with(start).as_mut().map_err(|why| why.clone())?;
        let reply = patience.wait(worker.ask(worker::request(language, &source.text)));
        reply.unwrap_or(Err(Unparsed::OutOfTime)).inspect_err(|_| self.end())
    }

    fn end(&mut self) {
        if let Some(Ok(Worker { stop, session, .. })) = self.worker.take() {
            drop(stop);
            self.patience.wait(session);
        }
    }
}

impl Drop for Parsers<'_> {
    fn drop(&mut self) {
        self.end();
    }
}

struct Worker {
    requests: mpsc::Sender<Vec<u8>>,
    replies: mpsc::Receiver<Vec<u8>>,
    /// Dropping it ends the session.
    stop: oneshot::Sender<()>,
    session: JoinHandle<()>,
}

impl Worker {
    async fn start(policy: &Policy) -> Result<Self, Unparsed> {
        let (courier, replies) = mpsc::channel(1);
        let mut session = Session::new(policy.clone()).parser(Box::new(Courier(courier)));
        let requests = session.input_sender();
        let starting = async { session.prove().await?.call(WORKER, [""; 0]).await };
        let running = starting.await.map_err(|error| Unparsed::NoSandbox(error.to_string()))?;
        let (stop, stopped) = oneshot::channel();
        let following = running.follow(|_| ControlFlow::Continue(()), async { _ = stopped.await });
        let session = tokio::spawn(async { drop(following.await) });
        Ok(Self { requests, replies, stop, session })
    }

    async fn ask(&mut self, request: Vec<u8>) -> Result<Vec<Match>, Unparsed> {
        self.requests.send(request).await.map_err(|_| Unparsed::Crashed)?;
        let reply = timeout(TIME_FOR_A_FILE, self.replies.recv()).await;
        let reply = reply.map_err(|_| Unparsed::TooSlow)?.ok_or(Unparsed::Crashed)?;
        serde_json::from_slice(&reply).map_err(|_| Unparsed::Crashed)
    }
}

/// Hands over each line that the worker writes. It drops those that nobody asked for.
struct Courier(mpsc::Sender<Vec<u8>>);

impl Parser for Courier {
    fn feed(&mut self, line: &[u8], _: &mut Vec<Signal>) {
        _ = self.0.try_send(line.to_vec());
    }
}
