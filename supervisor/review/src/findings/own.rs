//! The findings that oqx raises with no model.

use std::cmp::Reverse;
use std::collections::HashSet;

use oqx_report::text::count;
use oqx_report::{Category, Finding, Kind, Severity, Source, State};
use oqx_snapshot::{Buried, Manifest, RepoPath, Side};
use oqx_state::team::InForce;

use super::{id, secrets, unshown};

/// Nobody reads more, and each costs a kilobyte in every format.
const MOST_NAMED: usize = 200;

/// What the team's published settings let through.
#[derive(Clone, Default)]
pub(crate) struct Leave {
    ignored: HashSet<String>,
    team: InForce,
}

impl Leave {
    pub(crate) fn of(team: &InForce) -> Self {
        let ignored = team.team.ignore.iter().map(|id| id.trim().to_lowercase()).collect();
        Self { ignored, team: team.clone() }
    }

    pub(crate) fn ignores(&self, id: &str) -> bool {
        self.ignored.contains(id)
    }

    pub(super) fn is_fixture(&self, path: &RepoPath) -> bool {
        self.team.is_fixture(path)
    }
}

/// As much of a finding as its rank needs. Its words are written only if it is among the first.
pub(super) struct Candidate<'a> {
    pub(super) id: String,
    pub(super) severity: Severity,
    pub(super) path: &'a RepoPath,
    pub(super) fixture: bool,
    pub(super) words: Box<dyn FnOnce() -> Words + 'a>,
}

pub(super) struct Words {
    pub(super) source: Source,
    pub(super) lines: (u32, u32),
    pub(super) commit: Option<String>,
    pub(super) title: String,
    pub(super) problem: String,
    pub(super) consequence: &'static str,
    pub(super) fix: String,
}

/// Uses the diff alone, so that a scan and a review give a finding the same id.
pub(crate) fn own(
    kind: Kind,
    manifest: &Manifest,
    buried: &[Buried],
    leave: &Leave,
) -> Vec<Finding> {
    let mut candidates = secrets::candidates(manifest, buried, leave);
    candidates.extend(unshown::candidates(kind, manifest, buried, leave));
    let is_open = |it: &Candidate<'_>| !it.fixture && !leave.ignores(&it.id);
    candidates.sort_by_cached_key(|it| Reverse((is_open(it), it.severity)));
    let mut rest = candidates.split_off(MOST_NAMED.min(candidates.len()));
    rest.retain(is_open);
    candidates.extend(together(&rest));
    candidates.into_iter().map(|candidate| written(candidate, manifest)).collect()
}

/// One finding that stands for all of `rest`, which begins with its worst.
fn together<'a>(rest: &[Candidate<'a>]) -> Option<Candidate<'a>> {
    let worst = rest.first()?;
    let more = count(rest.len(), "more finding");
    let ids: String = rest.iter().map(|it| it.id.as_str()).collect();
    let words = move || Words {
        source: Source::SecretScan,
        lines: (1, 1),
        commit: None,
        title: format!("{more} like those above"),
        problem: format!("A report names the worst {MOST_NAMED} of oqx's own findings."),
        consequence: "The rest count as much as the worst among them.",
        fix: "Mend those that are named and run oqx again, or narrow it with --path.".into(),
    };
    Some(Candidate {
        id: id::of("more", worst.path, &ids, 0),
        severity: worst.severity,
        path: worst.path,
        fixture: false,
        words: Box::new(words),
    })
}

fn written(candidate: Candidate<'_>, manifest: &Manifest) -> Finding {
    let Candidate { id, severity, path, fixture, words } = candidate;
    let Words { source, lines: (line, end_line), commit, title, problem, consequence, fix } =
        words();
    let is_on_a_line = source == Source::SecretScan && commit.is_none();
    Finding {
        id,
        aliases: Vec::new(),
        state: State::New,
        ruling: None,
        accepted: None,
        run: None,
        site: None,
        source,
        severity,
        category: Category::Security,
        file: path.clone(),
        side: Side::New,
        line,
        end_line,
        title,
        problem,
        consequence: consequence.into(),
        fix,
        replacement: None,
        found_by: Vec::new(),
        in_change: true,
        ignored: false,
        fixture,
        commit,
        excerpt: if is_on_a_line { secrets::excerpt_at(manifest, path, line) } else { Vec::new() },
    }
}
