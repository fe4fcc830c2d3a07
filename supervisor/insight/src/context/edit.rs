//! What a part of a change does to one file: which functions it is in, and which symbols it alters.

use std::collections::BTreeSet;

use oqx_snapshot::{FileChange, Line, LineKind, RepoPath};

use super::facts::{Kind, Scope};
use super::graph::{File, Graph, Symbol};
use super::source::{Lines, Source};
use super::study::Study;

/// Of functions inside each other, the outermost that is no longer than this is the one to show.
const SHORT_FUNCTION: u32 = 80;
const CONSTRUCTORS: [&str; 4] = ["__init__", "constructor", "initialize", "__construct"];

/// What one part of a change shows of one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shown {
    pub path: RepoPath,
    /// Its path before a rename.
    pub old_path: Option<RepoPath>,
    /// The rows of the diff, in order.
    pub lines: Vec<Line>,
}

impl From<&FileChange> for Shown {
    /// All of a file's diff.
    fn from(file: &FileChange) -> Self {
        let lines = file.hunks.iter().flat_map(|hunk| &hunk.lines).cloned().collect();
        Self { path: file.path.clone(), old_path: file.old_path.clone(), lines }
    }
}

/// One side of a changed file.
pub(super) struct Side {
    pub(super) file: usize,
    /// The lines that only this side has.
    pub(super) changed: BTreeSet<u32>,
}

pub(super) struct Edit {
    pub(super) new: Option<Side>,
    /// The new file with this part undone. It is parsed only if the part takes something away.
    pub(super) old: Option<Side>,
    /// Where lines were removed: the first one's number on the old side, and the new line above.
    gaps: Vec<(u32, u32)>,
}

/// What becomes of a symbol, the most likely to break its users first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Fate {
    Removed,
    Moved,
    /// The line with its name changes.
    Redeclared,
    Changed,
}

impl Edit {
    pub(super) fn new(study: &mut Study, shown: &Shown) -> Self {
        let is_present = study.shelf.has(&shown.path);
        let added = shown.lines.iter().filter(|line| line.kind == LineKind::Added);
        let changed = added.filter_map(|line| line.new).collect();
        let file = if is_present { study.open(&shown.path) } else { None };
        let mut edit =
            Self { new: file.map(|file| Side { file, changed }), old: None, gaps: Vec::new() };

        let removes = shown.lines.iter().any(|line| line.kind == LineKind::Removed);
        if (removes || shown.old_path.is_some()) && file.is_some() == is_present {
            let source = file.map(|file| &study.graph.files[file].source);
            let (text, changed) = edit.undo(source, &shown.lines);
            let source = Source::new(shown.old_path.as_ref().unwrap_or(&shown.path), &text);
            let file = source.and_then(|source| study.parse(source, true));
            edit.old = file.map(|file| Side { file, changed });
        }
        edit
    }

    /// Gives the text before the change, and the numbers that the removed lines have in it.
    fn undo(&mut self, new: Option<&Source>, rows: &[Line]) -> (Vec<u8>, BTreeSet<u32>) {
        let (mut old, mut removed): (Vec<&[u8]>, _) = (Vec::new(), BTreeSet::new());
        let count = new.map_or(0, Source::line_count);
        let lines = |from: u32, to: u32| {
            (from..to.min(count + 1)).filter_map(move |line| Some(new?.line(line).as_bytes()))
        };
        // A part can begin with removed lines, which stood above its first numbered one.
        let mut next = rows.iter().find_map(|row| row.new).unwrap_or(1);
        old.extend(lines(1, next));
        for row in rows {
            if let Some(number) = row.new {
                old.extend(lines(next, number + u32::from(row.kind == LineKind::Context)));
                next = number + 1;
                continue;
            }
            if !removed.contains(&(old.len() as u32)) {
                self.gaps.push((old.len() as u32 + 1, next.saturating_sub(1)));
            }
            old.push(&row.bytes);
            removed.insert(old.len() as u32);
        }
        old.extend(lines(next, u32::MAX));
        (old.concat(), removed)
    }

    pub(super) fn sides(&self) -> impl Iterator<Item = &Side> {
        self.new.iter().chain(&self.old)
    }

    /// The functions that the changes are in, each with the lines of those changes.
    pub(super) fn functions(&self, graph: &Graph) -> Vec<(Lines, Vec<u32>)> {
        let Some(Side { file, changed }) = &self.new else { return Vec::new() };
        let File { source, facts, .. } = &graph.files[*file];
        let mut unplaced = changed.clone();
        unplaced.retain(|line| !source.line(*line).trim().is_empty());
        if let Some(old) = self.old.as_ref().map(|side| &graph.files[side.file]) {
            for (removed, above) in self.gaps.iter().filter(|it| !changed.contains(&(it.1 + 1))) {
                let start = old.source.span_of(*removed).0;
                if old.facts.scopes_at(start).any(|it| it.is_function && it.span.0 < start) {
                    unplaced.insert(*above);
                }
            }
        }
        // A closure stands alone only where no named function is around it, as a test's does.
        let stands_alone = |scope: &&Scope| {
            let is_in_named =
                || facts.scopes_at(scope.span.0).any(|it| it.is_function && it.has_name);
            scope.is_function && (scope.has_name || !is_in_named())
        };
        let scopes = facts.scopes.iter().filter(stands_alone);
        let mut functions: Vec<_> = scopes.map(|scope| source.lines_of(scope.span)).collect();
        functions.sort_by_key(|lines| match lines.end() - lines.start() {
            short @ ..SHORT_FUNCTION => SHORT_FUNCTION - short,
            long => long + 1,
        });
        let mut chosen = Vec::new();
        for lines in functions {
            let changes = take(&mut unplaced, &lines);
            if !changes.is_empty() {
                chosen.push((lines, changes));
            }
        }
        chosen.sort_by_key(|(lines, _)| *lines.start());
        chosen
    }

    /// The definitions that the old side had and the new one lacks. They can then be linked to.
    pub(super) fn lost(&self, graph: &mut Graph) -> Vec<(Fate, Symbol)> {
        let Some(old) = &self.old else { return Vec::new() };
        let path = &graph.files[old.file].source.path;
        let is_renamed =
            self.new.as_ref().is_some_and(|new| graph.files[new.file].source.path != *path);
        let (mut lost, mut lost_types) = (Vec::new(), BTreeSet::new());
        for symbol in graph.symbols_of(old.file) {
            let definition = graph.definition(symbol);
            let is_touched = is_renamed || old.changed.contains(&graph.line(symbol));
            let is_covered = definition.owner.as_ref().is_some_and(|it| lost_types.contains(it));
            let stays = graph.twins(symbol).any(|twin| graph.file(twin).source.path == *path);
            if is_touched && !stays && !is_covered {
                let has_twin = graph.twins(symbol).next().is_some();
                lost.push((if has_twin { Fate::Moved } else { Fate::Removed }, symbol));
                lost_types.extend((definition.kind == Kind::Type).then_some(&definition.name));
            }
        }
        for (_, symbol) in &lost {
            graph.list(*symbol);
        }
        lost
    }

    /// The definitions that both sides have, with a changed line in them.
    pub(super) fn altered(&self, graph: &Graph) -> Vec<(Fate, Symbol)> {
        let Some(new) = &self.new else { return Vec::new() };
        let present = |symbol| graph.twins(symbol).filter(|twin| twin.0 == new.file);
        let mut old_names = BTreeSet::new();
        for symbol in self.old.iter().flat_map(|old| graph.symbols_of(old.file)) {
            old_names.extend(present(symbol));
        }
        let is_new =
            |it: &Symbol| new.changed.contains(&graph.line(*it)) && !old_names.contains(it);

        let mut altered = BTreeSet::new();
        // A new field alters its type; a new method does not.
        let is_new_field = |it: &Symbol| graph.definition(*it).kind == Kind::Variable && is_new(it);
        altered.extend(new.touched(graph, is_new_field).into_iter().filter(|it| !is_new(it)));
        for symbol in self.old.iter().flat_map(|old| old.touched(graph, |_| false)) {
            // Of overloads, the one that was meant cannot be told.
            if let [only] = present(symbol).collect::<Vec<_>>()[..] {
                altered.insert(only);
            }
        }
        let fate = |symbol| match new.changed.contains(&graph.line(symbol)) {
            true => (Fate::Redeclared, symbol),
            false => (Fate::Changed, symbol),
        };
        let (mut all, mut seen): (Vec<_>, _) =
            (altered.into_iter().map(fate).collect(), BTreeSet::new());
        all.sort_unstable();
        all.retain_mut(|(_, symbol)| {
            *symbol = type_made_by(graph, *symbol).unwrap_or(*symbol);
            seen.insert(*symbol)
        });
        all
    }
}

/// A constructor is called by the name of its type.
fn type_made_by(graph: &Graph, symbol: Symbol) -> Option<Symbol> {
    let definition = graph.definition(symbol);
    let owner = definition.owner.as_ref().filter(|_| CONSTRUCTORS.contains(&&*definition.name))?;
    let is_around =
        |it: &Symbol| it.0 == symbol.0 && graph.definition(*it).span.holds(definition.name_at);
    graph.named(owner).iter().copied().find(is_around)
}

impl Side {
    /// The innermost definition around each changed line. Only code changes a type, not a comment.
    fn touched(&self, graph: &Graph, is_passed_over: impl Fn(&Symbol) -> bool) -> Vec<Symbol> {
        let (file, mut unplaced) = (&graph.files[self.file], self.changed.clone());
        let mut symbols = graph.symbols_of(self.file);
        symbols.retain(|symbol| !is_passed_over(symbol));
        symbols.sort_by_key(|symbol| {
            let span = graph.definition(*symbol).span;
            span.1.saturating_sub(span.0)
        });
        symbols.retain(|symbol| {
            let has_code = |line: &u32| {
                graph.definition(*symbol).kind != Kind::Type
                    || *line == graph.line(*symbol)
                    || !file.facts.mentions_in(file.source.span_of(*line)).is_empty()
            };
            take(&mut unplaced, &graph.lines(*symbol)).iter().any(has_code)
        });
        symbols
    }
}

fn take(unplaced: &mut BTreeSet<u32>, lines: &Lines) -> Vec<u32> {
    unplaced.extract_if(lines.clone(), |_| true).collect()
}
