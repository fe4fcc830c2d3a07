//! Git LFS uploads from the `pre-push` hook, and cannot install its own where oqx's is.

use std::env;
use std::io::{Seek, Write};
use std::path::Path;

use super::git::{ask, file_with_all_input, own_call};
use super::plan::read;

/// Does what LFS's hook would, if the hook here is the one that oqx wrote and there are objects to
/// upload. The error says why the push must stop.
pub fn upload_lfs_objects(remote: &str, url: &str, lines: &str) -> Result<(), String> {
    let here = Path::new(".");
    let path = |args: &[&str]| ask(here, &[&["rev-parse"], args].concat()).unwrap_or_default();
    let storage = ask(here, &["config", "--get", "lfs.storage"]).unwrap_or_else(|| "lfs".into());
    if !Path::new(&path(&["--git-common-dir"])).join(storage).join("objects").is_dir() {
        return Ok(());
    }
    let hook = file_with_all_input(path(&["--git-path", "hooks"]).as_ref(), "pre-push");
    if read(&hook).ok().flatten().and_then(|script| own_call(&script, "pre-push")).is_none() {
        return Ok(());
    }
    let upload = || {
        let mut input = tempfile::tempfile()?;
        input.write_all(lines.as_bytes())?;
        input.rewind()?;
        let mut git = oqx_snapshot::program("git", here);
        // Unlike oqx's own calls, this one is a part of the user's push.
        git.envs(env::vars_os().filter(|(name, _)| name != "PATH"));
        git.args(["lfs", "pre-push", remote, url]).stdin(input).status()
    };
    let cause = match upload() {
        Ok(status) if status.success() => return Ok(()),
        Ok(status) => status.to_string(),
        Err(error) => error.to_string(),
    };
    Err(format!(
        "oqx: the push is stopped, as it would send Git LFS pointers without their files: `git lfs \
         pre-push` failed ({cause}). If git-lfs is not installed, install it."
    ))
}
