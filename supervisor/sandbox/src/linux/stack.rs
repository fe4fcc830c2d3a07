//! Which layers a launch tries first.

use nix::errno::Errno;
use oqx_policy::boundary::Stack;

use crate::plan::Plan;
use crate::sys;

/// Under ABI 1 no file can be moved between folders, and its kernels' broker can be interrupted.
const OLDEST_ABI: u32 = 2;
/// The last ABI whose rights the `landlock` crate knows.
const NEWEST_ABI: u32 = 10;

pub(super) fn fullest(plan: &Plan) -> Stack {
    let unless = |off, why: &str| if off { Err(why.to_owned()) } else { Ok(()) };
    let grants_all = plan.grants.iter().any(|(grant, _)| grant.real.parent().is_none());
    Stack {
        landlock: landlock_abi(plan.switches.landlock_abi),
        namespaces: unless(plan.switches.no_namespaces, "OQX_NAMESPACES is off")
            .and(unless(grants_all, "the whole file system is granted")),
        broker: unless(plan.switches.no_broker, "it is switched off"),
        copies: sys::linux::can_copy_descriptors().map_err(|error| error.to_string()),
    }
}

fn landlock_abi(most: Option<u32>) -> Result<u32, String> {
    let offered = match sys::linux::landlock_abi() {
        Ok(offered) => Ok(offered),
        Err(Errno::ENOSYS) => Err("this kernel was built without it, or a filter hides it".into()),
        Err(Errno::EOPNOTSUPP) => Err("this kernel has it, but it was not enabled at boot".into()),
        Err(other) => Err(format!("another sandbox or a container refuses it ({other})")),
    }?;
    match most {
        Some(most @ ..OLDEST_ABI) => Err(format!("OQX_LANDLOCK_ABI is {most}, and 2 is needed")),
        _ if offered < OLDEST_ABI => Err(format!("this kernel has ABI {offered}, and 2 is needed")),
        _ => Ok(offered.min(NEWEST_ABI).min(most.unwrap_or(u32::MAX))),
    }
}
