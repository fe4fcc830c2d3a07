//! The standard streams, each of which must work in its own direction only.
//!
//! Landlock cannot keep a pipe from being opened anew through `/proc/self/fd`, at either end, and
//! a socket has both directions from the start. So the program is given a stream itself only where
//! Landlock guards it. For any other it gets a pipe of the keeper's, and the keeper carries the
//! bytes one way. Whatever the program then does to that pipe, it does only to itself.
//!
//! Input is consumed only as the program reads it, except from a terminal or another device. If
//! another process reads it at the same time, bytes may be doubled or missed, and the run fails.

mod input;
mod kind;
mod output;
mod pipes;
mod reopened;
mod standard;
mod terminal;

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Weak};
use std::thread::JoinHandle;
use std::time::Duration;

use nix::fcntl::{FcntlArg, fcntl};
use nix::poll::{PollFd, PollFlags, PollTimeout};
use oqx_probes::{Role, Stream};

use crate::plan::Plan;
use crate::step::{At, Failure, KeeperStep};
use crate::switches::Part;
use crate::sys::Threads;
use crate::wake::Drain;
use input::Input;
use kind::Passage;
use output::Output;
use pipes::wait;
use reopened::Reopened;

pub(super) use kind::is_memory_file;
pub(super) use standard::Standard;
pub(crate) use terminal::narrow_terminals;

/// The streams that the keeper carries.
#[derive(Default)]
pub(crate) struct Streams {
    input: Option<Input>,
    reopened: Option<Reopened>,
    outputs: Vec<(Standard, Output)>,
    /// The threads that must end before the run does.
    carriers: Vec<(Standard, JoinHandle<io::Result<()>>)>,
    /// Hangs up when they have.
    busy: Option<PipeReader>,
    /// The outside ends of the outputs, for as long as they are carried.
    destinations: Vec<Weak<File>>,
}

impl Streams {
    /// Puts what the program is to have in the place of this process's standard streams, and says
    /// what the canaries should find of each.
    pub(crate) fn arrange(plan: &Plan) -> Result<(Self, Vec<Stream>), Failure> {
        let mut streams = Self::default();
        let mut one_way = Vec::new();
        let outside = kind::examine_all()?;
        let is_merged = outside[1].identity == outside[2].identity;
        for stream in outside {
            let (place, passage) = (stream.place, stream.passage(plan));
            let role = match place {
                Standard::Input => Role::Input,
                Standard::Output | Standard::Error if plan.private_output => Role::PrivateOutput,
                Standard::Output | Standard::Error => Role::Output,
            };
            if passage != Passage::BothWays {
                one_way.push(Stream { descriptor: place as i32, role });
            }
            if matches!(passage, Passage::Reopened | Passage::Carried)
                && plan.switches.keeps(Part::Streams)
            {
                streams
                    .interpose(stream, passage, role, is_merged)
                    .at(KeeperStep::StandIn(place.name().into()))?;
            }
        }
        Ok((streams, one_way))
    }

    fn interpose(
        &mut self,
        stream: kind::Outside,
        passage: Passage,
        role: Role,
        is_merged: bool,
    ) -> io::Result<()> {
        // Another user's file may not open anew. Then it is carried.
        if passage == Passage::Reopened
            && let Ok(reopened) = Reopened::new(&stream)
        {
            return Ok(stream.place.replace(&self.reopened.insert(reopened).inside)?);
        }
        let inside: OwnedFd = match role {
            Role::Input => {
                let (input, inside) = Input::new(stream.file, stream.kind)?;
                self.input = Some(input);
                inside
            }
            // After `2>&1` the two must share a pipe, or their order would be lost.
            Role::Output | Role::PrivateOutput if is_merged && !self.outputs.is_empty() => {
                Standard::Output.copy()?.into()
            }
            Role::Output => {
                let (output, inside) = Output::through_pipe(stream.file, stream.kind)?;
                self.outputs.push((stream.place, output));
                inside
            }
            Role::PrivateOutput => {
                let (output, inside) = Output::through_socket(stream.file)?;
                self.outputs.push((stream.place, output));
                inside
            }
        };
        Ok(stream.place.replace(inside)?)
    }

    /// Starts a thread for each stream.
    pub(crate) fn start(&mut self, threads: Threads) -> io::Result<()> {
        let (busy, working) = io::pipe()?;
        let working = Arc::new(working);
        self.busy = Some(busy);
        match self.input.take() {
            // It has nothing to settle, and may be waiting for a key that never comes.
            Some(input) if input.reads_ahead() => {
                threads.spawn(move || input.carry())?;
            }
            Some(input) => self.spawn(threads, Standard::Input, &working, move || input.carry())?,
            None => {}
        }
        for (place, output) in std::mem::take(&mut self.outputs) {
            self.destinations.push(output.destination());
            self.spawn(threads, place, &working, move || output.carry())?;
        }
        Ok(())
    }

    fn spawn(
        &mut self,
        threads: Threads,
        place: Standard,
        working: &Arc<PipeWriter>,
        carry: impl FnOnce() -> io::Result<()> + Send + 'static,
    ) -> io::Result<()> {
        let working = Arc::clone(working);
        let carrier = threads.spawn(move || {
            let _until_done = working;
            carry()
        })?;
        self.carriers.push((place, carrier));
        Ok(())
    }

    /// Once the confined processes are gone, waits for the last bytes to be delivered.
    pub(crate) fn drain(
        &mut self,
        supervisor: Option<&UnixStream>,
        limit: Option<Duration>,
    ) -> Result<Drain, Failure> {
        if let Some(reopened) = self.reopened.take() {
            reopened.pass_position_back().at(KeeperStep::Carry(Standard::Input.name().into()))?;
        }
        if let Some(busy) = &self.busy {
            let sources = [busy.as_fd()].into_iter().chain(supervisor.map(AsFd::as_fd));
            let mut watched: Vec<_> =
                sources.map(|it| PollFd::new(it, PollFlags::POLLIN)).collect();
            let limit = limit.and_then(|limit| PollTimeout::try_from(limit).ok());
            match wait(&mut watched, limit.into()).at(KeeperStep::AwaitOutput)? {
                0 => return Ok(Drain::Stuck),
                _ if watched[0].any() == Some(false) => return Ok(Drain::Interrupted),
                _ => {}
            }
        }
        for (place, carrier) in self.carriers.drain(..) {
            let carried = carrier.join().unwrap_or_else(|_| Err(io::Error::other("it panicked")));
            carried.at(KeeperStep::Carry(place.name().into()))?;
        }
        Ok(Drain::Done)
    }

    /// Enlarges the outside pipes. A reader may be waiting for the run to end before it reads, which
    /// works without a sandbox whenever the output fits into a pipe.
    pub(crate) fn make_room(&self) {
        for destination in self.destinations.iter().filter_map(Weak::upgrade) {
            // This fails for all but a pipe, and past the user's limit. Then the reader must read.
            if let Ok(size) = fcntl(&destination, FcntlArg::F_GETPIPE_SZ) {
                let _ = fcntl(&destination, FcntlArg::F_SETPIPE_SZ(size.saturating_mul(4)));
            }
        }
    }
}
