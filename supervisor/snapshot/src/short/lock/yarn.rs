//! `yarn.lock`, in the syntax of Yarn 1 and in the YAML of later versions.

use std::collections::HashSet;

use super::package::{Package, Packages, Show, is_hex, is_range};
use super::{npm, unmet};
use crate::short::tree::{Node, yaml, yarn};

const REGISTRY: &str = "https://registry.yarnpkg.com";

pub(super) fn read(text: &str, packages: &mut Packages) -> Option<()> {
    let is_classic = !text.lines().any(|line| line == "__metadata:");
    let [root] = if is_classic { [yarn(text)?] } else { yaml(text)?.try_into().ok()? };
    let mut top = Package::top();
    let mut requests = HashSet::new();
    // Of two entries for one request, the order would decide.
    if !root.fields()?.iter().flat_map(|(key, _)| key.split(", ")).all(|it| requests.insert(it)) {
        return None;
    }
    let protocol = if is_classic { "" } else { "npm:" };
    for (key, entry) in root.fields()? {
        if key == "__metadata" {
            top.spread(key, entry);
            continue;
        }
        let mut package = Package::of_entry(name_and_range(key)?.0, entry)?;
        for request in key.split(", ") {
            answers(&mut package, request, is_classic, entry.line)?;
        }
        if is_classic {
            classic(&mut package, entry)?
        } else {
            berry(&mut package, entry)?
        }
        for key in ["dependencies", "optionalDependencies"] {
            unmet::note(&mut package, entry.get(key), |name, range| {
                requests.contains(format!("{name}@{protocol}{range}").as_str())
            });
        }
        packages.add(package)?;
    }
    packages.add(top)
}

/// A scope's `@` comes first, and does not count.
pub(super) fn name_and_range(request: &str) -> Option<(&str, &str)> {
    let at = 1 + request.get(1..)?.find('@')?;
    Some((&request[..at], &request[at + 1..]))
}

/// Yarn gives this entry to whatever makes the request, whether or not its version fits.
fn answers(package: &mut Package, request: &str, is_classic: bool, line: u32) -> Option<()> {
    let (name, range) = name_and_range(request)?;
    let range = if is_classic { Some(range) } else { range.strip_prefix("npm:") };
    match range.filter(|range| name == package.name && is_range(range)) {
        Some(range) if range.strip_prefix(['^', '~']).unwrap_or(range) == package.version => {
            package.say(Show::IfSameVersion, "for", range, line);
        }
        Some(range) => package.say(Show::IfNew, "for", range, line),
        None => package.say(Show::Always, "for", request, line),
    }
    Some(())
}

fn classic(package: &mut Package, entry: &Node) -> Option<()> {
    for (key, node) in entry.fields()? {
        match (key.as_str(), node.text()) {
            ("version", _) => {}
            ("integrity", Some(digest)) => npm::integrity(package, digest, node.line),
            ("resolved", Some(url)) => match url.split_once('#') {
                // After a repository's address, the same digits would be a commit.
                Some((tarball, sha1)) if is_hex(sha1, 40) && is_in_registry(tarball) => {
                    npm::resolved(package, tarball, REGISTRY, node.line);
                    package.hash(sha1, node.line);
                }
                _ => npm::resolved(package, url, REGISTRY, node.line),
            },
            _ => npm::common_field(package, key, node),
        }
    }
    npm::note_missing(package, entry);
    Some(())
}

fn is_in_registry(url: &str) -> bool {
    url.starts_with("https://") && url.contains("/-/") && url.ends_with(".tgz")
}

fn berry(package: &mut Package, entry: &Node) -> Option<()> {
    let implied = format!("{}@npm:{}", package.name, package.version);
    package.is_local = entry.get("resolution")?.text()? != implied;
    for (key, node) in entry.fields()? {
        match (key.as_str(), node.text()) {
            ("version", _) => {}
            ("resolution", _) if package.is_local => package.field(Show::Always, key, node),
            ("resolution", _) => {}
            ("checksum", Some(digest)) if is_checksum(digest) => package.hash(digest, node.line),
            ("languageName", Some("node")) | ("linkType", Some("hard")) => {
                package.field(Show::IfSameVersion, key, node);
            }
            _ => npm::common_field(package, key, node),
        }
    }
    if !package.is_local && entry.get("checksum").is_none() {
        package.lacks("checksum");
    }
    Some(())
}

/// It may start with the version of Yarn's cache.
fn is_checksum(text: &str) -> bool {
    let (cache, digest) = text.split_once('/').unwrap_or(("", text));
    cache.len() <= 4 && is_hex(cache, cache.len()) && is_hex(digest, 128)
}
