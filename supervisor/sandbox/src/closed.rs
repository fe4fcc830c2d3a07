//! Keeps a standard stream that is closed at the start from seeming to work.
//!
//! Rust's runtime would put `/dev/null` there, and a confined program would lose its output without
//! an error. Opened in the other direction, it holds the place and fails as a closed stream does.

use std::os::fd::{AsRawFd, IntoRawFd};

use nix::fcntl::{OFlag, open};
use nix::sys::stat::Mode;

use crate::sys::{self, OneThread};

sys::before_main!(hold_places);

fn hold_places(_: OneThread) {
    for (place, direction) in [(0, OFlag::O_WRONLY), (1, OFlag::O_RDONLY), (2, OFlag::O_RDONLY)] {
        // A new descriptor gets the lowest free number.
        match open("/dev/null", direction, Mode::empty()) {
            Ok(null) if null.as_raw_fd() == place => _ = null.into_raw_fd(),
            Ok(null) if null.as_raw_fd() <= 2 => {}
            Ok(_) | Err(_) => return,
        }
    }
}
