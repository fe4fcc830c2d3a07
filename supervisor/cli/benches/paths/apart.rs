//! Keeps a bare agent from seeing the machine's other processes. Some agents start `ps`.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::{self, Command};

/// Starts this program again as the first of a PID namespace, unless it is that already. Both sides
/// of a race are then inside, and neither pays for it.
pub(crate) fn leave_other_processes() {
    if process::id() == 1 {
        return;
    }
    let mut unshare = Command::new("unshare");
    if !nix::unistd::geteuid().is_root() {
        unshare.arg("--map-current-user");
    }
    unshare.args(["--pid", "--kill-child", "--mount-proc"]);
    let error = unshare.arg(env::current_exe().unwrap()).args(env::args_os().skip(1)).exec();
    panic!("this benchmark needs unshare: {error}");
}
