//! Ends all the work of one review for one reason.

use oqx_snapshot::Cancel;
use tokio::sync::watch;

use crate::report::Reason;

/// Clones share their state. The first reason stays.
#[derive(Clone, Default)]
pub(crate) struct Stop {
    reason: watch::Sender<Option<Reason>>,
    cancel: Cancel,
}

impl Stop {
    pub(crate) fn raise(&self, reason: Reason) {
        self.reason.send_modify(|first| _ = first.get_or_insert(reason));
        self.cancel.cancel();
    }

    pub(crate) async fn raised(&self) -> Reason {
        let mut changes = self.reason.subscribe();
        loop {
            if let Some(reason) = changes.borrow_and_update().clone() {
                return reason;
            }
            // The sender is `self`, so this cannot fail.
            _ = changes.changed().await;
        }
    }

    /// The result of `work`, unless the review is stopped first.
    pub(crate) async fn or<T>(&self, work: impl Future<Output = T>) -> Result<T, Reason> {
        tokio::select! {
            biased;
            reason = self.raised() => Err(reason),
            result = work => Ok(result),
        }
    }

    /// The same stop, for work on other threads.
    pub(crate) fn cancel(&self) -> Cancel {
        self.cancel.clone()
    }
}
