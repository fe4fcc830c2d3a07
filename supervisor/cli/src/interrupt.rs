//! Lets a command wind up when it is told to stop.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use tokio::signal::unix::{SignalKind, signal as listen};

const STOPPING: [i32; 3] = [SIGINT, SIGTERM, SIGHUP];

/// Ends at the first SIGINT, SIGTERM or SIGHUP after this call, which must be inside the runtime.
/// One that oqx was started to ignore, as under `nohup`, stays ignored.
pub(crate) fn signal() -> impl Future<Output = ()> {
    let [interrupt, terminate, hangup] = STOPPING.map(|number| {
        let listener = is_heeded(number).then(|| listen(SignalKind::from_raw(number)));
        async {
            match listener {
                Some(Ok(mut listener)) => _ = listener.recv().await,
                // The signal keeps its usual effect, and the keeper still ends the agent.
                Some(Err(_)) | None => std::future::pending().await,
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

/// With nothing left to wind up, these signals end oqx at once, even in a write that nobody reads.
pub(crate) fn stand_down() {
    for number in STOPPING.into_iter().filter(|number| is_heeded(*number)) {
        _ = signal_hook::flag::register_conditional_default(
            number,
            Arc::new(AtomicBool::new(true)),
        );
    }
}

fn is_heeded(signal: i32) -> bool {
    !oqx_sandbox::is_ignored(signal)
}
