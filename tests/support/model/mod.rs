//! A scripted model that the real agents accept. It speaks each API that the gateway does.

mod chat;
mod gemini;
mod messages;
mod responses;
mod turn;

use std::collections::{BTreeMap, VecDeque};
use std::io::{self, BufReader, Read, Write};
use std::net::SocketAddr;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::http::{Request, Server, respond};
use turn::Move;
pub(crate) use turn::Turn;

/// Each request for a completion takes the next turn; past the last one it gets a 400.
/// Any other request gets a 404, or a 403 if it treats the model as a proxy. All are recorded.
pub(crate) struct Model {
    server: Server,
    script: Arc<Script>,
}

struct Script {
    turns: Mutex<VecDeque<Turn>>,
    requests: Mutex<Vec<Request>>,
    pages: Mutex<BTreeMap<String, Value>>,
}

impl Model {
    pub(crate) fn start(turns: impl IntoIterator<Item = Turn>) -> Self {
        let turns = Mutex::new(turns.into_iter().collect());
        let script =
            Arc::new(Script { turns, requests: Mutex::default(), pages: Mutex::default() });
        let served = Arc::clone(&script);
        Self { server: Server::start(move |client| served.serve(client)), script }
    }

    /// Plays `turns` from the first to every conversation, however many run at once.
    pub(crate) fn for_each_agent(turns: impl IntoIterator<Item = Turn>) -> Self {
        let turns: Vec<Turn> = turns.into_iter().collect();
        let pick = move |request: &Request| turns.get(request.step()).cloned().unwrap_or_default();
        Self::start([Turn::with(pick).repeat()])
    }

    /// Adds turns to the end of the script, for those that need a path that is known only later.
    pub(crate) fn then(&self, turns: impl IntoIterator<Item = Turn>) {
        self.script.turns.lock().unwrap().extend(turns);
    }

    /// Has the server say this about itself at `path`.
    pub(crate) fn publish(&self, path: &str, page: Value) {
        self.script.pages.lock().unwrap().insert(path.to_owned(), page);
    }

    /// The requests for a completion, oldest first.
    pub(crate) fn questions(&self) -> Vec<Request> {
        self.requests().into_iter().filter(|request| request.method == "POST").collect()
    }

    pub(crate) fn address(&self) -> SocketAddr {
        self.server.address()
    }

    pub(crate) fn url(&self) -> String {
        format!("http://{}", self.address())
    }

    /// Answers a request that came to another server, such as one that speaks TLS.
    pub(crate) fn answer(
        &self,
        request: &Request,
        client: &mut (impl Read + Write),
    ) -> io::Result<()> {
        self.script.answer(request, client)
    }

    /// Every request so far, oldest first.
    pub(crate) fn requests(&self) -> Vec<Request> {
        self.script.requests.lock().unwrap().clone()
    }

    /// Whether any request held `text`.
    pub(crate) fn saw(&self, text: &str) -> bool {
        self.requests().iter().any(|request| request.contains(text))
    }
}

impl Script {
    fn serve(&self, client: impl Read + Write) -> io::Result<()> {
        let mut client = BufReader::new(client);
        loop {
            self.answer(&Request::read(&mut client)?, client.get_mut())?;
        }
    }

    fn answer(&self, request: &Request, client: &mut (impl Read + Write)) -> io::Result<()> {
        let serial = self.record(request);
        match request.path() {
            _ if !request.target.starts_with('/') => respond(client, 403, &[], "{}"),
            path if path.ends_with("/messages/count_tokens") => {
                let count = json!({"input_tokens": request.body.len() / 4});
                respond(client, 200, &[], &count.to_string())
            }
            path if path.ends_with("/messages")
                || request.is_for_responses()
                || request.is_for_gemini()
                || request.is_for_chat() =>
            {
                play(&self.next_turn(), request, serial, client)
            }
            path => match self.pages.lock().unwrap().get(path) {
                Some(page) => respond(client, 200, &[], &page.to_string()),
                None => respond(client, 404, &[], &error("no such route")),
            },
        }
    }

    fn record(&self, request: &Request) -> usize {
        let mut requests = self.requests.lock().unwrap();
        requests.push(request.clone());
        requests.len()
    }

    fn next_turn(&self) -> Turn {
        let mut turns = self.turns.lock().unwrap();
        match turns.front() {
            Some(turn) if turn.repeats => turn.clone(),
            _ => turns.pop_front().unwrap_or_default(),
        }
    }
}

fn play(
    turn: &Turn,
    request: &Request,
    serial: usize,
    client: &mut (impl Read + Write),
) -> io::Result<()> {
    let events = match &turn.play {
        Move::Decide(decide) => return play(&decide(request), request, serial, client),
        Move::Fail(status, why) => return respond(client, *status, &turn.headers, &error(why)),
        Move::Raw(status, body) => return respond(client, *status, &turn.headers, body),
        Move::Events(events) => events.clone(),
        Move::Stall => return io::copy(client, &mut io::sink()).map(drop),
        Move::Say(parts) if request.is_for_responses() => {
            responses::events(turn, parts, &request.json(), serial)
        }
        Move::Say(parts) if request.is_for_gemini() => gemini::chunks(turn, parts, request),
        Move::Say(parts) if request.is_for_chat() => {
            chat::chunks(turn, parts, &request.json(), serial)
        }
        Move::Say(parts) => {
            let body = request.json();
            let message = messages::message(turn, parts, &body, serial);
            if body["stream"] != true && !turn.cut {
                return respond(client, 200, &turn.headers, &message.to_string());
            }
            messages::events(&message)
        }
    };
    stream(&events, turn.cut, client)
}

fn stream(events: &[Value], cut: bool, client: &mut impl Write) -> io::Result<()> {
    let mut reply = String::from(
        "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ntransfer-encoding: chunked\r\n\r\n",
    );
    let frame = |event: &Value| match event["type"].as_str() {
        Some(kind) => format!("event: {kind}\ndata: {event}\n\n"),
        None => format!("data: {event}\n\n"),
    };
    let mut frames: Vec<String> = events.iter().map(frame).collect();
    if events.iter().any(|event| event["object"] == "chat.completion.chunk") {
        frames.push("data: [DONE]\n\n".to_owned());
    }
    for frame in if cut { &frames[..2] } else { &frames } {
        reply += &format!("{:x}\r\n{frame}\r\n", frame.len());
    }
    client.write_all(reply.as_bytes())?;
    if cut {
        return Err(io::ErrorKind::ConnectionAborted.into());
    }
    client.write_all(b"0\r\n\r\n")
}

fn error(message: &str) -> String {
    json!({"type": "error", "error": {"type": "api_error", "message": message}}).to_string()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// The text of a string, or of a list of text blocks.
fn text_of(content: &Value) -> String {
    let blocks = || list(content).iter().filter_map(|block| block["text"].as_str()).collect();
    content.as_str().map_or_else(blocks, str::to_owned)
}

/// A request read as a conversation.
impl Request {
    fn is_for_responses(&self) -> bool {
        self.path().ends_with("/responses")
    }

    fn is_for_gemini(&self) -> bool {
        self.path().ends_with(":streamGenerateContent")
    }

    fn is_for_chat(&self) -> bool {
        self.path().ends_with("/chat/completions")
    }

    /// How many turns the model has already taken in this conversation.
    pub(crate) fn step(&self) -> usize {
        if self.is_for_gemini() {
            return gemini::step(&self.json());
        }
        let step = if self.is_for_responses() { responses::step } else { messages::step };
        step(&self.json())
    }

    /// What each tool call so far gave back, oldest first.
    pub(crate) fn tool_results(&self) -> Vec<String> {
        let results = match (self.is_for_responses(), self.is_for_chat()) {
            (true, _) => responses::results,
            (_, true) => chat::results,
            _ if self.is_for_gemini() => gemini::results,
            _ => messages::results,
        };
        results(&self.json())
    }
}
