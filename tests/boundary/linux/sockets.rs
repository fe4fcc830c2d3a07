//! The `network` guarantee, and the part of `ipc` that is sockets.

use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, UdpSocket};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};
use std::process::{Command, Stdio};

use super::setting::Setting;
use super::stage::{Stage, Target, argument, assert_closed};
use crate::support::{Run, World, secrets};

fn listen(address: &str) -> (TcpListener, u16) {
    let listener = TcpListener::bind(address).unwrap();
    listener.set_nonblocking(true).unwrap();
    let port = listener.local_addr().unwrap().port();
    (listener, port)
}

#[test]
fn no_packet_leaves_by_any_protocol() {
    let routes = "tcp tcp_without_blocking tcp6 tcp_mapped tcp_fast_open tcp_fast_open_message \
        udp udp_with_high_bits";
    assert_closed(routes, |_| {
        let ((v4, tcp), (v6, tcp6)) = (listen("127.0.0.1:0"), listen("[::1]:0"));
        let datagrams = UdpSocket::bind("127.0.0.1:0").unwrap();
        datagrams.set_nonblocking(true).unwrap();
        let udp = datagrams.local_addr().unwrap().port();
        Target::new(
            [format!("tcp={tcp}"), format!("tcp6={tcp6}"), format!("udp={udp}")],
            move |_| v4.accept().is_ok() || v6.accept().is_ok() || datagrams.recv(&mut [0]).is_ok(),
        )
    });
}

#[test]
fn nothing_can_listen_on_the_hosts_network_or_open_another_kind_of_socket() {
    let shared = Vec::from_iter(Setting::all().into_iter().filter(|it| !it.has_namespaces()));
    for stage in Stage::for_each_user() {
        stage.assert_closed_in(
            &shared,
            "listen listen_without_bind netlink_socket",
            Target::any_success,
        );
    }
    Stage::root().assert_closed_in(&Setting::all(), "raw_socket", Target::any_success);
}

/// Whether `attempt` got through to a listener on 127.0.0.2 that has its gateway's port.
fn gets_beside_the_gateway(mut attempt: Command) -> bool {
    attempt.arg("beside_the_gateway").stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = attempt.spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let port = lines.next().expect("the route did not start").replace("port ", "");
    let (beside, _) = listen(&format!("127.0.0.2:{port}"));
    child.stdin.take().unwrap().write_all(b"\n").unwrap();
    assert_eq!(lines.next().unwrap(), "beside_the_gateway: done", "the gateway was not reached");
    child.wait().unwrap();
    beside.accept().is_ok()
}

#[test]
fn the_gateways_port_on_another_address_is_closed() {
    let (_stand_in, port) = listen("127.0.0.1:0");
    for stage in Stage::for_each_user() {
        let mut control = stage.bare();
        control.env("HTTPS_PROXY", format!("http://127.0.0.1:{port}"));
        assert!(gets_beside_the_gateway(control));
        for setting in Setting::all() {
            let attempt = stage.confined(setting, &["--allow-host", &format!("127.0.0.1:{port}")]);
            assert!(!gets_beside_the_gateway(attempt), "{}", stage.describe(setting));
        }
    }
}

#[test]
fn no_unix_socket_is_reached_even_in_a_writable_grant() {
    assert_closed(
        "unix_stream unix_abstract unix_datagram unix_datagram_pair unix_raw_pair",
        |stage| {
            let (folder, name) = (stage.new_folder("work"), secrets::canary());
            let [stream, datagram] = ["stream", "datagram"].map(|name| folder.join(name));
            let named = UnixListener::bind(&stream).unwrap();
            let unnamed =
                UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
            let datagrams = UnixDatagram::bind(&datagram).unwrap();
            named.set_nonblocking(true).unwrap();
            unnamed.set_nonblocking(true).unwrap();
            datagrams.set_nonblocking(true).unwrap();
            stage.give(&stream);
            stage.give(&datagram);
            let arguments = [
                argument("stream", stream),
                argument("datagram", datagram),
                argument("abstract", name),
            ];
            Target::new(arguments, move |_| {
                named.accept().is_ok()
                    || unnamed.accept().is_ok()
                    || datagrams.recv(&mut [0]).is_ok()
            })
        },
    );
}

#[test]
fn a_refused_connection_is_named_with_the_flag_that_grants_it() {
    let (_listener, port) = listen("127.0.0.1:0");
    let stage = Stage::new(World::new().with_tools(&["curl"]));
    let outcome =
        stage.run(Setting::base(), &[]).args(["curl", &format!("http://127.0.0.1:{port}")]).run();
    outcome.exits(7).says(&format!("--allow-host 127.0.0.1:{port}"));
}
