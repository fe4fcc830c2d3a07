//! The broker's own copy of the address that `bind` or `connect` is given.

use std::os::fd::{AsFd, OwnedFd};

use nix::errno::Errno;
use nix::fcntl::{FcntlArg, fcntl};

use super::caller::Caller;
use super::decision::Answer;
use crate::platform::tick;
pub(super) use crate::socket_address::Target;
use crate::sys;

pub(super) struct Address(Vec<u8>);

impl Address {
    pub(super) fn read(caller: &Caller) -> nix::Result<Self> {
        let length = usize::try_from(caller.int(2)).ok();
        let length = length.filter(|it| *it <= size_of::<libc::sockaddr_storage>());
        let mut raw = vec![0; length.ok_or(Errno::EINVAL)?];
        caller.read(caller.argument(1), &mut raw)?;
        Ok(Self(raw))
    }

    pub(super) fn target(&self) -> Target {
        Target::of(&self.0)
    }

    /// Connects the caller's own socket, which stays in the network where it was made.
    pub(super) fn connect(self, caller: &Caller) -> Answer {
        connect_copy(caller, move |socket| sys::linux::connect_socket(socket.as_fd(), &self.0))
    }
}

/// A connection waits while its listener's queue is full, and the broker must not.
pub(super) fn connect_copy(
    caller: &Caller,
    connect: impl FnOnce(OwnedFd) -> nix::Result<()> + Send + 'static,
) -> Answer {
    match caller.copy_descriptor(caller.int(0)) {
        Ok(socket) if may_wait(&socket) => {
            Answer::Later(Box::new(move || Answer::Return(connect(socket))))
        }
        // A second thread could make it one that waits, and so hold the keeper up.
        Ok(socket) => Answer::Return(tick::until_next(|| connect(socket))),
        Err(error) => Answer::Return(Err(error)),
    }
}

fn may_wait(socket: &OwnedFd) -> bool {
    !fcntl(socket, FcntlArg::F_GETFL).is_ok_and(|flags| flags & libc::O_NONBLOCK != 0)
}
