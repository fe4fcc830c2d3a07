//! How long the work for one part, or one question, goes on.

use std::time::{Duration, Instant};

use tokio::runtime::Handle;
use tokio::sync::watch;

const TOTAL: Duration = Duration::from_secs(10);

pub(super) struct Patience {
    deadline: Instant,
    /// It has a receiver for as long as anyone waits for the result.
    wanted: watch::Sender<()>,
    runtime: Handle,
}

impl Patience {
    /// Does `work` on a thread of its own, starting now. Dropping the result tells it to stop.
    pub(super) fn spawn<T, W>(work: W) -> impl Future<Output = Option<T>> + use<T, W>
    where
        T: Send + 'static,
        W: FnOnce(&Self) -> T + Send + 'static,
    {
        let (wanted, interest) = watch::channel(());
        let patience =
            Self { deadline: Instant::now() + TOTAL, wanted, runtime: Handle::current() };
        let task = tokio::task::spawn_blocking(move || work(&patience));
        async move {
            let _interest = interest;
            task.await.ok()
        }
    }

    pub(super) fn is_over(&self) -> bool {
        self.wanted.is_closed() || Instant::now() >= self.deadline
    }

    /// Waits for `work` on this thread, unless the patience ends first.
    pub(super) fn wait<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        self.runtime.block_on(async {
            tokio::select! {
                biased;
                () = self.wanted.closed() => None,
                done = tokio::time::timeout_at(self.deadline.into(), work) => done.ok(),
            }
        })
    }
}
