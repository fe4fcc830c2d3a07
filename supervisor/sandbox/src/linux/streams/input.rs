//! Carries standard input in, and takes from it only what the program has read.
//!
//! The keeper copies what is waiting outside without consuming it, waits until the program has read
//! the copy or has gone, and then consumes as much as was read. The rest stays for the next reader.
//!
//! A second reader can take the same bytes meanwhile. Nothing can prevent that, so the keeper
//! compares what it consumes with what it showed, and fails the run if they differ.

use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Seek, Write};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::fs::FileExt;
use std::thread;
use std::time::Duration;

use nix::fcntl::{SpliceFFlags, splice, tee};
use nix::sys::signal::{SigSet, Signal};
use nix::sys::signalfd::{SfdFlags, SignalFd};
use nix::sys::socket::{MsgFlags, recv};
use nix::sys::stat::{Mode, fchmod};
use nix::unistd::getpid;

use super::kind::Kind;
use super::pipes::{BATCH, WIDE, await_bytes, widen};
use crate::sys::linux::{bytes_waiting, set_owner, signal_on_change};

/// A shell reads byte by byte, and waking for each would slow it. After a read of less than this,
/// the keeper looks away for a moment.
const SIP: usize = 1024;
const PAUSE: Duration = Duration::from_micros(200);
const NO_WAIT: SpliceFFlags = SpliceFFlags::SPLICE_F_NONBLOCK;

pub(super) struct Input {
    source: Source,
    outside: File,
    inside: PipeWriter,
    /// Hears of each read from the pipe: `poll` cannot tell when a pipe has become empty.
    reads: SignalFd,
}

/// How to look at what is waiting without consuming it.
enum Source {
    /// By way of a pipe of the keeper's own, which is otherwise empty.
    Pipe(PipeReader, PipeWriter),
    Socket,
    File,
    /// There is no way, so what the program leaves of one batch is lost.
    Device,
}

pub(super) fn second_reader() -> io::Error {
    io::Error::other(
        "another process read from it at the same time, so both may have got the same bytes. \
         Give each its own input, or add `</dev/null`",
    )
}

/// Open only for writing, a folder, or a socket that listens or was never connected.
fn is_not_for_reading(error: &io::Error) -> bool {
    let errors = [libc::EBADF, libc::EISDIR, libc::EINVAL, libc::ENOTCONN];
    error.raw_os_error().is_some_and(|number| errors.contains(&number))
}

impl Input {
    /// Also returns the program's end.
    pub(super) fn new(outside: File, kind: Kind) -> io::Result<(Self, OwnedFd)> {
        let source = match kind {
            Kind::Pipe => io::pipe().map(|(reader, writer)| Source::Pipe(reader, writer))?,
            Kind::Socket => Source::Socket,
            Kind::File | Kind::MemoryFile => Source::File,
            Kind::Terminal | Kind::Blank | Kind::Device => Source::Device,
        };
        let (theirs, inside) = io::pipe()?;
        fchmod(&inside, Mode::S_IRUSR)?;
        set_owner(inside.as_fd(), getpid().as_raw())?;
        signal_on_change(inside.as_fd(), Signal::SIGIO)?;
        let reads = SignalFd::with_flags(&SigSet::from(Signal::SIGIO), SfdFlags::SFD_CLOEXEC)?;
        Ok((Self { source, outside, inside, reads }, theirs.into()))
    }

    pub(super) fn reads_ahead(&self) -> bool {
        matches!(self.source, Source::Device)
    }

    /// Returns at the end of the input, or once the program has closed its end.
    pub(super) fn carry(self) -> io::Result<()> {
        let mut shown = vec![0; WIDE];
        let mut spare = vec![0; WIDE];
        let mut is_wide = false;
        loop {
            let offered = match self.offer(&mut shown) {
                Ok(0) => return Ok(()),
                Ok(count) => count,
                Err(error) if error.kind() == ErrorKind::WouldBlock => 0,
                Err(error) if error.kind() == ErrorKind::BrokenPipe => return Ok(()),
                // Many programs are started with such an input, and never try it.
                Err(error) if is_not_for_reading(&error) => return Ok(()),
                // Input that broke off must not pass for the whole of it.
                Err(error) => return Err(error),
            };
            let unread = self.await_reading()?;
            let read = offered.saturating_sub(unread);
            self.consume(&shown[..read], &mut spare[..read])?;
            if read >= BATCH && !std::mem::replace(&mut is_wide, true) {
                self.widen();
            }
            if !await_bytes(self.outside.as_fd(), self.inside.as_fd())? {
                return Ok(());
            }
        }
    }

    fn widen(&self) {
        widen(&[self.outside.as_fd(), self.inside.as_fd()]);
        if let Source::Pipe(own, _) = &self.source {
            widen(&[own.as_fd()]);
        }
    }

    /// Copies what is waiting into the empty pipe and into `shown`, and says how much that was.
    fn offer(&self, shown: &mut [u8]) -> io::Result<usize> {
        let count = self.peek(shown)?;
        (&self.inside).write(&shown[..count])
    }

    /// Reads what is waiting, and but for a device leaves it there.
    fn peek(&self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut outside = &self.outside;
        match &self.source {
            Source::Pipe(reader, writer) => {
                let count = tee(outside, writer, buffer.len(), NO_WAIT)?;
                (&*reader).read_exact(&mut buffer[..count]).map(|()| count)
            }
            Source::Socket => {
                Ok(recv(outside.as_raw_fd(), buffer, MsgFlags::MSG_PEEK | MsgFlags::MSG_DONTWAIT)?)
            }
            Source::File => {
                let position = outside.stream_position()?;
                outside.read_at(buffer, position)
            }
            Source::Device => outside.read(&mut buffer[..libc::PIPE_BUF]),
        }
    }

    /// Reads without waiting. The outside descriptor is shared, so its mode is not the keeper's to set.
    fn take(&self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut outside = &self.outside;
        match &self.source {
            Source::Pipe(reader, writer) => {
                let count = splice(outside, None, writer, None, buffer.len(), NO_WAIT)?;
                (&*reader).read_exact(&mut buffer[..count]).map(|()| count)
            }
            Source::Socket => Ok(recv(outside.as_raw_fd(), buffer, MsgFlags::MSG_DONTWAIT)?),
            Source::File | Source::Device => outside.read(buffer),
        }
    }

    /// Waits until the pipe is empty or has no reader, and says how much is left in it.
    fn await_reading(&self) -> io::Result<usize> {
        let pipe = self.inside.as_fd();
        let mut unread = bytes_waiting(pipe)?;
        while unread > 0 && await_bytes(self.reads.as_fd(), pipe)? {
            self.reads.read_signal()?;
            let before = std::mem::replace(&mut unread, bytes_waiting(pipe)?);
            if unread > SIP && before.saturating_sub(unread) < SIP {
                thread::sleep(PAUSE);
            }
        }
        Ok(bytes_waiting(pipe)?)
    }

    /// Takes from outside what the program has read. `spare` is as long as that.
    fn consume(&self, read: &[u8], spare: &mut [u8]) -> io::Result<()> {
        if read.is_empty() || self.reads_ahead() {
            return Ok(());
        }
        // Looking first leaves alone the bytes that the program was never shown.
        for fetch in [Self::peek, Self::take] {
            match fetch(self, spare) {
                Ok(count) if spare[..count] == *read => {}
                Err(error) if error.kind() != ErrorKind::WouldBlock => return Err(error),
                Ok(_) | Err(_) => return Err(second_reader()),
            }
        }
        Ok(())
    }
}
