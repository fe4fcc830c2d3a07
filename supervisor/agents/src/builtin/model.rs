//! Asks the model, and adapts to what its server turns out not to take.

use std::time::Duration;

use hyper::StatusCode;
use oqx_runner::events::Usage;

use super::api::{
    self, END_OF_THOUGHTS, Ending, Entry, Extra, Mishap, Question, Reply, ToolSpec,
    USUAL_OUTPUT_TOKENS,
};
use super::client;
use super::cut::{self, Size};
use super::protocol::{Event, Task, Why};
use super::refusal::HOW_TO_DECLINE;
use super::tools;

/// The pauses before a reply that broke off is asked for again. The gateway waits out all else.
const PAUSES: [u8; 2] = [1, 4];
const LONGEST_TEXT: usize = 2 << 20;
const LONGEST_ERROR: usize = 2_000;
/// The words with which Ollama, vLLM and llama.cpp say that they run no tools.
const NO_TOOLS: [&str; 2] = ["tool", "jinja"];
const LIMITS: [&str; 3] = ["max_tokens", "max_output_tokens", "maximum tokens"];
/// Every model can write this much in a reply.
const SAFE_OUTPUT_TOKENS: u64 = 4_000;
/// The lowest limit on a reply that every API takes.
const FEWEST_OUTPUT_TOKENS: u64 = 16;
const WITHOUT_TOOLS: &str = "\nYou have no tools in this review, whatever is said above. Judge the \
                             change by what you are shown, and answer at once.";

pub(super) struct Failure(pub(super) Why, pub(super) String);

/// Where the reviewer's events go.
pub(super) type Tell<'a> = &'a dyn Fn(Event);

pub(super) struct Model<'a> {
    task: &'a Task,
    tell: Tell<'a>,
    tools: Vec<ToolSpec>,
    extras: Vec<Extra>,
    takes_a_schema: bool,
    reply_limit: Option<u64>,
    cache_key: String,
    /// The size of the last request.
    pub(super) request_bytes: usize,
    last_counted: Option<Size>,
}

impl<'a> Model<'a> {
    pub(super) fn new(task: &'a Task, tell: Tell<'a>) -> Self {
        let mut extras = vec![Extra::Reasoning, Extra::Caching, Extra::Counts, Extra::SystemRole];
        // Ollama passes over the newer name, and would then write past the end of its context.
        extras.extend((!task.plan.window.is_cut_silently).then_some(Extra::NewLimit));
        let cache_key = format!("oqx-{:016x}", rand::random::<u64>());
        let tools = tools::specs(task.knows_code);
        let mut model = Self {
            task,
            tell,
            tools,
            extras,
            takes_a_schema: task.plan.takes_a_schema,
            reply_limit: task.plan.window.reply_limit(),
            cache_key,
            request_bytes: 0,
            last_counted: None,
        };
        if !task.plan.has_tools {
            model.give_up_tools();
        }
        model
    }

    pub(super) fn has_tools(&self) -> bool {
        !self.tools.is_empty()
    }

    fn give_up_tools(&mut self) {
        self.tools.clear();
        (self.tell)(Event::NoTools {});
    }

    /// Local servers call no tool in a request that has a schema. So only a request that must end
    /// in the answer has one: the last, or any without tools.
    pub(super) fn body(&self, history: &[Entry], is_last: bool) -> Result<Vec<u8>, Failure> {
        let Task { plan, model, effort, system, schema, .. } = self.task;
        let system = match self.has_tools() {
            true => system.clone(),
            false => format!("{system}{WITHOUT_TOOLS} {HOW_TO_DECLINE}\n"),
        };
        let question = Question {
            model,
            effort: effort.as_deref(),
            output_tokens: self.reply_limit,
            system: &system,
            history,
            tools: &self.tools,
            is_last,
            schema: self.sends_the_schema(is_last).then_some(schema),
            extras: &self.extras,
            cache_key: &self.cache_key,
        };
        plan.dialect.write(&question).map_err(|error| Failure(Why::Other, error.to_string()))
    }

    fn sends_the_schema(&self, is_last: bool) -> bool {
        self.takes_a_schema && (is_last || !self.has_tools())
    }

    /// A reply that is whole or clipped. Any other ending is a failure.
    pub(super) async fn ask(&mut self, history: &[Entry], is_last: bool) -> Result<Reply, Failure> {
        let mut pauses = PAUSES.into_iter();
        loop {
            let body = self.body(history, is_last)?;
            self.request_bytes = body.len();
            let read = match client::post(&self.task.door, body).await {
                Ok((status, body)) if status.is_success() => self.task.plan.dialect.read(&body),
                Ok((status, body)) => {
                    let words = String::from_utf8_lossy(&body[..body.len().min(LONGEST_ERROR)]);
                    if self.adapt(status, &words.to_lowercase(), history.len() == 1, is_last) {
                        continue;
                    }
                    Err(Mishap::lasting(format!("the server answered {status}: {words}")))
                }
                Err(_) => Err(Mishap::cut_short()),
            };
            match read {
                Ok(reply) => {
                    let reply = self.receive(reply)?;
                    self.check_for_a_cut(history, is_last, reply.usage.input_tokens).await?;
                    return Ok(reply);
                }
                Err(Mishap { words, may_pass }) => {
                    let seconds =
                        pauses.next().filter(|_| may_pass).ok_or(Failure(Why::Other, words))?;
                    (self.tell)(Event::Retrying { seconds });
                    tokio::time::sleep(Duration::from_secs(seconds.into())).await;
                }
            }
        }
    }

    async fn check_for_a_cut(
        &mut self,
        history: &[Entry],
        is_last: bool,
        counted: Option<u64>,
    ) -> Result<(), Failure> {
        let Some(tokens) = counted.filter(|_| self.task.plan.window.is_unknown) else {
            return Ok(());
        };
        let size = Size { bytes: self.request_bytes, tokens };
        if !size.looks_cut(self.last_counted.replace(size)) {
            return Ok(());
        }
        if !size.was_cut(self.count_with_padding(history, is_last).await?) {
            return Ok(());
        }
        let words = format!(
            "the model's server counted only {tokens} tokens of a request, and no more of a longer \
             one, so it cuts what does not fit. Set `context_tokens` under [builtin], or give the \
             model more context"
        );
        Err(Failure(Why::TooLong, words))
    }

    /// The server's count of a longer request. Nothing else clears one that looks cut: the gateway
    /// ends the round at a refusal for length, and the review then tries smaller parts.
    async fn count_with_padding(
        &mut self,
        history: &[Entry],
        is_last: bool,
    ) -> Result<u64, Failure> {
        let padded = cut::with_padding(history);
        let usual_limit = self.reply_limit.replace(FEWEST_OUTPUT_TOKENS);
        let for_a_short_reply = self.body(&padded, is_last);
        self.reply_limit = usual_limit;
        if let Ok(tokens) = self.count(for_a_short_reply?).await {
            return Ok(tokens);
        }
        // Not every server takes so low a limit, and it has taken the usual one.
        let as_usual = self.body(&padded, is_last)?;
        self.count(as_usual).await.map_err(|Mishap { words, .. }| {
            let words = format!(
                "the model's server may have cut a request, and a longer one that would tell \
                 failed: {words}. Set `context_tokens` under [builtin]"
            );
            Failure(Why::Other, words)
        })
    }

    async fn count(&self, request: Vec<u8>) -> Result<u64, Mishap> {
        let usage = match client::post(&self.task.door, request).await {
            Ok((status, body)) if status.is_success() => self.task.plan.dialect.read(&body)?.usage,
            Ok((status, _)) => {
                return Err(Mishap::lasting(format!("the server answered {status}")));
            }
            Err(_) => return Err(Mishap::cut_short()),
        };
        (self.tell)(Event::Turn { model: None, text: String::new(), usage });
        usage.input_tokens.ok_or_else(|| Mishap::lasting("its reply has no count of tokens"))
    }

    /// Leaves out of later requests what the server's error is about. Says whether that was anything.
    fn adapt(&mut self, status: StatusCode, words: &str, is_first: bool, is_last: bool) -> bool {
        let is_named = |signs: &[&str]| signs.iter().any(|sign| words.contains(sign));
        let before = self.extras.len();
        self.extras.retain(|extra| !is_named(extra.signs()));
        if self.extras.len() < before {
            return true;
        }
        let lower = self.reply_limit.unwrap_or(USUAL_OUTPUT_TOKENS) / 2;
        let is_our_guess = self.task.plan.window.output_tokens.is_none();
        if is_our_guess && lower >= SAFE_OUTPUT_TOKENS && is_named(&LIMITS) {
            self.reply_limit = Some(lower);
            return true;
        }
        // Tools that have worked once are never given up: a change could provoke such an error.
        if is_first && self.has_tools() && is_named(&NO_TOOLS) {
            self.give_up_tools();
            return true;
        }
        // Servers have many ways to say this, and the answer is checked in any case.
        let is_about_the_body = matches!(status.as_u16(), 400 | 422 | 500 | 501);
        if is_about_the_body && self.sends_the_schema(is_last) {
            self.takes_a_schema = false;
            return true;
        }
        false
    }

    fn receive(&self, mut reply: Reply) -> Result<Reply, Failure> {
        let inputs: usize = reply.calls.iter().map(|call| call.input.len() + call.tool.len()).sum();
        if reply.text.len() + inputs > LONGEST_TEXT {
            let words = format!("the model wrote more than {} MiB in one turn", LONGEST_TEXT >> 20);
            return Err(Failure(Why::BadAnswer, words));
        }
        let usage = Usage { turns: Some(1), ..reply.usage };
        (self.tell)(Event::Turn { model: reply.model.clone(), text: reply.text.clone(), usage });
        for call in &reply.calls {
            (self.tell)(Event::Call { tool: call.tool.clone(), input: call.input.clone() });
        }
        // Only now: a finding counts wherever in the text it stood.
        if let Some((_, rest)) = reply.text.split_once(END_OF_THOUGHTS)
            && !api::is_answer(&reply.text, &self.task.schema)
            && api::is_answer(rest, &self.task.schema)
        {
            reply.text = rest.to_owned();
        }
        match reply.ending {
            Ending::Done | Ending::Clipped => Ok(reply),
            Ending::Full => Err(Failure(Why::TooLong, "the model's context is full".into())),
            Ending::Refused => Err(Failure(Why::Refusal, "the model declined to answer".into())),
        }
    }
}
