//! `pnpm-lock.yaml`, versions 5 to 9.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::npm;
use super::package::{Package, Packages, Show};
use super::yarn::name_and_range;
use crate::short::tree::{Node, word, yaml};

/// A package's name and version.
type Release<'a> = (&'a str, &'a str);

/// pnpm names the exact version of every dependency, so one bump is repeated all over the file.
/// Each side is therefore read with the other in view.
pub(super) fn read(old: &str, new: &str) -> Option<[Packages; 2]> {
    let documents = [yaml(old)?, yaml(new)?];
    let releases = documents.each_ref().map(|documents| releases(documents));
    let mut sides = [Packages::within(old), Packages::within(new)];
    for (side, packages) in sides.iter_mut().enumerate() {
        let implied = implied(&releases[side], &releases[1 - side]);
        // A first document, where there are two, locks pnpm itself and its plugins.
        let titles = ["", "tooling "].into_iter();
        if documents[side].len() > titles.len() {
            return None;
        }
        for (root, prefix) in documents[side].iter().rev().zip(titles) {
            Document { root, prefix, implied: &implied }.read(packages)?;
        }
    }
    Some(sides)
}

fn releases(documents: &[Node]) -> HashSet<Release<'_>> {
    let mut releases = HashSet::new();
    for root in documents {
        let entries = root.get("packages").and_then(Node::fields).unwrap_or_default();
        releases.extend(entries.iter().filter_map(|(key, _)| Some(split(root, key)?.0)));
    }
    releases
}

/// The releases that their name alone stands for: of each name, the one that the other side lacks,
/// or else the only one that either has.
fn implied<'a>(own: &HashSet<Release<'a>>, other: &HashSet<Release<'a>>) -> HashSet<Release<'a>> {
    let count = |releases: &mut dyn Iterator<Item = &Release<'a>>| {
        let mut counts = HashMap::<&str, usize>::new();
        releases.for_each(|(name, _)| *counts.entry(name).or_default() += 1);
        counts
    };
    let (fresh, all) = (count(&mut own.difference(other)), count(&mut own.union(other)));
    let is_implied = |release: &&Release<'a>| {
        let rivals = if other.contains(*release) { &all } else { &fresh };
        rivals.get(release.0) == Some(&1)
    };
    own.iter().filter(is_implied).copied().collect()
}

/// A key's release, and the peers that follow it.
fn split<'a>(root: &Node, key: &'a str) -> Option<(Release<'a>, &'a str)> {
    let (_, version) = root.fields()?.first().filter(|(key, _)| key == "lockfileVersion")?;
    let (name, rest) = match version.scalar()?.split('.').next()? {
        "5" => key.strip_prefix('/')?.rsplit_once('/')?,
        "6" => name_and_range(key.strip_prefix('/')?)?,
        "9" => name_and_range(key)?,
        _ => return None,
    };
    let (version, peers) = version_and_peers(rest);
    (!version.is_empty()).then_some(((name, version), peers))
}

fn version_and_peers(text: &str) -> (&str, &str) {
    let is_number = text.starts_with(|first: char| first.is_ascii_digit());
    let end = text.find(|next| next == '(' || (next == '_' && is_number));
    text.split_at(end.unwrap_or(text.len()))
}

struct Document<'a> {
    root: &'a Node,
    /// What its rows start with.
    prefix: &'a str,
    implied: &'a HashSet<Release<'a>>,
}

impl Document<'_> {
    fn read(&self, packages: &mut Packages) -> Option<()> {
        let mut add = |mut package: Package| {
            package.title.insert_str(0, self.prefix);
            packages.add(package)
        };
        let mut snapshots = BTreeMap::<Release, Vec<_>>::new();
        for (key, entry) in self.root.get("snapshots").map_or(Some(&[][..]), Node::fields)? {
            let (release, peers) = split(self.root, key)?;
            snapshots.entry(release).or_default().push((peers, entry));
        }
        let mut top = Package::top();
        for (key, node) in self.root.fields()? {
            match key.as_str() {
                "snapshots" => {}
                "packages" => {
                    for (key, entry) in node.fields()? {
                        add(self.package(key, entry, &mut snapshots)?)?;
                    }
                }
                "importers" => {
                    for (path, entry) in node.fields()? {
                        add(self.importer(path, entry)?)?;
                    }
                }
                _ => self.project_field(&mut top, key, node)?,
            }
        }
        snapshots.is_empty().then(|| add(top))?
    }

    fn importer(&self, path: &str, entry: &Node) -> Option<Package> {
        let mut project = Package::section(format!("folder {}", word(path)), entry.line);
        for (key, node) in entry.fields()? {
            self.project_field(&mut project, key, node)?;
        }
        Some(project)
    }

    fn project_field(&self, project: &mut Package, key: &str, node: &Node) -> Option<()> {
        let Some(topic) = npm::dependency_topic(key) else {
            project.spread(key, node);
            return Some(());
        };
        for (name, wanted) in node.fields()? {
            let mut version = wanted;
            if let Some(fields) = wanted.fields() {
                let specifier = wanted.get("specifier").filter(|_| fields.len() == 2)?;
                project.needs("asks for", name, specifier, false);
                version = wanted.get("version")?;
            }
            project.add(Show::IfNew, topic, self.pin(name, version.scalar()?), version.line);
        }
        Some(())
    }

    fn package<'a>(
        &self,
        key: &'a str,
        entry: &Node,
        snapshots: &mut BTreeMap<Release<'a>, Vec<(&str, &Node)>>,
    ) -> Option<Package> {
        let (release @ (name, version), peers) = split(self.root, key).unwrap_or(((key, ""), ""));
        let mut package = Package::new(name, version, entry.line);
        let resolution = entry.get("resolution")?;
        match resolution.only("integrity").and_then(Node::text) {
            Some(digest) => npm::integrity(&mut package, digest, resolution.line),
            None => package.field(Show::Always, "resolution", resolution),
        }
        let fields = entry.fields()?.iter().filter(|(key, _)| key != "resolution");
        self.variant(&mut package, peers, entry.line, fields)?;
        let variants = snapshots.remove(&release).unwrap_or_default();
        if variants.is_empty() && snapshots_are_due(self.root) {
            package.lacks("snapshot");
        }
        for (index, (peers, entry)) in variants.into_iter().enumerate() {
            let mut variant = Package::new("", "", entry.line);
            self.variant(&mut variant, peers, entry.line, entry.fields()?.iter())?;
            if index > 0 {
                variant.add(Show::IfNew, "exists", "true".into(), entry.line);
                for fact in &mut variant.facts {
                    fact.topic.insert_str(0, &format!("copy {} ", index + 1));
                }
            }
            package.facts.append(&mut variant.facts);
        }
        Some(package)
    }

    /// A package is installed once for each set of peers.
    fn variant<'a>(
        &self,
        package: &mut Package,
        peers: &str,
        line: u32,
        fields: impl Iterator<Item = &'a (String, Node)>,
    ) -> Option<()> {
        if !peers.is_empty() {
            package.say(Show::IfNew, "with", &self.shorten(peers), line);
        }
        for (key, node) in fields {
            match (key.as_str(), npm::dependency_topic(key)) {
                ("dependencies" | "optionalDependencies", Some(topic)) => {
                    for (name, version) in node.fields()? {
                        let pin = self.pin(name, version.scalar()?);
                        package.add(Show::IfNew, topic, pin, version.line);
                    }
                }
                ("transitivePeerDependencies", _) => {
                    for item in node.items()? {
                        package.field(Show::IfChanged, key, item);
                    }
                }
                _ => npm::common_field(package, key, node),
            }
        }
        Some(())
    }

    /// A dependency on an exact version, with its peers.
    fn pin(&self, name: &str, version: &str) -> String {
        match version_and_peers(version) {
            (version, peers) if self.implied.contains(&(name, version)) => {
                word(&format!("{name}{}", self.shorten(peers))).into_owned()
            }
            (version, peers) => {
                let rest = format!("{version}{}", self.shorten(peers));
                format!("{}@{}", word(name), word(&rest))
            }
        }
    }

    /// Peers as in `(react@18.2.0)(vite@5.0.0(less@4.2.0))`, less the versions that are implied.
    fn shorten(&self, peers: &str) -> String {
        let mut short = String::new();
        for piece in peers.split_inclusive(['(', ')']) {
            let peer = piece.trim_end_matches(['(', ')']);
            let release = name_and_range(peer).filter(|release| self.implied.contains(release));
            short.extend([release.map_or(peer, |(name, _)| name), &piece[peer.len()..]]);
        }
        short
    }
}

/// Before version 9, what a snapshot says was in the package's own entry.
fn snapshots_are_due(root: &Node) -> bool {
    split(root, "name@1").is_some()
}
