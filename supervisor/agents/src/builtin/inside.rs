//! The reviewer as it runs behind the boundary: a task on standard input, events on standard output.
//!
//! The conversation only grows, so every request holds the whole change and hits the server's
//! cache. When the turns, the context or the time run out, the model is asked for its answer.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::api::{self, Ending, Entry, Reply, ToolCall, ToolResult};
use super::model::{Failure, Model, Tell};
use super::protocol::{Event, Outcome, Task, Why};
use super::{refusal, tools};

const OUT_OF_BUDGET: &str = "Your budget is spent. Open nothing more, and give your answer now, with \
                             the defects that you have found. Say in the summary what you could not check.";
const NOT_AN_ANSWER: &str = "Give your answer now: the one JSON object, and nothing else.";
const TOO_LONG: &str = "That was cut off. Give your answer now, and briefly: the one JSON object.";
/// Kept free for the last call, and for the schema that comes with it.
const LAST_CALL_BYTES: usize = 2_000;
/// With less room than this for each result, a turn would show the model nothing.
const SMALLEST_RESULT: usize = 300;
/// What the API adds to each result.
const RESULT_OVERHEAD: usize = 150;

pub(super) fn main(_arguments: &[OsString]) -> u8 {
    let tell = Event::tell;
    tell(Event::Started {});
    let unready = |error: io::Error| Failure(Why::Other, format!("it cannot start: {error}"));
    let answer = prepare().map_err(unready).and_then(|(task, cwd, runtime)| {
        runtime.block_on(Conversation::new(&task, cwd, &tell).hold())
    });
    let code = u8::from(answer.is_err());
    tell(match answer {
        Ok(text) => Event::Answer { text },
        Err(Failure(why, words)) => Event::Failed { why, words },
    });
    // The supervisor closes the input now. Its end shows that all of it was read.
    _ = io::copy(&mut io::stdin(), &mut io::sink());
    code
}

fn prepare() -> io::Result<(Task, PathBuf, tokio::runtime::Runtime)> {
    let mut line = String::new();
    io::stdin().read_line(&mut line)?;
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    Ok((serde_json::from_str(&line)?, std::env::current_dir()?, runtime))
}

struct Conversation<'a> {
    task: &'a Task,
    cwd: PathBuf,
    tell: Tell<'a>,
    model: Model<'a>,
    history: Vec<Entry>,
    /// How much of the context the history takes, in tokens.
    used: u64,
    began: Instant,
    slowest_turn: Duration,
}

impl<'a> Conversation<'a> {
    fn new(task: &'a Task, cwd: PathBuf, tell: Tell<'a>) -> Self {
        Self {
            task,
            cwd,
            tell,
            model: Model::new(task, tell),
            history: vec![Entry::User(task.brief.clone())],
            used: 0,
            began: Instant::now(),
            slowest_turn: Duration::ZERO,
        }
    }

    async fn hold(mut self) -> Result<String, Failure> {
        self.check_that_it_fits()?;
        let mut last_call = OUT_OF_BUDGET;
        let mut prose = String::new();
        for _ in 0..self.task.plan.turns {
            let reply = self.take_a_turn().await?;
            if self.is_answer(&reply) {
                return unless_refused("", reply.text);
            }
            let is_clipped = reply.ending == Ending::Clipped;
            if is_clipped || reply.calls.is_empty() || !self.model.has_tools() {
                last_call = if is_clipped { TOO_LONG } else { NOT_AN_ANSWER };
                self.keep_only_the_words(&reply.text);
                prose = reply.text;
                break;
            }
            if !self.serve(reply)
                || is_late(self.began.elapsed(), self.slowest_turn, self.task.time)
            {
                break;
            }
        }
        let answer = self.conclude(last_call).await?;
        unless_refused(&prose, answer)
    }

    fn check_that_it_fits(&self) -> Result<(), Failure> {
        let window = self.task.plan.window;
        let bytes = self.model.body(&self.history, false)?.len();
        if bytes + LAST_CALL_BYTES <= window.room(0) {
            return Ok(());
        }
        let words = format!(
            "a request of {bytes} bytes and its reply may not fit into the model's context of {} \
             tokens, and nothing is cut to make room. Give the model more: OLLAMA_CONTEXT_LENGTH \
             for Ollama, --ctx-size for llama.cpp, --max-model-len for vLLM, and `context_tokens` \
             if your settings have it",
            window.size()
        );
        Err(Failure(Why::TooLong, words))
    }

    async fn take_a_turn(&mut self) -> Result<Reply, Failure> {
        let asked = Instant::now();
        let reply = self.model.ask(&self.history, false).await?;
        self.slowest_turn = self.slowest_turn.max(asked.elapsed());
        self.used =
            self.task.plan.window.taken_by(self.model.request_bytes, reply.usage.input_tokens);
        Ok(reply)
    }

    fn is_answer(&self, reply: &Reply) -> bool {
        reply.ending == Ending::Done
            && reply.calls.is_empty()
            && api::is_answer(&reply.text, &self.task.schema)
    }

    /// The bytes that may still be added before the last call.
    fn room(&self) -> usize {
        self.task.plan.window.room(self.used).saturating_sub(LAST_CALL_BYTES)
    }

    /// For a turn whose calls, if it has any, get no results.
    fn keep_only_the_words(&mut self, words: &str) {
        let kept = words[..words.floor_char_boundary(self.room())].trim();
        // An API takes no empty turn, and some models no two turns of the user's in a row.
        self.history.push(Entry::Said(if kept.is_empty() { "…" } else { kept }.to_owned()));
    }

    /// Runs a turn's calls, unless there is no room for their results. Says whether it did.
    fn serve(&mut self, Reply { text, calls, replay, usage, .. }: Reply) -> bool {
        let window = self.task.plan.window;
        let before = self.used;
        let replayed = replay.iter().map(|item| item.to_string().len()).sum();
        self.used = before.saturating_add(window.taken_by(replayed, usage.output_tokens));
        let share = (self.room() / calls.len()).saturating_sub(RESULT_OVERHEAD);
        if share < SMALLEST_RESULT {
            self.used = before;
            self.keep_only_the_words(&text);
            return false;
        }
        let mut results = Vec::new();
        for (ToolCall { id, .. }, done) in
            calls.iter().zip(tools::run_all(&calls, &self.cwd, share))
        {
            (self.tell)(Event::Ran { outcome: done.outcome });
            if let Some((path, lines)) = done.delivered {
                (self.tell)(Event::Delivered { path, lines });
            }
            let is_error = done.outcome != Outcome::Well;
            results.push(ToolResult { id: id.clone(), text: done.text, is_error });
        }
        self.history.extend([Entry::Called(replay), Entry::Results(results)]);
        true
    }

    async fn conclude(mut self, last_call: &str) -> Result<String, Failure> {
        self.history.push(Entry::User(format!("{last_call} {}", refusal::HOW_TO_DECLINE)));
        let reply = self.model.ask(&self.history, true).await?;
        let fault = if reply.ending == Ending::Clipped {
            "its answer was cut off at the limit on a reply; raise `max_output_tokens` under [builtin]"
        } else if !reply.calls.is_empty() {
            "the model called a tool when it was asked for its answer"
        } else {
            // The review checks it, and says what is wrong with it.
            return Ok(reply.text);
        };
        Err(Failure(Why::BadAnswer, fault.to_owned()))
    }
}

fn unless_refused(prose: &str, answer: String) -> Result<String, Failure> {
    if refusal::is_refusal(prose, &answer) {
        return Err(Failure(Why::Refusal, "the model declined to review the change".into()));
    }
    Ok(answer)
}

/// Whether one more turn would leave too little time for an answer, which may take two turns' worth.
fn is_late(spent: Duration, slowest_turn: Duration, limit: Duration) -> bool {
    spent + (slowest_turn * 3).max(limit / 5) >= limit
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_slow_model_is_asked_to_conclude_sooner() {
        let is_late = |spent, turn| {
            let [spent, turn, limit] = [spent, turn, 600].map(Duration::from_secs);
            is_late(spent, turn, limit)
        };
        assert!(!is_late(470, 5) && is_late(490, 5));
        assert!(!is_late(290, 100) && is_late(310, 100));
    }
}
