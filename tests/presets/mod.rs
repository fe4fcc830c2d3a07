//! The real Gemini CLI, Qwen Code and opencode, with no settings.

mod naming;
mod reviews;
#[cfg(target_os = "linux")]
mod steering;

use std::fs;
use std::io::ErrorKind;
use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;

use oqx_agents::Preset;
use serde_json::json;

use crate::review::change;
use crate::support::{Model, Request, Turn, World, installed};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Other {
    Gemini,
    Qwen,
    Opencode,
}

/// One test of `$check` for each agent, so that they run side by side.
macro_rules! for_each_agent {
    ($($check:ident),+ $(,)?) => {$(
        mod $check {
            use crate::presets::Other;

            #[test]
            fn gemini() {
                super::$check(Other::Gemini);
            }

            #[test]
            fn qwen() {
                super::$check(Other::Qwen);
            }

            #[test]
            fn opencode() {
                super::$check(Other::Opencode);
            }
        }
    )+};
}
use for_each_agent;

impl Other {
    fn name(self) -> &'static str {
        match self {
            Self::Gemini => "gemini",
            Self::Qwen => "qwen",
            Self::Opencode => "opencode",
        }
    }

    /// The program, as npm's scripts would leave it. They are not run, since opencode's starts it.
    fn program(self) -> PathBuf {
        let Preset { name, package, tested, .. } = Preset::read(self.name()).unwrap();
        let modules =
            installed(name, &package, &tested, &["--ignore-scripts"]).join("node_modules");
        if self != Self::Opencode {
            return modules.join(".bin").join(name);
        }
        let system = if cfg!(target_os = "macos") { "darwin" } else { "linux" };
        let processor = if cfg!(target_arch = "aarch64") { "arm64" } else { "x64" };
        let program = modules.join("opencode-ai/bin/opencode");
        let native = modules.join(format!("opencode-{system}-{processor}/bin/opencode"));
        if let Err(error) = fs::hard_link(native, &program) {
            assert_eq!(error.kind(), ErrorKind::AlreadyExists);
        }
        program
    }

    /// A world with the program and an uncommitted change, and no key.
    pub(crate) fn installed(self) -> World {
        let world = World::new().with_tools(&["node", "rg"]);
        symlink(self.program(), world.path("bin").join(self.name())).unwrap();
        change(&world);
        world
    }

    /// The same, with its usual variables for `model`.
    fn staged(self, model: &Model) -> World {
        let (key, url, path) = match self {
            Self::Gemini => ("GEMINI_API_KEY", "GOOGLE_GEMINI_BASE_URL", ""),
            Self::Qwen | Self::Opencode => ("OPENAI_API_KEY", "OPENAI_BASE_URL", "/v1"),
        };
        with_key(self.installed(), key, model).with_env(url, model.url() + path)
    }

    fn review(self, world: &World) -> Command {
        let mut command = crate::review::review(world);
        command.args(["--reviewer", self.name()]);
        command
    }

    /// What `--model` calls the model `name` of the server that it is staged with.
    fn model(self, name: &str) -> String {
        if self == Self::Opencode { format!("openai/{name}") } else { name.into() }
    }

    fn read(self, path: &str) -> Turn {
        match self {
            Self::Gemini | Self::Qwen => Turn::tool("read_file", json!({"file_path": path})),
            Self::Opencode => Turn::tool("read", json!({"filePath": path})),
        }
    }

    fn search(self, pattern: &str) -> Turn {
        let tool = if self == Self::Opencode { "grep" } else { "grep_search" };
        Turn::tool(tool, json!({"pattern": pattern}))
    }
}

/// The model is also the proxy, and refuses to be one, so nothing can leave this machine.
fn with_key(world: World, name: &str, model: &Model) -> World {
    let key = world.key().to_owned();
    world.with_env(name, key).with_env("HTTPS_PROXY", model.url()).with_env("NO_PROXY", "127.0.0.1")
}

/// The absolute path of the snapshot, as the agent's search has given it. Qwen Code reads no other.
fn tree_in(request: &Request) -> String {
    let found = request.tool_results().concat();
    let end = found.find("/work/tree/").expect(&found) + "/work/tree".len();
    let start = found[..end].rfind(['\n', ' ', '\\']).map_or(0, |at| at + 1);
    found[start..end].trim_start_matches('n').to_owned()
}

fn list_files() -> Turn {
    Turn::tool("glob", json!({"pattern": "**/app.py"}))
}
