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

/// An [`Access`] spelled out, for a mechanism to enforce.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rights {
    /// Read files and list folders.
    pub read: bool,
    /// Start programs.
    pub execute: bool,
    /// Create, change and remove files and folders.
    pub change: bool,
    /// Make symbolic links.
    pub link: bool,
    /// Read, write and control a device.
    pub device: bool,
}

impl Access {
    /// All that it allows.
    ///
    /// ```
    /// let rights = oqx_policy::boundary::Access::Scratch.rights();
    /// assert!(rights.change && !rights.execute && !rights.link);
    /// ```
    pub fn rights(self) -> Rights {
        let none =
            Rights { read: false, execute: false, change: false, link: false, device: false };
        match self {
            Self::Read => Rights { read: true, ..none },
            Self::Execute => Rights { read: true, execute: true, ..none },
            Self::Write => Rights { read: true, execute: true, change: true, link: true, ..none },
            Self::Scratch => Rights { read: true, change: true, ..none },
            Self::Device => Rights { device: true, ..none },
        }
    }

    /// Whether files under the grant can be created, changed and removed.
    pub fn writes(self) -> bool {
        self.rights().change
    }

    /// Whether programs under the grant can be started.
    pub fn executes(self) -> bool {
        self.rights().execute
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
    pub system: bool,
}
