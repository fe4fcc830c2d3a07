//! `uv.lock` and `poetry.lock`.

use std::fmt::Write;

use super::cargo::each_package;
use super::package::{Package, Packages, Show, is_hex, is_range};
use crate::short::tree::{Node, Value, word};

const INDEX: &str = "https://pypi.org/simple";
/// Where that index keeps its files.
const FILES: &str = "https://files.pythonhosted.org/packages";

pub(super) fn uv(text: &str, packages: &mut Packages) -> Option<()> {
    each_package(text, packages, |package, entry| {
        let source = entry.get("source")?;
        let index = source.only("registry").and_then(Node::text);
        package.is_local = index.is_none();
        let usual = (index == Some(INDEX)).then_some(FILES);
        let mut files = Vec::new();
        for (key, node) in entry.fields()? {
            match key.as_str() {
                "name" | "version" => {}
                "source" if usual.is_some() => {}
                "source" => package.field(Show::IfNew, key, node),
                "sdist" => files.push((node, Kind::Source)),
                "wheels" => files.extend(node.items()?.iter().map(|file| (file, Kind::Wheel))),
                "dependencies" => package.spread_sets("needs", node, requirement),
                "optional-dependencies"
                | "dev-dependencies"
                | "metadata"
                | "resolution-markers" => package.spread_sets(key, node, requirement),
                _ => package.unknown(key, node),
            }
        }
        for (file, kind) in &files {
            if uv_file(package, file, *kind, usual).is_none() {
                package.field(Show::Always, "file", file);
            }
        }
        note_kinds(package, files.iter().map(|(_, kind)| *kind));
        Some(())
    })
}

/// One of uv's dependencies: its name, then whatever else it has but for the usual index.
fn requirement(item: &Node) -> String {
    let Some((name, fields)) = item.get("name").zip(item.fields()) else { return item.to_string() };
    let is_usual = |source: &Node| source.only("registry").and_then(Node::text) == Some(INDEX);
    let mut text = name.to_string();
    for (key, node) in fields {
        match key.as_str() {
            "name" => {}
            "source" if is_usual(node) => {}
            _ => _ = write!(text, "{{{}: {node}}}", word(key)),
        }
    }
    text
}

pub(super) fn poetry(text: &str, packages: &mut Packages) -> Option<()> {
    each_package(text, packages, |package, entry| {
        let mut kinds = Vec::new();
        for (key, node) in entry.fields()? {
            match key.as_str() {
                "name" | "version" => {}
                "description" | "extras" => package.field(Show::IfSameVersion, key, node),
                "python-versions" => package.field(Show::IfChanged, key, node),
                "optional" if node.bare() == Some("false") => {
                    package.field(Show::IfChanged, key, node);
                }
                "source" | "optional" | "groups" | "category" | "markers" | "develop" => {
                    package.field(Show::IfNew, key, node);
                }
                "dependencies" => {
                    for (name, wanted) in node.fields()? {
                        package.needs("needs", name, wanted, is_constraint(wanted));
                    }
                }
                "files" => {
                    for file in node.items()? {
                        match poetry_file(package, file) {
                            Some(kind) => kinds.push(kind),
                            None => package.field(Show::Always, "file", file),
                        }
                    }
                }
                _ => package.unknown(key, node),
            }
        }
        note_kinds(package, kinds.into_iter());
        Some(())
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Source,
    Wheel,
}

/// With no wheel, installing a package runs its build script.
fn note_kinds(package: &mut Package, kinds: impl Iterator<Item = Kind>) {
    let kinds: Vec<_> = kinds.collect();
    if kinds.is_empty() && !package.is_local {
        package.lacks("files");
    } else if !kinds.is_empty() && !kinds.contains(&Kind::Wheel) {
        package.add(
            Show::Always,
            "no wheel, so its build script runs",
            "true".into(),
            package.line,
        );
    }
}

/// Notes a file of the release itself, and gives nothing for any other.
fn uv_file(package: &mut Package, file: &Node, kind: Kind, usual: Option<&str>) -> Option<()> {
    let is_known = |(key, node): &(String, Node)| match key.as_str() {
        "url" | "hash" => true,
        "size" => node.bare().is_some(),
        "upload-time" | "upload_time" => node.text().is_some_and(is_time),
        _ => false,
    };
    let (folder, name) = file.get("url")?.text()?.rsplit_once('/')?;
    let digest = sha256(file)?;
    let is_address = !folder.contains(['?', '#']);
    if !is_address || !file.fields()?.iter().all(is_known) || kind_of(package, name)? != kind {
        return None;
    }
    let host = without_digest(folder);
    if Some(host) != usual || host == folder {
        let topic = if kind == Kind::Wheel { "wheels from" } else { "sdist from" };
        package.say(Show::IfNew, topic, host, file.line);
    }
    package.say(Show::IfSameVersion, "file", &format!("{name}#{digest}"), file.line);
    Some(())
}

fn poetry_file(package: &mut Package, file: &Node) -> Option<Kind> {
    let name =
        file.get("file")?.text().filter(|_| file.fields().is_some_and(|it| it.len() == 2))?;
    let kind = kind_of(package, name)?;
    let digest = sha256(file)?;
    package.say(Show::IfSameVersion, "file", &format!("{name}#{digest}"), file.line);
    Some(kind)
}

fn sha256(file: &Node) -> Option<&str> {
    file.get("hash")?.text()?.strip_prefix("sha256:").filter(|digest| is_hex(digest, 64))
}

fn is_time(text: &str) -> bool {
    text.len() <= 32 && text.bytes().all(|byte| byte.is_ascii_digit() || b"-T:.Z".contains(&byte))
}

/// An index keeps each file in three levels of folders that spell a digest of it. The hash in
/// the lockfile settles the content, wherever on that host it is found.
fn without_digest(folder: &str) -> &str {
    let levels = folder.rsplit('/').zip([60, 2, 2]);
    let is_digest = levels.filter(|(level, length)| is_hex(level, *length)).count() == 3;
    let length = if is_digest { 3 + 60 + 2 + 2 } else { 0 };
    &folder[..folder.len().saturating_sub(length)]
}

/// What a file is, if its name is one that this version of this package would have.
fn kind_of(package: &Package, file: &str) -> Option<Kind> {
    let normal = |byte: u8| if b"_.".contains(&byte) { b'-' } else { byte.to_ascii_lowercase() };
    let (name, rest) = file.split_at_checked(package.name.len())?;
    let rest = rest.strip_prefix('-')?.strip_prefix(package.version.as_str())?;
    let is_plain = rest.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"._-".contains(&byte));
    if !is_plain || name.bytes().map(normal).ne(package.name.bytes().map(normal)) {
        return None;
    }
    match rest {
        ".tar.gz" | ".zip" | ".tar.bz2" => Some(Kind::Source),
        _ => (rest.starts_with('-') && rest.ends_with(".whl")).then_some(Kind::Wheel),
    }
}

/// Whether one of Poetry's dependencies names no source of its own.
fn is_constraint(wanted: &Node) -> bool {
    match &wanted.value {
        Value::Text(range) => is_range(range),
        Value::Bare(_) => false,
        Value::List(choices) => choices.iter().all(is_constraint),
        Value::Map(fields) => fields.iter().all(|(key, node)| match key.as_str() {
            "version" => is_constraint(node),
            "markers" | "optional" | "extras" | "python" => true,
            _ => false,
        }),
    }
}
