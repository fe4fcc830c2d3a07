//! The delay that the gateway adds to a streamed reply, beside a direct connection to the same server.

#![allow(clippy::unwrap_used, reason = "a panic is how a benchmark fails")]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use oqx_gateway::{Api, Config, Credential, Gateway, Network, Upstream};
use serde_json::json;

const TURNS: usize = 40;
const EVENTS: usize = 25;
/// The time between events: several times quicker than a real model.
const PACE: Duration = Duration::from_millis(2);

#[derive(Default)]
struct Times {
    first_event: Vec<Duration>,
    each_event: Vec<Duration>,
    whole_reply: Vec<Duration>,
}

fn main() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let server = listener.local_addr().unwrap();
    let (sent, send_times) = mpsc::channel();
    thread::spawn(move || {
        for client in listener.incoming() {
            let sent = sent.clone();
            thread::spawn(move || serve(client.unwrap(), &sent));
        }
    });
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let credential = Credential::key(&"k".repeat(108)).unwrap();
    let upstream = Upstream::new(Api::Anthropic, &format!("http://{server}"), credential).unwrap();
    let start = Instant::now();
    let gateway = runtime.block_on(Gateway::start(Config::new(Network::direct()).model(upstream)));
    let (gateway, start_up) = (gateway.unwrap(), start.elapsed());

    let request = request(gateway.placeholder());
    let mut ways = [server, gateway.address()].map(|to| (connect(to), Times::default()));
    for _ in 0..TURNS {
        for (connection, times) in &mut ways {
            take_turn(connection, &request, &send_times, times);
        }
    }
    let [(_, direct), (_, relayed)] = ways;
    println!("start-up {start_up:.0?}; {} kB requests; medians of {TURNS}", request.len() / 1000);
    println!("{:<12}{:>10}{:>10}{:>10}{:>8}", "", "direct", "gateway", "added", "ratio");
    row("first event", direct.first_event, relayed.first_event);
    row("each event", direct.each_event, relayed.each_event);
    row("whole reply", direct.whole_reply, relayed.whole_reply);
}

fn row(name: &str, direct: Vec<Duration>, relayed: Vec<Duration>) {
    let [direct, relayed] = [direct, relayed].map(|mut times| {
        times.sort();
        times[times.len() / 2]
    });
    let (added, ratio) = (relayed.saturating_sub(direct), relayed.div_duration_f64(direct));
    println!("{name:<12}{direct:>10.1?}{relayed:>10.1?}{added:>10.1?}{ratio:>8.2}");
}

/// A conversation in which the agent has read twenty files.
fn request(key: &str) -> String {
    let file = "let answer = \"forty-two\";\n".repeat(300);
    let message = json!({"role": "user", "content": [{"type": "tool_result", "content": file}]});
    let body = json!({"stream": true, "messages": vec![message; 20]}).to_string();
    let length = body.len();
    format!(
        "POST /v1/messages HTTP/1.1\r\nx-api-key: {key}\r\ncontent-length: {length}\r\n\r\n{body}"
    )
}

fn connect(to: SocketAddr) -> BufReader<TcpStream> {
    let stream = TcpStream::connect(to).unwrap();
    stream.set_nodelay(true).unwrap();
    BufReader::new(stream)
}

fn take_turn(
    connection: &mut BufReader<TcpStream>,
    request: &str,
    send_times: &mpsc::Receiver<Instant>,
    times: &mut Times,
) {
    let start = Instant::now();
    connection.get_mut().write_all(request.as_bytes()).unwrap();
    let mut lines = connection.lines().map(Result::unwrap).filter(|line| !line.is_empty());
    assert_eq!(lines.next().unwrap(), "HTTP/1.1 200 OK");
    let events = lines.take_while(|line| line != "0").filter(|line| line.starts_with("data:"));
    let arrivals: Vec<Instant> = events.map(|_| Instant::now()).collect();
    assert_eq!(arrivals.len(), EVENTS);
    times.whole_reply.push(start.elapsed());
    times.first_event.push(arrivals[0] - start);
    times.each_event.extend(arrivals.iter().zip(send_times).map(|(arrived, sent)| *arrived - sent));
}

fn serve(mut client: TcpStream, sent: &mpsc::Sender<Instant>) -> Option<()> {
    client.set_nodelay(true).unwrap();
    let mut reader = BufReader::new(client.try_clone().unwrap());
    let event = "data: {\"type\":\"content_block_delta\",\"delta\":{\"text\":\"a few words\"}}\n\n";
    loop {
        let head =
            reader.by_ref().lines().map_while(Result::ok).take_while(|line| !line.is_empty());
        let length = head.filter_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
        let mut body = vec![0; length.last()?];
        reader.read_exact(&mut body).unwrap();
        client.write_all(b"HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n").unwrap();
        for _ in 0..EVENTS {
            sent.send(Instant::now()).unwrap();
            client.write_all(format!("{:x}\r\n{event}\r\n", event.len()).as_bytes()).unwrap();
            thread::sleep(PACE);
        }
        client.write_all(b"0\r\n\r\n").unwrap();
    }
}
