//! The folders of code that were installed together with a program.
//!
//! A whole prefix is never granted: `~/.cargo` holds a registry token beside `bin`, `~/.local`
//! holds key rings, and Homebrew's `var` holds databases.

use std::path::{Path, PathBuf};

use super::secrets::without_secrets;

/// Read-only stores in which any package may refer to any other.
const STORES: [&str; 2] = ["/nix/store", "/gnu/store"];
const PREFIX_PARTS: [&str; 5] = ["bin", "lib", "lib64", "libexec", "pyvenv.cfg"];
const HOMEBREW_PARTS: [&str; 5] =
    ["Cellar", "opt", "lib", "etc/openssl@3/openssl.cnf", "etc/ca-certificates"];
/// pyenv, rbenv and their kin put scripts in `shims` that pick one of `versions`.
const MANAGER_PARTS: [&str; 7] =
    ["shims", "bin", "libexec", "plugins", "pyenv.d", "versions", "version"];
const VERSIONS_SECRETS: [&str; 3] = ["*/pip.conf", "*/envs/*/pip.conf", "*/etc/npmrc"];

/// What the program that was `found` at one path, and is the file `real`, may load or start.
pub(super) fn companions(found: &Path, real: &Path, home: Option<&Path>) -> Vec<PathBuf> {
    let mut paths = installed_with(real, home);
    // A Python environment is known by the link that was started, not by the link's target.
    if let Some(environment) = above(found, "bin").filter(|it| it.join("pyvenv.cfg").is_file()) {
        paths.extend(parts(environment, &PREFIX_PARTS));
    }
    paths.retain(|path| stays_in_place(path) && !holds_home(path, home));
    let secrets =
        |path: &Path| if path.ends_with("versions") { &VERSIONS_SECRETS[..] } else { &[] };
    paths.iter().flat_map(|path| without_secrets(path, secrets(path))).collect()
}

fn installed_with(real: &Path, home: Option<&Path>) -> Vec<PathBuf> {
    let outermost = |name: &str| real.ancestors().filter(|folder| folder.ends_with(name)).last();
    if let Some(store) = STORES.iter().find(|store| real.starts_with(store)) {
        vec![store.into()]
    } else if let Some(homebrew) = outermost("Cellar").and_then(Path::parent) {
        parts(homebrew, &HOMEBREW_PARTS)
    } else if let Some(packages) = outermost("node_modules").or_else(|| outermost("Caskroom")) {
        vec![packages.into()]
    } else if let Some(manager) = above(real, "shims").filter(|it| it.join("versions").is_dir()) {
        parts(manager, &MANAGER_PARTS)
    } else {
        // In a home or a work tree, `bin` and `lib` are somebody's own files.
        let is_install = |it: &&Path| !holds_home(it, home) && !it.join(".git").exists();
        above(real, "bin").filter(is_install).map_or_else(Vec::new, |it| parts(it, &PREFIX_PARTS))
    }
}

/// The prefix of a program that is at `prefix/folder/program`.
fn above<'a>(program: &'a Path, folder: &str) -> Option<&'a Path> {
    program.parent().filter(|parent| parent.ends_with(folder))?.parent()
}

fn parts(prefix: &Path, names: &[&str]) -> Vec<PathBuf> {
    names.iter().map(|name| prefix.join(name)).collect()
}

/// An unpacked archive could ship `lib` as a link to anywhere, and have its target granted.
fn stays_in_place(path: &Path) -> bool {
    let parent = path.parent().and_then(|parent| parent.canonicalize().ok());
    parent.zip(path.canonicalize().ok()).is_some_and(|(parent, real)| {
        real.parent() == Some(&parent) && (!path.is_symlink() || real.ends_with("lib"))
    })
}

fn holds_home(path: &Path, home: Option<&Path>) -> bool {
    home.zip(path.canonicalize().ok()).is_some_and(|(home, path)| home.starts_with(path))
}
