//! What the supervisor, the keeper and the launcher say to each other.
//!
//! Only our own code ever speaks: the launcher's socket closes as it becomes the program.

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::os::unix::net::UnixStream;

use oqx_policy::boundary::Enforcement;
use oqx_policy::{Action, Attempt, Witness};
use oqx_probes::{Attempts, Controls, Targets};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::plan::Plan;
use crate::routine::Call;
use crate::step::Failure;

/// The supervisor's first message.
pub(crate) type Opening = (Plan, Targets);

/// From the supervisor to the keeper, afterwards. Closing the socket ends the tree.
#[derive(Serialize, Deserialize)]
pub(crate) enum Order {
    Start(Job),
    Signal(i32),
}

/// What the launcher becomes.
#[derive(Serialize, Deserialize)]
pub(crate) enum Job {
    /// The program and its arguments.
    Execute(Vec<OsString>),
    Call(Call),
}

/// From the keeper to the supervisor.
#[derive(Serialize, Deserialize)]
pub(crate) enum Report {
    Failed(Failure),
    /// With what the broker saw of the canaries.
    Probed(Box<(Enforcement, Controls, Attempts, Vec<Sighting>)>),
    Started,
    /// With the error number of `exec`.
    NotStarted(i32),
    Seen(Vec<Sighting>),
    /// The whole tree is gone. With the program's wait status.
    Ended(i32),
}

/// From the launcher to the keeper.
#[derive(Serialize, Deserialize)]
pub(crate) enum Note {
    Failed(Failure),
    /// Asks that the detached canary be ended. The answer is how many processes were found.
    EndStrays,
    /// The answer, if any, is a [`Job`].
    Tried(Attempts),
    NotStarted(i32),
}

/// An [`Attempt`] on its way to the supervisor.
#[derive(Serialize, Deserialize)]
pub(crate) struct Sighting {
    pub(crate) by_agent: bool,
    pub(crate) call: String,
    pub(crate) asked: Asked,
}

#[derive(Serialize, Deserialize)]
pub(crate) enum Asked {
    Read(OsString),
    Write(OsString),
    Execute(OsString),
    Inspect(OsString),
    Connect(String),
    Forbidden(String),
    Unintelligible(String),
}

impl From<Sighting> for Attempt {
    fn from(Sighting { by_agent, call, asked }: Sighting) -> Self {
        let witness = if by_agent { Witness::KernelOnAgent } else { Witness::KernelOnTool };
        let action = match asked {
            Asked::Read(path) => Action::Read(path.into()),
            Asked::Write(path) => Action::Write(path.into()),
            Asked::Execute(path) => Action::Execute(path.into()),
            Asked::Inspect(path) => Action::Inspect(path.into()),
            Asked::Connect(address) => Action::Connect(address),
            Asked::Forbidden(what) => Action::Forbidden(what),
            Asked::Unintelligible(why) => Action::Unintelligible(why),
        };
        Self::new(witness, call, action)
    }
}

/// A message as it travels: its length, then its content.
pub(crate) fn frame(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let body = encode(message)?;
    Ok([&body.len().to_ne_bytes(), body.as_slice()].concat())
}

pub(crate) fn encode(message: &impl Serialize) -> io::Result<Vec<u8>> {
    postcard::to_stdvec(message).map_err(io::Error::other)
}

pub(crate) fn decode<T: DeserializeOwned>(body: &[u8]) -> io::Result<T> {
    postcard::from_bytes(body).map_err(io::Error::other)
}

pub(crate) fn send(mut socket: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    socket.write_all(&frame(message)?)
}

/// Reads exactly one message, so that polling the socket tells whether there is another.
pub(crate) fn receive<T: DeserializeOwned>(mut socket: &UnixStream) -> io::Result<T> {
    let mut length = [0; size_of::<usize>()];
    socket.read_exact(&mut length)?;
    let mut body = vec![0; usize::from_ne_bytes(length)];
    socket.read_exact(&mut body)?;
    decode(&body)
}
