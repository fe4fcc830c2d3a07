//! The launcher: the process that is confined, runs the canaries, and then becomes the program.

use std::convert::Infallible;
use std::ffi::{CString, OsString};
use std::os::fd::RawFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::net::UnixStream;

use nix::errno::Errno;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::SigSet;
use nix::unistd::{chdir, execvp, setsid};
use oqx_probes::Unguarded;

use crate::error::{Failure, Step};
use crate::plan::{Brief, Plan};
use crate::switches::Part;
use crate::sys;
use crate::wire::{self, Note};

/// Gives up all that the launcher inherited, but for the standard streams and `sockets`.
pub(crate) fn disinherit(plan: &Plan, sockets: &[RawFd]) -> Result<(), Failure> {
    setsid().step("start a new session")?;
    if plan.switches.keeps(Part::Descriptors) {
        sys::close_all_but(3, sockets).step("close inherited descriptors")?;
    }
    if plan.switches.keeps(Part::Environment) {
        sys::clear_environment();
    }
    plan.variables.iter().for_each(|(name, value)| sys::set_variable(name, value));
    let folder = &plan.folder.real;
    chdir(folder).step(format_args!("enter the working folder {folder:?}"))?;
    // Linux hands a core to a crash handler whatever the limit, unless that is exactly 1.
    limit(Resource::RLIMIT_CORE, 1)?;
    limit(Resource::RLIMIT_FSIZE, plan.limits.file_size)
}

/// Sets a limit for good, unless a lower one is in force. That for a core is raised if it can be.
pub(crate) fn limit(resource: Resource, most: u64) -> Result<(), Failure> {
    getrlimit(resource)
        .map(|(soft, hard)| (if resource == Resource::RLIMIT_CORE { hard } else { soft }, hard))
        .and_then(|(soft, hard)| setrlimit(resource, most.min(soft), most.min(hard)))
        .step(format_args!("set {resource:?}"))
}

/// The life of a launcher that is confined. Returns an exit code if it does not become the program.
pub(crate) fn run(brief: &Brief, keeper: &UnixStream, unguarded: Unguarded) -> i32 {
    let end_strays = || wire::send(keeper, &Note::EndStrays).and_then(|()| wire::receive(keeper));
    let attempts = oqx_probes::attempts(&brief.scene, unguarded, end_strays);
    if let Ok(command) =
        wire::send(keeper, &Note::Tried(attempts)).and_then(|()| wire::receive(keeper))
    {
        let Err(errno) = execute(command);
        let _ = wire::send(keeper, &Note::NotStarted(errno as i32));
    }
    1
}

fn execute(command: Vec<OsString>) -> nix::Result<Infallible> {
    let words = command.into_iter().map(|word| CString::new(word.into_vec()));
    let words = words.collect::<Result<Vec<_>, _>>().map_err(|_| Errno::EINVAL)?;
    SigSet::empty().thread_set_mask()?;
    execvp(words.first().ok_or(Errno::EINVAL)?, &words)
}
