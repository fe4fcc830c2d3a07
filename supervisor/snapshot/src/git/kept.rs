//! The few blobs that a small change is made of, read from git once.
//!
//! One git gives both their sizes and their content, and the comparison and the snapshot then
//! start none.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::{Blob, Blobs, Git, Oid};
use crate::Error;
use crate::limits::MIB;

/// More than these are quicker to read on every core, or from the work tree.
const MOST_AT_ONCE: usize = 128;
/// Nothing more is read once this much is kept.
const ENOUGH_BYTES: usize = 4 * MIB as usize;

/// Clones share their blobs.
#[derive(Clone, Default)]
pub(crate) struct Kept(Arc<Mutex<Shelf>>);

#[derive(Default)]
struct Shelf {
    blobs: HashMap<Oid, Vec<u8>>,
    bytes: usize,
}

impl Kept {
    /// Reads those that it lacks, if they are few. Whatever is wrong with one is left for its own
    /// reading to report.
    pub(crate) fn stock(&self, git: &Git, oids: &[Oid]) -> Result<(), Error> {
        if oids.len() > MOST_AT_ONCE {
            return Ok(());
        }
        let mut shelf = self.shelf();
        let mut blobs = Blobs::new(git);
        for &oid in oids {
            if shelf.bytes >= ENOUGH_BYTES {
                break;
            }
            if shelf.blobs.contains_key(&oid) {
                continue;
            }
            match blobs.read(oid) {
                Ok(Blob::Whole(bytes)) => {
                    shelf.bytes += bytes.len();
                    shelf.blobs.insert(oid, bytes);
                }
                Ok(Blob::Head(_)) | Err(Error::Git { .. }) => break,
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    pub(crate) fn size(&self, oid: Oid) -> Option<u64> {
        self.shelf().blobs.get(&oid).map(|bytes| bytes.len() as u64)
    }

    pub(crate) fn get(&self, oid: Oid) -> Option<Blob> {
        self.shelf().blobs.get(&oid).cloned().map(Blob::Whole)
    }

    fn shelf(&self) -> MutexGuard<'_, Shelf> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The content is not redacted, so it is not printed.
impl fmt::Debug for Kept {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Kept").finish_non_exhaustive()
    }
}
