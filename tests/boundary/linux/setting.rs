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
    /// `tests/kernels` narrows them by `BOUNDARY_SETTINGS`: to `native` on a slow machine with a
    /// real old kernel, and to `layered` where the base layer alone is rightly refused.
    pub(super) fn all() -> Vec<Self> {
        let mut all = vec![Self::layered(), Self::base(), Self::on(&["no-listener"])];
        match std::env::var("BOUNDARY_SETTINGS").ok().as_deref() {
            None => {
                all.extend((OLDEST_ABI..*HOST_ABI).map(|abi| Self { abi, ..Self::base() }));
                let hosts: [&[_]; 3] = [&[], &["container"], &["no-listener"]];
                all.extend(hosts.map(|host| Self { abi: OLDEST_ABI, ..Self::on(host) }));
                all.push(Self::on(&["half-granted"]));
            }
            Some("native") => {}
            Some("layered") => all.truncate(1),
            Some(other) => panic!("BOUNDARY_SETTINGS cannot be {other:?}"),
        }
        all
    }

    pub(super) fn has_namespaces(self) -> bool {
        self.namespaces && matches!(self.host, [] | ["no-listener"])
    }

    /// Whether a broker can act on the program's own descriptors.
    pub(super) fn has_copies(self) -> bool {
        self.has_broker() && !self.host.contains(&"container")
    }

    pub(super) fn has_broker(self) -> bool {
        !self.host.contains(&"no-listener")
    }
}
