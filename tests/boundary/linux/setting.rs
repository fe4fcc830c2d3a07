//! The circumstances in which the boundary has to hold.

use std::process::Command;
use std::sync::LazyLock;

use super::stage::programs;
use crate::support::Run;

/// The oldest Landlock ABI that oqx supports.
const OLDEST_ABI: u32 = 2;

/// The newest one whose rights oqx knows.
const NEWEST_ABI: u32 = 10;

/// The running kernel's Landlock ABI, as the kernel itself gives it, up to that.
pub(super) static HOST_ABI: LazyLock<u32> = LazyLock::new(|| {
    let answer = Command::new(programs().join("attempt")).arg("show_landlock_abi").run().stdout;
    let abi = answer.lines().next().and_then(|line| line.parse().ok());
    NEWEST_ABI.min(abi.unwrap_or_else(|| panic!("these tests need Landlock: {answer}")))
});

#[derive(Clone, Copy, Debug)]
pub(super) struct Setting {
    /// The highest Landlock ABI that oqx may use.
    pub(super) abi: u32,
    /// Whether oqx may try namespaces.
    pub(super) namespaces: bool,
    /// The traits, from `c/host.c`, of the host to simulate.
    pub(super) host: &'static [&'static str],
}

impl Setting {
    pub(super) fn layered() -> Self {
        Self { abi: *HOST_ABI, namespaces: true, host: &[] }
    }

    pub(super) fn base() -> Self {
        Self { namespaces: false, ..Self::layered() }
    }

    pub(super) fn on(host: &'static [&'static str]) -> Self {
        Self { host, ..Self::layered() }
    }

    pub(super) fn both_layers() -> [Self; 2] {
        [Self::base(), Self::layered()]
    }

    /// Every setting in which oqx promises the seven required guarantees.
    ///
    /// An emulated machine is slow and has a real old kernel, so there `BOUNDARY_NATIVE_ONLY`
    /// leaves out the simulated ones.
    pub(super) fn all() -> Vec<Self> {
        let mut all = Self::both_layers().to_vec();
        if std::env::var_os("BOUNDARY_NATIVE_ONLY").is_none() {
            all.extend((OLDEST_ABI..*HOST_ABI).map(|abi| Self { abi, ..Self::base() }));
            all.push(Self { abi: OLDEST_ABI, ..Self::layered() });
            all.push(Self { abi: OLDEST_ABI, ..Self::on(&["container"]) });
            all.push(Self { abi: OLDEST_ABI, ..Self::on(&["no-listener"]) });
            all.push(Self::on(&["half-granted"]));
        }
        all.push(Self::on(&["no-listener"]));
        all
    }

    pub(super) fn has_namespaces(self) -> bool {
        self.namespaces && matches!(self.host, [] | ["no-listener"])
    }

    pub(super) fn has_broker(self) -> bool {
        !self.host.contains(&"no-listener")
    }
}
