//! `Cargo.lock`, and the outline that uv's and Poetry's lockfiles share with it.

use super::package::{Package, Packages, Show, is_hex};
use crate::short::tree::{Node, toml};

const REGISTRY: &str = "registry+https://github.com/rust-lang/crates.io-index";

pub(super) fn read(text: &str, packages: &mut Packages) -> Option<()> {
    each_package(text, packages, |package, entry| {
        for (key, node) in entry.fields()? {
            match (key.as_str(), node.text()) {
                ("name" | "version", _) | ("source", Some(REGISTRY)) => {}
                ("source", _) => package.field(Show::IfNew, key, node),
                ("checksum", Some(digest)) if is_hex(digest, 64) => package.hash(digest, node.line),
                ("dependencies", _) => package.spread_sets("needs", node, Node::to_string),
                _ => package.unknown(key, node),
            }
        }
        match (entry.get("source"), entry.get("checksum")) {
            (None, _) => package.say(Show::IfNew, "from", "path", package.line),
            (Some(_), None) => package.lacks("checksum"),
            (Some(_), Some(_)) => {}
        }
        Some(())
    })
}

/// Has `describe` read each `[[package]]` but for its name and version, and keeps all the rest.
pub(super) fn each_package(
    text: &str,
    packages: &mut Packages,
    describe: impl Fn(&mut Package, &Node) -> Option<()>,
) -> Option<()> {
    let mut top = Package::top();
    for (key, node) in toml(text)?.fields()? {
        if key != "package" {
            top.spread(key, node);
            continue;
        }
        for entry in node.items()? {
            let mut package = Package::of_entry(entry.get("name")?.text()?, entry)?;
            describe(&mut package, entry)?;
            packages.add(package)?;
        }
    }
    packages.add(top)
}
