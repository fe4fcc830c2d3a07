//! Lets a command wind up when it is told to stop.

use tokio::signal::unix::{SignalKind, signal as listen};

/// Ends at the first SIGINT, SIGTERM or SIGHUP after this call, which must be inside the runtime.
pub(crate) fn signal() -> impl Future<Output = ()> {
    let kinds = [SignalKind::interrupt(), SignalKind::terminate(), SignalKind::hangup()];
    let [interrupt, terminate, hangup] = kinds.map(|kind| {
        let listener = listen(kind);
        async {
            match listener {
                Ok(mut listener) => _ = listener.recv().await,
                // The signal keeps its usual effect, and the keeper still ends the agent.
                Err(_) => std::future::pending().await,
            }
        }
    });
    async {
        tokio::select! {
            () = interrupt => {}
            () = terminate => {}
            () = hangup => {}
        }
    }
}
