//! A model on loopback that asks for one file, and then finds nothing wrong.
//!
//! It speaks as much of the Messages and the Responses API as the agents need.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};

use bytes::Bytes;
use http_body_util::{BodyExt, Full, Limited};
use hyper::body::Incoming;
use hyper::header::CONTENT_TYPE;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response, StatusCode};
use hyper_util::rt::TokioIo;
use oqx_agents::{Move, Vendor};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;

/// The file that it asks for, in the tree.
pub(super) const SAMPLE: &str = "sample.txt";
const LARGEST_REQUEST: usize = 4 << 20;

pub(super) struct Model {
    address: SocketAddr,
    output: watch::Sender<String>,
    /// Dropping it ends the server.
    _server: JoinSet<()>,
}

impl Model {
    pub(super) async fn start(vendor: &'static dyn Vendor) -> io::Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?;
        let address = listener.local_addr()?;
        let output = watch::Sender::default();
        let mut server = JoinSet::new();
        server.spawn(serve(listener, vendor, output.clone()));
        Ok(Self { address, output, _server: server })
    }

    pub(super) fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// What the agent's tool gave back, as JSON.
    pub(super) fn tool_output(&self) -> String {
        self.output.borrow().clone()
    }
}

async fn serve(listener: TcpListener, vendor: &'static dyn Vendor, output: watch::Sender<String>) {
    let mut connections = JoinSet::new();
    while let Ok((client, _)) = listener.accept().await {
        let output = output.clone();
        let service = service_fn(move |request| answer(request, vendor, output.clone()));
        connections.spawn(http1::Builder::new().serve_connection(TokioIo::new(client), service));
    }
}

async fn answer(
    request: Request<Incoming>,
    vendor: &dyn Vendor,
    output: watch::Sender<String>,
) -> hyper::http::Result<Response<Full<Bytes>>> {
    let (head, body) = request.into_parts();
    let body = Limited::new(body, LARGEST_REQUEST).collect().await.unwrap_or_default().to_bytes();
    let request: Value = serde_json::from_slice(&body).unwrap_or_default();
    let result = tool_result(&request);
    if let Some(result) = result {
        output.send_replace(result.to_string());
    }
    let verdict = result.map(|_| json!({"summary": "A rehearsal.", "findings": []}));
    let reply = vendor.rehearse(&request, SAMPLE, verdict);
    let events = match head.uri.path() {
        "/v1/messages" => messages(&request, reply),
        "/responses" => responses(reply),
        _ => return Response::builder().status(StatusCode::NOT_FOUND).body(Full::default()),
    };
    let mut stream = String::new();
    for event in events {
        stream +=
            &format!("event: {}\ndata: {event}\n\n", event["type"].as_str().unwrap_or_default());
    }
    Response::builder().header(CONTENT_TYPE, "text/event-stream").body(stream.into())
}

fn tool_result(request: &Value) -> Option<&Value> {
    let mut blocks =
        list(&request["messages"]).iter().flat_map(|message| list(&message["content"]));
    let result = blocks.find(|block| block["type"] == "tool_result").map(|block| &block["content"]);
    result.or_else(|| list(&request["input"]).iter().find_map(|item| item.get("output")))
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn messages(request: &Value, reply: Move) -> Vec<Value> {
    let (name, block, delta, stop) = match reply {
        Move::Call { tool, input } => (
            tool,
            json!({"type": "tool_use", "id": format!("toolu_{tool}"), "name": tool, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
        Move::Say(text) | Move::Script { text, .. } => (
            "text",
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
    };
    let usage = json!({"input_tokens": 1, "output_tokens": 1});
    let message = json!({
        "id": format!("msg_{name}"), "type": "message", "role": "assistant",
        "model": request["model"], "content": [], "usage": usage,
    });
    vec![
        json!({"type": "message_start", "message": message}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

fn responses(reply: Move) -> Vec<Value> {
    let item = match reply {
        Move::Say(text) => json!({
            "type": "message", "id": "msg_1", "role": "assistant",
            "content": [{"type": "output_text", "text": text}],
        }),
        Move::Call { tool, input } => json!({
            "type": "function_call", "call_id": "call_1", "name": tool,
            "arguments": input.to_string(),
        }),
        Move::Script { namespace, tool, text } => json!({
            "type": "custom_tool_call", "call_id": "call_1", "namespace": namespace, "name": tool,
            "input": text,
        }),
    };
    vec![
        json!({"type": "response.created", "response": {"id": "resp_1"}}),
        json!({"type": "response.output_item.done", "item": item}),
        json!({"type": "response.completed", "response": {"id": "resp_1"}}),
    ]
}
