//! Dependencies that the lockfile does not settle.
//!
//! npm, Yarn and Bundler ask the registry for a range that no locked package meets. Such a range
//! chooses what is installed, so it cannot be left out as the others are.

use std::collections::HashMap;

use semver::{Version, VersionReq};

use super::package::{Package, Show, is_range};
use crate::short::tree::Node;

/// The version of each package in one `node_modules`, by name.
pub(super) type Versions<'a> = HashMap<&'a str, Option<Version>>;

pub(super) fn version_of(entry: &Node) -> Option<Version> {
    entry.get("version")?.text()?.parse().ok()
}

/// Notes each range among `wanted` that is not known to be met. What is no range is shown anyway.
pub(super) fn note(
    package: &mut Package,
    wanted: Option<&Node>,
    is_met: impl Fn(&str, &str) -> bool,
) {
    for (name, node) in wanted.and_then(Node::fields).unwrap_or_default() {
        let Some(range) = node.scalar() else { continue };
        let range = range.strip_prefix("npm:").unwrap_or(range);
        if !package.is_local && is_range(range) && !is_met(name, range) {
            say(package, name, range, node.line);
        }
    }
}

pub(super) fn say(package: &mut Package, name: &str, range: &str, line: u32) {
    package.say(Show::IfNew, "unmet", &format!("{name}@{range}"), line);
}

/// Whether the nearest package of that name is in the range, if there is one.
pub(super) fn is_met(nearest_first: &[&Versions<'_>], name: &str, range: &str) -> Option<bool> {
    let version = nearest_first.iter().find_map(|versions| versions.get(name))?.as_ref();
    let admits = |version| range.split("||").filter_map(requirement).any(|it| it.matches(version));
    Some(version.is_some_and(admits))
}

/// npm's range in Cargo's syntax, which has commas and reads a bare version as a caret range.
/// A tag or a range with a hyphen gives nothing.
fn requirement(range: &str) -> Option<VersionReq> {
    let mut text = String::new();
    for word in range.split_whitespace() {
        if !text.ends_with(['<', '>', '=', '^', '~']) {
            text += if text.is_empty() { "" } else { "," };
            text += if word.starts_with(|first: char| first.is_ascii_digit()) { "=" } else { "" };
        }
        text += word;
    }
    text.parse().ok()
}

/// Whether a gem's version is within one limit, such as `~> 1.2`. A prerelease can only be equal.
pub(super) fn gem_is_within(version: &str, limit: &str) -> Option<bool> {
    let (operator, bound) = limit.split_once(' ')?;
    if operator == "=" && version == bound {
        return Some(true);
    }
    let numbers =
        |text: &str| -> Option<Vec<u64>> { text.split('.').map(|it| it.parse().ok()).collect() };
    let (mut version, mut bound) = (numbers(version)?, numbers(bound)?);
    let fixed = (bound.len() - 1).max(1);
    let length = version.len().max(bound.len());
    version.resize(length, 0);
    bound.resize(length, 0);
    Some(match operator {
        "=" => version == bound,
        "!=" => version != bound,
        "<" => version < bound,
        "<=" => version <= bound,
        ">" => version > bound,
        ">=" => version >= bound,
        "~>" => version >= bound && version[..fixed] == bound[..fixed],
        _ => return None,
    })
}
