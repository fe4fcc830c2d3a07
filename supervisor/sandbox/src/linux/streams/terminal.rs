//! A terminal that is only written to must not give away what is typed, and one that is only read
//! from must not be written to. Shells open a terminal both ways, so it is opened anew.

use std::fs::File;
use std::io;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::termios::tcgetsid;

use super::kind::{self, Outside};
use super::standard::Standard;

/// Must run while the keeper is still in the supervisor's session. A terminal that cannot be
/// narrowed stays as it is, and so is carried; a stream that cannot be examined is refused later.
pub(crate) fn narrow_terminals() {
    for stream in kind::examine_all().into_iter().flatten().filter(Outside::needs_narrowing) {
        let narrowed = match open(&stream.link(), stream.place) {
            // After `su` the terminal is another user's, and opens only as the session's own.
            Err(_) if tcgetsid(&stream.file).is_ok() => open(Path::new("/dev/tty"), stream.place),
            narrowed => narrowed,
        };
        if let Ok(narrowed) = narrowed {
            let _ = stream.place.replace(narrowed);
        }
    }
}

fn open(terminal: &Path, place: Standard) -> io::Result<File> {
    let is_input = place == Standard::Input;
    // Opening a serial line would otherwise wait for a carrier.
    let flags = libc::O_NOCTTY | libc::O_NONBLOCK;
    let file =
        File::options().read(is_input).write(!is_input).custom_flags(flags).open(terminal)?;
    fcntl(&file, FcntlArg::F_SETFL(OFlag::empty()))?;
    Ok(file)
}
