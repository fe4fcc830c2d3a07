//! Whether each gate would really run.

use std::path::{Path, PathBuf};

use nix::unistd::{AccessFlags, access};
use oqx_state::settings::Env;
use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::git::{Hook, Keeper};
use super::hooks::{self, Entry};
use super::plan::load;
use super::servers::MCP;
use super::{Agent, Call, Reach, Site, hidden, json, servers};

#[derive(Clone, Debug, Serialize)]
pub struct GateStatus {
    /// `git`, `claude` or `codex`.
    pub host: &'static str,
    /// The event's name for `oqx hook`, or `mcp`.
    pub gate: &'static str,
    /// `oqx init` installs it only when asked to.
    pub optional: bool,
    pub state: GateState,
    /// Who reviews for a live gate, in words, if its entry says.
    pub reviewer: Option<String>,
}

/// Its text is not escaped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum GateState {
    Live {
        file: PathBuf,
    },
    Absent {
        cure: String,
    },
    /// It is installed, and would not run. The cause comes with its cure.
    Broken {
        cause: String,
    },
}

/// The file that a gate is in and how it is started, if it is installed, or why it would not run.
type Found = Result<Option<(PathBuf, Call)>, String>;

/// Git's gates are listed only if `dir` is in a repository.
pub fn survey(env: &Env, dir: &Path) -> Vec<GateStatus> {
    let site = Site::new(env, dir);
    let git_gates = ["pre-push", "pre-commit"].into_iter().filter(|_| site.root().is_ok());
    let mut all: Vec<_> =
        git_gates.map(|gate| status("git", gate, git_gate(&site, gate))).collect();
    let losses = site.root().map(|root| hidden::losses(env, root)).unwrap_or_default();
    for agent in Agent::ALL {
        let gates = agent.gates().iter().map(|gate| (*gate, agent_gate(&site, agent, gate)));
        for (gate, found) in gates.chain([(MCP, server(&site, agent))]) {
            let loss = losses.iter().find(|loss| loss.agent == agent && loss.gate == gate);
            let found = match (found, loss) {
                (Ok(None), Some(loss)) => Err(loss.cause.clone()),
                (found, _) => found,
            };
            all.push(status(agent.name(), gate, found));
        }
    }
    all
}

fn status(host: &'static str, gate: &'static str, found: Found) -> GateStatus {
    let optional = ["pre-commit", "stop", "task-completed"].contains(&gate);
    let flag = if optional { format!(" --{gate}") } else { String::new() };
    let reviewer = found.iter().flatten().find_map(|(_, call)| call.reviewer());
    let state = match found {
        Ok(Some((file, _))) => GateState::Live { file },
        Ok(None) => GateState::Absent { cure: format!("oqx init --{host}{flag}") },
        Err(cause) => GateState::Broken { cause },
    };
    GateStatus { host, gate, optional, state, reviewer }
}

fn git_gate(site: &Site, gate: &str) -> Found {
    let hook = Hook::find(site, gate).map_err(|error| error.to_string())?;
    let Some(call) = hook.listed(gate) else { return Ok(None) };
    if access(&hook.file, AccessFlags::X_OK).is_err() {
        let cure = match hook.keeper {
            Keeper::Husky | Keeper::Lefthook | Keeper::PreCommit => {
                "have the hook manager install it"
            }
            _ => "make it executable with chmod +x",
        };
        return Err(format!("git cannot run {}; {cure}", hook.file.display()));
    }
    runs(site, &call.program, &hook.list).map(|()| Some((hook.list, call)))
}

fn agent_gate(site: &Site, agent: Agent, gate: &str) -> Found {
    let scopes = [Reach::Global, Reach::Team, Reach::Here].into_iter();
    let mut files = Vec::from_iter(scopes.filter_map(|it| Some(agent.files(site, it).ok()?.hooks)));
    files.dedup();
    let load = |file: &PathBuf| load(file, json::parse);
    let settings = files.iter().map(load).collect::<Result<Vec<_>, _>>()?;
    let mut found = files.iter().zip(&settings).flat_map(|(file, settings)| {
        hooks::entries(settings, gate).into_iter().map(move |entry| (file, entry))
    });
    let Some((file, entry)) = found.next() else { return Ok(None) };
    runs(site, &entry.call.program, file)?;
    if let Some(flaw) = entry.flaw(gate) {
        return Err(format!("the hook in {} {flaw}", file.display()));
    }
    // The most local file that has the switch decides.
    let switch =
        |(file, settings): (_, &Value)| Some((file, settings["disableAllHooks"].as_bool()?));
    if let Some((file, true)) = files.iter().zip(&settings).rev().find_map(switch) {
        return Err(format!("{} sets disableAllHooks; remove that", file.display()));
    }
    if agent == Agent::Codex && !is_trusted(site, file, gate, &entry)? {
        return Err(
            "Codex skips this hook until it is trusted and enabled; open /hooks in codex".into()
        );
    }
    Ok(Some((file.clone(), entry.call)))
}

/// Codex records its trust under the hook's position, as a hash of the hook's settings.
fn is_trusted(site: &Site, file: &Path, gate: &str, entry: &Entry) -> Result<bool, String> {
    let config =
        Agent::Codex.files(site, Reach::Global).map_err(|error| error.to_string())?.servers;
    let config = load(&config, servers::parse_toml)?;
    let (event, (outer, inner)) = (gate.replace('-', "_"), entry.position);
    let mut handler = entry.handler.clone();
    handler["async"] = handler["async"].as_bool().unwrap_or_default().into();
    let mut identity = serde_json::json!({"event_name": event, "hooks": [handler]});
    if let Some(matcher) = entry.group.get("matcher") {
        identity["matcher"] = matcher.clone();
    }
    identity.sort_all_objects();
    let hash = format!("sha256:{}", hex::encode(Sha256::digest(identity.to_string())));
    Ok([file.to_owned(), file.canonicalize().unwrap_or_default()].iter().any(|file| {
        let state =
            &config["hooks"]["state"][format!("{}:{event}:{outer}:{inner}", file.display())];
        state["trusted_hash"] == hash.as_str() && state["enabled"] != false
    }))
}

fn server(site: &Site, agent: Agent) -> Found {
    for files in
        [Reach::Here, Reach::Global].into_iter().filter_map(|reach| agent.files(site, reach).ok())
    {
        let file = files.servers;
        let server = load(&file, |text| servers::find(agent, text))?.unwrap_or_default();
        let Some(call) = servers::call_in(&server) else { continue };
        if server["enabled"] == false {
            return Err(format!("{} has it disabled; remove `enabled`", file.display()));
        }
        return runs(site, &call.program, &file).map(|()| Some((file, call)));
    }
    Ok(None)
}

fn runs(site: &Site, program: &str, file: &Path) -> Result<(), String> {
    let found = match program.contains('/') {
        true => access(program, AccessFlags::X_OK).is_ok(),
        false => site.find(program).is_some(),
    };
    let lost = || {
        format!(
            "{} runs {program}, which is not there; run `oqx init` again, with --global if that file is in your home folder",
            file.display()
        )
    };
    found.then_some(()).ok_or_else(lost)
}
