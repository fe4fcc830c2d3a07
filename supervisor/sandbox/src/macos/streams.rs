//! The standard streams pass as they are. macOS has no `/proc`, and `/dev/fd` gives only a copy of
//! one's own descriptor, so a pipe or a file cannot be opened anew in the other direction.

use std::io;
use std::os::unix::net::UnixStream;
use std::time::Duration;

use oqx_probes::Stream;

use crate::plan::Plan;
use crate::step::Failure;
use crate::sys::Threads;
use crate::wake::Drain;

pub(crate) fn narrow_terminals() {}

/// The streams that the keeper carries: none.
pub(crate) struct Streams;

impl Streams {
    pub(crate) fn arrange(_plan: &Plan) -> Result<(Self, Vec<Stream>), Failure> {
        Ok((Self, Vec::new()))
    }

    pub(crate) fn start(&mut self, _: Threads) -> io::Result<()> {
        Ok(())
    }

    pub(crate) fn drain(
        &mut self,
        _supervisor: Option<&UnixStream>,
        _limit: Option<Duration>,
    ) -> Result<Drain, Failure> {
        Ok(Drain::Done)
    }

    pub(crate) fn make_room(&self) {}
}
