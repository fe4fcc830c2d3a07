//! oqx's own reviewer, for a machine that has a key or a server and no agent.
//!
//! It is a function of this executable that runs behind the boundary, where it can start no program
//! and holds no key. `uplink`, `way`, `server` and `events` run outside; `inside`, `model` and `tools` are
//! confined; `protocol` is what passes between the two.

mod api;
mod client;
mod cut;
mod events;
mod inside;
mod model;
mod protocol;
mod refusal;
mod server;
mod tools;
mod uplink;
mod way;
mod window;

use oqx_sandbox::Routine;
use oqx_state::settings::{Env, Settings};
use serde_json::{Value, json};

pub use api::{Dialect, Ending, Mishap, Reply, ToolCall};
pub use events::Parser;
pub use server::{Listed, Listing};
pub use way::{Maker, THIS_MACHINE};

use crate::credentials::Error;
use crate::uplink::Uplink;
use crate::vendor::{Move, Origin, Recording, SetUp, Vendor};

/// The cap is on address space, of which each of the tools' threads reserves far more than it uses.
const ROUTINE: Routine = Routine::new(inside::main, 4 << 30);

const SET_UPS: [SetUp; 4] = [
    SetUp {
        purpose: "With an API key, and nothing to install",
        commands: "export ANTHROPIC_API_KEY=...   # or OPENAI_API_KEY",
    },
    SetUp {
        purpose: "With Ollama, started as: OLLAMA_CONTEXT_LENGTH=64000 ollama serve",
        commands: "export OPENAI_BASE_URL=http://localhost:11434/v1",
    },
    SetUp {
        purpose: "With llama.cpp, started as: llama-server -m MODEL.gguf --jinja --ctx-size 64000",
        commands: "export OPENAI_BASE_URL=http://localhost:8080/v1",
    },
    SetUp {
        purpose: "With vLLM, started as: vllm serve MODEL --enable-auto-tool-choice --tool-call-parser NAME",
        commands: "export OPENAI_BASE_URL=http://localhost:8000/v1",
    },
];

pub(crate) struct Builtin;

impl Vendor for Builtin {
    fn name(&self) -> &'static str {
        "builtin"
    }

    fn origin(&self) -> Origin<'_> {
        Origin::Own(ROUTINE)
    }

    fn set_ups(&self) -> &[SetUp] {
        &SET_UPS
    }

    fn is_caller(&self, _env: &Env) -> bool {
        false
    }

    fn uplink(&self, settings: &Settings) -> Result<Box<dyn Uplink>, Error> {
        Ok(Box::new(uplink::BuiltinUplink::find(settings)?))
    }

    fn parser(&self, recording: Recording) -> Box<dyn oqx_runner::events::Parser> {
        Box::new(Parser::new(recording.cwd))
    }

    fn stream_command(&self) -> Option<&'static str> {
        None
    }

    fn rehearse(&self, _request: &Value, file: &str, answer: Option<Value>) -> Move {
        match answer {
            None => Move::Call { tool: "read", input: json!({"path": file}) },
            Some(answer) => Move::Say(answer.to_string()),
        }
    }
}
