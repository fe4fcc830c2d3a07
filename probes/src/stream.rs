//! The standard streams that must work in one direction only.

use std::os::fd::RawFd;

use serde::{Deserialize, Serialize};

/// One of them.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Stream {
    /// Its number in the process that runs the canaries.
    pub descriptor: RawFd,
    /// What it is for.
    pub role: Role,
}

/// What a [`Stream`] is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Role {
    /// It must not be written to.
    Input,
    /// It must not be read.
    Output,
    /// It must not be opened anew at all, which is how a tool would get at it.
    PrivateOutput,
}
