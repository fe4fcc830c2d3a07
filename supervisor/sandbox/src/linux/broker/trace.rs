//! Says which files a call asks for. This is evidence only: nothing is allowed because of it.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use nix::errno::Errno;
use oqx_policy::boundary::Rights;
use oqx_policy::boundary::syscalls::paths::{PathCall, Place, Purpose};

use super::caller::{Caller, Named};
use super::proc;
use crate::plan::Plan;
use crate::resolve::is_under;
use crate::wire::Asked;

pub(super) fn describe(caller: &Caller, call: &PathCall) -> Vec<Asked> {
    let describe = |place: &Place| match path(caller, call, *place) {
        Ok(path) => path.map(kind(caller, call.purpose)),
        // The kernel will say the same, and do nothing.
        Err(Errno::EBADF | Errno::ENOTDIR) => None,
        Err(error) => Some(Asked::Unintelligible(format!("its path cannot be read: {error}"))),
    };
    call.places.iter().filter_map(describe).collect()
}

/// What a new symbolic link would lead to. If the link is refused, no later call shows that.
pub(super) fn link_target(caller: &Caller, call: &PathCall) -> Option<Asked> {
    let target = match caller.text(caller.argument(call.link_target()?)) {
        Ok(target) => target,
        Err(error) => {
            return Some(Asked::Unintelligible(format!("its target cannot be read: {error}")));
        }
    };
    let Ok(Named::Path(link)) = caller.named(call.places[0]) else { return None };
    Some(Asked::Read(link.parent().unwrap_or(&link).join(target).into()))
}

fn path(caller: &Caller, call: &PathCall, place: Place) -> nix::Result<Option<OsString>> {
    Ok(match (caller.named(place)?, call.purpose) {
        (Named::Path(path), _) => Some(proc::by_its_own_name(caller, path).into()),
        (Named::Descriptor(file @ 0..), Purpose::Execute | Purpose::Alter(_)) => {
            Some(caller.path_of(file)?.into())
        }
        // No path at all, as when a library tests whether a call exists.
        (Named::Descriptor(..0), Purpose::Execute | Purpose::Alter(_))
        | (Named::Descriptor(_), Purpose::Open(_) | Purpose::Write | Purpose::Inspect) => None,
    })
}

fn kind(caller: &Caller, purpose: Purpose) -> fn(OsString) -> Asked {
    match purpose {
        Purpose::Open(flags) => match caller.int(flags) {
            flags if flags & libc::O_PATH != 0 => Asked::Inspect,
            flags if flags & (libc::O_WRONLY | libc::O_RDWR | libc::O_CREAT) != 0 => Asked::Write,
            _ => Asked::Read,
        },
        Purpose::Write | Purpose::Alter(_) => Asked::Write,
        Purpose::Execute => Asked::Execute,
        Purpose::Inspect => Asked::Inspect,
    }
}

/// Whether a grant plainly allows this, by either of its names.
pub(super) fn is_granted(asked: &Asked, plan: &Plan) -> bool {
    let (path, suffices): (_, fn(Rights) -> bool) = match asked {
        Asked::Read(path) | Asked::Inspect(path) => (Path::new(path), |it| it.read || it.device),
        Asked::Write(path) => (Path::new(path), |it| it.change || it.device),
        Asked::Execute(path) => (Path::new(path), |it| it.execute),
        Asked::Connect(_) | Asked::Forbidden(_) | Asked::Unintelligible(_) => return false,
    };
    let path: PathBuf = path.components().collect();
    let mut grants = plan.grants.iter().filter(|(_, access)| suffices(access.rights()));
    !path.components().any(|part| part == Component::ParentDir)
        && grants.any(|(grant, _)| is_under(&path, &grant.real) || is_under(&path, &grant.given))
}
