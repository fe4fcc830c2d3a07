//! A cache of compiled code that lasts from one run to the next.
//!
//! The user's own cannot serve: it holds their other projects, and is trusted outside. So each
//! project has one that only commands which may change that project ever see.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use oqx_state::settings::make_private;

const KEPT_UNUSED: Duration = Duration::from_secs(30 * 24 * 60 * 60);

/// The cache for `project` among `all`. A new folder at the same path gets a new one.
pub(super) fn cache_for(project: &Path, all: &Path) -> io::Result<PathBuf> {
    let folder = project.metadata()?;
    let birth = folder.created()?.duration_since(UNIX_EPOCH).map_err(io::Error::other)?;
    let cache = all.join(format!("{}-{}", folder.ino(), birth.as_nanos()));
    if !cache.exists() {
        make_private(&cache)?;
        remove_unused(all)?;
    }
    File::open(&cache)?.set_modified(SystemTime::now())?;
    Ok(cache)
}

fn remove_unused(all: &Path) -> io::Result<()> {
    for cache in fs::read_dir(all)?.flatten() {
        let used = cache.metadata().and_then(|it| it.modified());
        if used.is_ok_and(|used| used.elapsed().is_ok_and(|age| age > KEPT_UNUSED)) {
            // Another run may be removing it too.
            oqx_runner::remove_all(&cache.path()).ok();
        }
    }
    Ok(())
}
