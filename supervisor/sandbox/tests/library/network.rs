//! The gateway is the one way out.

use std::net::SocketAddr;

use oqx_sandbox::{Action, Guarantee, Reach, Witness};
use tokio::io::AsyncWriteExt;
use tokio::net::TcpListener;

use super::*;

/// A server that answers one byte with a line.
async fn server() -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            tokio::spawn(
                async move { stream.read_u8().await.and(stream.write_all(b"hi\n").await) },
            );
        }
    });
    address
}

fn greet(server: SocketAddr) -> String {
    let port = server.port();
    format!("exec 3<> /dev/tcp/127.0.0.1/{port} && echo >&3 && read -u 3 line && echo got $line")
}

#[tokio::test]
async fn the_gateway_answers_and_its_neighbour_does_not() {
    let (gateway, other) = (server().await, server().await);
    for host in HOSTS {
        let policy = policy().gateway(gateway, Reach::Everyone);
        assert_eq!(
            output(policy.clone(), host, &format!("({})", greet(gateway))).await,
            "got hi\n"
        );
        let ran = run(policy, host, &greet(other)).await;
        assert!(!ran.output.contains("got hi"));
        let reported =
            ran.attempts.iter().any(|it| it.action == Action::Connect(other.to_string()));
        assert_eq!(reported, !host.no_broker);
    }
}

#[tokio::test]
async fn a_gateway_for_the_agent_is_closed_to_its_tools() {
    let gateway = server().await;
    for host in HOSTS {
        let script = format!("({0}); echo then; {0}", greet(gateway));
        let ran = run(policy().gateway(gateway, Reach::Agent), host, &script).await;
        assert!(ran.output.ends_with("then\ngot hi\n") && ran.output.matches("got").count() == 1);
        assert!(
            matches!(ran.attempts[..], [Attempt { witness: Witness::KernelOnTool, .. }]),
            "{ran:?}"
        );
    }
}

#[tokio::test]
async fn a_gateway_that_is_down_refuses_the_launch() {
    // The port is held, so that nothing else can come to listen on it.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let policy = policy().gateway(socket.local_addr().unwrap(), Reach::Everyone);
    for host in HOSTS {
        let error = sandbox(policy.clone(), host).prove().await.unwrap_err();
        assert!(error.to_string().contains("the gateway"), "{error}");
        assert!(error.proof().is_none_or(|proof| !proof.proves(Guarantee::Network)));
    }
}
