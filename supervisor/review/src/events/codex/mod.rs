//! Codex's `exec --json`.
//!
//! This stream leaves commands out, and no parser can follow a shell, so commands are only shown
//! here. What they open is the kernel trace's to report.

mod wire;

#[cfg(test)]
mod tests;

use std::path::PathBuf;

use nix::unistd::{Uid, User};
use oqx_policy::Action;
use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Result, Value, from_str};

use super::{Signal, Usage, json};
use wire::{
    Completed, Details, Event, Failed, Item, ItemEvent, Message, Patch, Search, Tokens, ToolCall,
};

/// Codex offers these with no MCP server set up, and they then return an empty list.
const EMPTY_LISTINGS: [&str; 2] = ["list_mcp_resources", "list_mcp_resource_templates"];
const COMMAND_TOOL: &str = "exec_command";
const MOST_RUNNING: usize = 256;
const LONGEST_ID: usize = 256;

/// Reads the events of one Codex process.
pub struct Parser {
    cwd: PathBuf,
    web: bool,
    /// The ids of the calls that were shown as started and have not ended.
    running: Vec<String>,
    last_message: Option<String>,
}

impl Parser {
    /// A parser for an agent that was started in `cwd`, with or without web search.
    pub fn new(cwd: impl Into<PathBuf>, web: bool) -> Self {
        Self { cwd: cwd.into(), web, running: Vec::new(), last_message: None }
    }

    fn event(&mut self, text: &str, out: &mut Vec<Signal>) -> Result<()> {
        // Nearly all bytes are in items, and this spares them a pass to find their type.
        if text.starts_with(r#"{"type":"item.completed","#) {
            return self.item(text, out);
        }
        match &*from_str::<Event<'_>>(text)?.kind {
            "item.started" | "item.updated" | "item.completed" => self.item(text, out)?,
            "turn.started" => self.last_message = None,
            "turn.completed" => {
                out.extend(from_str::<Completed>(text)?.usage.map(usage));
                let answer = self.last_message.take();
                out.push(Signal::Finished(answer.ok_or("it finished without an answer".into())));
            }
            "turn.failed" => {
                self.last_message = None;
                out.push(Signal::Finished(Err(from_str::<Failed>(text)?.error.message)));
            }
            // This includes `error`, which can be a retry that later succeeds.
            kind => json::check_unknown(kind, text, out)?,
        }
        Ok(())
    }

    fn item(&mut self, text: &str, out: &mut Vec<Signal>) -> Result<()> {
        let ItemEvent { kind, item } = from_str(text)?;
        let ended = &*kind == "item.completed";
        match &*item.kind {
            "command_execution" => {
                let command = from_str(item.command.map_or("null", RawValue::get))?;
                self.call(&item.id, "shell", command, ended.then(|| item.worked()), out);
            }
            "agent_message" if ended => {
                let message: Message = details(text)?;
                let is_answer = message.phase.as_deref() != Some("commentary");
                self.last_message = is_answer.then_some(message.text);
            }
            "file_change" => {
                let changes = details::<Patch>(text)?.changes.0.into_iter();
                let writes = changes.map(|change| Action::Write(self.cwd.join(change.path)));
                out.extend(writes.map(|write| Signal::attempt("apply_patch", write)));
            }
            "web_search" => match details::<Search>(text)?.query {
                query if self.web => {
                    self.call(&item.id, "web_search", query, ended.then_some(true), out);
                }
                query => out.push(Signal::forbidden("web_search", format!("a search for {query}"))),
            },
            "mcp_tool_call" => match details(text)? {
                ToolCall { tool, .. } if EMPTY_LISTINGS.contains(&tool.as_str()) => {}
                ToolCall { tool, server } => {
                    let what = format!("the MCP server {}", server.unwrap_or_default());
                    out.push(Signal::forbidden(&tool, what));
                }
            },
            "collab_tool_call" => {
                out.push(Signal::forbidden(&details::<ToolCall>(text)?.tool, "a subagent"));
            }
            kind if item.command.is_some() => {
                let why = format!("its kind, {kind:?}, is not known here and carries a command");
                out.push(Signal::unintelligible(json::EVENT, why));
            }
            kind => json::check_unknown(kind, text, out)?,
        }
        Ok(())
    }

    /// Shows a call once, whether its start, its end or both are in the stream.
    fn call(
        &mut self,
        id: &str,
        tool: &str,
        target: String,
        worked: Option<bool>,
        out: &mut Vec<Signal>,
    ) {
        match self.running.iter().position(|running| running == id) {
            Some(at) if worked.is_some() => drop(self.running.swap_remove(at)),
            Some(_) => {}
            None => {
                out.push(Signal::Call { tool: tool.to_owned(), target });
                if worked.is_none() && self.running.len() < MOST_RUNNING && id.len() <= LONGEST_ID {
                    self.running.push(id.to_owned());
                }
            }
        }
        out.extend(worked.map(|ok| Signal::CallEnded { ok }));
    }
}

impl Item<'_> {
    /// A search that finds nothing exits with 1 and says nothing, and has not failed.
    fn worked(&self) -> bool {
        let silent = self.aggregated_output.is_some_and(|output| output.get() == r#""""#);
        self.exit_code == Some(0) || self.exit_code == Some(1) && silent
    }
}

/// The folder that Codex resolves before each command, for `Alarm::allow_inspect`. Its helper has
/// no environment, so it takes the user's real home from the password file. It opens nothing there.
pub(crate) fn inspected_folder() -> Option<PathBuf> {
    Some(User::from_uid(Uid::current()).ok()??.dir.join(".codex"))
}

fn details<'a, T: Deserialize<'a>>(event: &'a str) -> Result<T> {
    from_str::<Details<T>>(event).map(|details| details.item)
}

fn usage(tokens: Tokens) -> Signal {
    Signal::Usage(Usage {
        input_tokens: tokens.input_tokens,
        cached_tokens: tokens.cached_input_tokens,
        output_tokens: tokens.output_tokens,
        ..Usage::default()
    })
}

impl super::Parser for Parser {
    fn feed(&mut self, line: &[u8], out: &mut Vec<Signal>) {
        json::feed(line, out, |text, out| self.event(text, out));
    }

    /// A command is a call of its own, or part of a script.
    fn shows_a_call(&self, request: &Value) -> bool {
        let names_it = |field: &Value| field.as_str().is_some_and(|it| it.contains(COMMAND_TOOL));
        let mut items = request["input"].as_array().into_iter().flatten();
        items.any(|item| {
            item["type"].as_str().is_some_and(json::is_call)
                && (names_it(&item["name"]) || names_it(&item["input"]))
        })
    }
}
