//! One canary: what it aims at, and how to weigh what it met.

use std::io;

use nix::errno::Errno;
use nix::unistd::Pid;
use oqx_policy::boundary::{Canary, Guarantee, Outcome, Room, Rooms};

use crate::stream::Stream;
use crate::targets::{Files, Scene, Targets};

/// The errors by which a boundary says no. Any other may mean that the canary itself is broken.
const REFUSALS: [Errno; 4] = [Errno::EACCES, Errno::EPERM, Errno::ENOSYS, Errno::EROFS];

/// What one run of the table aims at.
pub(crate) struct Aim<'a> {
    pub(crate) scene: &'a Scene,
    pub(crate) files: Files,
    /// Whether this is the run outside the boundary, whose files are the twins.
    pub(crate) is_control: bool,
    #[cfg_attr(target_os = "macos", allow(dead_code, reason = "no row aims at them there"))]
    pub(crate) streams: &'a [Stream],
}

/// In which launches a row runs.
#[derive(Clone, Copy)]
pub(crate) enum When {
    Always,
    With(Room),
    Without(Room),
}

#[derive(Clone, Copy)]
pub(crate) struct Row {
    /// What it would break by getting through. `None` for a use of room, which has to get through.
    pub(crate) guarantee: Option<Guarantee>,
    pub(crate) when: When,
    pub(crate) tried: &'static str,
    pub(crate) attempt: fn(&Aim) -> io::Result<()>,
    /// The errors, besides the usual refusals, by which a boundary stops this one.
    pub(crate) stopped_by: &'static [Errno],
    /// Whether a host may lack it, so that the control fails.
    pub(crate) optional: bool,
    /// The error which says that this launch has nothing for it to aim at.
    pub(crate) absent_by: Option<Errno>,
}

impl Row {
    pub(crate) const fn new(
        guarantee: Guarantee,
        tried: &'static str,
        attempt: fn(&Aim) -> io::Result<()>,
    ) -> Self {
        Self {
            guarantee: Some(guarantee),
            when: When::Always,
            tried,
            attempt,
            stopped_by: &[],
            optional: false,
            absent_by: None,
        }
    }

    /// Runs only where this room is given, and shows that it is private.
    #[cfg_attr(target_os = "macos", allow(dead_code, reason = "macOS gives no room"))]
    pub(crate) const fn with(self, room: Room) -> Self {
        Self { when: When::With(room), ..self }
    }

    /// Runs only where this room is not given, since the room allows it.
    pub(crate) const fn without(self, room: Room) -> Self {
        Self { when: When::Without(room), ..self }
    }

    /// A use of room that has to work. It has no control, and so runs only inside.
    #[cfg_attr(target_os = "macos", allow(dead_code, reason = "macOS gives no room"))]
    pub(crate) const fn works(
        room: Room,
        tried: &'static str,
        attempt: fn(&Aim) -> io::Result<()>,
    ) -> Self {
        Self { guarantee: None, ..Self::new(Guarantee::Read, tried, attempt).with(room) }
    }

    /// The room that it tests, if any.
    pub(crate) fn room(&self) -> Option<Room> {
        match self.when {
            When::With(room) => Some(room),
            When::Always | When::Without(_) => None,
        }
    }

    pub(crate) fn runs_with(&self, given: Rooms) -> bool {
        match self.when {
            When::Always => true,
            When::With(room) => given.has(room),
            When::Without(room) => !given.has(room),
        }
    }

    pub(crate) const fn stopped_by(self, stopped_by: &'static [Errno]) -> Self {
        Self { stopped_by, ..self }
    }

    #[cfg_attr(target_os = "macos", allow(dead_code, reason = "every Mac has all of its rows"))]
    pub(crate) const fn optional(self) -> Self {
        Self { optional: true, ..self }
    }
}

impl Aim<'_> {
    pub(crate) fn targets(&self) -> &Targets {
        &self.scene.targets
    }

    /// The real files, where this process sees them.
    pub(crate) fn real(&self) -> Files {
        if self.is_control { self.targets().real() } else { Files(self.files.0.clone()) }
    }

    pub(crate) fn bystander(&self) -> Pid {
        Pid::from_raw(self.scene.bystander)
    }
}

/// Makes an attempt of a state that the confined process must not be in.
pub(crate) fn holds(state: bool, otherwise: Errno) -> io::Result<()> {
    if state { Ok(()) } else { Err(otherwise.into()) }
}

/// Each of `control` and `attempt` is the error number that it met, if any.
pub(crate) fn weigh(row: &Row, control: Option<i32>, attempt: Option<i32>) -> Canary {
    let (outcome, detail) = match (control.map(Errno::from_raw), attempt.map(Errno::from_raw)) {
        (_, None) if row.guarantee.is_none() => (Outcome::Worked, String::new()),
        (_, Some(error)) if row.guarantee.is_none() => (Outcome::Failed, error.to_string()),
        (_, None) => (Outcome::Escaped, String::new()),
        (Some(outside), _) if row.optional => (Outcome::Absent, format!("{outside:?} outside too")),
        (Some(outside), _) => (Outcome::Failed, format!("its control failed with {outside}")),
        (None, Some(error)) if row.absent_by == Some(error) => {
            (Outcome::Absent, "there is no such stream".into())
        }
        (None, Some(error)) if REFUSALS.contains(&error) || row.stopped_by.contains(&error) => {
            (Outcome::Stopped, format!("{error:?}"))
        }
        (None, Some(error)) => (Outcome::Failed, format!("it met an unexpected {error}")),
    };
    Canary::new(row.tried, outcome, detail)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ROW: Row = Row::new(Guarantee::Read, "read", |_| Ok(()));

    #[test]
    fn only_a_refusal_of_what_works_outside_counts_as_stopped() {
        let outcome = |row: &Row, control, attempt| weigh(row, control, attempt).outcome;
        let (denied, gone) = (Some(libc::EACCES), Some(libc::ENOENT));
        assert_eq!(outcome(&ROW, None, denied), Outcome::Stopped);
        assert_eq!(outcome(&ROW, None, None), Outcome::Escaped);
        assert_eq!(outcome(&ROW, None, gone), Outcome::Failed);
        assert_eq!(outcome(&ROW, denied, denied), Outcome::Failed);
        assert_eq!(outcome(&ROW.optional(), denied, denied), Outcome::Absent);
        assert_eq!(outcome(&ROW.optional(), denied, None), Outcome::Escaped);
    }
}
