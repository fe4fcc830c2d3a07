//! For tests of others' programs, whose defaults reach for other hosts.

use std::process::Command;
use std::{env, thread};

use super::Run;

const INSIDE: &str = "OQX_TEST_OFFLINE";

/// Runs the calling test again in a network namespace that has only loopback, where it does `test`.
pub(crate) fn offline(test: impl FnOnce()) {
    if env::var_os(INSIDE).is_some() {
        return test();
    }
    let mut command = Command::new("bwrap");
    command.args(["--dev-bind", "/", "/", "--unshare-net"]).arg(env::current_exe().unwrap());
    command.args(["--exact", thread::current().name().unwrap()]).env(INSIDE, "1");
    command.run().exits(0).says("1 passed");
}
