//! Which layers a launch on Linux has, and what they supply.

use super::{Enforcement, Gap, Guarantee, Layer, Room, Rooms};

const GET_LANDLOCK: &str = "use Linux 5.19 or later with `landlock` in its `lsm=` boot parameter, \
                            and outside any sandbox or container that refuses Landlock's calls";
const GET_NAMESPACES: &str = "allow unprivileged user namespaces (on Ubuntu, by an AppArmor \
                              profile for oqx)";
const GET_BROKER: &str =
    "run oqx outside any other sandbox, with kernel.yama.ptrace_scope at 0 or 1";
const GET_COPIES: &str =
    "let the container call pidfd_getfd, as Docker's --cap-add SYS_PTRACE does";

/// Each of Linux's layers, or why it is missing. The filters are not here: no launch goes without.
///
/// ```
/// use oqx_policy::boundary::{Guarantee, Layer, Stack};
///
/// let mut stack = Stack { landlock: Ok(6), namespaces: Ok(()), broker: Ok(()), copies: Ok(()) };
/// stack.give_up(Layer::Namespaces, "the host forbids them".into());
/// let supplies = stack.enforcement().supplies;
/// assert!(supplies[&Guarantee::Read].is_ok() && supplies[&Guarantee::Hide].is_err());
/// ```
#[derive(Clone, Debug)]
pub struct Stack {
    /// Landlock, with the ABI to use.
    pub landlock: Result<u32, String>,
    /// The namespaces.
    pub namespaces: Result<(), String>,
    /// The broker.
    pub broker: Result<(), String>,
    /// The broker's leave to copy a descriptor of the program's, and so to act on it.
    pub copies: Result<(), String>,
}

impl Stack {
    /// Gives up a layer that the host refused. Returns false if there was none to give up.
    pub fn give_up(&mut self, layer: Layer, why: String) -> bool {
        match layer {
            Layer::Landlock => std::mem::replace(&mut self.landlock, Err(why)).is_ok(),
            Layer::Namespaces => std::mem::replace(&mut self.namespaces, Err(why)).is_ok(),
            Layer::Broker => std::mem::replace(&mut self.broker, Err(why)).is_ok(),
            Layer::Seccomp | Layer::Seatbelt => false,
        }
    }

    /// What these layers supply.
    pub fn enforcement(&self) -> Enforcement {
        let layers = [Layer::Landlock, Layer::Seccomp, Layer::Broker, Layer::Namespaces];
        Enforcement {
            landlock_abi: self.landlock.clone().ok(),
            layers: layers.into_iter().filter(|layer| self.has(*layer)).collect(),
            supplies: Guarantee::ALL.iter().map(|&it| (it, self.supply(it))).collect(),
            room: Room::ALL.iter().map(|&it| (it, self.room(it))).collect(),
            checks: Vec::new(),
        }
    }

    /// Whether this layer is in place.
    pub fn has(&self, layer: Layer) -> bool {
        match layer {
            Layer::Landlock => self.landlock.is_ok(),
            Layer::Namespaces => self.namespaces.is_ok(),
            Layer::Broker => self.broker.is_ok(),
            Layer::Seccomp => true,
            Layer::Seatbelt => false,
        }
    }

    /// Which of the room that is `asked` for these layers can give.
    pub fn gives(&self, asked: Rooms) -> Rooms {
        asked.iter().filter(|room| self.room(*room).is_ok()).collect()
    }

    fn room(&self, room: Room) -> Result<(), Gap> {
        let copying = || {
            let why = self.copies.as_ref().err()?;
            Some(Gap::new(format!("the broker cannot copy a descriptor ({why})"), GET_COPIES))
        };
        let gap = match room {
            Room::Tmp | Room::Shm | Room::Quota | Room::Loopback => self.gap(Guarantee::Hide),
            // Either can make them: the namespaces a set of their own, the broker one at a time.
            Room::Ptys => self.gap(Guarantee::Network),
            Room::Proc => self.gap(Guarantee::Trace),
            Room::Sockets | Room::Watches => self.gap(Guarantee::Trace).or_else(copying),
            // It needs no layer, and the keeper says whether it got a cgroup.
            Room::Memory => None,
        };
        gap.map_or(Ok(()), Err)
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
            Guarantee::Trace => (&[Broker], &[]),
        };
        if let Some(gap) = self.gap(guarantee) {
            return Err(gap);
        }
        let present = layers.iter().filter(|layer| self.has(**layer)).map(Layer::to_string);
        Ok(others.iter().map(ToString::to_string).chain(present).collect())
    }

    /// What no canary can make up for.
    fn gap(&self, guarantee: Guarantee) -> Option<Gap> {
        match guarantee {
            // Landlock also keeps other terminals, and other processes' memory in /proc, closed.
            Guarantee::Read | Guarantee::Write | Guarantee::Ipc | Guarantee::Process => {
                let why = self.landlock.as_ref().err()?;
                Some(Gap::new(format!("Landlock is missing: {why}"), GET_LANDLOCK))
            }
            Guarantee::Network | Guarantee::Lifetime => {
                let broker = self.broker.as_ref().err()?;
                let namespaces = self.namespaces.as_ref().err()?;
                Some(Gap::new(
                    format!(
                        "there is no broker ({broker}) and there are no namespaces ({namespaces})"
                    ),
                    format!("{GET_BROKER}, or {GET_NAMESPACES}"),
                ))
            }
            Guarantee::Hide => {
                let why = self.namespaces.as_ref().err()?;
                Some(Gap::new(format!("there are no namespaces ({why})"), GET_NAMESPACES))
            }
            Guarantee::Trace => {
                let why = self.broker.as_ref().err()?;
                Some(Gap::new(format!("there is no broker ({why})"), GET_BROKER))
            }
            Guarantee::Inherit => None,
        }
    }
}
