//! Grants around the credentials that people keep inside an install, such as its `etc/npmrc`.
//!
//! A grant cannot be narrowed, so a folder that holds one is granted entry by entry.

use std::fs;
use std::path::{Path, PathBuf};

use glob::Pattern;

/// What Maven's settings hold as they are shipped: empty lists, and a mirror that blocks plain HTTP.
const MAVEN_TAGS: [&str; 13] = [
    "?xml",
    "settings",
    "pluginGroups",
    "proxies",
    "servers",
    "profiles",
    "mirrors",
    "mirror",
    "id",
    "mirrorOf",
    "name",
    "blocked",
    "url",
];
const MAVEN_BLOCKER: &str = "url>http://0.0.0.0/";
/// What Go's hold.
const GO_LINES: [&str; 3] =
    ["GOPROXY=https://proxy.golang.org,direct", "GOSUMDB=sum.golang.org", "GOTOOLCHAIN="];

/// The paths that exist under `folder` and match the glob `pattern`.
pub fn matching(folder: &Path, pattern: &str) -> Option<Vec<PathBuf>> {
    let found = glob::glob(&format!("{}/{pattern}", Pattern::escape(folder.to_str()?))).ok()?;
    Some(found.flatten().collect())
}

/// The fewest paths that cover `folder` and none of the files in it that match the globs `secrets`.
///
/// Settings that a tool cannot do without are covered as long as they are the ones that it ships.
pub fn without_secrets(folder: &Path, secrets: &[&str]) -> Vec<PathBuf> {
    let found: Option<Vec<_>> = secrets.iter().map(|it| matching(folder, it)).collect();
    let mut paths = Vec::new();
    if let Some(found) = found {
        let mut found = found.concat();
        found.retain(|file| !is_as_shipped(file));
        cover(folder, &found, &mut paths);
    }
    paths
}

fn cover(path: &Path, secrets: &[PathBuf], paths: &mut Vec<PathBuf>) {
    if !secrets.iter().any(|secret| secret.starts_with(path)) {
        paths.push(path.into());
    } else if !secrets.iter().any(|secret| secret == path) {
        for entry in fs::read_dir(path).into_iter().flatten().flatten() {
            let is_link = entry.file_type().is_ok_and(|kind| kind.is_symlink());
            if !is_link || is_alias(&entry.path(), secrets) {
                cover(&entry.path(), secrets, paths);
            }
        }
    }
}

/// Whether a link, such as mise's `20` for `20.1.0`, stays within its folder and opens no secret.
fn is_alias(link: &Path, secrets: &[PathBuf]) -> bool {
    let folder = link.parent().and_then(|folder| folder.canonicalize().ok());
    let Some((folder, target)) = folder.zip(link.canonicalize().ok()) else { return false };
    let is_covered_in_parts = secrets.iter().any(|secret| secret.starts_with(link));
    let opens = |secret: &PathBuf| secret.canonicalize().is_ok_and(|it| it.starts_with(&target));
    target.starts_with(folder) && (is_covered_in_parts || !secrets.iter().any(opens))
}

fn is_as_shipped(file: &Path) -> bool {
    let check = match file.file_name().and_then(|name| name.to_str()) {
        Some("settings.xml") => is_mavens_own,
        Some("go.env") => is_gos_own,
        _ => return false,
    };
    fs::read_to_string(file).is_ok_and(|text| check(&text))
}

/// A server that somebody has commented out still holds its password, and the shipped comments
/// hold only these two.
fn is_mavens_own(text: &str) -> bool {
    let is_example = |rest: &str| ["proxypass<", "repopwd<"].iter().any(|it| rest.starts_with(it));
    let is_known = |tag: &str| {
        let name = tag.split(['>', '/', ' ', '\n', '\r']).next().unwrap_or_default();
        tag.starts_with('/')
            || MAVEN_TAGS.contains(&name) && (name != "url" || tag == MAVEN_BLOCKER)
    };
    let uncommented = text.split("-->").filter_map(|piece| piece.split("<!--").next());
    uncommented.flat_map(|piece| piece.split('<').skip(1)).all(is_known)
        && text.split("<password>").skip(1).all(is_example)
}

fn is_gos_own(text: &str) -> bool {
    let is_known = |line: &str| GO_LINES.contains(&line) || line.starts_with(GO_LINES[2]);
    !text.contains('@')
        && text.lines().all(|it| it.is_empty() || it.starts_with('#') || is_known(it))
}
