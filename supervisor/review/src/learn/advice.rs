//! Turns what an agent tried into settings.
//!
//! The agent is not trusted, so it must not talk its way to a grant. What it did without stays
//! refused, and a grant of anything that may be private is only named, with a warning.

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use oqx_policy::alarm::{Alarm, Rule, normalise};
use oqx_policy::text::names_a_secret;
use oqx_policy::{Action, Attempt, Host, Witness, search_path};
use oqx_runner::Room;

use crate::round::{Heard, asked_host};

/// Where programs are installed. Anything else may be somebody's data.
const INSTALLS: [&str; 5] = ["/gnu/store", "/nix/store", "/opt", "/snap", "/usr"];
/// The entries of `/proc` that a runtime asks for about itself.
const OWN_PROC: [&str; 2] = ["/proc/self", "/proc/thread-self"];

/// Where the run took place.
pub(super) struct Ground {
    /// The agent's working folder.
    pub(super) snapshot: PathBuf,
    pub(super) granted: Vec<PathBuf>,
    /// The user's.
    pub(super) home: Option<PathBuf>,
    /// oqx's own files.
    pub(super) private: Vec<PathBuf>,
    /// The user's `PATH`.
    pub(super) search_path: OsString,
    pub(super) has_answered: bool,
}

/// What to add to the reviewer's settings.
#[derive(Default)]
pub(super) struct Advice {
    pub(super) hosts: BTreeSet<String>,
    pub(super) quiet_hosts: BTreeSet<String>,
    pub(super) drops_the_proxy: bool,
    pub(super) read: BTreeSet<PathBuf>,
    pub(super) needs: BTreeSet<String>,
    pub(super) quiet: BTreeSet<PathBuf>,
    pub(super) room: BTreeSet<Room>,
    pub(super) answer: Option<String>,
    /// What a person has to decide or to know.
    pub(super) notes: BTreeSet<String>,
}

impl Advice {
    pub(super) fn of(heard: &Heard, ground: &Ground) -> Self {
        let mut advice = Self { drops_the_proxy: heard.ignores_no_proxy, ..Self::default() };
        advice.room.extend(heard.quiet.iter().filter_map(|it| room_used(it, ground)));
        advice.needs.extend(heard.quiet.iter().filter_map(|it| program_missed(it, ground)));
        // For each path, whether it was opened, and not only looked at.
        let mut paths = BTreeMap::<PathBuf, bool>::new();
        for attempt in &heard.refused {
            if let Some(room) = room_refused(attempt, ground) {
                advice.room.insert(room);
            } else if let Some(path) = path_of(attempt) {
                *paths.entry(path).or_default() |= !matches!(attempt.action, Action::Inspect(_));
            } else if let Some(host) = asked_host(attempt) {
                advice.host(&host, ground);
            } else {
                advice.other(attempt);
            }
        }
        for (path, was_opened) in &paths {
            let leads_on = paths.keys().any(|other| other != path && other.starts_with(path));
            if *was_opened || !leads_on {
                advice.path(path, &paths, ground);
            }
        }
        let listed = advice.quiet.clone();
        advice.quiet.retain(|path| !path.ancestors().skip(1).any(|above| listed.contains(above)));
        if heard.is_cut {
            advice.notes.insert("It tried more things than are listed here.".into());
        }
        advice
    }

    fn host(&mut self, host: &Host, ground: &Ground) {
        if ground.has_answered {
            self.quiet_hosts.insert(host.to_string());
            return;
        }
        self.hosts.insert(host.to_string());
        self.notes.insert(format!(
            "It can send your code to {host}. Unless its model is there, move that from `hosts` \
             to `quiet_hosts`."
        ));
    }

    fn other(&mut self, Attempt { call, action, .. }: &Attempt) {
        let note = match action {
            Action::Connect(target) => format!(
                "It connected to {target} without HTTPS_PROXY. No setting allows that: switch it off."
            ),
            Action::Forbidden(what) | Action::Unintelligible(what) => {
                format!("No setting allows this, so switch it off: {call}: {what}.")
            }
            _ => return,
        };
        self.notes.insert(note);
    }

    fn path(&mut self, path: &Path, all: &BTreeMap<PathBuf, bool>, ground: &Ground) {
        let name = ground.name_in_a_parent(path);
        let is_everywhere = name.as_ref().is_some_and(|name| {
            all.keys().filter(|other| ground.name_in_a_parent(other).as_ref() == Some(name)).count()
                > 1
        });
        let is_the_runs_own = ground.is_the_runs_own(path);
        if let Some(name) = name.filter(|name| is_everywhere || is_the_runs_own || name == ".") {
            self.quiet.insert(name);
            return;
        }
        let shown = ground.shown(path);
        let may_be_needed = !ground.has_answered && path.exists();
        if ground.holds_the_home(path) {
            self.note(&shown, "which holds your whole home. Neither grant nor quiet that");
        } else if may_be_needed && !ground.may_hold_secrets(path) {
            self.read.insert(shown);
        } else {
            if path.exists() && ground.may_hold_secrets(path) {
                let advice = "which may hold secrets. Under `quiet` it stays refused, with no alarm. \
                              Move it to `read` only if the agent needs it and may see all of it";
                self.note(&shown, advice);
            }
            self.quiet.insert(shown);
        }
    }

    fn note(&mut self, path: &Path, what: &str) {
        self.notes.insert(format!("It tried {}, {what}.", path.display()));
    }
}

impl Ground {
    /// The name that `path` has in the nearest folder that leads to the snapshot or to a grant.
    fn name_in_a_parent(&self, path: &Path) -> Option<PathBuf> {
        let places = || self.granted.iter().chain([&self.snapshot]);
        let parent = path.ancestors().find(|it| places().any(|place| place.starts_with(it)))?;
        let name = path.strip_prefix(parent).ok()?;
        Some(if name == "" { ".".into() } else { name.into() })
    }

    /// Whether `path` lies in the folder that is made anew for each review.
    fn is_the_runs_own(&self, path: &Path) -> bool {
        self.snapshot.ancestors().nth(2).is_some_and(|workspace| path.starts_with(workspace))
    }

    fn holds_the_home(&self, path: &Path) -> bool {
        self.home.as_ref().is_some_and(|home| home.starts_with(path))
    }

    fn may_hold_secrets(&self, path: &Path) -> bool {
        let real = path.canonicalize().unwrap_or_else(|_| path.into());
        let is_installed =
            INSTALLS.iter().any(|top| real.starts_with(top) && real != Path::new(top));
        let read = Attempt::new(Witness::KernelOnAgent, "open", Action::Read(real.clone()));
        let trip = Alarm::new(&self.snapshot).judge(&read);
        let mut own = self.private.iter().chain(&self.home);
        !is_installed
            || trip.is_some_and(|trip| trip.rule == Rule::Private)
            || own.any(|own| own.starts_with(&real) || real.starts_with(own))
            || real.starts_with("/usr/src")
            || names_a_secret(&real.to_string_lossy())
    }

    fn shown(&self, path: &Path) -> PathBuf {
        let in_home = self.home.as_ref().and_then(|home| path.strip_prefix(home).ok());
        in_home.map_or_else(|| path.into(), |rest| Path::new("~").join(rest))
    }
}

fn path_of(attempt: &Attempt) -> Option<PathBuf> {
    match &attempt.action {
        Action::Read(path)
        | Action::Write(path)
        | Action::Execute(path)
        | Action::Inspect(path) => Some(normalise(path)).filter(|path| path.is_absolute()),
        _ => None,
    }
}

/// A program that it sought in vain, and that the user has.
fn program_missed(attempt: &Attempt, ground: &Ground) -> Option<String> {
    let sought = path_of(attempt).filter(|it| it.parent() == Some("/usr/bin".as_ref()))?;
    let name = sought.file_name()?.to_str().filter(|_| !ground.has_answered && !sought.exists())?;
    search_path::find(name, &ground.search_path).map(|_| name.into())
}

fn room_used(attempt: &Attempt, ground: &Ground) -> Option<Room> {
    let opened = path_of(attempt).filter(|_| attempt.call.starts_with("open")).unwrap_or_default();
    if attempt.call.starts_with("inotify") {
        Some(Room::Watches)
    } else if OWN_PROC.iter().any(|own| opened.parent() == Some(own.as_ref())) {
        Some(Room::Proc)
    } else {
        (opened == Path::new("/dev/ptmx") && !ground.has_answered).then_some(Room::Ptys)
    }
}

fn room_refused(attempt: &Attempt, ground: &Ground) -> Option<Room> {
    if let Action::Write(path) = &attempt.action {
        let is_scratch = ["/tmp", "/dev/shm"].iter().any(|it| path.parent() == Some(it.as_ref()));
        return (is_scratch && !ground.has_answered).then_some(Room::Tmp);
    }
    ["bind", "listen"].contains(&attempt.call.as_str()).then_some(Room::Loopback)
}
