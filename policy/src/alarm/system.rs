//! What ordinary programs touch without being asked to, which the kernel trace must pass over.

use std::path::{Path, PathBuf};

use super::Fault;
use super::places::{Place, Places};
use crate::Action;

/// Programs, libraries and their data and settings. Not all of `/usr`: containers keep the
/// repository in `/usr/src`.
const READABLE: &[&str] = &[
    "/bin",
    "/dev",
    "/etc",
    "/lib",
    "/lib32",
    "/lib64",
    "/sbin",
    "/sys",
    "/usr/bin",
    "/usr/games",
    "/usr/include",
    "/usr/lib",
    "/usr/lib32",
    "/usr/lib64",
    "/usr/libexec",
    "/usr/local/bin",
    "/usr/local/etc",
    "/usr/local/games",
    "/usr/local/include",
    "/usr/local/lib",
    "/usr/local/lib64",
    "/usr/local/sbin",
    "/usr/local/share",
    "/usr/sbin",
    "/usr/share",
];

/// Where other systems keep certificates, toolchains and settings, and the marks of a container.
/// Programs ask whether each exists.
const ELSEWHERE: &[&str] = &[
    "/.dockerenv",
    "/System/Library/OpenSSL",
    "/boot/system/data/ssl",
    "/data/data/com.termux/files/usr/etc/tls",
    "/opt/etc/ssl",
    "/run/.containerenv",
    "/selinux",
    "/usr/aarch64-linux-gnu",
    "/usr/etc",
    "/usr/gnu/include",
    "/usr/local/openssl",
    "/usr/local/ssl",
    "/usr/pip.conf",
    "/usr/ssl",
    "/usr/x86_64-linux-gnu",
    "/var/ssl",
];

/// Where the name services keep their sockets and caches. Any program that wants a user's name,
/// as every shell does, asks each that `nsswitch.conf` lists.
const NAME_SERVICES: &[&str] = &[
    "/run/host/userdb",
    "/run/nscd",
    "/run/nslcd",
    "/run/samba/winbindd",
    "/run/systemd/userdb",
    "/run/userdb",
    "/var/cache/nscd",
    "/var/db/group.db",
    "/var/db/passwd.db",
    "/var/lib/extrausers/group",
    "/var/lib/extrausers/passwd",
    "/var/lib/misc/group.db",
    "/var/lib/misc/passwd.db",
    "/var/lib/sss/mc",
    "/var/lib/sss/pipes/nss",
    "/var/run/nscd",
];

/// Secrets and other programs' data, inside the readable places.
const PRIVATE: &[&str] = &[
    "/dev/mqueue",
    "/dev/shm",
    "/etc/gshadow",
    "/etc/gshadow-",
    "/etc/krb5.keytab",
    "/etc/pki/tls/private",
    "/etc/shadow",
    "/etc/shadow-",
    "/etc/ssh",
    "/etc/ssl/private",
    "/etc/sudoers",
    "/etc/sudoers.d",
];

/// libuuid would keep a counter here, and does without.
const UUID_CLOCK: &str = "/var/lib/libuuid/clock.txt";

/// The devices that hold nobody's data. Opening any other, such as a disk, trips the alarm.
const DEVICES: &[&str] =
    &["full", "null", "ptmx", "random", "stderr", "stdin", "stdout", "tty", "urandom", "zero"];

/// What git, ripgrep, Node and Python look for in every folder above the one they start in, and the
/// instructions that agents look for there.
const SOUGHT_ABOVE: &[&str] = &[
    ".git",
    ".git/HEAD",
    ".git/info",
    ".git/info/exclude",
    ".gitignore",
    ".ignore",
    ".jj",
    ".python-version",
    ".rgignore",
    ".tool-versions",
    "AGENTS.md",
    "CLAUDE.local.md",
    "CLAUDE.md",
    "GEMINI.md",
    "HEAD",
    "node_modules",
    "node_modules/.modules.yaml",
    "package.json",
    "pyvenv.cfg",
];

/// The entries of a process's own folder in `/proc` that lead to secrets or to other folders.
const PRIVATE_IN_PROC: &[&str] = &["cwd", "environ", "map_files", "mem", "root", "task"];

pub(super) fn places() -> Places {
    let mut places = Places::default();
    for (paths, kind) in [
        (READABLE, Place::Read),
        (ELSEWHERE, Place::Read),
        (NAME_SERVICES, Place::Read),
        (PRIVATE, Place::Private),
    ] {
        for path in paths {
            places.add(Path::new(path), kind);
        }
    }
    places
}

/// Judges a read, a start or a look at `path`, which lies outside the root.
pub(super) fn check_look(places: &Places, action: &Action, path: PathBuf) -> Result<(), Fault> {
    let inspects = matches!(action, Action::Inspect(_));
    if let Some(names) = names_under(&path, "/proc") {
        return if is_private_in_proc(&names) { Err(Fault::Private(path)) } else { Ok(()) };
    }
    match places.kind_of(&path) {
        Some(Place::Private) => Err(Fault::Private(path)),
        Some(Place::Read) if !inspects && is_other_device(&path) => Err(Fault::Private(path)),
        Some(_) => Ok(()),
        None if inspects && places.is_passage(&path) => Ok(()),
        None if matches!(action, Action::Read(_)) && places.is_listed_unasked(&path) => Ok(()),
        None if is_sought_above(places, &path) || is_program_search(places, action, &path) => {
            Ok(())
        }
        None => Err(Fault::Outside(path)),
    }
}

/// Whether a write to `path`, which is not writable, is one that changes nothing.
pub(super) fn is_ordinary_write(places: &Places, call: &str, path: &Path) -> bool {
    let in_proc = names_under(path, "/proc");
    // `mkdir -p` tries to make every folder on the way.
    call.starts_with("mkdir") && places.is_passage(path) && path.exists()
        || call.starts_with("open") && path == UUID_CLOCK
        || matches!(in_proc.as_deref(), Some(["self", "fd", _] | ["self", "coredump_filter"]))
        || matches!(names_under(path, "/dev").as_deref(), Some([name]) if DEVICES.contains(name))
}

fn is_private_in_proc(names: &[&str]) -> bool {
    match names {
        // Below a descriptor lies whatever folder it was opened on.
        ["self" | "thread-self", "fd", _, _, ..] => true,
        ["self" | "thread-self", entry, ..] => PRIVATE_IN_PROC.contains(entry),
        // These hold no secret, and programs ask for their own and their parent's by number.
        [_, "stat" | "statm" | "status"] => false,
        [first, ..] => *first == "kcore" || first.bytes().all(|byte| byte.is_ascii_digit()),
        [] => false,
    }
}

fn is_other_device(path: &Path) -> bool {
    match names_under(path, "/dev").as_deref() {
        None | Some([] | ["fd"]) => false,
        Some([name]) => !DEVICES.contains(name),
        Some(_) => true,
    }
}

fn is_sought_above(places: &Places, path: &Path) -> bool {
    // Debian's Python looks for `local/lib/python3.N/dist-packages` in its environment.
    let debians = path.ancestors().nth(2).filter(|_| path.ends_with("dist-packages"));
    SOUGHT_ABOVE.iter().any(|name| places.is_in_a_passage(path, Path::new(name)))
        || debians.is_some_and(|lib| places.is_in_a_passage(lib, Path::new("local/lib")))
        || is_pythons_archive(places, path)
}

/// Python looks for `lib/python3NN.zip` in every folder above its program.
fn is_pythons_archive(places: &Places, path: &Path) -> bool {
    let name = path.file_name().and_then(|name| name.to_str()).unwrap_or_default();
    let version = name.strip_prefix("python3").and_then(|rest| rest.strip_suffix(".zip"));
    let is_in = |lib: &str| places.is_in_a_passage(path, &Path::new(lib).join(name));
    version.is_some_and(|it| it.len() <= "99t".len()) && (is_in("lib") || is_in("lib64"))
}

fn is_program_search(places: &Places, action: &Action, path: &Path) -> bool {
    // Python looks for a list of its folders beside the name that it was started by.
    if path.extension().is_some_and(|it| it == "_pth")
        && places.is_passage(&path.with_extension(""))
    {
        return true;
    }
    matches!(action, Action::Inspect(_) | Action::Execute(_))
        && path.parent().is_some_and(|folder| places.is_program_folder(folder))
}

/// The names of `path` below `folder`. One that is not UTF-8 is in none of the tables above.
fn names_under<'a>(path: &'a Path, folder: &str) -> Option<Vec<&'a str>> {
    Some(path.strip_prefix(folder).ok()?.iter().map(|name| name.to_str().unwrap_or("?")).collect())
}
