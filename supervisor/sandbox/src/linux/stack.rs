//! Which layers a launch has, and what they supply.

use nix::errno::Errno;
use oqx_policy::boundary::{Enforcement, Gap, Guarantee, Layer};

use crate::plan::Plan;
use crate::sys;

/// Under ABI 1 no file can be moved between folders, and its kernels' broker can be interrupted.
const OLDEST_ABI: u32 = 2;
/// The last ABI whose rights the `landlock` crate knows.
const NEWEST_ABI: u32 = 10;

const GET_LANDLOCK: &str = "use Linux 5.19 or later with `landlock` in its `lsm=` boot parameter, \
                            and outside any sandbox or container that refuses Landlock's calls";
const GET_NAMESPACES: &str = "allow unprivileged user namespaces (on Ubuntu, by an AppArmor \
                              profile for oqx)";
const GET_BROKER: &str =
    "run oqx outside any other sandbox, with kernel.yama.ptrace_scope at 0 or 1";

/// Each layer, or why it is missing. The filter is not here: no launch goes without it.
#[derive(Clone)]
pub(super) struct Stack {
    /// With the ABI to use.
    pub(super) landlock: Result<u32, String>,
    pub(super) namespaces: Result<(), String>,
    pub(super) broker: Result<(), String>,
}

impl Stack {
    /// The layers to try first.
    pub(super) fn fullest(plan: &Plan) -> Self {
        let unless = |off, why: &str| if off { Err(why.to_owned()) } else { Ok(()) };
        let grants_all = plan.grants.iter().any(|(grant, _)| grant.real.parent().is_none());
        Self {
            landlock: landlock_abi(plan.switches.landlock_abi),
            namespaces: unless(plan.switches.no_namespaces, "OQX_NAMESPACES is off")
                .and(unless(grants_all, "the whole file system is granted")),
            broker: unless(plan.switches.no_broker, "it is switched off"),
        }
    }

    /// Gives up a layer that the host refused. Returns false if there was none to give up.
    pub(super) fn give_up(&mut self, layer: Layer, why: String) -> bool {
        match layer {
            Layer::Landlock => std::mem::replace(&mut self.landlock, Err(why)).is_ok(),
            Layer::Namespaces => std::mem::replace(&mut self.namespaces, Err(why)).is_ok(),
            Layer::Broker => std::mem::replace(&mut self.broker, Err(why)).is_ok(),
            _ => false,
        }
    }

    pub(super) fn enforcement(&self) -> Enforcement {
        let layers = [Layer::Landlock, Layer::Seccomp, Layer::Broker, Layer::Namespaces];
        Enforcement {
            landlock_abi: self.landlock.clone().ok(),
            layers: layers.into_iter().filter(|layer| self.has(*layer)).collect(),
            supplies: Guarantee::ALL.iter().map(|&it| (it, self.supply(it))).collect(),
        }
    }

    pub(super) fn has(&self, layer: Layer) -> bool {
        match layer {
            Layer::Landlock => self.landlock.is_ok(),
            Layer::Namespaces => self.namespaces.is_ok(),
            Layer::Broker => self.broker.is_ok(),
            _ => true,
        }
    }

    fn supply(&self, guarantee: Guarantee) -> Result<Vec<String>, Gap> {
        use Layer::{Broker, Landlock, Namespaces, Seccomp};
        let (layers, others): (&[Layer], &[&str]) = match guarantee {
            Guarantee::Read => (&[Landlock, Seccomp, Namespaces], &[]),
            Guarantee::Write => (&[Landlock, Seccomp, Broker, Namespaces], &[]),
            Guarantee::Network => (&[Seccomp, Broker, Namespaces], &[]),
            Guarantee::Ipc => (&[Seccomp, Landlock, Namespaces], &["new session"]),
            Guarantee::Process => (&[Seccomp, Landlock, Broker, Namespaces], &["no capabilities"]),
            Guarantee::Inherit => (&[], &["launcher"]),
            Guarantee::Lifetime => (&[Broker, Namespaces], &["keeper"]),
            Guarantee::Hide => (&[Namespaces], &[]),
            _ => (&[Broker], &[]),
        };
        if let Some(gap) = self.gap(guarantee) {
            return Err(gap);
        }
        let present = layers.iter().filter(|layer| self.has(**layer)).map(Layer::to_string);
        Ok(others.iter().map(ToString::to_string).chain(present).collect())
    }

    /// What no canary can make up for.
    fn gap(&self, guarantee: Guarantee) -> Option<Gap> {
        use Guarantee::{Hide, Ipc, Lifetime, Network, Process, Read, Trace, Write};
        match (guarantee, &self.landlock, &self.namespaces, &self.broker) {
            // Landlock also keeps other terminals, and other processes' memory in /proc, closed.
            (Read | Write | Ipc | Process, Err(why), _, _) => {
                Some(Gap::new(format!("Landlock is missing: {why}"), GET_LANDLOCK))
            }
            (Network | Lifetime, _, Err(namespaces), Err(broker)) => Some(Gap::new(
                format!("there is no broker ({broker}) and there are no namespaces ({namespaces})"),
                format!("{GET_BROKER}, or {GET_NAMESPACES}"),
            )),
            (Hide, _, Err(why), _) => {
                Some(Gap::new(format!("there are no namespaces ({why})"), GET_NAMESPACES))
            }
            (Trace, _, _, Err(why)) => {
                Some(Gap::new(format!("there is no broker ({why})"), GET_BROKER))
            }
            _ => None,
        }
    }
}

fn landlock_abi(most: Option<u32>) -> Result<u32, String> {
    let offered = sys::linux::landlock_abi().map_err(|error| match error {
        Errno::ENOSYS => "this kernel was built without it, or a filter hides it".to_owned(),
        Errno::EOPNOTSUPP => "this kernel has it, but it was not enabled at boot".to_owned(),
        other => format!("another sandbox or a container refuses it ({other})"),
    })?;
    match most {
        Some(most @ ..OLDEST_ABI) => Err(format!("OQX_LANDLOCK_ABI is {most}, and 2 is needed")),
        _ if offered < OLDEST_ABI => Err(format!("this kernel has ABI {offered}, and 2 is needed")),
        _ => Ok(offered.min(NEWEST_ABI).min(most.unwrap_or(u32::MAX))),
    }
}
