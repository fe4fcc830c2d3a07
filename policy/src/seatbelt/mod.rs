//! The Seatbelt profile for macOS, as text and parameters for `sandbox-exec`.
//!
//! No path is ever written into the text, so no file name can change a rule.

#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use crate::boundary::{Access, Enforcement, Gap, Guarantee, Layer, Reach};

const BASE: &str = include_str!("base.sb");
const LAST: &str = include_str!("last.sb");

/// A path that Seatbelt cannot be given exactly.
#[derive(Debug, thiserror::Error)]
#[error("{0:?} cannot be granted: Seatbelt takes only absolute UTF-8 paths")]
pub struct UnfitPath(PathBuf);

/// A deny-default profile, and what has been allowed in it.
///
/// ```
/// use oqx_policy::boundary::Access;
/// use oqx_policy::seatbelt::Profile;
///
/// let mut profile = Profile::default();
/// profile.grant("/Users/me/project".as_ref(), Access::Read)?;
/// assert!(profile.arguments().contains(&"-DP0=/Users/me/project".to_owned()));
/// # Ok::<(), oqx_policy::seatbelt::UnfitPath>(())
/// ```
#[derive(Debug, Default)]
pub struct Profile {
    rules: Vec<String>,
    /// These follow all `rules`, so that no later grant undoes one.
    denials: Vec<String>,
    /// The value of parameter `P0`, `P1` and so on.
    paths: Vec<String>,
    passable: BTreeSet<PathBuf>,
}

impl Profile {
    /// Allows `access` to `real`. Rules see resolved paths, so it must hold no link.
    pub fn grant(&mut self, real: &Path, access: Access) -> Result<(), UnfitPath> {
        let path = self.parameter(real)?;
        let tree = format!("(subpath {path})");
        self.allow("file-read* file-clone", &tree);
        if access.executes() {
            self.allow("process-exec", &tree);
        }
        match access {
            Access::Read | Access::Execute => self.allow("file-map-executable", &tree),
            Access::Write => self.allow("file-map-executable file-write* file-link", &tree),
            Access::Scratch => self.allow(
                "file-write* file-link",
                &format!("(require-all {tree} (require-not (vnode-type SYMLINK)))"),
            ),
            Access::Device => self.allow("file-write-data", &format!("(literal {path})")),
        }
        if access.writes() {
            // `subpath` covers the granted path itself. Were that replaced by a link, the next
            // run with the same grant would be given the link's target.
            self.denials.push(format!("(deny file-write-unlink (literal {path}))"));
        }
        real.parent().map_or(Ok(()), |parent| self.pass_through(parent))
    }

    /// Allows looking at a folder or link that leads to a grant, and at its ancestors.
    pub fn pass_through(&mut self, path: &Path) -> Result<(), UnfitPath> {
        for step in path.ancestors() {
            if self.passable.insert(step.into()) {
                let step = self.parameter(step)?;
                self.allow("file-read-metadata", &format!("(literal {step})"));
            }
        }
        Ok(())
    }

    /// Allows the size and modes of a terminal that is a standard stream to be read and set.
    pub fn terminal(&mut self, device: &Path) -> Result<(), UnfitPath> {
        let device = self.parameter(device)?;
        self.allow("file-ioctl file-read-metadata", &format!("(literal {device})"));
        Ok(())
    }

    /// Allows TCP to this port of `localhost`, which is both 127.0.0.1 and ::1.
    pub fn gateway(&mut self, port: u16) {
        self.allow("network-outbound", &format!("(remote tcp \"localhost:{port}\")"));
    }

    /// The arguments of `sandbox-exec` that come before the command.
    pub fn arguments(&self) -> Vec<String> {
        let definitions = self.paths.iter().enumerate().map(|(n, path)| format!("-DP{n}={path}"));
        let text =
            format!("{BASE}\n{}\n{}\n{LAST}", self.rules.join("\n"), self.denials.join("\n"));
        ["-p".into(), text].into_iter().chain(definitions).chain(["--".into()]).collect()
    }

    fn allow(&mut self, operations: &str, filter: &str) {
        self.rules.push(format!("(allow {operations} {filter})"));
    }

    fn parameter(&mut self, path: &Path) -> Result<String, UnfitPath> {
        let text = path.to_str().filter(|_| path.is_absolute());
        self.paths.push(text.ok_or_else(|| UnfitPath(path.into()))?.to_owned());
        Ok(format!("(param \"P{}\")", self.paths.len() - 1))
    }
}

/// What a profile supplies, given who may reach the gateway and whether the user is root.
pub fn enforcement(gateway: Option<Reach>, is_root: bool) -> Enforcement {
    let by = |names: &[&str]| Ok(names.iter().map(ToString::to_string).collect());
    let lacking = |cause: &str| Err(Gap::new(cause, "use Linux, if you need it"));
    let supply = |guarantee| match guarantee {
        Guarantee::Network if gateway.is_some_and(|reach| !reach.admits_tools()) => {
            by(&["Seatbelt", "(tools reach the gateway)"])
        }
        Guarantee::Process if is_root => {
            Err(Gap::new("root stays root under Seatbelt", "run oqx as an ordinary user"))
        }
        Guarantee::Read | Guarantee::Write | Guarantee::Network | Guarantee::Process => {
            by(&["Seatbelt"])
        }
        Guarantee::Ipc => by(&["new session", "Seatbelt"]),
        Guarantee::Inherit => by(&["launcher"]),
        Guarantee::Lifetime => lacking("macOS cannot follow a process that leaves its group"),
        Guarantee::Hide => lacking("macOS has no namespaces"),
        Guarantee::Trace => lacking("macOS has no broker"),
    };
    Enforcement {
        landlock_abi: None,
        layers: vec![Layer::Seatbelt],
        supplies: Guarantee::ALL.iter().map(|&it| (it, supply(it))).collect(),
        ..Enforcement::default()
    }
}
