//! One cap on the memory of the whole tree, by a cgroup that holds the program and not the keeper.

use std::path::{Path, PathBuf};
use std::{fs, io};

use nix::unistd::Pid;
use oqx_policy::boundary::{Canary, Gap, Outcome};

use crate::plan::Plan;
use crate::step::{At, Failure, KeeperStep};
use crate::sys;

const CURE: &str =
    "start oqx in a cgroup that is delegated to you, as `systemd-run --user --scope` does";
const ROOT: &str = "/sys/fs/cgroup";

/// The names of one version of cgroups.
struct Files {
    limit: &'static str,
    /// Written after the limit, where the host has them. `None` stands for the limit's value.
    others: &'static [(&'static str, Option<&'static str>)],
    events: &'static str,
}

const VERSION_1: Files = Files {
    limit: "memory.limit_in_bytes",
    others: &[("memory.memsw.limit_in_bytes", None)],
    events: "memory.oom_control",
};
const VERSION_2: Files = Files {
    limit: "memory.max",
    others: &[("memory.swap.max", Some("0")), ("memory.oom.group", Some("1"))],
    events: "memory.events",
};

/// Dropping it removes the cgroup, which has to be empty by then.
pub(super) struct Group {
    folder: PathBuf,
    files: &'static Files,
    pub(super) bytes: u64,
}

impl Group {
    /// Makes the launch's cgroup and moves the launcher into it.
    pub(super) fn around(launcher: Pid, mark: u64, bytes: u64) -> Result<Self, Gap> {
        let make = || {
            let (folder, files) = place(mark)?;
            fs::create_dir(&folder)?;
            let group = Self { folder, files, bytes };
            group.set_limits()?;
            fs::write(group.folder.join("cgroup.procs"), launcher.to_string())?;
            Ok(group)
        };
        make().map_err(|error: io::Error| Gap::new(format!("no cgroup can be had ({error})"), CURE))
    }

    fn set_limits(&self) -> io::Result<()> {
        let (limit, bytes) = (self.folder.join(self.files.limit), self.bytes.to_string());
        if !limit.exists() {
            return Err(io::Error::other("a new one has no memory controller"));
        }
        fs::write(limit, &bytes)?;
        for (name, value) in self.files.others {
            let file = self.folder.join(name);
            if file.exists() {
                fs::write(file, value.unwrap_or(&bytes))?;
            }
        }
        Ok(())
    }

    /// Asks the kernel who is in the cgroup, and what its limit is.
    pub(super) fn canary(&self, launcher: Pid) -> Canary {
        let is_member = self.read("cgroup.procs").lines().any(|it| it == launcher.to_string());
        let is_capped =
            self.read(self.files.limit).trim().parse().is_ok_and(|it: u64| it <= self.bytes);
        let outcome = if is_member && is_capped { Outcome::Worked } else { Outcome::Failed };
        Canary::new("find the launcher in a cgroup with that cap", outcome, "checked from outside")
    }

    /// Whether the kernel has killed a process for want of memory.
    pub(super) fn has_killed(&self) -> bool {
        let events = self.read(self.files.events);
        events.lines().any(|line| line.strip_prefix("oom_kill ").is_some_and(|count| count != "0"))
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.folder.join(name)).unwrap_or_default()
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        _ = fs::remove_dir(&self.folder);
    }
}

/// For a launch whose keeper could not.
pub(super) fn remove_group(mark: u64) {
    _ = place(mark).and_then(|(folder, _)| fs::remove_dir(folder));
}

/// Each line of `/proc/self/cgroup` is `NUMBER:CONTROLLERS:/PATH`, with no controllers in version 2.
fn place(mark: u64) -> io::Result<(PathBuf, &'static Files)> {
    let lines = fs::read_to_string("/proc/self/cgroup")?;
    let own = |controllers| {
        let mut entries = lines.lines().filter_map(|line| line.split_once(':')?.1.split_once(":/"));
        entries.find(|(names, _)| *names == controllers).map(|(_, path)| path)
    };
    let (parent, files) = match (own("memory"), own("")) {
        (Some(path), _) => (Path::new(ROOT).join("memory").join(path), &VERSION_1),
        (None, Some("")) => (ROOT.into(), &VERSION_2),
        (None, Some(path)) => (beside(Path::new(ROOT).join(path))?, &VERSION_2),
        (None, None) => return Err(io::Error::other("the host has none")),
    };
    Ok((parent.join(format!("oqx-{mark:x}")), files))
}

/// In version 2, a cgroup that holds a process can give its children no controller. A sibling is
/// free of this one's limits, so it is an option only if there are none.
fn beside(mut own: PathBuf) -> io::Result<PathBuf> {
    for name in ["memory.max", "memory.high", "cpu.max"] {
        if fs::read_to_string(own.join(name)).is_ok_and(|limit| !limit.starts_with("max")) {
            return Err(io::Error::other(format!(
                "a new one would escape the {name} of oqx's own"
            )));
        }
    }
    own.pop();
    Ok(own)
}

/// Where no cgroup can be had, the total caps each process.
pub(super) fn cap(agent: Pid, plan: &Plan) -> Result<Option<Result<Group, Gap>>, Failure> {
    let Some(bytes) = plan.limits.total_memory else { return Ok(None) };
    let group = Group::around(agent, plan.mark, bytes);
    if group.is_err() {
        sys::linux::limit_data(agent, bytes).at(KeeperStep::CapMemory)?;
    }
    Ok(Some(group))
}
