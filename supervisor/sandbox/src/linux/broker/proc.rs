//! The harmless parts of `/proc`. A Landlock rule for all of it would open other processes' memory
//! and the host's tables, and one for `self` would cover no child. So the broker opens listed names.

use std::fs::{self, File};
use std::io::{self, Seek, Write};
use std::os::fd::OwnedFd;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::sys::memfd::{MFdFlags, memfd_create};

use super::caller::Caller;
use super::decision::Answer;
use super::opening::{Opening, open_path};

/// They say little more than `sysinfo`, `uname` and the processor tell any program.
const OF_THE_HOST: [&str; 5] = ["cpuinfo", "loadavg", "meminfo", "uptime", "version"];
/// Not `mountinfo`, `cgroup` or `net`, which tell of the host.
#[rustfmt::skip]
const OF_THE_READER: [&str; 12] = [
    "auxv", "cmdline", "comm", "fd", "limits", "maps", "smaps", "smaps_rollup", "stat", "statm",
    "status", "task",
];

/// `None` leaves the call to the kernel and to Landlock.
pub(super) fn open(caller: &Caller, opening: &Opening, mark: u64) -> Option<Answer> {
    if opening.flags.intersects(OFlag::O_WRONLY | OFlag::O_RDWR | OFlag::O_CREAT) {
        return None;
    }
    let path = if opening.path == Path::new("/dev/fd") {
        Path::new("/proc/self/fd")
    } else {
        &opening.path
    };
    let names = path.strip_prefix("/proc").ok()?.iter().map(|name| name.to_str());
    let own = |name| OF_THE_READER.contains(&name);
    let place = match names.collect::<Option<Vec<_>>>()?[..] {
        ["stat"] => return Some(stand_in(opening, processor_times())),
        ["sys", "kernel", "random", "boot_id"] => {
            return Some(stand_in(opening, Ok(boot_id(mark))));
        }
        [name] if OF_THE_HOST.contains(&name) => name.to_owned(),
        ["sys", "kernel", "random", "uuid"] => "sys/kernel/random/uuid".into(),
        ["thread-self", name] if own(name) => {
            format!("{}/task/{}/{name}", number(caller, "NStgid")?, number(caller, "NSpid")?)
        }
        [process, name] if own(name) => format!("{}/{name}", itself(caller, process)?),
        [process, "task", thread, name] if own(name) => {
            format!("{}/task/{}/{name}", itself(caller, process)?, thread.parse::<u32>().ok()?)
        }
        _ => return None,
    };
    let file = open_path(caller, &PathBuf::from("/proc").join(place), false);
    Some(opening.answer(file.and_then(|file| opening.reopen(&file))))
}

/// Spells the caller's own folder as `self`, which is the same in every run.
pub(super) fn by_its_own_name(caller: &Caller, path: PathBuf) -> PathBuf {
    let renamed = || {
        let mut names = path.strip_prefix("/proc").ok()?.iter();
        itself(caller, names.next()?.to_str().filter(|name| name.parse::<u32>().is_ok())?)?;
        Some(PathBuf::from_iter(Path::new("/proc/self").iter().chain(names)))
    };
    renamed().unwrap_or(path)
}

/// The caller's process number, if that is what `name` stands for.
fn itself(caller: &Caller, name: &str) -> Option<String> {
    number(caller, "NStgid").filter(|number| name == "self" || name == number)
}

/// One of the caller's numbers, as its own `/proc` has it.
fn number(caller: &Caller, name: &str) -> Option<String> {
    caller.status(name).ok()?.split_whitespace().last().map(String::from)
}

/// `/proc/stat`, by which runtimes count processors, without the interrupts that time keystrokes.
fn processor_times() -> io::Result<String> {
    let whole = fs::read_to_string("/proc/stat")?;
    let is_kept = |line: &&str| line.starts_with("cpu") || line.starts_with("btime");
    Ok(whole.split_inclusive('\n').filter(is_kept).collect())
}

/// Programs tell machines apart by this. The host's would name it, so each launch has its own.
fn boot_id(mark: u64) -> String {
    format!("{:08x}-0000-4000-8000-{:012x}\n", mark >> 32, mark as u32)
}

/// Opens a file in memory that holds `text`.
fn stand_in(opening: &Opening, text: io::Result<String>) -> Answer {
    let make = || -> io::Result<OwnedFd> {
        let mut copy = File::from(memfd_create(c"proc", MFdFlags::MFD_CLOEXEC)?);
        copy.write_all(text?.as_bytes())?;
        copy.rewind()?;
        Ok(copy.into())
    };
    opening.answer(make().map_err(|_| Errno::EIO))
}
