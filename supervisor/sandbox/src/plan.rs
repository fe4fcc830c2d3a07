//! A policy checked against this host: all that the keeper needs to know.

use std::ffi::{OsStr, OsString};
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

use oqx_policy::boundary::{Access, Grant, Limits, Policy, Reach, Rooms, Watch, raw_path};
use oqx_probes::{Planted, Scene};
use serde::{Deserialize, Serialize};

use crate::Error;
use crate::resolve::Resolved;
use crate::step::{At, SupervisorStep};
use crate::switches::Switches;

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Plan {
    /// The policy's grants that exist, and the one that the canaries need.
    pub(crate) grants: Vec<(Resolved, Access)>,
    /// The folder of the canaries' files, which holds that last grant.
    #[serde(with = "raw_path")]
    pub(crate) shown: PathBuf,
    pub(crate) temporary: Vec<Resolved>,
    pub(crate) folder: Resolved,
    pub(crate) variables: Vec<(OsString, OsString)>,
    pub(crate) gateway: Option<(SocketAddr, Reach)>,
    pub(crate) watch: Option<Watch>,
    pub(crate) private_output: bool,
    pub(crate) limits: Limits,
    /// The room that is asked for. The layers of a launch decide how much of it is given.
    pub(crate) room: Rooms,
    pub(crate) switches: Switches,
    /// A random number that tells this launch's processes from all others.
    pub(crate) mark: u64,
}

/// All that the launcher needs to know.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Brief {
    pub(crate) plan: Plan,
    pub(crate) scene: Scene,
}

impl Plan {
    pub(crate) fn new(
        policy: &Policy,
        switches: Switches,
        mark: u64,
    ) -> Result<(Self, Planted), Error> {
        check_values(policy)?;
        let grants = policy.grants().iter().filter_map(|grant| resolve_grant(grant).transpose());
        let mut grants = grants.collect::<Result<Vec<_>, _>>()?;
        for path in policy.protected() {
            check_protected(path, &grants)?;
        }
        let folder = resolve(policy.folder())?;
        let is_granted =
            |path: &Path| grants.iter().any(|(grant, _)| path.starts_with(&grant.real));
        let planted = Planted::new(policy, is_granted).at(SupervisorStep::Plant)?;
        grants.push((resolve(&planted.targets().readable())?, Access::Read));
        let temporary = policy.temporary_folders().iter().map(|folder| resolve(folder));
        let plan = Self {
            grants,
            shown: planted.targets().shown(),
            temporary: temporary.collect::<Result<_, _>>()?,
            folder,
            variables: policy.variables().clone().into_iter().collect(),
            gateway: policy.way_out(),
            watch: policy.watch(),
            private_output: policy.has_private_output(),
            limits: policy.limits(),
            room: policy.rooms(),
            switches,
            mark,
        };
        Ok((plan, planted))
    }
}

fn resolve(path: &Path) -> Result<Resolved, Error> {
    Resolved::new(path).map_err(|source| Error::Path { path: path.to_owned(), source })
}

fn resolve_grant(grant: &Grant) -> Result<Option<(Resolved, Access)>, Error> {
    match resolve(&grant.path) {
        Err(_) if grant.system => Ok(None),
        resolved => Ok(Some((resolved?, grant.access))),
    }
}

fn check_values(policy: &Policy) -> Result<(), Error> {
    let has = |text: &OsStr, byte| text.as_encoded_bytes().contains(&byte);
    for (name, value) in policy.variables() {
        if name.is_empty() || has(name, b'=') || has(name, 0) || has(value, 0) {
            let why = "a name must not be empty or hold `=`, and neither part may hold NUL";
            return Err(Error::Invalid(format!("cannot set the variable {name:?}: {why}")));
        }
    }
    if policy.limits().scratch.is_some_and(|bytes| bytes < 1 << 20) {
        return Err(Error::Invalid("the total for scratch space must be 1 MiB or more".into()));
    }
    if policy.limits().total_memory.is_some_and(|bytes| bytes < 16 << 20) {
        return Err(Error::Invalid("the total for memory must be 16 MiB or more".into()));
    }
    match policy.way_out() {
        Some((address, _)) if !address.ip().is_loopback() => {
            Err(Error::Invalid(format!("the gateway must be on loopback, and {address} is not")))
        }
        _ => Ok(()),
    }
}

/// Replacing a link on the way to a path is as good as changing the path. A scratch folder may lie
/// within a protected one, since that is where its owner keeps such things.
fn check_protected(path: &Path, grants: &[(Resolved, Access)]) -> Result<(), Error> {
    let protected = Resolved::once_made(path)
        .map_err(|source| Error::Path { path: path.to_owned(), source })?;
    let overlaps = |(grant, access): &&(Resolved, Access)| {
        let covers = protected.places().any(|place| place.starts_with(&grant.real));
        let lies_within = grant.real.starts_with(&protected.real);
        access.writes() && (covers || lies_within && *access != Access::Scratch)
    };
    match grants.iter().find(overlaps) {
        Some((grant, _)) => Err(Error::Protected { grant: grant.real.clone(), path: path.into() }),
        None => Ok(()),
    }
}
