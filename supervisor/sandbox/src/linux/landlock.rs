//! Landlock: every right that the kernel offers is denied, and the grants give some back.

use std::fs::File;
use std::io;
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::Path;

use landlock::{
    ABI, Access as _, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, NetPort, PathBeneath,
    RestrictSelfError, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr, RulesetError,
    Scope, make_bitflags,
};
use oqx_policy::boundary::{Access, Layer, Rights, Room, Rooms, Stack};

use super::room::{controlling_terminal, stores};
use super::streams::{Standard, is_memory_file};
use crate::plan::Plan;
use crate::resolve::{Resolved, open_resolved};
use crate::step::{At, Failure, LandlockStep, LauncherStep, Quoted};
use crate::switches::Part;

/// A ruleset that is not yet in force.
pub(super) struct Rules {
    ruleset: RulesetCreated,
    abi: ABI,
}

impl Rules {
    /// The rules for the host's files. They follow the file and not its path, so they can be made
    /// before the new root is there. `None` for a launch without Landlock.
    pub(super) fn begin(plan: &Plan, stack: &Stack) -> Result<Option<Self>, Failure> {
        let Some(abi) = stack.landlock.clone().ok().filter(|_| plan.switches.keeps(Part::Landlock))
        else {
            return Ok(None);
        };
        let (abi, room) = (ABI::from(abi as i32), plan.given(stack));
        let mut rules =
            Self { ruleset: enforced(deny_all(abi, room), LandlockStep::MakeRuleset)?, abi };
        let mut granted: Vec<(&Path, BitFlags<AccessFs>)> = Vec::new();
        for both @ (grant, access) in &plan.grants {
            let rights = rights(*access) | socket_rights(room, plan.is_scratch(both));
            if !granted.contains(&(&grant.real, rights)) && !is_made_inside(plan, grant, room) {
                rules = rules.add(&grant.real, grant.is_folder, rights)?;
                granted.push((&grant.real, rights));
            }
        }
        Ok(Some(rules))
    }

    fn add(
        self,
        path: &Path,
        is_folder: bool,
        rights: BitFlags<AccessFs>,
    ) -> Result<Self, Failure> {
        let Self { ruleset, abi } = self;
        let known = if is_folder { AccessFs::from_all(abi) } else { AccessFs::from_file(abi) };
        let opened = open_resolved(path).at(LauncherStep::OpenGrant(Quoted::new(path)))?;
        let added =
            ruleset.add_rule(PathBeneath::new(opened, rights & known)).map_err(io::Error::other);
        Ok(Self { ruleset: added.at(LauncherStep::Grant(Quoted::new(path)))?, abi })
    }

    /// Adds the rules for the room and the streams, and puts them all in force.
    pub(super) fn enforce(mut self, plan: &Plan, stack: &Stack) -> Result<(), Failure> {
        for (path, is_folder, rights) in room_rules(plan, stack, plan.given(stack)) {
            self = self.add(path, is_folder, rights)?;
        }
        restrict(self, plan, stack)
    }
}

fn restrict(Rules { mut ruleset, abi }: Rules, plan: &Plan, stack: &Stack) -> Result<(), Failure> {
    let room = plan.given(stack);
    for rule in Standard::ALL.into_iter().filter_map(|place| stream_rule(place, abi)) {
        ruleset = enforced(ruleset.add_rule(rule), LandlockStep::GrantStreams)?;
    }
    // With no broker, the program connects by itself.
    let dials_gateway = !stack.has(Layer::Broker) && !room.has(Room::Loopback);
    if let Some((gateway, _)) = plan.gateway.filter(|_| dials_gateway && abi >= ABI::V4) {
        let rule = NetPort::new(gateway.port(), AccessNet::ConnectTcp);
        ruleset = enforced(ruleset.add_rule(rule), LandlockStep::GrantPort)?;
    }
    if abi >= ABI::V7 {
        // Otherwise every launch's canaries would fill the host's audit log with denials.
        ruleset = enforced(ruleset.log_same_exec(false), LandlockStep::QuietLog)?;
    }
    let restricted = ruleset.restrict_self();
    let step =
        match &restricted {
            Err(RulesetError::RestrictSelf(RestrictSelfError::RestrictSelfCall {
                source, ..
            })) if source.raw_os_error() == Some(libc::E2BIG) => LandlockStep::Nest,
            _ => LandlockStep::Enforce,
        };
    enforced(restricted, step).map(drop)
}

fn enforced<T>(result: Result<T, RulesetError>, step: LandlockStep) -> Result<T, Failure> {
    result.map_err(io::Error::other).at(step)
}

/// Whether the new root may have another file at this path than the host has.
fn is_made_inside(plan: &Plan, grant: &Resolved, room: Rooms) -> bool {
    plan.is_copied(grant, room) || grant.real.starts_with("/proc")
}

/// Each path that the room adds, whether it is a folder, and its rights.
fn room_rules<'a>(
    plan: &'a Plan,
    stack: &Stack,
    room: Rooms,
) -> Vec<(&'a Path, bool, BitFlags<AccessFs>)> {
    let all = rights(Access::Write) | socket_rights(room, true);
    let store = |folder| match plan.guard_of(folder) {
        Some(_) => (folder, true, all & !AccessFs::WriteFile),
        None => (folder, true, all),
    };
    let mut rules: Vec<_> = stores(room).map(store).collect();
    for (grant, access) in plan.grants.iter().filter(|(it, _)| is_made_inside(plan, it, room)) {
        let sockets = socket_rights(room, plan.is_copied(grant, room));
        rules.push((&grant.real, grant.is_folder, rights(*access) | sockets));
    }
    let has_own_set = stack.has(Layer::Namespaces) || !plan.switches.keeps(Part::Room);
    if let Some(terminals) = Room::Ptys.folder().filter(|_| room.has(Room::Ptys) && has_own_set) {
        rules.push((terminals, true, rights(Access::Device) | AccessFs::ReadDir));
        // A terminal that was handed over one way could become the controlling one, which this
        // opens both ways.
        if !Standard::holds_terminal() {
            rules.extend(controlling_terminal().map(|it| (it, false, rights(Access::Device))));
        }
    }
    rules
}

/// With no loopback the broker binds, and relies on the program being unable to move a socket.
fn socket_rights(room: Rooms, is_own: bool) -> BitFlags<AccessFs> {
    let binds = is_own && room.has(Room::Sockets) && room.has(Room::Loopback);
    if binds { AccessFs::MakeSock.into() } else { BitFlags::empty() }
}

/// Lets the calling thread make a socket's file under `folder` and nowhere else.
pub(super) fn keep_sockets_within(folder: impl AsFd) -> Result<(), RulesetError> {
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let ruleset = strict.handle_access(AccessFs::MakeSock)?.create()?;
    ruleset.add_rule(PathBeneath::new(folder, AccessFs::MakeSock))?.restrict_self().map(drop)
}

fn deny_all(abi: ABI, room: Rooms) -> Result<RulesetCreated, RulesetError> {
    // The crate's default is to enforce what it can and say nothing of the rest.
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let mut ruleset = strict.handle_access(AccessFs::from_all(abi))?;
    // On a loopback of its own, any port leads only to the program itself or to the relay.
    if abi >= ABI::V4 && !room.has(Room::Loopback) {
        ruleset = ruleset.handle_access(AccessNet::from_all(abi))?;
    }
    if abi >= ABI::V6 {
        ruleset = ruleset.scope(Scope::from_all(abi))?;
    }
    ruleset.create()
}

fn rights(access: Access) -> BitFlags<AccessFs> {
    let Rights { read, execute, change, link, device } = access.rights();
    let changing = make_bitflags!(AccessFs::{
        WriteFile | Truncate | MakeReg | MakeDir | MakeFifo | RemoveFile | RemoveDir | Refer
    });
    let each = [
        (read, make_bitflags!(AccessFs::{ReadFile | ReadDir})),
        (execute, make_bitflags!(AccessFs::{Execute})),
        (change, changing),
        (link, make_bitflags!(AccessFs::{MakeSym})),
        (device, make_bitflags!(AccessFs::{ReadFile | WriteFile | Truncate | IoctlDev})),
    ];
    let mut given = BitFlags::empty();
    for (is_given, rights) in each {
        if is_given {
            given |= rights;
        }
    }
    given
}

/// `/dev/stderr` and its like open the stream's file anew. That is granted in the stream's direction.
fn stream_rule(place: Standard, abi: ABI) -> Option<PathBeneath<File>> {
    let stream = place.copy().ok().filter(|stream| !is_memory_file(stream))?;
    let kind = stream.metadata().ok()?.file_type();
    let rights = match place {
        Standard::Input => make_bitflags!(AccessFs::{ReadFile | IoctlDev}),
        Standard::Output | Standard::Error => {
            make_bitflags!(AccessFs::{WriteFile | Truncate | IoctlDev})
        }
    };
    let takes_rule = kind.is_file() || kind.is_char_device() || kind.is_block_device();
    takes_rule.then(|| PathBeneath::new(stream, rights & AccessFs::from_file(abi)))
}
