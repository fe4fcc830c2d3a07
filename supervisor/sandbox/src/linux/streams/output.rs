//! Carries standard output or standard error out.

use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::net::Shutdown;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::sync::{Arc, Weak};

use nix::errno::Errno;
use nix::fcntl::{SpliceFFlags, splice};
use nix::poll::{PollFd, PollFlags, PollTimeout};
use nix::sys::stat::{Mode, fchmod};
use nix::unistd::write;

use super::kind::Kind;
use super::pipes::{BATCH, await_bytes, wait, widen};
use crate::sys;

const READER_IS_GONE: [ErrorKind; 2] = [ErrorKind::BrokenPipe, ErrorKind::ConnectionReset];

pub(super) struct Output {
    inside: File,
    outside: Arc<File>,
    joins_pipes: bool,
}

impl Output {
    /// Also returns the program's end, which `/dev/stdout` opens anew for writing only.
    pub(super) fn through_pipe(outside: File, kind: Kind) -> io::Result<(Self, OwnedFd)> {
        let (inside, theirs) = io::pipe()?;
        fchmod(&inside, Mode::S_IWUSR)?;
        let (inside, joins_pipes) = (OwnedFd::from(inside).into(), kind == Kind::Pipe);
        Ok((Self { inside, outside: outside.into(), joins_pipes }, theirs.into()))
    }

    /// Also returns the program's end, which no process can open anew.
    pub(super) fn through_socket(outside: File) -> io::Result<(Self, OwnedFd)> {
        let (inside, theirs) = UnixStream::pair()?;
        inside.shutdown(Shutdown::Write)?;
        let inside = OwnedFd::from(inside).into();
        Ok((Self { inside, outside: outside.into(), joins_pipes: false }, theirs.into()))
    }

    pub(super) fn destination(&self) -> Weak<File> {
        Arc::downgrade(&self.outside)
    }

    /// Returns once either end is closed. That closes the other, so the program gets `SIGPIPE`
    /// when its reader has gone.
    pub(super) fn carry(self) -> io::Result<()> {
        let mut buffer = vec![0; BATCH];
        let mut is_wide = false;
        while await_bytes(self.inside.as_fd(), self.outside.as_fd())? {
            match self.pass(&mut buffer) {
                Ok(0) => break,
                Ok(BATCH..) if !is_wide => {
                    widen(&[self.inside.as_fd(), self.outside.as_fd()]);
                    is_wide = true;
                }
                Ok(_) => {}
                Err(error) if READER_IS_GONE.contains(&error.kind()) => break,
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    /// Between pipes, a write of up to `PIPE_BUF` bytes must stay whole, since other programs may
    /// write there too. `splice` sees to that, but gives even one byte a page of the outside pipe.
    fn pass(&self, buffer: &mut [u8]) -> io::Result<usize> {
        let outside = &*self.outside;
        let mut most = buffer.len();
        if self.joins_pipes {
            most = sys::linux::bytes_waiting(self.inside.as_fd())?;
            if most > libc::PIPE_BUF {
                let flags = SpliceFFlags::empty();
                return self.patiently(|| splice(&self.inside, None, outside, None, most, flags));
            }
        }
        let count = (&self.inside).read(&mut buffer[..most])?;
        let mut rest = &buffer[..count];
        while !rest.is_empty() {
            match self.patiently(|| write(outside, rest))? {
                0 => return Err(ErrorKind::WriteZero.into()),
                written => rest = &rest[written..],
            }
        }
        Ok(count)
    }

    /// The outside descriptor is shared, so whether it waits is not the keeper's to set.
    fn patiently(&self, send: impl Fn() -> nix::Result<usize>) -> io::Result<usize> {
        loop {
            match send() {
                Err(Errno::EAGAIN | Errno::EINTR) => {
                    let room = PollFd::new(self.outside.as_fd(), PollFlags::POLLOUT);
                    wait(&mut [room], PollTimeout::NONE)?;
                }
                sent => return Ok(sent?),
            }
        }
    }
}
