//! Chooses which of the files that hold a name are parsed, and finds the uses of a symbol in them.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use oqx_runner::Policy;
use oqx_snapshot::RepoPath;

use super::facts::Form;
use super::graph::{Graph, Symbol};
use super::languages::{Language, Rules};
use super::link::Link;
use super::modules::{Address, Module, Packages};
use super::parsers::{LARGEST_FILE, Parsed, Parsers, Unparsed};
use super::patience::Patience;
use super::shelf::{Found, Holder, Shelf};
use super::source::Source;

/// Beside the changed files. It takes one parser about a quarter of a second.
const MOST_BYTES_PARSED: usize = 1536 << 10;
/// For one name: of the files that may define it, and of the others.
const MOST_DEFINERS: usize = 10;
const MOST_USERS: usize = 30;
const MOST_FILES_NAMED: usize = 5;

/// The work for one part of a change, or one question.
pub(super) struct Study<'a> {
    pub(super) shelf: &'a Shelf,
    pub(super) graph: Graph,
    patience: &'a Patience,
    parsers: Parsers<'a>,
    found: Found,
    unparsed: BTreeMap<RepoPath, Unparsed>,
}

/// A name to look for.
pub(super) struct Lead {
    pub(super) name: String,
    /// The file that it comes from, whose neighbours are parsed first.
    pub(super) near: Option<usize>,
    /// Files that hold this word too come before them.
    pub(super) hint: Option<String>,
    /// And before those, the files that this import leads to.
    pub(super) module: Option<Module>,
    /// Its uses are wanted, and not only its definition.
    pub(super) wants_uses: bool,
}

/// A line that uses a symbol. The certain ones sort first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Use {
    pub(super) is_guess: bool,
    pub(super) is_import: bool,
    pub(super) file: usize,
    pub(super) at: u32,
}

impl Lead {
    pub(super) fn to(name: &str, wants_uses: bool) -> Self {
        Self { name: name.into(), near: None, hint: None, module: None, wants_uses }
    }
}

impl<'a> Study<'a> {
    pub(super) fn new(shelf: &'a Shelf, policy: &'a Policy, patience: &'a Patience) -> Self {
        let mut packages = Packages::default();
        for path in shelf.paths() {
            Language::of(path).inspect(|language| packages.note(path, language.rules));
        }
        let (graph, parsers) = (Graph::new(packages), Parsers::new(policy, patience));
        Self { shelf, graph, patience, parsers, found: Found::default(), unparsed: BTreeMap::new() }
    }

    /// Gives the number of a file of the snapshot, which it parses the first time.
    pub(super) fn open(&mut self, path: &RepoPath) -> Option<usize> {
        if self.has_tried(path) {
            return self.graph.number_of(path);
        }
        let source = self.read(path)?;
        self.parse(source, false)
    }

    fn read(&mut self, path: &RepoPath) -> Option<Source> {
        let Some(bytes) = self.shelf.read(path) else {
            self.unparsed.insert(path.clone(), Unparsed::Unreadable);
            return None;
        };
        Source::new(path, &bytes)
    }

    fn has_tried(&self, path: &RepoPath) -> bool {
        self.graph.number_of(path).is_some() || self.unparsed.contains_key(path)
    }

    pub(super) fn parse(&mut self, source: Source, is_past: bool) -> Option<usize> {
        let parsed = self.parsers.parse(source, is_past);
        self.take_in(parsed)
    }

    fn take_in(&mut self, parsed: Parsed) -> Option<usize> {
        match parsed {
            Ok(file) => Some(self.graph.add(file)),
            Err((path, why)) => {
                self.unparsed.insert(path, why);
                None
            }
        }
    }

    /// The first of these files that are not yet tried, and are as many as there is time to parse.
    fn read_first(&mut self, paths: impl Iterator<Item = RepoPath>) -> Vec<Source> {
        let (mut sources, mut seen) = (Vec::new(), BTreeSet::new());
        let mut bytes = 0;
        for path in paths {
            if bytes >= MOST_BYTES_PARSED {
                break;
            }
            if self.has_tried(&path) || !seen.insert(path.clone()) {
                continue;
            }
            // An unchanged bundle is no news for the report. The lists say that a file was not read.
            if let Some(source) = self.read(&path).filter(|it| it.text.len() <= LARGEST_FILE) {
                bytes += source.text.len();
                sources.push(source);
            }
        }
        sources
    }

    pub(super) fn lead_to_uses(&self, symbol: Symbol) -> Lead {
        let (file, definition) = (self.graph.file(symbol), self.graph.definition(symbol));
        let hint = definition.owner.as_deref().or(file.address.last()).filter(|it| !it.is_empty());
        Lead {
            near: Some(symbol.0),
            hint: hint.map(String::from),
            ..Lead::to(&definition.name, true)
        }
    }

    /// Searches for all the names at once, and parses the likeliest files of each.
    pub(super) fn follow(&mut self, leads: &[Lead]) {
        let names = leads.iter().flat_map(|lead| lead.hint.iter().chain([&lead.name])).cloned();
        let is_wanted = |rules: &Rules| leads.iter().any(|lead| self.is_for(lead.near, rules));
        self.found = self.shelf.search(&names.collect(), is_wanted, self.patience);

        let mut queue: Vec<(usize, RepoPath)> = Vec::new();
        for lead in leads {
            queue.extend(self.likeliest(lead).into_iter().enumerate());
        }
        queue.sort_by_key(|(turn, _)| *turn);
        let sources = self.read_first(queue.into_iter().map(|(_, path)| path));
        for parsed in self.parsers.parse_all(sources) {
            self.take_in(parsed);
        }
        for Lead { name, near, .. } in leads {
            if self.unread(name, *near).is_some_and(|all| all.iter().all(|it| !it.may_define)) {
                self.graph.settled.insert(name.clone());
            }
        }
    }

    fn is_for(&self, near: Option<usize>, rules: &Rules) -> bool {
        near.is_none_or(|file| self.graph.files[file].source.rules.is(rules))
    }

    /// The files that hold a name, and are in a language that can mean the same by it.
    fn holders(&self, name: &str, near: Option<usize>) -> impl Iterator<Item = &Holder> {
        let is_kin = move |path| Language::of(path).is_some_and(|it| self.is_for(near, it.rules));
        self.found.holders(name).iter().filter(move |holder| is_kin(&holder.path))
    }

    fn likeliest(&self, lead: &Lead) -> Vec<RepoPath> {
        let near = lead.near.map(|file| &self.graph.files[file].source);
        let distance = |holder: &&Holder| {
            let fit = lead.module.as_ref().zip(near).and_then(|(module, near)| {
                module.fit(&Address::presumed(&holder.path, near.rules), &self.graph.packages)
            });
            let is_hinted = lead.hint.iter().any(|hint| self.found.holds(&holder.path, hint));
            let theirs = near.iter().flat_map(|near| near.path.as_bytes());
            let shared = theirs.zip(holder.path.as_bytes()).take_while(|(a, b)| a == b).count();
            (fit.is_none(), fit, !is_hinted, Reverse(shared))
        };
        let holders = self.holders(&lead.name, lead.near);
        let mut holders: Vec<_> = holders.filter(|it| lead.wants_uses || it.may_define).collect();
        holders.sort_by_cached_key(distance);
        let mut definers = 0..MOST_DEFINERS;
        let (first, rest): (Vec<_>, Vec<_>) =
            holders.into_iter().partition(|it| it.may_define && definers.next().is_some());
        let users = rest.into_iter().take(if lead.wants_uses { MOST_USERS } else { 0 });
        first.into_iter().chain(users).map(|holder| holder.path.clone()).collect()
    }

    /// The files that hold a name and were not parsed. `None` if even the search was cut short.
    pub(super) fn unread(&self, name: &str, near: Option<usize>) -> Option<Vec<&Holder>> {
        let unread = self.holders(name, near).filter(|it| self.graph.number_of(&it.path).is_none());
        (!self.found.is_short).then(|| unread.collect())
    }

    /// For each symbol, the lines of the parsed files that use it or may, but for its own.
    pub(super) fn uses(&self, symbols: &[Symbol]) -> HashMap<Symbol, Vec<Use>> {
        let graph = &self.graph;
        let names: BTreeSet<_> = symbols.iter().map(|it| &*graph.definition(*it).name).collect();
        let mut all: HashMap<_, _> = symbols.iter().map(|it| (*it, Vec::new())).collect();
        for (number, file) in graph.files.iter().enumerate().filter(|(_, file)| !file.is_past) {
            for mention in
                file.facts.mentions.iter().filter(|it| names.contains(file.true_name(it)))
            {
                let (is_guess, meant) = match graph.link(number, mention) {
                    Link::Certain(symbol) => (false, vec![symbol]),
                    Link::Guess(symbols) => (true, symbols),
                };
                let (is_import, at) = (mention.form == Form::Import, mention.span.0);
                for symbol in meant {
                    let is_own = symbol.0 == number && graph.definition(symbol).span.holds(at);
                    if let Some(uses) = all.get_mut(&symbol).filter(|_| !is_own) {
                        uses.push(Use { is_guess, is_import, file: number, at });
                    }
                }
            }
        }
        for uses in all.values_mut() {
            uses.sort_unstable();
            let mut lines = BTreeSet::new();
            uses.retain(|it| lines.insert((it.file, graph.files[it.file].source.line_at(it.at))));
        }
        all
    }

    /// One for each reason that files gave no context.
    pub(super) fn warnings(&self) -> Vec<String> {
        let mut by_reason = BTreeMap::<_, Vec<_>>::new();
        for (path, why) in &self.unparsed {
            by_reason.entry(why).or_default().push(path.to_string());
        }
        let mut warnings = Vec::new();
        for (why, mut paths) in by_reason {
            if paths.len() > MOST_FILES_NAMED {
                let more = paths.split_off(MOST_FILES_NAMED).len();
                paths.push(format!("{more} more"));
            }
            warnings.push(format!("no code context from {}: {why}", paths.join(", ")));
        }
        if self.found.is_short {
            warnings.push("the search for code context did not reach every file".into());
        }
        warnings
    }
}
