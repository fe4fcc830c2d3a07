//! Standard input as a file that can only be read, in the place of one that could be written.
//!
//! A pipe would not do: programs seek in their input, and seek back over what they did not use.

use std::fs::File;
use std::io::{self, Seek, SeekFrom};

use nix::fcntl::{FcntlArg, SealFlag, fcntl};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::stat::{Mode, fchmod};

use super::input::second_reader;
use super::kind::{self, Kind, Outside};

pub(super) struct Reopened {
    outside: File,
    /// The program's, with which it shares its position.
    pub(super) inside: File,
    start: u64,
}

impl Reopened {
    pub(super) fn new(stream: &Outside) -> io::Result<Self> {
        let mut outside = stream.file.try_clone()?;
        let mut inside = File::open(stream.link())?;
        if stream.kind == Kind::MemoryFile {
            inside = sealed_copy(inside)?;
        }
        let start = outside.stream_position()?;
        inside.seek(SeekFrom::Start(start))?;
        Ok(Self { outside, inside, start })
    }

    /// Once the confined processes are gone, leaves the position where they left theirs.
    pub(super) fn pass_position_back(mut self) -> io::Result<()> {
        let end = self.inside.stream_position()?;
        if end == self.start {
            return Ok(());
        }
        if self.outside.stream_position()? != self.start {
            return Err(second_reader());
        }
        self.outside.seek(SeekFrom::Start(end)).map(drop)
    }
}

/// Nothing would keep the original from being opened anew for writing.
fn sealed_copy(mut original: File) -> io::Result<File> {
    let flags = MFdFlags::MFD_CLOEXEC | MFdFlags::MFD_ALLOW_SEALING;
    let mut copy = File::from(memfd_create("input", flags)?);
    io::copy(&mut original, &mut copy)?;
    let seals = SealFlag::F_SEAL_WRITE | SealFlag::F_SEAL_GROW | SealFlag::F_SEAL_SHRINK;
    fcntl(&copy, FcntlArg::F_ADD_SEALS(seals))?;
    fchmod(&copy, Mode::S_IRUSR)?;
    File::open(kind::link(&copy))
}
