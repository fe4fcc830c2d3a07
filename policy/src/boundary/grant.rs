//! One path that a confined program may use, and how.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

/// What a [`Grant`] allows. Grants add up: none takes away what another gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Access {
    /// Read files and list folders.
    Read,
    /// Read, and start programs.
    Execute,
    /// Read, start programs, and create, change or remove anything but devices.
    Write,
    /// As `Write`, but start no program and make no symbolic link.
    Scratch,
    /// Read and write a device such as `/dev/null`, but not change the device file.
    Device,
}

impl Access {
    /// Whether files under the grant can be created, changed and removed.
    pub fn writes(self) -> bool {
        matches!(self, Self::Write | Self::Scratch)
    }

    /// Whether programs under the grant can be started.
    pub fn executes(self) -> bool {
        matches!(self, Self::Execute | Self::Write)
    }
}

/// A file, or a folder with all that is under it, that a confined program may use.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Grant {
    /// The path as it was given. Links in it are followed once, at launch.
    pub path: PathBuf,
    /// What is allowed there.
    pub access: Access,
    /// Whether every policy has it. A system grant may be missing from the host; no other may.
    #[doc(hidden)]
    pub system: bool,
}
