//! What a new launcher, or the first process of its namespaces, tells the keeper.

use std::io::{self, IoSlice};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

use nix::sys::socket::{
    AddressFamily, ControlMessage, MsgFlags, SockFlag, SockType, sendmsg, setsockopt, socketpair,
    sockopt,
};
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};

use crate::step::Failure;
use crate::{sys, wire};

#[derive(Serialize, Deserialize)]
pub(super) enum Word {
    /// With the relay's listener. Another word follows.
    Relay,
    /// The launcher is confined. It sends the broker's listener, if there is one.
    Ready,
    /// It could not be confined.
    Failed(Failure),
    /// The launcher has exited, with this wait status.
    Exited(i32),
}

/// One end of a packet socket.
pub(super) struct Handoff(pub(super) OwnedFd);

impl Handoff {
    /// The keeper's end, then the other.
    pub(super) fn pair() -> io::Result<(Self, Self)> {
        let (ours, theirs) =
            socketpair(AddressFamily::Unix, SockType::SeqPacket, None, SockFlag::SOCK_CLOEXEC)?;
        // The kernel then names each sender, by the number that it has outside its namespace.
        setsockopt(&ours, sockopt::PassCred, &true)?;
        Ok((Self(ours), Self(theirs)))
    }

    pub(super) fn send(&self, word: &Word, descriptor: Option<BorrowedFd>) -> io::Result<()> {
        let number = descriptor.map(|descriptor| [descriptor.as_raw_fd()]);
        let rights = number.as_ref().map(|number| ControlMessage::ScmRights(number));
        let body = wire::encode(word)?;
        let parts = [IoSlice::new(&body)];
        sendmsg::<()>(self.0.as_raw_fd(), &parts, rights.as_slice(), MsgFlags::empty(), None)?;
        Ok(())
    }

    /// Returns the exit code for a process that gives up.
    pub(super) fn give_up(&self, failure: Failure) -> i32 {
        // If the keeper is gone, exiting is all that is left to do.
        let _ = self.send(&Word::Failed(failure), None);
        1
    }

    pub(super) fn receive(&self) -> io::Result<(Word, Pid, Option<OwnedFd>)> {
        let mut body = [0; 16 << 10];
        match sys::linux::receive_packet(self.0.as_fd(), &mut body)? {
            (length @ 1.., Some(sender), descriptor) => {
                Ok((wire::decode(&body[..length])?, sender, descriptor))
            }
            _ => Err(io::Error::other("it ended without a word")),
        }
    }
}
