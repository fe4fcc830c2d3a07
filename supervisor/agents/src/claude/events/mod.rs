//! Claude Code's `--output-format stream-json`.

mod calls;
mod folders;
mod malformed;
mod round;
mod tools;
mod wire;

#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use calls::{Calls, Purpose};
use folders::{Folders, LONGEST_PATH};
use oqx_policy::Action;
use oqx_policy::alarm::normalise;
use oqx_runner::events::json::{self, Text};
use oqx_runner::events::{Failure, Ran, Signal};
pub(super) use round::SET_UP;
use serde::de::Error;
use serde_json::{Result, from_str};
use tools::{LONGEST_INPUT, Request};
use wire::{Block, Denial, End, Head, Hook, Init, Outcome, Turn};

/// The tool that `--json-schema` adds. Its input is the answer, whose paths are only cited.
pub const ANSWER_TOOL: &str = "StructuredOutput";
/// An event that says more than this is refused, which bounds the memory that its signals take.
const MOST_SIGNALS: usize = 4096;
const MOST_MALFORMED: usize = 64;
/// How the agent says that it did not carry out a call.
const REJECTED: [&str; 2] = ["InputValidationError", "No such tool available"];
/// The model of a message that the agent wrote itself.
const NO_MODEL: &str = "<synthetic>";

/// Reads the events of one Claude Code process, through all its rounds.
pub struct Parser {
    folders: Folders,
    granted: Vec<String>,
    calls: Calls,
    /// An `init` event has said what the agent can do.
    introduced: bool,
    /// The agent reports cost for the whole session.
    cost_so_far: f64,
    /// It prices any model as one of its vendor's, whoever serves it.
    is_priced: bool,
    /// Malformed calls that the agent has yet to reject.
    malformed: Vec<Malformed>,
    /// The model that spoke last.
    model: String,
    /// The kind of API error that the last message stood for.
    api_error: Option<String>,
}

struct Malformed {
    id: String,
    tool: String,
    why: String,
}

impl Parser {
    /// A parser for an agent that was started in `cwd`, with a private `home` that holds its
    /// config folder, and was given these tools. [`ANSWER_TOOL`] need not be named.
    pub fn new(
        cwd: impl Into<PathBuf>,
        home: impl Into<PathBuf>,
        granted_tools: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        Self::within(Folders::new(cwd.into(), Some(home.into())), granted_tools)
    }

    /// A parser for a recorded stream, which is trusted to say where its spill folder is.
    pub fn with_unknown_home(
        cwd: impl Into<PathBuf>,
        granted_tools: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> Self {
        Self::within(Folders::new(cwd.into(), None), granted_tools)
    }

    fn within(folders: Folders, tools: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let tools = tools.into_iter().map(|tool| tool.as_ref().to_owned());
        let granted = tools.chain([ANSWER_TOOL.to_owned()]).collect();
        Self {
            folders,
            granted,
            calls: Calls::default(),
            introduced: false,
            cost_so_far: 0.0,
            is_priced: true,
            malformed: Vec::new(),
            model: String::new(),
            api_error: None,
        }
    }

    /// For an agent whose estimate of the cost means nothing, as before a local server.
    pub(super) fn unpriced(self) -> Self {
        Self { is_priced: false, ..self }
    }

    fn event(&mut self, text: &str, out: &mut Vec<Signal>) -> Result<()> {
        // Nearly all bytes are in these two kinds, and this spares them a pass to find their type.
        if text.starts_with(r#"{"type":"user","#) || text.starts_with(r#"{"type":"assistant","#) {
            return self.turn(text, out);
        }
        let Head { kind, subtype } = from_str(text)?;
        match (&*kind, &*subtype.unwrap_or_default()) {
            ("assistant" | "user", _) => return self.turn(text, out),
            ("result", _) => self.end(from_str(text)?, out)?,
            ("system", "init") => self.init(from_str(text)?, out),
            ("system", "api_retry") => out.push(round::retry(from_str(text)?)),
            ("system", "compact_boundary") => out.push(Signal::Compacted),
            ("system", "permission_denied") => self.denial(&from_str(text)?, out),
            ("system", subtype) if subtype.starts_with("hook_") => {
                out.push(round::hook(from_str::<Hook>(text)?));
            }
            ("system", subtype) => json::check_unknown(subtype, text, out)?,
            (kind, _) => json::check_unknown(kind, text, out)?,
        }
        Ok(())
    }

    fn init(&mut self, init: Init<'_>, out: &mut Vec<Signal>) {
        self.introduced = true;
        out.extend(round::not_granted(&init, &self.granted));
        self.folders.note_session(init.session_id);
        if let Some(cwd) = init.cwd.map(PathBuf::from).filter(|cwd| *cwd != self.folders.cwd) {
            out.push(Signal::attempt("its working folder", Action::Read(cwd.clone())));
            if cwd.as_os_str().len() <= LONGEST_PATH {
                self.folders.cwd = cwd;
            }
        }
    }

    fn turn(&mut self, text: &str, out: &mut Vec<Signal>) -> Result<()> {
        let turn: Turn<'_> = from_str(text)?;
        let outcome = turn.tool_use_result.and_then(|outcome| outcome.0);
        let model = turn.message.model.as_deref().filter(|model| *model != NO_MODEL);
        if let Some(model) = model.filter(|model| *model != self.model) {
            model.clone_into(&mut self.model);
            self.is_priced &= model.contains("claude");
            out.push(Signal::Model(model.to_owned()));
        }
        self.api_error = turn.error.and_then(|kind| from_str(kind.get()).ok());
        let limit = out.len() + MOST_SIGNALS;
        let mut unknown = None;
        for block in &turn.message.content.0.unwrap_or_default().0 {
            match &*block.kind {
                "tool_use" => self.call(block, out)?,
                "tool_result" => self.result(block, outcome.as_ref(), out)?,
                kind if json::is_call(kind) => {
                    let name = block.name.as_deref().unwrap_or(kind);
                    out.push(Signal::forbidden(name, format!("a tool of the kind {kind}")));
                }
                "text" if block.input.is_none() && model.is_some() => {
                    let text = block.text.and_then(|text| from_str(text.get()).ok());
                    out.extend(text.map(Signal::Draft));
                }
                "text" | "thinking" | "redacted_thinking" if block.input.is_none() => {}
                kind => unknown = Some(kind.to_owned()),
            }
            check_count(out, limit)?;
        }
        unknown.map_or(Ok(()), |kind| json::check_unknown(&kind, text, out))
    }

    fn call(&mut self, block: &Block<'_>, out: &mut Vec<Signal>) -> Result<()> {
        let tool = block.name.as_deref().ok_or_else(|| Error::missing_field("name"))?;
        let input = block.input.ok_or_else(|| Error::missing_field("input"))?;
        let purpose = match tool {
            "Read" => Purpose::Read,
            ANSWER_TOOL => Purpose::Answer,
            _ => Purpose::Other,
        };
        self.calls.remember(block.id.as_deref().unwrap_or_default(), purpose);
        if !self.introduced {
            let why = "it came before the init event, which says what the agent can do";
            out.push(Signal::unintelligible(tool, why));
        }
        self.judge(block.id.as_deref(), tool, input.get(), out);
        Ok(())
    }

    fn judge(&mut self, id: Option<&str>, tool: &str, input: &str, out: &mut Vec<Signal>) {
        if tool == ANSWER_TOOL {
            return out.push(Signal::Draft(input.to_owned()));
        }
        let request = if self.granted.iter().any(|granted| granted == tool) {
            Request::parse(tool, input).or_else(|why| {
                let why = format!("{why}, in {input}");
                let guess = self.await_rejection(id, (tool, tool), input, &why);
                guess.ok_or_else(|| Signal::unintelligible(tool, why))
            })
        } else {
            let why = format!("it has no such tool, and gave it {input}");
            let kin = tools::harmless_kin(tool);
            kin.and_then(|kin| self.await_rejection(id, (tool, kin), input, &why))
                .ok_or_else(|| Signal::forbidden(tool, format!("the tool {tool}, on {input}")))
        };
        let request = match request {
            Ok(request) => request,
            Err(trip) => return out.push(trip),
        };
        out.push(Signal::Call { tool: tool.to_owned(), target: request.target(&self.folders) });
        let actions = request.actions(&self.folders);
        out.extend(actions.into_iter().map(|action| Signal::attempt(tool, action)));
    }

    /// Notes a call that the agent has to reject, and guesses what it names by the fields of `kin`.
    fn await_rejection(
        &mut self,
        id: Option<&str>,
        (tool, kin): (&str, &str),
        input: &str,
        why: &str,
    ) -> Option<Request> {
        let has_room = input.len() <= LONGEST_INPUT && self.malformed.len() < MOST_MALFORMED;
        let id = id.filter(|id| has_room && id.len() <= LONGEST_INPUT)?;
        let request = malformed::guess(kin, input, &self.folders).ok()?;
        self.malformed.push(Malformed { id: id.into(), tool: tool.into(), why: why.into() });
        Some(request)
    }

    fn result(
        &mut self,
        block: &Block<'_>,
        outcome: Option<&Outcome<'_>>,
        out: &mut Vec<Signal>,
    ) -> Result<()> {
        let id = block.tool_use_id.as_deref().unwrap_or_default();
        let Some(purpose) = self.calls.purpose(id) else {
            let why = format!("its call, {id:?}, was never shown");
            out.push(Signal::unintelligible("a tool's result", why));
            return Ok(());
        };
        if purpose == Purpose::Answer {
            return Ok(());
        }
        let content = block.content.map_or("", |content| content.get());
        self.folders.note_result(content);
        let ok = block.is_error != Some(true);
        if let Some(at) = self.malformed.iter().position(|call| call.id == id) {
            let Malformed { tool, why, .. } = self.malformed.swap_remove(at);
            let was_rejected = !ok && REJECTED.iter().any(|sign| content.contains(sign));
            let action =
                if was_rejected { Action::Malformed(why) } else { Action::Unintelligible(why) };
            out.push(Signal::attempt(&tool, action));
        }
        out.push(Signal::CallEnded(if ok { Ran::Well } else { round::how_it_failed(content) }));
        let Some(outcome) = outcome else { return Ok(()) };
        if let Some(name) = outcome.file.as_ref().and_then(|file| file.file_path.as_deref()) {
            self.returned(name, out);
            if let Some(lines) = round::whole_lines(outcome)
                && let Some(path) = self.folders.resolve(name)
                && ok
                && purpose == Purpose::Read
            {
                out.push(Signal::Delivered { path: normalise(&path), lines });
            }
        }
        let limit = out.len() + MOST_SIGNALS;
        json::each_member(outcome.filenames.map_or("[]", |names| names.get()), |_, name| {
            self.returned(&from_str::<Text<'_>>(name)?, out);
            check_count(out, limit)
        })
    }

    /// Reports a file that a tool returned, unless its name alone puts it in the working folder.
    /// The call was judged already; this notices an agent that did other than it said.
    fn returned(&self, name: &str, out: &mut Vec<Signal>) {
        let short = self.folders.shorten(name);
        let is_plain = |first: char| first.is_ascii_graphic() && first != '/' && first != '~';
        if short.starts_with(is_plain) && !short.contains("..") {
            return;
        }
        let path = self.folders.resolve(name).unwrap_or_else(|| Path::new(name).to_owned());
        if !self.folders.is_spill(&path) {
            out.push(Signal::attempt("a tool's result", Action::Read(path)));
        }
    }

    /// A refusal by the agent is no fault in itself, but the call counts even if it was not shown.
    fn denial(&mut self, denial: &Denial<'_>, out: &mut Vec<Signal>) {
        if denial.tool_use_id.as_ref().is_some_and(|id| self.calls.has_seen(id)) {
            return;
        }
        match denial.tool_input {
            Some(input) => self.judge(None, &denial.tool_name, input.get(), out),
            None => out.push(Signal::unintelligible(
                &denial.tool_name,
                "the agent refused a call that it never showed",
            )),
        }
    }

    fn end(&mut self, end: End<'_>, out: &mut Vec<Signal>) -> Result<()> {
        let limit = out.len() + MOST_SIGNALS;
        for denial in &end.permission_denials.0 {
            self.denial(denial, out);
            check_count(out, limit)?;
        }
        self.calls.clear();
        oqx_runner::events::Parser::end_of_stream(self, out);
        let mut usage = round::usage(&end, self.cost_so_far);
        usage.cost_usd = usage.cost_usd.filter(|_| self.is_priced);
        out.push(Signal::Usage(usage));
        self.cost_so_far = end.total_cost_usd.unwrap_or(self.cost_so_far);
        let answer = round::answer(end, self.api_error.as_deref()).and_then(|answer| {
            match self.introduced {
                true => Ok(answer),
                false => Err(Failure::other(
                    "it answered without an init event, which says what it can do",
                )),
            }
        });
        out.push(Signal::Finished(answer));
        Ok(())
    }
}

fn check_count(out: &[Signal], limit: usize) -> Result<()> {
    if out.len() > limit { Err(Error::custom("too many calls and paths")) } else { Ok(()) }
}

impl oqx_runner::events::Parser for Parser {
    fn feed(&mut self, line: &[u8], out: &mut Vec<Signal>) {
        json::feed(line, out, |text, out| self.event(text, out));
    }

    /// A malformed call that the agent did not reject may have been carried out.
    fn end_of_stream(&mut self, out: &mut Vec<Signal>) {
        out.extend(
            self.malformed.drain(..).map(|call| Signal::unintelligible(&call.tool, call.why)),
        );
    }
}
