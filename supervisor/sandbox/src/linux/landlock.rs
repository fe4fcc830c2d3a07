//! Landlock: every right that the kernel offers is denied, and the grants give some back.

use std::fs::File;
use std::io;
use std::os::unix::fs::FileTypeExt;

use landlock::{
    ABI, Access as _, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, NetPort, PathBeneath,
    RestrictSelfError, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr, RulesetError,
    Scope, make_bitflags,
};
use oqx_policy::boundary::{Access, Rights};

use super::streams::{Standard, is_memory_file};
use crate::plan::Plan;
use crate::resolve::open_resolved;
use crate::step::{At, Failure, LandlockStep, LauncherStep, Quoted};

/// `dials_gateway` is for a host with no broker, where the program connects by itself.
pub(super) fn restrict(plan: &Plan, abi: u32, dials_gateway: bool) -> Result<(), Failure> {
    let abi = ABI::from(abi as i32);
    let mut ruleset = enforced(deny_all(abi), LandlockStep::MakeRuleset)?;
    for (grant, access) in &plan.grants {
        let known =
            if grant.is_folder { AccessFs::from_all(abi) } else { AccessFs::from_file(abi) };
        let path = &grant.real;
        let opened = open_resolved(path).at(LauncherStep::OpenGrant(Quoted::new(path)))?;
        let rule = PathBeneath::new(opened, rights(*access) & known);
        let added = ruleset.add_rule(rule).map_err(io::Error::other);
        ruleset = added.at(LauncherStep::Grant(Quoted::new(path)))?;
    }
    for rule in Standard::ALL.into_iter().filter_map(|place| stream_rule(place, abi)) {
        ruleset = enforced(ruleset.add_rule(rule), LandlockStep::GrantStreams)?;
    }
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

fn deny_all(abi: ABI) -> Result<RulesetCreated, RulesetError> {
    // The crate's default is to enforce what it can and say nothing of the rest.
    let strict = Ruleset::default().set_compatibility(CompatLevel::HardRequirement);
    let mut ruleset = strict.handle_access(AccessFs::from_all(abi))?;
    if abi >= ABI::V4 {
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
