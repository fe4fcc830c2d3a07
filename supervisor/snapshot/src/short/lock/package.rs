//! What a lockfile says, in the same terms for every format.

use std::collections::{HashMap, HashSet};

use crate::short::tree::{Node, Value, word};

/// Longer names of nested fields are not repeated for each value below them.
const LONGEST_TOPIC: usize = 100;
/// The most packages on one side.
const MOST_PACKAGES: usize = 100_000;
/// The topic of every digest of a package's content.
const HASH: &str = "hash";

/// When a fact is shown. Under an unchanged version, any fact that differs is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Show {
    /// With every version that is new in its place.
    Always,
    /// Unless the version that it replaces had it too.
    IfNew,
    /// If the version that it replaces differed, but not for a package that is simply added.
    IfChanged,
    /// Only under an unchanged version: it comes with the release, and a new one has its own.
    IfSameVersion,
}

#[derive(Debug)]
pub(super) struct Fact {
    pub(super) topic: String,
    /// Quoted already, where it needs to be.
    pub(super) value: String,
    pub(super) show: Show,
    pub(super) line: u32,
}

/// One version of a package in one place, or a part of the file that is about no package.
#[derive(Debug)]
pub(super) struct Package {
    /// What it is known by where it comes from.
    pub(super) name: String,
    /// What its row calls it. Versions with the same title replace one another.
    pub(super) title: String,
    pub(super) version: String,
    pub(super) line: u32,
    /// It is no release in a registry, so nothing about it goes without saying.
    pub(super) is_local: bool,
    pub(super) facts: Vec<Fact>,
}

impl Package {
    pub(super) fn new(name: &str, version: &str, line: u32) -> Self {
        Self {
            name: name.into(),
            title: word(name).into_owned(),
            version: version.into(),
            line,
            is_local: false,
            facts: Vec::new(),
        }
    }

    /// The package of an entry that has a `version` field, or may have.
    pub(super) fn of_entry(name: &str, entry: &Node) -> Option<Self> {
        match entry.get("version") {
            Some(version) => Some(Self::new(name, version.scalar()?, version.line)),
            None => Some(Self::new(name, "", entry.line)),
        }
    }

    /// For what is not a package. The title must have a space, as no package's has outside quotes.
    pub(super) fn section(title: String, line: u32) -> Self {
        Self { title: title.clone(), is_local: true, ..Self::new(&title, "", line) }
    }

    /// For what the file says outside its packages.
    pub(super) fn top() -> Self {
        Self::section("top level".into(), 1)
    }

    pub(super) fn add(&mut self, show: Show, topic: &str, value: String, line: u32) {
        self.facts.push(Fact { topic: topic.into(), value, show, line });
    }

    pub(super) fn say(&mut self, show: Show, topic: &str, text: &str, line: u32) {
        self.add(show, topic, word(text).into_owned(), line);
    }

    /// A field with all that is in it.
    pub(super) fn field(&mut self, show: Show, key: &str, node: &Node) {
        self.add(show, &word(key), node.to_string(), node.line);
    }

    /// A field that a reader has no rule for. Its quotes keep it apart from oqx's own topics.
    pub(super) fn unknown(&mut self, key: &str, node: &Node) {
        self.add(Show::Always, &format!("{key:?}"), node.to_string(), node.line);
    }

    /// Says that the package lacks something, such as a hash.
    pub(super) fn lacks(&mut self, what: &str) {
        self.say(Show::IfNew, "without", what, self.line);
    }

    pub(super) fn hash(&mut self, digest: &str, line: u32) {
        self.say(Show::IfSameVersion, HASH, digest, line);
    }

    /// A field of nested maps, as one fact for each value in them.
    pub(super) fn spread(&mut self, key: &str, node: &Node) {
        for (topic, node) in leaves(word(key).into_owned(), node) {
            self.add(Show::IfNew, &topic, node.to_string(), node.line);
        }
    }

    /// The same for lists whose order means nothing, as one fact for each item.
    pub(super) fn spread_sets(&mut self, key: &str, node: &Node, write: fn(&Node) -> String) {
        for (topic, node) in leaves(word(key).into_owned(), node) {
            let items = node.items().filter(|items| !items.is_empty());
            let items = items.filter(|_| topic.len() <= LONGEST_TOPIC);
            for item in items.unwrap_or(std::slice::from_ref(node)) {
                self.add(Show::IfNew, &topic, write(item), item.line);
            }
        }
    }

    /// A dependency. Its range is the release's own business, unless it names another source.
    pub(super) fn needs(&mut self, topic: &str, name: &str, wanted: &Node, is_range: bool) {
        let whole = format!("{}@{wanted}", word(name));
        if self.is_local || !is_range {
            self.add(Show::IfNew, topic, whole, wanted.line);
        } else {
            self.say(Show::IfNew, topic, name, wanted.line);
            self.add(Show::IfSameVersion, topic, whole, wanted.line);
        }
    }
}

fn leaves(topic: String, node: &Node) -> Vec<(String, &Node)> {
    match &node.value {
        Value::Map(fields) if !fields.is_empty() && topic.len() <= LONGEST_TOPIC => {
            let inner = fields.iter().map(|(key, node)| (format!("{topic} {}", word(key)), node));
            inner.flat_map(|(topic, node)| leaves(topic, node)).collect()
        }
        Value::Map(_) | Value::List(_) | Value::Text(_) | Value::Bare(_) => vec![(topic, node)],
    }
}

/// The packages of one side.
pub(super) struct Packages {
    all: Vec<Package>,
    /// How many more bytes they may take. A long name above many short ones could multiply.
    room: usize,
}

impl Packages {
    pub(super) fn within(text: &str) -> Self {
        Self { all: Vec::new(), room: 4096 + 8 * text.len() }
    }

    pub(super) fn add(&mut self, mut package: Package) -> Option<()> {
        let facts: usize = package.facts.iter().map(|it| it.topic.len() + it.value.len()).sum();
        self.room = self.room.checked_sub(package.title.len() + facts)?;
        if package.is_local {
            package.facts.iter_mut().for_each(|fact| fact.show = fact.show.min(Show::IfNew));
        }
        self.all.push(package);
        (self.all.len() <= MOST_PACKAGES).then_some(())
    }

    /// A cache that is keyed by hash hands out one package for another whose hash it has, so a hash
    /// that two names share is always shown.
    pub(super) fn finish(mut self) -> Vec<Package> {
        let mut owners = HashMap::<&str, (&str, bool)>::new();
        for package in &self.all {
            for fact in package.facts.iter().filter(|fact| fact.topic == HASH) {
                let (name, is_shared) = owners.entry(&fact.value).or_insert((&package.name, false));
                *is_shared |= *name != package.name;
            }
        }
        let shared = owners.into_iter().filter(|(_, (_, is_shared))| *is_shared);
        let shared: HashSet<_> = shared.map(|(hash, _)| hash.to_owned()).collect();
        for fact in self.all.iter_mut().flat_map(|package| &mut package.facts) {
            if fact.topic == HASH && shared.contains(&fact.value) {
                (fact.topic, fact.show) =
                    ("hash that another package has too".into(), Show::Always);
            }
        }
        self.all
    }
}

/// Whether the text only limits versions, where it could name an address, a path or an alias.
pub(super) fn is_range(text: &str) -> bool {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b" .^~<>=|*,!+-".contains(&byte);
    let lower = text.to_ascii_lowercase();
    let is_file = text.starts_with('.') || lower.contains(".tgz") || lower.contains(".tar");
    text.bytes().all(is_allowed) && !is_file
}

pub(super) fn is_hex(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}
