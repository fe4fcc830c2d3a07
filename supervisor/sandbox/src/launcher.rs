//! The launcher: the process that is confined, runs the canaries, and then becomes the program.

use std::convert::Infallible;
use std::ffi::{CString, OsString};
use std::io;
use std::os::fd::RawFd;
use std::os::unix::ffi::OsStringExt;
use std::os::unix::net::UnixStream;

use nix::errno::Errno;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use nix::sys::signal::SigSet;
use nix::unistd::{Pid, chdir, execvp, setsid};
use oqx_policy::boundary::Rooms;
use oqx_probes::Early;

use crate::plan::{Brief, Plan};
use crate::routine::Call;
use crate::step::{At, Failure, LauncherStep, Quoted};
use crate::switches::Part;
use crate::sys::{self, OneThread};
use crate::wire::{self, Job, Note};

/// Closes all that the launcher inherited, but for the standard streams and `sockets`.
pub(crate) fn close_descriptors(
    alone: &OneThread,
    plan: &Plan,
    sockets: &[RawFd],
) -> Result<(), Failure> {
    match plan.switches.keeps(Part::Descriptors) {
        true => sys::close_all_but(alone, 3, sockets).at(LauncherStep::CloseDescriptors),
        false => Ok(()),
    }
}

/// Gives up the session and the environment, and takes the policy's folder and limits.
pub(crate) fn disinherit(alone: &OneThread, plan: &Plan) -> Result<(), Failure> {
    setsid().at(LauncherStep::NewSession)?;
    if plan.switches.keeps(Part::Environment) {
        alone.clear_environment();
    }
    for (name, value) in &plan.variables {
        alone.set_variable(name, value).at(LauncherStep::SetVariable)?;
    }
    let folder = &plan.folder.real;
    chdir(folder).at(LauncherStep::EnterFolder(Quoted::new(folder)))?;
    // Linux hands a core to a crash handler whatever the limit, unless that is exactly 1.
    limit(Resource::RLIMIT_CORE, 1)?;
    // Runtimes reserve far more addresses than they use, so `RLIMIT_AS` would not do.
    if let Some(bytes) = plan.limits.memory.filter(|_| cfg!(target_os = "linux")) {
        limit(Resource::RLIMIT_DATA, bytes)?;
    }
    limit(Resource::RLIMIT_FSIZE, plan.limits.file_size)
}

/// Sets a limit for good, unless a lower one is in force. That for a core is raised if it can be.
pub(crate) fn limit(resource: Resource, most: u64) -> Result<(), Failure> {
    getrlimit(resource)
        .map(|(soft, hard)| (if resource == Resource::RLIMIT_CORE { hard } else { soft }, hard))
        .and_then(|(soft, hard)| setrlimit(resource, most.min(soft), most.min(hard)))
        .at(LauncherStep::Limit(format!("{resource:?}")))
}

/// A launcher that is confined, and its socket to the keeper.
pub(crate) struct Confined<'a> {
    pub(crate) alone: &'a OneThread,
    pub(crate) keeper: &'a UnixStream,
    /// The room that it was given.
    pub(crate) room: Rooms,
    /// Keeps a routine from starting programs. From the memory that it may use, gives the limit on
    /// its address space.
    pub(crate) seal: fn(u64) -> io::Result<u64>,
}

impl Confined<'_> {
    /// Runs the canaries, and on the supervisor's word becomes the program. Otherwise it returns
    /// an exit code.
    pub(crate) fn prove_and_execute(&self, brief: &Brief, early: Early) -> i32 {
        let attempts = oqx_probes::attempts(&brief.scene, self.room, early, self);
        let note = match self.ask(&Note::Tried(attempts)) {
            Ok(Job::Execute(command)) => {
                let Err(errno) = execute(command);
                Note::NotStarted(errno as i32)
            }
            Ok(Job::Call(call)) => {
                let Err(failure) = self.call(call);
                Note::Failed(failure)
            }
            Err(_) => return 1,
        };
        let _ = wire::send(self.keeper, &note);
        1
    }

    /// Does by hand what `exec` would. Closing the socket tells the keeper that the run has begun.
    fn call(&self, call: Call) -> Result<Infallible, Failure> {
        SigSet::empty().thread_set_mask().at(LauncherStep::UnblockSignals)?;
        limit(Resource::RLIMIT_AS, (self.seal)(call.memory).at(LauncherStep::Seal)?)?;
        sys::close_all_but(self.alone, 3, &[]).at(LauncherStep::CloseDescriptors)?;
        call.entry.run(self.alone, &call.arguments)
    }

    fn ask<T: serde::de::DeserializeOwned>(&self, note: &Note) -> io::Result<T> {
        wire::send(self.keeper, note)?;
        wire::receive(self.keeper)
    }
}

impl oqx_probes::Launcher for Confined<'_> {
    fn fork(&self, child: impl FnOnce() -> i32) -> io::Result<Pid> {
        self.alone.fork(child)
    }

    fn end_strays(&self) -> io::Result<usize> {
        self.ask(&Note::EndStrays)
    }
}

fn execute(command: Vec<OsString>) -> nix::Result<Infallible> {
    let words = command.into_iter().map(|word| CString::new(word.into_vec()));
    let words = words.collect::<Result<Vec<_>, _>>().map_err(|_| Errno::EINVAL)?;
    SigSet::empty().thread_set_mask()?;
    execvp(words.first().ok_or(Errno::EINVAL)?, &words)
}
