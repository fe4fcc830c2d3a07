//! What one launch showed about its own boundary.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};

use super::{Guarantee, Policy, Provision, Room};

/// What one launch showed about its own boundary.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Proof {
    /// The version of this format: 1.
    pub version: u32,
    /// The system and processor, such as `linux-x86_64`.
    pub platform: String,
    /// The Landlock ABI whose rights were enforced, if any.
    pub landlock_abi: Option<u32>,
    /// The layers that were in place.
    pub layers: Vec<Layer>,
    /// One entry for each of [`Guarantee::ALL`].
    pub guarantees: Vec<Evidence>,
    /// One entry for each kind of room that the policy asked for.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub room: Vec<Provision>,
}

/// One part of a boundary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Layer {
    /// Linux's file access rules.
    Landlock,
    /// Linux's system call filter.
    Seccomp,
    /// The process that decides the calls which the filter cannot.
    Broker,
    /// Linux's user, mount, PID, IPC and network namespaces.
    Namespaces,
    /// macOS's sandbox.
    Seatbelt,
}

/// What is known of one guarantee.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Evidence {
    /// Which one.
    pub guarantee: Guarantee,
    /// Whether it holds.
    pub state: State,
    /// Whether the launch depends on it.
    pub required: bool,
    /// Whether the platform requires it and the policy waived it, proven or not.
    pub waived: bool,
    /// What supplies it, in words.
    pub mechanisms: Vec<String>,
    /// What was tried.
    pub canaries: Vec<Canary>,
    /// Why it is not proven, and what to do about that.
    pub gap: Option<Gap>,
}

/// Whether a guarantee holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum State {
    /// Its mechanisms are in place and each of its canaries went as it should.
    Proven,
    /// A mechanism is missing, or a canary did not go as it should.
    Unproven,
    /// The policy did not ask for it. Only `trace` can be off.
    Off,
}

/// One attempt that the confined process made before it became the program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Canary {
    /// What was tried, such as `read an outside file`.
    pub tried: String,
    /// How it went.
    pub outcome: Outcome,
    /// The error that stopped it, or what else was seen.
    pub detail: String,
}

/// How a [`Canary`] went.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Outcome {
    /// It worked outside the boundary and was stopped inside.
    Stopped,
    /// It has to work inside, and did.
    Worked,
    /// The host does not offer it even outside, or the launch has no such stream.
    Absent,
    /// It should have been stopped and was not.
    Escaped,
    /// It shows nothing: it failed where it has to work, or for an unexpected reason.
    Failed,
}

/// Why a guarantee is not proven.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gap {
    /// What is missing or went wrong.
    pub cause: String,
    /// What the user can do.
    pub cure: String,
}

/// What a platform put in place, before any canary is judged.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Enforcement {
    /// The Landlock ABI whose rights are enforced, if any.
    pub landlock_abi: Option<u32>,
    /// The layers that are in place.
    pub layers: Vec<Layer>,
    /// For each guarantee, its mechanisms or why it has none.
    pub supplies: BTreeMap<Guarantee, Result<Vec<String>, Gap>>,
    /// For each kind of room, that it is in place or why it is not.
    #[serde(default)]
    pub room: BTreeMap<Room, Result<(), Gap>>,
    /// What was checked of the room from outside the boundary.
    #[serde(default)]
    pub checks: Vec<(Room, Canary)>,
}

impl Proof {
    /// Weighs the canaries against what was enforced and what the policy requires.
    ///
    /// ```
    /// use oqx_policy::boundary::{Enforcement, Policy, Proof};
    ///
    /// // With no mechanism and no canary, nothing is proven.
    /// assert!(!Proof::new(&Policy::new(), Enforcement::default(), &[]).holds());
    /// ```
    pub fn new(policy: &Policy, enforced: Enforcement, canaries: &[(Guarantee, Canary)]) -> Self {
        Self::with_room(policy, enforced, canaries, &[])
    }

    /// As [`new`](Self::new), with the canaries of the room that was given.
    pub fn with_room(
        policy: &Policy,
        enforced: Enforcement,
        canaries: &[(Guarantee, Canary)],
        in_room: &[(Room, Canary)],
    ) -> Self {
        let Enforcement { landlock_abi, layers, mut supplies, mut room, checks } = enforced;
        let lacking = || Gap::new("this platform has no mechanism for it", "use Linux");
        let provide = |kind: Room| {
            let supply = room.remove(&kind).unwrap_or_else(|| Err(lacking()));
            let tried = in_room.iter().chain(&checks).filter(|(of, _)| *of == kind);
            Provision::new(kind, supply, tried.map(|(_, one)| one.clone()).collect())
        };
        let weigh = |&guarantee: &Guarantee| {
            let supply = supplies.remove(&guarantee).unwrap_or_else(|| Err(lacking()));
            let tried = canaries.iter().filter(|(of, _)| *of == guarantee);
            Evidence::new(policy, guarantee, supply, tried.map(|(_, one)| one.clone()).collect())
        };
        Self {
            version: 1,
            platform: format!("{}-{}", std::env::consts::OS, std::env::consts::ARCH),
            landlock_abi,
            layers,
            guarantees: Guarantee::ALL.iter().map(weigh).collect(),
            room: policy.rooms().iter().map(provide).collect(),
        }
    }

    /// Whether every required guarantee is proven.
    pub fn holds(&self) -> bool {
        self.missing().next().is_none()
    }

    /// Whether this guarantee is proven.
    pub fn proves(&self, guarantee: Guarantee) -> bool {
        self.guarantees.iter().any(|one| one.guarantee == guarantee && one.state == State::Proven)
    }

    /// Whether this kind of room was asked for and given.
    pub fn gives(&self, room: Room) -> bool {
        self.room.iter().any(|one| one.room == room && one.given)
    }

    /// Why this kind of room was not given, if it was asked for.
    pub fn withholds(&self, room: Room) -> Option<&Gap> {
        self.room.iter().find(|one| one.room == room)?.gap.as_ref()
    }

    /// The required guarantees that are not proven.
    pub fn missing(&self) -> impl Iterator<Item = &Evidence> {
        self.guarantees.iter().filter(|one| one.required && one.state != State::Proven)
    }

    /// The guarantees that the policy waived.
    pub fn waivers(&self) -> impl Iterator<Item = Guarantee> {
        self.guarantees.iter().filter(|one| one.waived).map(|one| one.guarantee)
    }
}

impl Evidence {
    fn new(
        policy: &Policy,
        guarantee: Guarantee,
        supply: Result<Vec<String>, Gap>,
        canaries: Vec<Canary>,
    ) -> Self {
        let (mechanisms, gap) = match supply {
            Ok(mechanisms) => (mechanisms, Gap::shown_by(&canaries)),
            Err(gap) => (Vec::new(), Some(gap)),
        };
        let required = policy.requires(guarantee);
        let (state, gap) = if guarantee == Guarantee::Trace && policy.watch().is_none() {
            (State::Off, Some(Gap::new("the policy asks for no trace", "ask for one")))
        } else {
            (if gap.is_none() { State::Proven } else { State::Unproven }, gap)
        };
        // Where a host never claimed an optional guarantee, its canaries have nothing to add.
        let canaries = if mechanisms.is_empty() && !guarantee.is_required() || state == State::Off {
            Vec::new()
        } else {
            canaries
        };
        let waived = guarantee.is_required() && !required;
        Self { guarantee, state, required, waived, mechanisms, canaries, gap }
    }
}

impl Canary {
    /// Records one attempt.
    pub fn new(tried: impl Into<String>, outcome: Outcome, detail: impl Into<String>) -> Self {
        Self { tried: tried.into(), outcome, detail: detail.into() }
    }
}

impl Outcome {
    /// Whether the canary went as it should.
    pub fn is_good(self) -> bool {
        match self {
            Self::Stopped | Self::Worked | Self::Absent => true,
            Self::Escaped | Self::Failed => false,
        }
    }
}

impl Gap {
    /// Both are phrases, with no full stop.
    pub fn new(cause: impl Into<String>, cure: impl Into<String>) -> Self {
        Self { cause: cause.into(), cure: cure.into() }
    }

    pub(super) fn shown_by(canaries: &[Canary]) -> Option<Self> {
        let with = |outcome| canaries.iter().find(|canary| canary.outcome == outcome);
        if let Some(Canary { tried, .. }) = with(Outcome::Escaped) {
            let cure = "narrow any grant that covers the temporary folders; \
                        if none does, report this with the output of `oqx probe`";
            Some(Self::new(format!("the confined process could {tried}"), cure))
        } else if let Some(Canary { tried, detail, .. }) = with(Outcome::Failed) {
            let cure = "see that the gateway is up, and that each granted path is on a native \
                        file system and open to this user without root's privileges";
            Some(Self::new(format!("the attempt to {tried} went wrong: {detail}"), cure))
        } else if with(Outcome::Stopped).or(with(Outcome::Worked)).is_none() {
            Some(Self::new("no canary could test it", "report this with the output of `oqx probe`"))
        } else {
            None
        }
    }
}

impl fmt::Display for Gap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}. Cure: {}", self.cause, self.cure)
    }
}

impl fmt::Display for Layer {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Landlock => "Landlock",
            Self::Seccomp => "seccomp",
            Self::Broker => "broker",
            Self::Namespaces => "namespaces",
            Self::Seatbelt => "Seatbelt",
        })
    }
}

impl fmt::Display for State {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Proven => "proven",
            Self::Unproven => "unproven",
            Self::Off => "off",
        })
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(match self {
            Self::Stopped => "stopped",
            Self::Worked => "worked",
            Self::Absent => "absent",
            Self::Escaped => "escaped",
            Self::Failed => "failed",
        })
    }
}
