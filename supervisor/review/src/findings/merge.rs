//! Tells the findings that a reviewer raises again from those that are new, and gives each one id.

use std::cmp::Reverse;
use std::collections::HashSet;

use oqx_report::{Category, Finding, State};

use super::id;

/// The least that a raised finding must share with an open one to be taken for it.
#[derive(Clone, Copy)]
pub(crate) enum Kinship {
    Place,
    /// Its title or its id.
    Title,
    Id,
    /// Its title, since all findings on a line have one id.
    TitleAlone,
}

impl Kinship {
    fn admits(self, old: &Finding, new: &Finding) -> bool {
        let has_same_id = old.is_called(&new.id) || old.id.starts_with(&new.id);
        match self {
            Self::Place => true,
            Self::Title => has_same_id || has_same_title(old, new),
            Self::Id => has_same_id,
            Self::TitleAlone => has_same_title(old, new),
        }
    }
}

/// Two reviewers may put the ends of one defect this many lines apart.
const SLACK: u32 = 2;

type IsSame = fn(&Finding, &Finding) -> bool;

/// The closest likeness comes first.
const LIKENESSES: [IsSame; 3] = [has_same_title_and_place, has_same_place, has_same_title];

/// Folds into `open` each of `raised` that is the same finding. Gives the indexes of those, and the
/// findings that are new.
pub(crate) fn merge(
    open: &mut [Finding],
    kinship: &[Kinship],
    raised: Vec<Finding>,
) -> (HashSet<usize>, Vec<Finding>) {
    merge_by(&LIKENESSES, open, kinship, raised)
}

/// Adds to `all` what another reviewer raised at the same time, and gives those findings as they
/// then are.
pub(crate) fn merge_opinion(all: &mut Vec<Finding>, raised: Vec<Finding>) -> Vec<Finding> {
    // That reviewer's have already been told from the findings that were open.
    let kinship = |it: &Finding| if it.state == State::New { Kinship::Place } else { Kinship::Id };
    let kinship = Vec::from_iter(all.iter().map(kinship));
    let (again, new) =
        merge_by(&[&LIKENESSES[..], &[has_near_place as IsSame]].concat(), all, &kinship, raised);
    let raised = again.iter().map(|at| &all[*at]).chain(&new).cloned().collect();
    all.extend(new);
    raised
}

/// Takes in what another reviewer made of the same open finding.
pub(crate) fn second_it(finding: &mut Finding, theirs: &Finding) {
    let ruling = finding.ruling.take().or(theirs.ruling.clone());
    if theirs.severity > finding.severity {
        renew(finding, theirs);
    }
    finding.credit(&theirs.found_by);
    finding.ruling = ruling;
}

fn merge_by(
    likenesses: &[IsSame],
    open: &mut [Finding],
    kinship: &[Kinship],
    mut raised: Vec<Finding>,
) -> (HashSet<usize>, Vec<Finding>) {
    // Where several are on one line, each id goes to the finding that the first release gave it to.
    raised.sort_by_key(|it| (it.category != id::CATEGORY, Reverse(it.severity)));
    let mut again = HashSet::new();
    for is_same in likenesses {
        raised.retain(|new| {
            let mut free = (0..open.len())
                .filter(|at| !again.contains(at) && kinship[*at].admits(&open[*at], new));
            let Some(at) = free.find(|at| open[*at].file == new.file && is_same(&open[*at], new))
            else {
                return true;
            };
            again.insert(at);
            renew(&mut open[at], new);
            false
        });
    }
    tell_apart(open, &mut raised);
    (again, raised)
}

fn has_same_title_and_place(old: &Finding, new: &Finding) -> bool {
    has_same_title(old, new) && has_same_place(old, new)
}

fn has_same_place(old: &Finding, new: &Finding) -> bool {
    old.is_called(&new.id) || (old.line, old.end_line) == (new.line, new.end_line)
}

/// The same title on other lines is another finding of the same kind.
fn has_same_title(old: &Finding, new: &Finding) -> bool {
    overlaps(old, new) && old.title.trim().eq_ignore_ascii_case(new.title.trim())
}

/// Two models seldom agree on a title.
fn has_near_place(old: &Finding, new: &Finding) -> bool {
    let apart = old.line.abs_diff(new.line).max(old.end_line.abs_diff(new.end_line));
    overlaps(old, new) && apart <= SLACK && old.category == new.category
}

fn overlaps(old: &Finding, new: &Finding) -> bool {
    new.line <= old.end_line && old.line <= new.end_line
}

/// Asking again can make a finding worse, or one of security, and never milder.
fn renew(old: &mut Finding, new: &Finding) {
    let is_security = [old.category, new.category].contains(&Category::Security);
    let aliases_of = |it: &Finding| match is_security && it.category != Category::Security {
        true => Vec::new(),
        false => it.aliases.clone(),
    };
    let mut aliases = aliases_of(old);
    if !old.id.starts_with(&new.id) {
        aliases.extend(aliases_of(new).into_iter().chain([new.id.clone()]));
        aliases.sort();
        aliases.dedup();
    }
    old.credit(&new.found_by);
    if new.severity >= old.severity && (new.in_change || !old.in_change) {
        let (id, run) = (old.id.clone(), old.run.clone());
        let state = if old.state == State::New { State::New } else { State::Open };
        *old = Finding { id, run, state, found_by: old.found_by.clone(), ..new.clone() };
    }
    old.aliases = aliases;
    if is_security {
        old.category = Category::Security;
    }
}

/// A second finding on one line gets a number, and no id that means the first.
fn tell_apart(open: &[Finding], new: &mut [Finding]) {
    let names = |it: &Finding| Vec::from_iter(it.aliases.iter().chain([&it.id]).cloned());
    let mut taken: HashSet<String> = open.iter().flat_map(names).collect();
    let mut free = |base: &str| {
        let numbered = (2..).map(|number| format!("{base}-{number}"));
        [base.to_owned()]
            .into_iter()
            .chain(numbered)
            .find(|id| taken.insert(id.clone()))
            .unwrap_or_default()
    };
    let mut spare = Vec::new();
    for finding in new.iter_mut() {
        let own = usize::from(finding.category != id::CATEGORY).min(finding.aliases.len());
        spare.push(finding.aliases.split_off(own));
        finding.id = free(&finding.id);
        finding.aliases.iter_mut().for_each(|alias| *alias = free(alias));
    }
    for (finding, spare) in new.iter_mut().zip(spare) {
        finding.aliases.extend(spare.into_iter().filter(|alias| taken.insert(alias.clone())));
    }
}
