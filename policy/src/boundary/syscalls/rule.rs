//! What the table is made of.

use libc::{c_int, c_long};

use crate::boundary::{Rooms, Watch};

/// What the filter can leave to the other layers of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Context {
    /// Zero without Landlock.
    pub landlock_abi: u32,
    /// Whether there are namespaces.
    pub namespaces: bool,
    /// Whether there is a broker.
    pub broker: bool,
    /// Which paths the broker is to hear of.
    pub watch: Option<Watch>,
    /// Whether a standard stream is an outside file, which no read-only mount covers.
    pub holds_outside_file: bool,
    /// The room that the launch gives.
    pub room: Rooms,
    /// The room that was asked for and is not given, so that the broker is to report its use.
    pub lacking: Rooms,
    /// Whether a standard stream is a terminal.
    pub holds_terminal: bool,
    /// Whether only the broker can open a file of the private folders for writing.
    pub guards_private_files: bool,
}

impl Context {
    /// Whether every terminal within reach is of the namespaces' own set.
    pub fn has_only_own_terminals(self) -> bool {
        self.namespaces && !self.holds_terminal
    }
}

/// What becomes of a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Allow,
    /// It fails with this error.
    Refuse(c_int),
    /// It does nothing and reports success.
    Pretend,
    /// The broker decides.
    Ask,
}

/// A test of the argument with the given index. All but `Null` look at its low 32 bits, since the
/// kernel drops the rest of an `int`, and a test of all 64 could be dodged by setting one.
#[derive(Clone, Copy, Debug)]
pub(super) enum Test {
    OneOf(u8, &'static [c_int]),
    AnyBit(u8, c_int),
    /// The bits of the first number equal the second.
    Masked(u8, c_int, c_int),
    Null(u8),
}

/// The first rule that names a call, and whose tests all pass, decides it.
#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub(super) calls: Vec<c_long>,
    pub(super) tests: Vec<Test>,
    pub(super) verdict: Verdict,
}

/// The verdict on a call that no rule decides. C libraries then fall back to an older call.
pub(super) const UNKNOWN: Verdict = Verdict::Refuse(libc::ENOSYS);

impl Rule {
    pub(super) fn new(calls: &[c_long], verdict: Verdict) -> Self {
        Self { calls: calls.to_vec(), tests: Vec::new(), verdict }
    }

    pub(super) fn when(mut self, test: Test) -> Self {
        self.tests.push(test);
        self
    }
}
