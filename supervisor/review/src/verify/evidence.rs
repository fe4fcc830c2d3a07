//! Which statements cover a given change.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::rc::Rc;

use oqx_report::Acceptance;
use oqx_report::statement::{Account, File, Review};
use oqx_snapshot::{Change, ContentId, Edit, RepoPath, Repository};
use oqx_state::team::Rules;

use super::standing::{Answer, Objection, Standing};
use crate::signed::Error;

const HALVED: &str = "it was reviewed together with changes to other files that are not covered \
                      here; review and sign what is here";

/// What accounts for a change.
#[derive(Clone, Debug, Default)]
pub(super) struct Cover {
    /// By their places in the inbox.
    pub(super) statements: BTreeSet<usize>,
    /// The ids of the accepted findings and trips that it would otherwise be blocked by.
    pub(super) accepted: BTreeMap<String, Option<Acceptance>>,
    /// The ids of the edits that it is made of.
    pub(super) changes: Rc<HashSet<ContentId>>,
    /// How many of its files no reviewer was shown.
    pub(super) unshown: usize,
}

/// The first file that nothing accounts for.
#[derive(Clone, Debug)]
pub(super) struct Gap {
    pub(super) path: RepoPath,
    /// The statement that comes nearest, and why it does not do.
    pub(super) nearest: Option<(usize, String)>,
}

pub(super) type Covered = Result<Cover, Gap>;

/// A statement of a review, and how it stands under the base's settings.
pub(super) struct Witness<'a> {
    /// Its place in the inbox.
    pub(super) at: usize,
    pub(super) review: &'a Review,
    pub(super) standing: Standing,
}

impl Witness<'_> {
    fn is_within(&self, changes: &HashSet<ContentId>) -> bool {
        self.review.files.iter().all(|file| changes.contains(&file.change))
    }
}

pub(super) struct Evidence<'a> {
    pub(super) repository: &'a Repository,
    /// How many commits the statements that count are of.
    pub(super) lengths: BTreeSet<usize>,
    /// Each statement that had a say in an answer.
    pub(super) heard: BTreeSet<usize>,
    pub(super) witnesses: &'a [Witness<'a>],
    /// The statements that count only for a change which has all of their files.
    halved: &'a BTreeSet<usize>,
    range: &'a Change,
    rules: &'a Rules,
    ids: &'a mut dyn FnMut(&Edit) -> Result<ContentId, oqx_snapshot::Error>,
    files: HashMap<ContentId, Vec<(&'a Witness<'a>, &'a File)>>,
}

impl<'a> Evidence<'a> {
    pub(super) fn new(
        (range, rules): (&'a Change, &'a Rules),
        witnesses: &'a [Witness<'a>],
        halved: &'a BTreeSet<usize>,
        ids: &'a mut dyn FnMut(&Edit) -> Result<ContentId, oqx_snapshot::Error>,
    ) -> Self {
        let mut files = HashMap::<_, Vec<_>>::new();
        for witness in witnesses {
            for file in &witness.review.files {
                files.entry(file.change).or_default().push((witness, file));
            }
        }
        let lengths = witnesses.iter().map(|it| it.review.commits).collect();
        let (repository, heard) = (range.repository(), BTreeSet::new());
        Self { repository, lengths, heard, witnesses, halved, range, rules, ids, files }
    }

    /// Each id by which a statement may name one of these.
    pub(super) fn ids_of<'e>(
        &mut self,
        edits: impl IntoIterator<Item = &'e Edit>,
    ) -> Result<HashSet<ContentId>, Error> {
        let mut ids = HashSet::new();
        for edit in edits {
            ids.extend([edit.exact_id(), (self.ids)(edit)?]);
        }
        Ok(ids)
    }

    pub(super) fn is_same_change(&mut self, one: &Edit, other: &Edit) -> Result<bool, Error> {
        Ok(one == other || (self.ids)(one)? == (self.ids)(other)?)
    }

    /// Whether statements cover the net change of this many commits.
    ///
    /// What one commit does is all in its net change, so each file may have a statement of its own.
    /// Several may hide states in between, so one statement must be of at least as many.
    pub(super) fn covers(
        &mut self,
        edits: impl Iterator<Item = Edit>,
        commits: usize,
    ) -> Result<Covered, Error> {
        let (mut found, mut in_all) = (Vec::new(), None::<BTreeSet<usize>>);
        for edit in edits {
            let named = self.naming(&edit)?;
            let mut able = BTreeSet::new();
            let mut nearest = None;
            for (witness, file) in &named {
                match self.shortfall(witness, file, &edit.path) {
                    Some(why) => nearest = Some((witness.at, why)),
                    None if commits <= witness.review.commits.max(1) => _ = able.insert(witness.at),
                    None => {}
                }
            }
            if commits > 1 {
                able.retain(|at| in_all.as_ref().is_none_or(|all| all.contains(at)));
                in_all = Some(able.clone());
            }
            if able.is_empty() {
                return Ok(Err(Gap { path: edit.path, nearest }));
            }
            found.push((edit.path, able, named));
        }

        let mut cover = Cover::default();
        let present: HashSet<ContentId> =
            found.iter().flat_map(|(.., named)| named).map(|(_, file)| file.change).collect();
        let mut wholes = HashMap::new();
        let mut counts = |witness: &Witness<'_>| {
            !self.halved.contains(&witness.at)
                || *wholes.entry(witness.at).or_insert_with(|| witness.is_within(&present))
        };
        for (path, able, named) in found {
            let able = in_all.as_ref().unwrap_or(&able);
            let fit = named.iter().filter(|(it, _)| able.contains(&it.at) && counts(it));
            let Some((one, file)) = fit.min_by_key(|(it, _)| (it.review.files.len(), it.at)) else {
                let nearest = able.last().map(|at| (*at, HALVED.into()));
                return Ok(Err(Gap { path, nearest }));
            };
            cover.statements.insert(one.at);
            cover.unshown += usize::from(file.account != Account::Reviewed);
            for (witness, file) in &named {
                for Objection { id, changes, fate } in &witness.standing.objections {
                    match fate {
                        _ if !changes.contains(&file.change) || is_closed(id, &named, &present) => {
                        }
                        Answer::Accepted(by) => _ = cover.accepted.insert(id.clone(), by.clone()),
                        Answer::Open(why) => {
                            return Ok(Err(Gap { path, nearest: Some((witness.at, why.clone())) }));
                        }
                    }
                }
            }
        }
        Ok(Ok(Cover { changes: Rc::new(present), ..cover }))
    }

    fn naming(&mut self, edit: &Edit) -> Result<Vec<(&'a Witness<'a>, &'a File)>, Error> {
        let ids = BTreeSet::from_iter(self.ids_of([edit])?);
        let named: Vec<_> =
            ids.iter().filter_map(|id| self.files.get(id)).flatten().copied().collect();
        self.heard.extend(named.iter().map(|(witness, _)| witness.at));
        Ok(named)
    }

    fn shortfall(&self, witness: &Witness<'_>, file: &File, path: &RepoPath) -> Option<String> {
        let mut stamps = file.by.iter().filter_map(|at| witness.review.reviews.get(*at));
        let unseen = match file.account {
            Account::Reviewed if !stamps.all(|it| self.rules.were_given_for(it, &[path])) => {
                Some("that file was reviewed under other `rules` than the base's")
            }
            Account::Reviewed | Account::Listed => None,
            Account::LeftOut if self.range.leaves_out(path) => None,
            Account::LeftOut => Some("it left that file out, which the base's settings do not"),
            Account::Uncovered => Some("it has no review of that file"),
        };
        witness.standing.flaw.clone().or(unseen.map(String::from))
    }
}

/// A pass does not erase an earlier objection to the same change. A ruling does, provided that all
/// which was ruled on is present: the fix may be in another file.
fn is_closed(id: &String, named: &[(&Witness<'_>, &File)], present: &HashSet<ContentId>) -> bool {
    named.iter().any(|(witness, _)| {
        witness.standing.flaw.is_none()
            && witness.review.closed.iter().any(|closed| closed.id == *id)
            && witness.is_within(present)
    })
}
