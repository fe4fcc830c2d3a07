//! Asks an agent for its version, inside the boundary, and remembers the answer.

use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Duration;

use oqx_report::{Code, Reason};
use oqx_sandbox::Sandbox;
use oqx_state::receipts::{Shelf, name_for};
use oqx_state::settings::Settings;
use semver::Version;
use serde_json::json;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::Install;

const PATIENCE: Duration = Duration::from_secs(30);
const LONGEST_REPLY: u64 = 4096;

/// When the agent is started to be asked. That takes longer than a small snapshot.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Ask {
    Always,
    IfChanged,
}

pub(crate) async fn of(
    install: &Install,
    settings: &Settings,
    when: Ask,
) -> Result<Version, Reason> {
    // A shim needs extra grants, and stays the same when the agent behind it changes.
    if settings.extra_grants().next().is_some() {
        return learn(install, settings).await;
    }
    let shelf = Shelf::new(&settings.folders, "versions");
    let name = fingerprint(install);
    if when == Ask::Always {
        shelf.remove(&name);
    }
    if let Some(version) = shelf.get(&name).and_then(|text: String| text.parse().ok()) {
        return Ok(version);
    }
    let version = learn(install, settings).await?;
    // Without the record, the agent is asked again.
    _ = shelf.put(&name, &version.to_string());
    Ok(version)
}

/// Changes when the program, an interpreter of it or a folder of its install does.
fn fingerprint(install: &Install) -> String {
    let stamp = |path: &PathBuf| {
        path.metadata().ok().map(|it| (it.dev(), it.ino(), it.len(), it.ctime(), it.ctime_nsec()))
    };
    name_for(json!(install.grants.iter().map(stamp).collect::<Vec<_>>()))
}

async fn learn(install: &Install, settings: &Settings) -> Result<Version, Reason> {
    let fails = |cause: &str| {
        let message = format!(
            "`{} --version` {cause} inside the boundary. If it only starts the agent, put the \
             agent itself first on PATH; if it needs more files, add them to `grants.read`",
            install.program.display()
        );
        Reason::new(Code::NoReviewer, message)
    };
    let asked = tokio::time::timeout(PATIENCE, ask(install, settings)).await;
    let (said, complaint) = asked.map_err(|_| fails("did not end"))??;
    let version = said.split_whitespace().find_map(|word| word.parse().ok());
    version.ok_or_else(|| fails(&format!("gave no version ({:?})", complaint.trim())))
}

/// What the agent writes to standard output and to standard error.
async fn ask(install: &Install, settings: &Settings) -> Result<(String, String), Reason> {
    let sandbox = Sandbox::new(install.admit(settings.policy()));
    let sandbox = sandbox.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = sandbox.prove().await?.spawn(&install.program, ["--version"]).await?;
    Ok(tokio::join!(text(child.stdout.take()), text(child.stderr.take())))
}

async fn text(stream: Option<impl AsyncRead + Unpin>) -> String {
    let mut bytes = Vec::new();
    if let Some(stream) = stream {
        // What was read before an error is all there is to judge.
        _ = stream.take(LONGEST_REPLY).read_to_end(&mut bytes).await;
    }
    String::from_utf8_lossy(&bytes).into_owned()
}
