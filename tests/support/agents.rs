//! The real agents, at the tested versions, installed from npm on first use.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::filled_once;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Agent {
    Claude,
    Codex,
}

impl Agent {
    pub(crate) const BOTH: [Self; 2] = [Self::Claude, Self::Codex];

    /// The name of the program, which is also the value for `--reviewer`.
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }

    pub(crate) fn version(self) -> &'static str {
        match self {
            Self::Claude => include_str!("../../supervisor/agents/src/claude/tested").trim(),
            Self::Codex => include_str!("../../supervisor/agents/src/codex/tested").trim(),
        }
    }

    fn package(self) -> &'static str {
        match self {
            Self::Claude => "@anthropic-ai/claude-code",
            Self::Codex => "@openai/codex",
        }
    }

    /// The link that npm makes for the program.
    pub(crate) fn program(self) -> PathBuf {
        self.program_in(&self.folder())
    }

    pub(super) fn program_in(self, folder: &Path) -> PathBuf {
        folder.join("node_modules/.bin").join(self.name())
    }

    /// The npm prefix that holds the agent.
    pub(crate) fn folder(self) -> PathBuf {
        installed(self.name(), self.package(), self.version(), &[])
    }
}

/// The npm prefix that holds this version of a package, whose program is `name`. `flags` are for npm.
pub(crate) fn installed(name: &str, package: &str, version: &str, flags: &[&str]) -> PathBuf {
    let pinned = format!("{package}@{version}");
    filled_once(&format!("{name}-{version}"), |folder| install(&pinned, folder, flags))
}

fn install(package: &str, folder: &Path, flags: &[&str]) {
    let npm = Command::new("npm")
        .args(["install", "--no-audit", "--no-fund", "--no-package-lock", "--prefix"])
        .arg(folder)
        .arg(package)
        .args(flags)
        .output()
        .expect("the tests need npm, to install the real agents");
    let complaint = String::from_utf8_lossy(&npm.stderr);
    assert!(npm.status.success(), "npm could not install {package}:\n{complaint}");
}
