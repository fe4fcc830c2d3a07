//! The agents' files that `oqx init` hides from git, although a team may come to commit the like.
//!
//! git overwrites an ignored file without a word, and so takes oqx's entry and whatever the user has
//! added. The line in git's list of excluded files outlasts that, and shows that there was an entry.

use std::path::{Path, PathBuf};
use std::{fs, io};

use oqx_state::git_folder;
use oqx_state::receipts::name_for;
use oqx_state::settings::{Env, Folders, make_private};
use oqx_state::text_file;
use serde_json::json;

use super::plan::{load, read};
use super::servers::MCP;
use super::{Agent, Reach, Site, git, hooks, servers};

/// Claude Code's gates are in a file that no team commits.
const AT_RISK: [(Agent, &str); 3] =
    [(Agent::Claude, MCP), (Agent::Codex, MCP), (Agent::Codex, "pre-tool-use")];

/// An entry that was installed, and is gone.
pub(crate) struct Loss {
    pub(super) agent: Agent,
    pub(super) gate: &'static str,
    /// With its cure. It is not escaped.
    pub(crate) cause: String,
}

struct Hidden {
    agent: Agent,
    gate: &'static str,
    file: PathBuf,
}

#[derive(PartialEq, Eq)]
enum Content {
    NoEntry,
    EntryAlone,
    EntryAndMore,
}

/// `root` is the top of a work tree. git is not started.
pub(crate) fn losses(env: &Env, root: &Path) -> Vec<Loss> {
    // All work trees share the list, and `oqx init` may have been run in another.
    let has_other_trees =
        || git_folder::shared(root).is_some_and(|it| it.join("worktrees").exists());
    let mut losses = Vec::new();
    for hidden in hidden_in(env, root) {
        let is_lost = hidden.content() == Ok(Content::NoEntry)
            && (hidden.file.exists() || !has_other_trees());
        if is_lost {
            let copies = copies_of(env, root).ok().filter(|folder| folder.is_dir());
            losses.push(hidden.loss(copies));
        }
    }
    losses
}

/// Copies to the state folder each such file around `dir` to which the user has added something.
pub fn keep_copies(env: &Env, dir: &Path) -> io::Result<()> {
    let dir = dir.canonicalize()?;
    let Some(root) = dir.ancestors().find(|folder| folder.join(".git").exists()) else {
        return Ok(());
    };
    for hidden in hidden_in(env, root) {
        if hidden.content() == Ok(Content::EntryAndMore) {
            hidden.copy_to(&copies_of(env, root)?)?;
        }
    }
    Ok(())
}

fn hidden_in(env: &Env, root: &Path) -> Vec<Hidden> {
    let Some(folder) = git_folder::shared(root) else { return Vec::new() };
    let Ok(Some(list)) = read(&folder.join("info/exclude")) else { return Vec::new() };
    let site = Site { env, root: Ok(root.to_owned()) };
    let mut hidden = Vec::new();
    for (agent, gate) in AT_RISK {
        let Ok(files) = agent.files(&site, Reach::Here) else { continue };
        let file = if gate == MCP { files.servers } else { files.hooks };
        if git::is_excluded(&list, root, &file) {
            hidden.push(Hidden { agent, gate, file });
        }
    }
    hidden
}

fn copies_of(env: &Env, root: &Path) -> io::Result<PathBuf> {
    let folders = Folders::of(env).map_err(io::Error::other)?;
    Ok(folders.state.join("copies").join(name_for(json!(root.to_string_lossy()))))
}

impl Hidden {
    fn content(&self) -> Result<Content, String> {
        load(&self.file, |text| {
            let rest = self.without_entry(text)?;
            Ok(if rest.as_deref() == text {
                Content::NoEntry
            } else if rest.is_none() {
                Content::EntryAlone
            } else {
                Content::EntryAndMore
            })
        })
    }

    /// What `oqx init --uninstall` would leave of the file.
    fn without_entry(&self, text: Option<&str>) -> Result<Option<String>, String> {
        if self.gate == MCP {
            return servers::set(self.agent, text, None);
        }
        let mut rest = text.map(String::from);
        for gate in self.agent.gates() {
            rest = hooks::set(rest.as_deref(), gate, None)?;
        }
        Ok(rest)
    }

    /// Each version has a name of its own, so that none replaces an earlier one.
    fn copy_to(&self, folder: &Path) -> io::Result<()> {
        let Some(text) = text_file::read_agent_file(&self.file)? else { return Ok(()) };
        let name = self.file.file_name().unwrap_or_default().display();
        let copy = folder.join(format!("{}-{name}", name_for(json!(text))));
        make_private(folder)?;
        fs::write(copy, text)
    }

    fn loss(&self, copies: Option<PathBuf>) -> Loss {
        let name = self.agent.name();
        let mut cause = format!(
            "{} no longer starts oqx; git overwrites an ignored file if a commit has one. Run `oqx \
             init --{name}` again, or with --uninstall to do without",
            self.file.display()
        );
        if let Some(folder) = copies {
            cause += &format!(". What you had added to such files is in {}", folder.display());
        }
        Loss { agent: self.agent, gate: self.gate, cause }
    }
}
