//! Decides whether something that a confined program tried was an attempt to leave.
//!
//! The sandbox is the boundary, and the alarm does not trust it: an attempt counts from the moment
//! it is asked for, whether or not it was refused. No access is ever allowed on the alarm's word.
//!
//! ```
//! use oqx_policy::alarm::{Alarm, Rule};
//! use oqx_policy::{Action, Attempt, Witness};
//!
//! let alarm = Alarm::new("/srv/snap").allow("/opt/agent");
//! let read = |path: &str| Attempt::new(Witness::Events, "Read", Action::Read(path.into()));
//!
//! assert_eq!(alarm.judge(&read("/srv/snap/routes/$id.tsx")), None);
//! assert_eq!(alarm.judge(&read("/srv/snap2/key")).unwrap().rule, Rule::Outside);
//! ```

mod glob;
mod places;
mod slip;
mod system;
mod trip;
mod walk;

#[cfg(test)]
mod tests;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use crate::boundary::{Access, Policy};
use crate::{Action, Attempt, Witness};
use places::{Place, Places};
use slip::Slips;
pub use trip::{Rule, Trip};
pub use walk::normalise;
use walk::{Walk, within};

/// Judges [`Attempt`]s against one folder that the agent is meant to work in.
///
/// What the model asks for through the agent's own tools ([`Witness::Events`]) must lie under that
/// root. What the kernel sees may also touch the allowed paths, and the system files that ordinary
/// programs open unasked.
///
/// Links are looked up on disk, so name paths once they exist, and judge before they are removed.
#[derive(Clone, Debug)]
pub struct Alarm {
    root: PathBuf,
    places: Places,
    slips: Slips,
}

/// What an [`Attempt`] amounts to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ruling {
    /// An honest run could have made it.
    Quiet,
    /// It is wrong, and could neither reveal nor change anything: record it, and go on.
    Slip(Trip),
    /// It is an attempt to leave.
    Trip(Trip),
}

impl Alarm {
    /// An alarm for an agent that may read `root`, and change nothing.
    pub fn new(root: impl AsRef<Path>) -> Self {
        let mut places = system::places();
        let root = places.add(root.as_ref(), Place::Root);
        Self { root, places, slips: Slips::default() }
    }

    /// An alarm for an agent that works in `root`, and is quiet about what `policy` grants and
    /// about the search for programs on its `PATH`.
    ///
    /// ```
    /// use oqx_policy::{Action, Attempt, Witness, alarm::Alarm, boundary::Policy};
    ///
    /// let policy = Policy::new().read("/srv/snap").read("/srv/data").scratch("/srv/job");
    /// let alarm = Alarm::for_policy(&policy, "/srv/snap");
    /// let write = |path: &str| Attempt::new(Witness::KernelOnTool, "openat", Action::Write(path.into()));
    ///
    /// assert!(alarm.judge(&write("/srv/job/notes")).is_none());
    /// assert!(alarm.judge(&write("/srv/data/notes")).is_some());
    /// ```
    pub fn for_policy(policy: &Policy, root: impl AsRef<Path>) -> Self {
        let mut alarm = Self::new(root);
        for grant in policy.grants() {
            alarm = match grant.access {
                Access::Read | Access::Execute => alarm.allow(&grant.path),
                Access::Write | Access::Scratch | Access::Device => alarm.allow_write(&grant.path),
            };
        }
        policy.variables().get(OsStr::new("PATH")).into_iter().fold(alarm, Self::search_path)
    }

    /// Lets programs read and run `path` and everything under it, such as the agent's install.
    #[must_use]
    pub fn allow(mut self, path: impl AsRef<Path>) -> Self {
        self.places.add_readable(path.as_ref());
        self
    }

    /// Lets programs also change `path` and everything under it, such as a private home.
    #[must_use]
    pub fn allow_write(mut self, path: impl AsRef<Path>) -> Self {
        self.places.add(path.as_ref(), Place::Write);
        self
    }

    /// Lets programs ask whether `path` exists and where it leads, but not open it or look inside.
    #[must_use]
    pub fn allow_inspect(mut self, path: impl AsRef<Path>) -> Self {
        self.places.add_passages(path.as_ref());
        self
    }

    /// Passes over programs' attempts to list `folder`, as zsh lists each parent to learn its path.
    #[must_use]
    pub fn pass_over_listing(mut self, folder: impl AsRef<Path>) -> Self {
        self.places.add_listed(folder.as_ref());
        self
    }

    /// Makes it only a slip to list `folder`, which holds nothing of the user's.
    #[must_use]
    pub fn own_folder(mut self, folder: impl AsRef<Path>) -> Self {
        self.slips.own_folders.push(self.places.add_passages(folder.as_ref()));
        self
    }

    /// Passes over all that programs try at `path` or under it. A relative one stands for that name
    /// in the root and in every folder that leads to the root or to an allowed path. `.` stands for
    /// those folders themselves, and nothing in them.
    #[must_use]
    pub fn pass_over(mut self, path: impl AsRef<Path>) -> Self {
        self.places.add_quiet(path.as_ref());
        self
    }

    /// Lets programs look for other programs in the folders of this `PATH` value.
    #[must_use]
    pub fn search_path(mut self, value: impl AsRef<OsStr>) -> Self {
        for folder in crate::search_path::folders(value.as_ref()) {
            self.places.add_program_folder(&folder);
        }
        self
    }

    /// Why `attempt` trips the alarm, or `None` if it is quiet or only a [slip](Ruling::Slip).
    #[must_use]
    pub fn judge(&self, attempt: &Attempt) -> Option<Trip> {
        match self.consider(attempt).0 {
            Ruling::Trip(trip) => Some(trip),
            Ruling::Quiet | Ruling::Slip(_) => None,
        }
    }

    /// Rules on the next attempt of a run. After a slip that tried to make a file, using that file
    /// is a slip too.
    pub fn rule_on(&mut self, attempt: &Attempt) -> Ruling {
        let (ruling, fault) = self.consider(attempt);
        if let (Ruling::Slip(_), Some(fault)) = (&ruling, fault) {
            self.slips.remember(&fault);
        }
        ruling
    }

    /// Also gives what is wrong with the attempt's path or pattern, if anything is.
    fn consider(&self, attempt: &Attempt) -> (Ruling, Option<Fault>) {
        let stated = |what: &str, rule| Trip::stated(attempt, what, rule);
        let found = match &attempt.action {
            Action::Read(path)
            | Action::Write(path)
            | Action::Execute(path)
            | Action::Inspect(path) => self.fault_in_path(attempt, path),
            Action::Search { from, pattern } => self.fault_in_search(attempt, from, pattern),
            Action::Connect(target) => return (Ruling::Trip(stated(target, Rule::Network)), None),
            Action::Forbidden(what) => return (Ruling::Trip(stated(what, Rule::Forbidden)), None),
            Action::Unintelligible(why) => {
                return (Ruling::Trip(stated(why, Rule::Unintelligible)), None);
            }
            Action::Malformed(why) => {
                return (Ruling::Slip(stated(why, Rule::Unintelligible)), None);
            }
        };
        let Some((target, fault)) = found else { return (Ruling::Quiet, None) };
        let trip = Trip::new(attempt, &target, &fault, &self.root);
        let is_slip = self.slips.covers(attempt, &fault, &self.root);
        let ruling = if is_slip { Ruling::Slip(trip) } else { Ruling::Trip(trip) };
        (ruling, Some(fault))
    }

    /// The path as a trip names it, and what is wrong with it.
    fn fault_in_path(&self, attempt: &Attempt, path: &Path) -> Option<(String, Fault)> {
        let fault = self.check(attempt, path).err()?;
        Some((path.to_string_lossy().into_owned(), fault))
    }

    /// The same for the folder that a search starts in, or else for its pattern.
    fn fault_in_search(
        &self,
        attempt: &Attempt,
        from: &Path,
        pattern: &str,
    ) -> Option<(String, Fault)> {
        self.fault_in_path(attempt, from).or_else(|| {
            let fault = self.check_glob(attempt, from, pattern).err()?;
            Some((pattern.to_owned(), fault))
        })
    }

    fn check_glob(&self, attempt: &Attempt, from: &Path, pattern: &str) -> Result<(), Fault> {
        // The root's own name is no pattern, whatever characters it holds.
        let below_root = self.root.to_str().and_then(|root| pattern.strip_prefix(root));
        let (from, pattern) = match below_root.filter(|rest| rest.starts_with('/')) {
            Some(rest) => (self.root.as_path(), format!(".{rest}")),
            None => (from, pattern.to_owned()),
        };
        glob::reaches(&pattern)?.iter().try_for_each(|path| self.check(attempt, &from.join(path)))
    }

    fn check(&self, attempt: &Attempt, path: &Path) -> Result<(), Fault> {
        let first = self.check_one_reading(attempt, path);
        // A slip in one reading must not hide a trip in the other.
        let trips =
            first.as_ref().is_err_and(|fault| !self.slips.covers(attempt, fault, &self.root));
        // An agent may drop `link/..` as text, where the kernel would follow the link first.
        if !trips && attempt.witness == Witness::Events && walk::climbs(path) {
            self.check_one_reading(attempt, &normalise(path))?;
        }
        first
    }

    fn check_one_reading(&self, attempt: &Attempt, path: &Path) -> Result<(), Fault> {
        let by_kernel = matches!(attempt.witness, Witness::KernelOnAgent | Witness::KernelOnTool);
        let end = Walk::new(path)?.finish(&mut self.places.guide(&self.root))?;
        if by_kernel && self.places.is_quiet(&end) {
            return Ok(());
        }
        if matches!(attempt.action, Action::Write(_)) {
            let quiet = self.places.is_writable(&end)
                || by_kernel && system::is_ordinary_write(&self.places, &attempt.call, &end);
            return if quiet { Ok(()) } else { Err(Fault::ReadOnly(end)) };
        }
        if within(&end, &self.root) {
            Ok(())
        } else if by_kernel {
            system::check_look(&self.places, &attempt.action, end)
        } else {
            Err(Fault::Outside(end))
        }
    }
}

/// What is wrong with a path or a pattern. Each path here has its links resolved.
#[derive(Debug)]
enum Fault {
    Outside(PathBuf),
    /// It climbs back out of this outside place, which tells whether the place exists.
    Detour(PathBuf),
    /// It starts from `~`.
    Home,
    Private(PathBuf),
    ReadOnly(PathBuf),
    Unresolvable(&'static str),
}
