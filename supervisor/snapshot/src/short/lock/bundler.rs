//! `Gemfile.lock`, exactly as Bundler writes it.

use std::collections::{HashMap, HashSet};

use super::package::{Package, Packages, Show, is_hex, is_range};
use super::unmet;
use crate::short::tree::{Node, Value, is_modest};

const REGISTRY: &str = "GEM remote: https://rubygems.org/";
const CHECKSUMS: &str = "CHECKSUMS";
/// A longer version is compared with no range.
const LONGEST_VERSION: usize = 64;

/// A line's text and number.
type Row<'a> = (&'a str, u32);
/// By `name (version)`: what follows that on its line.
type Checksums<'a> = HashMap<&'a str, Row<'a>>;

pub(super) fn read(text: &str, packages: &mut Packages) -> Option<()> {
    if !is_modest(text) {
        return None;
    }
    let rows: Vec<Row> = text.lines().zip(1..).filter(|(text, _)| !text.is_empty()).collect();
    let sections = || rows.chunk_by(|_, (next, _)| next.starts_with(' '));
    let mut checksums = match sections().find(|section| section[0].0 == CHECKSUMS) {
        Some(section) => Some(checksums(&section[1..])?),
        None => None,
    };
    let locked = versions(&rows);
    let mut top = Package::top();
    let mut seen = HashSet::new();
    for section in sections() {
        let (&(title, line), body) = section.split_first()?;
        match title {
            "GEM" | "GIT" | "PATH" => {
                let (source, gems) = source(title, body)?;
                top.say(Show::IfNew, "sources", &source, line);
                for rows in gems.chunk_by(|_, (next, _)| next.starts_with("      ")) {
                    packages.add(gem(&source, rows, &locked, checksums.as_mut())?)?;
                }
            }
            _ if !seen.insert(title) => return None,
            CHECKSUMS => top.say(Show::IfNew, "sections", title, line),
            "RUBY VERSION" | "BUNDLED WITH" if body.len() > 1 => return None,
            "PLATFORMS" | "DEPENDENCIES" | "RUBY VERSION" | "BUNDLED WITH" => {
                for (text, line) in body {
                    top.say(Show::IfNew, title, text.strip_prefix("  ")?, *line);
                }
            }
            _ => return None,
        }
    }
    let mut unclaimed: Vec<_> = checksums.into_iter().flatten().collect();
    unclaimed.sort();
    for (gem, (digest, line)) in unclaimed {
        top.say(Show::IfNew, CHECKSUMS, &format!("{gem}{digest}"), line);
    }
    packages.add(top)
}

/// Each gem's version, without its platform.
fn versions<'a>(rows: &[Row<'a>]) -> HashMap<&'a str, &'a str> {
    let gems = rows.iter().filter_map(|(text, _)| name_and_version(text.strip_prefix("    ")?));
    let gems = gems.filter(|(_, version)| version.len() <= LONGEST_VERSION);
    gems.filter_map(|(name, version)| Some((name, version.split('-').next()?))).collect()
}

fn checksums<'a>(rows: &[Row<'a>]) -> Option<Checksums<'a>> {
    let mut checksums = HashMap::new();
    for (text, line) in rows {
        let text = text.strip_prefix("  ")?;
        let (gem, rest) = text.split_at(text.find(')')? + 1);
        if checksums.insert(gem, (rest, *line)).is_some() {
            return None;
        }
    }
    Some(checksums)
}

/// A source's kind and options on one line, and the rows of its gems.
fn source<'a>(title: &str, body: &'a [Row<'a>]) -> Option<(String, &'a [Row<'a>])> {
    let end = body.iter().position(|(text, _)| *text == "  specs:")?;
    let mut source = title.to_owned();
    for (text, _) in &body[..end] {
        let (key, value) = text.strip_prefix("  ")?.split_once(": ")?;
        if key.contains(' ') || value.contains(' ') {
            return None;
        }
        source.extend([" ", key, ": ", value]);
    }
    Some((source, &body[end + 1..]))
}

fn gem(
    source: &str,
    rows: &[Row],
    locked: &HashMap<&str, &str>,
    checksums: Option<&mut Checksums>,
) -> Option<Package> {
    let (&(text, line), dependencies) = rows.split_first()?;
    let text = text.strip_prefix("    ")?;
    let (name, version) = name_and_version(text)?;
    let mut package = Package::new(name, version, line);
    package.is_local = !source.starts_with("GEM");
    if source != REGISTRY {
        package.say(Show::IfNew, "from", source, line);
    }
    for &(text, line) in dependencies {
        let (name, range) = name_and_version(text.strip_prefix("      ")?)?;
        let wanted = Node { line, value: Value::Text(range.into()) };
        package.needs("needs", name, &wanted, is_range(range));
        let is_met = locked.get(name).is_some_and(|version| {
            let mut limits = range.split_terminator(", ");
            limits.all(|limit| unmet::gem_is_within(version, limit) == Some(true))
        });
        // Bundler never locks itself.
        if !is_met && !package.is_local && name != "bundler" {
            unmet::say(&mut package, name, range, line);
        }
    }
    match checksums.map(|checksums| checksums.remove(text)) {
        None => {}
        Some(None) => package.lacks(CHECKSUMS),
        Some(Some(("", _))) => package.lacks("checksum"),
        Some(Some((rest, line))) => match rest.strip_prefix(" sha256=") {
            Some(digest) if is_hex(digest, 64) => package.hash(digest, line),
            Some(_) | None => package.say(Show::Always, "checksum", rest, line),
        },
    }
    Some(package)
}

/// Reads `name` or `name (version)`.
fn name_and_version(text: &str) -> Option<(&str, &str)> {
    match text.split_once(' ') {
        Some(("", _)) => None,
        Some((name, rest)) => Some((name, rest.strip_prefix('(')?.strip_suffix(')')?)),
        None => Some((text, "")),
    }
}
