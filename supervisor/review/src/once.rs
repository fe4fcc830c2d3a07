//! Work that is done for the first reviewer that needs it, and handed to any other.

use std::sync::{Arc, Mutex, PoisonError};

use tokio::sync::OnceCell;

type Cells<K, V> = Vec<(K, Arc<OnceCell<V>>)>;

/// Results, each under all that it depends on. Clones share them.
pub(crate) struct Once<K, V>(Arc<Mutex<Cells<K, V>>>);

impl<K: PartialEq, V: Clone> Once<K, V> {
    /// The result for `key`. If there is none and nobody is at it, that of `work`.
    pub(crate) async fn get(&self, key: K, work: impl Future<Output = V>) -> V {
        self.cell(key).get_or_init(|| work).await.clone()
    }

    /// As [`Self::get`]. A failure is not kept.
    pub(crate) async fn try_get<E>(
        &self,
        key: K,
        work: impl Future<Output = Result<V, E>>,
    ) -> Result<V, E> {
        self.cell(key).get_or_try_init(|| work).await.cloned()
    }

    fn cell(&self, key: K) -> Arc<OnceCell<V>> {
        let mut cells = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, cell)) = cells.iter().find(|(its, _)| *its == key) {
            return cell.clone();
        }
        let cell = Arc::<OnceCell<V>>::default();
        cells.push((key, cell.clone()));
        cell
    }
}

impl<K, V> Default for Once<K, V> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<K, V> Clone for Once<K, V> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}
