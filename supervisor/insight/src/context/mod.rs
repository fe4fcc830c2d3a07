//! The code around a change: what a reviewer would otherwise have to fetch.
//!
//! ```text
//! changed files ─► parse ─► names ─► search the tree ─► parse the holders ─► link ─► fit the budget
//!                 (confined)                             (confined)
//! ```
//!
//! There is no index, and all text comes from the redacted snapshot. It is untrusted all the same.

mod brief;
mod capture;
mod edit;
mod facts;
mod graph;
mod languages;
mod link;
mod modules;
mod names;
mod parsers;
mod patience;
mod rows;
mod sheet;
mod shelf;
mod source;
mod study;
mod tools;
mod versions;
mod words;
mod worker;

use std::sync::Arc;

use oqx_runner::Policy;
use oqx_snapshot::{LineKind, RepoPath, Snapshot};

pub use brief::Purpose;
pub use edit::Shown;

use graph::{File, Graph};
use languages::Language;
use patience::Patience;
use shelf::Shelf;
use source::Source;
use study::Study;

/// Context gets three times the room of the code that it is for, within these bounds.
const LEAST_BYTES: usize = 1000;
const MOST_BYTES: usize = 24_000;
/// A change of two lines shares this much with its context, which keeps its request under 8 kB.
const TINY_BYTES: usize = 1100;
/// What a row of the diff takes beside its text.
const MARGIN_BYTES: usize = 8;

/// Text for a reviewer, and what the report should say of the files that gave none.
#[derive(Clone, Debug, Default)]
pub struct Gathered {
    /// Untrusted, and empty if there is nothing to add.
    pub text: String,
    pub warnings: Vec<String>,
}

/// The most bytes that a part's context should take. None for languages that oqx does not know.
pub fn budget(shown: &[Shown]) -> usize {
    let known: Vec<_> = shown.iter().filter(|file| is_code(&file.path)).collect();
    let lines = || known.iter().flat_map(|file| &file.lines);
    let bytes: usize = lines().map(|line| line.bytes.len()).sum();
    let changed = lines().filter(|line| line.kind != LineKind::Context).count();
    match changed {
        _ if known.is_empty() => 0,
        1..=2 => TINY_BYTES.saturating_sub(bytes + MARGIN_BYTES * lines().count()),
        _ => (3 * bytes).clamp(LEAST_BYTES, MOST_BYTES),
    }
}

/// The code in a snapshot.
///
/// Each method starts its work at once, on another thread, and stops if its future is dropped.
#[derive(Clone)]
pub struct Code(Arc<(Shelf, Policy)>);

impl Code {
    /// The parsers run under `policy`, which need grant nothing.
    pub fn new(snapshot: &Snapshot, policy: Policy) -> Self {
        Self(Arc::new((Shelf::new(snapshot), policy)))
    }

    /// The context for one part, in at most `budget` bytes.
    pub fn around(
        &self,
        shown: &[Shown],
        purpose: Purpose,
        budget: usize,
    ) -> impl Future<Output = Gathered> + use<> {
        let shown: Vec<_> = shown.iter().filter(|file| is_code(&file.path)).cloned().collect();
        self.study(move |study| brief::write(study, &shown, purpose, budget))
    }

    /// What a file defines, and on which lines.
    pub fn outline(&self, path: String) -> impl Future<Output = Gathered> + use<> {
        self.study(move |study| tools::outline(study, &path))
    }

    /// The definitions of a name such as `save` or `Store.save`.
    pub fn definition(&self, name: String) -> impl Future<Output = Gathered> + use<> {
        self.study(move |study| tools::definition(study, &name))
    }

    /// The uses of each of those definitions.
    pub fn uses(&self, name: String) -> impl Future<Output = Gathered> + use<> {
        self.study(move |study| tools::uses(study, &name))
    }

    fn study<W>(&self, work: W) -> impl Future<Output = Gathered> + use<W>
    where
        W: FnOnce(&mut Study) -> String + Send + 'static,
    {
        let code = self.0.clone();
        let done = Patience::spawn(move |patience| {
            let (shelf, policy) = &*code;
            let mut study = Study::new(shelf, policy, patience);
            Gathered { text: work(&mut study), warnings: study.warnings() }
        });
        async {
            let failure = || vec!["no code context: oqx failed while gathering it".into()];
            done.await.unwrap_or_else(|| Gathered { text: String::new(), warnings: failure() })
        }
    }
}

/// Whether a file is in a language that has a parser.
pub fn is_code(path: &RepoPath) -> bool {
    Language::of(path).is_some()
}

/// Takes `reply` as a parser's word on `text`, links every mention, and counts the certain links.
/// This is all the code that a subverted parser could reach, for the fuzzer.
pub fn believe(path: &RepoPath, text: &[u8], reply: &[u8]) -> Option<usize> {
    let matches: Vec<_> = serde_json::from_slice(reply).ok()?;
    let mut graph = Graph::default();
    let number = graph.add(File::new(Source::new(path, text)?, &matches, false));
    for symbol in graph.symbols_of(number) {
        assert!(!graph.lines(symbol).is_empty());
    }
    let file = &graph.files[number];
    let mut certain = 0;
    for mention in &file.facts.mentions {
        assert_eq!(rows::mention(file, mention.span.0, false).matches('\n').count(), 1);
        certain += usize::from(matches!(graph.link(number, mention), link::Link::Certain(_)));
    }
    Some(certain)
}
