//! Explains a history by reviewed changes.
//!
//! Commits are taken in chains of first parents. A chain is cut into runs that do not overlap, each
//! of which makes a reviewed change; overlapping ones would let content through that neither shows.
//! A merge that no run holds may add nothing of its own, and its other side is a chain in turn.

use std::collections::HashMap;

use oqx_snapshot::{Commit, Edit};

use super::evidence::{Cover, Evidence, Gap};
use super::merge;
use super::net::Net;
use crate::signed::Error;

/// A rebase drops commits that the target already has, so runs up to this length are all tried.
/// Longer ones are tried at the very lengths that statements name.
const NEAR: usize = 32;
/// The longest run that is looked for inside a chain. A whole chain may have any length.
const FAR: usize = 1000;

/// What accounts for one commit.
#[derive(Clone, Debug)]
pub(super) enum Fate {
    /// It is one of `commits` that together make a reviewed change.
    Reviewed { cover: Cover, commits: usize },
    /// It is a merge that adds nothing but what `cover` accounts for.
    Merged(Cover),
    /// Nothing accounts for its change to some file.
    Gap(Gap),
    /// The same for a merge, which a review that starts from the parent `since` would cover.
    MergeGap { gap: Gap, since: String },
    /// It merges more than two histories, or two that have no single fork.
    Tangle,
}

impl Fate {
    pub(super) fn cover(&self) -> Option<&Cover> {
        match self {
            Self::Reviewed { cover, .. } | Self::Merged(cover) => Some(cover),
            Self::Gap(_) | Self::MergeGap { .. } | Self::Tangle => None,
        }
    }
}

/// One for each of `commits`, which are all that their last has and `base` lacks, parents first.
pub(super) fn explain(
    commits: &[Commit],
    base: &[String],
    evidence: &mut Evidence<'_>,
) -> Result<Vec<Fate>, Error> {
    let mut graph = Graph {
        commits,
        index: (0..).zip(commits).map(|(at, commit)| (commit.id.as_str(), at)).collect(),
        owners: vec![0; commits.len()],
        chains: 1,
    };
    let mut fates = vec![Fate::Tangle; commits.len()];
    let whole = |tip| Side { number: 0, tip, members: Vec::new(), outside: base.to_vec() };
    let mut waiting = Vec::from_iter(commits.len().checked_sub(1).map(whole));
    while let Some(side) = waiting.pop() {
        let chain = Chain::new(graph.links(&side), side.outside, evidence)?;
        waiting.extend(chain.settle(&mut fates, evidence)?);
    }
    Ok(fates)
}

struct Graph<'a> {
    commits: &'a [Commit],
    index: HashMap<&'a str, usize>,
    /// The number of the side that each commit is in.
    owners: Vec<usize>,
    chains: usize,
}

/// The commits that one parent of a merge brings in.
struct Side {
    number: usize,
    tip: usize,
    members: Vec<usize>,
    /// The tips of all that is accounted for elsewhere.
    outside: Vec<String>,
}

/// One commit of a chain.
struct Link<'a> {
    at: usize,
    commit: &'a Commit,
    sides: Vec<Side>,
    /// How many commits it stands for, merges aside.
    weight: usize,
}

impl<'a> Graph<'a> {
    /// The chain that ends at a side's tip, oldest first. The rest of the side is shared out.
    fn links(&mut self, side: &Side) -> Vec<Link<'a>> {
        let first_parent = |at: &usize| self.owned(self.commits[*at].parents.first()?, side.number);
        let chain: Vec<usize> = std::iter::successors(Some(side.tip), first_parent).collect();
        chain.iter().for_each(|at| self.owners[*at] = usize::MAX);
        let mut links = Vec::new();
        for at in chain.into_iter().rev() {
            let commit = &self.commits[at];
            let mut sides = Vec::new();
            for (place, parent) in commit.parents.iter().enumerate().skip(1) {
                let Some(tip) = self.owned(parent, side.number) else { continue };
                let (number, members) = self.split_off(tip, side.number);
                let outside = [&side.outside, &commit.parents[..place]].concat();
                sides.push(Side { number, tip, members, outside });
            }
            let all = sides.iter().flat_map(|side| &side.members).chain([&at]);
            let weight = all.filter(|at| self.commits[**at].parents.len() < 2).count();
            links.push(Link { at, commit, sides, weight });
        }
        links
    }

    fn owned(&self, id: &str, owner: usize) -> Option<usize> {
        self.index.get(id).copied().filter(|at| self.owners[*at] == owner)
    }

    /// Gives `tip`, and those of its ancestors that `owner` still has, to a new side.
    fn split_off(&mut self, tip: usize, owner: usize) -> (usize, Vec<usize>) {
        let number = self.chains;
        let mut members = vec![tip];
        let mut next = 0;
        self.chains += 1;
        self.owners[tip] = number;
        while let Some(&at) = members.get(next) {
            next += 1;
            for parent in &self.commits[at].parents {
                if let Some(parent) = self.owned(parent, owner) {
                    self.owners[parent] = number;
                    members.push(parent);
                }
            }
        }
        (number, members)
    }
}

/// Places in a chain count the links that lie before them.
struct Chain<'a> {
    links: Vec<Link<'a>>,
    /// For each place, the newest commits from outside that the chain has taken in. A run cannot
    /// span a change of these: its net change would hide what the merge dropped.
    forks: Vec<Vec<String>>,
}

/// The best way found to explain a chain up to some place.
struct Way {
    cost: Cost,
    /// Where its last step starts.
    from: usize,
    fate: Fate,
}

/// Less is better.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cost {
    gaps: usize,
    sides_left: usize,
}

impl<'a> Chain<'a> {
    fn new(
        links: Vec<Link<'a>>,
        outside: Vec<String>,
        evidence: &Evidence<'_>,
    ) -> Result<Self, Error> {
        let mut fork = Vec::from_iter(links[0].commit.parents.first().cloned());
        let mut forks = vec![fork.clone()];
        for Link { commit, .. } in &links {
            if commit.parents.len() > 1 && fork != outside {
                fork = evidence.repository.merge_bases(&commit.id, &outside)?;
            }
            forks.push(fork.clone());
        }
        Ok(Self { links, forks })
    }

    /// Gives each commit its fate, but for those in the sides that it returns.
    fn settle(mut self, fates: &mut [Fate], evidence: &mut Evidence) -> Result<Vec<Side>, Error> {
        let mut left = Vec::new();
        for (from, fate) in self.steps(evidence)? {
            for link in self.links.drain(from..) {
                fates[link.at] = fate.clone();
                match fate {
                    Fate::Reviewed { .. } => {
                        let members = link.sides.iter().flat_map(|side| &side.members);
                        members.for_each(|at| fates[*at] = fate.clone());
                    }
                    Fate::Merged(_) | Fate::Gap(_) | Fate::MergeGap { .. } | Fate::Tangle => {
                        left.extend(link.sides)
                    }
                }
            }
        }
        Ok(left)
    }

    /// Where each step starts and what it is, from the last to the first.
    fn steps(&self, evidence: &mut Evidence<'_>) -> Result<Vec<(usize, Fate)>, Error> {
        let end = self.links.len();
        if let Some(whole) = self.since_fork(end, evidence)? {
            return Ok(vec![(0, whole)]);
        }
        let mut ways = vec![Way { cost: Cost::default(), from: 0, fate: Fate::Tangle }];
        for place in 1..=end {
            let way = self.best_way(place, &ways, evidence)?;
            ways.push(way);
        }
        let mut steps = Vec::new();
        let mut place = end;
        while place > 0 {
            let Way { from, fate, .. } = &ways[place];
            steps.push((*from, fate.clone()));
            place = *from;
        }
        Ok(steps)
    }

    fn best_way(
        &self,
        place: usize,
        ways: &[Way],
        evidence: &mut Evidence<'_>,
    ) -> Result<Way, Error> {
        let mut best = self.alone(place, ways[place - 1].cost, evidence)?;
        let longest = evidence.lengths.last().map_or(0, |longest| FAR.min(*longest));
        let mut net = Net::default();
        let mut weight = 0;
        for from in (place.saturating_sub(FAR)..place).rev() {
            weight += self.links[from].weight;
            let is_possible = weight <= longest && self.forks[from] == self.forks[place];
            if best.cost == Cost::default() || !is_possible {
                break;
            }
            net.prepend(&self.links[from].commit.edits);
            let is_likely = weight <= NEAR || evidence.lengths.contains(&weight);
            if is_likely
                && ways[from].cost < best.cost
                && let Some(fate) = run(net.edits(), weight, evidence)?
            {
                best = Way { cost: ways[from].cost, from, fate };
            }
        }
        if best.cost != Cost::default()
            && self.forks[place] != self.forks[0]
            && let Some(fate) = self.since_fork(place, evidence)?
        {
            best = Way { cost: Cost::default(), from: 0, fate };
        }
        Ok(best)
    }

    /// The link before `place` as a step of its own, after steps that cost `cost`.
    fn alone(&self, place: usize, mut cost: Cost, evidence: &mut Evidence) -> Result<Way, Error> {
        let from = place - 1;
        let Link { commit, weight, sides, .. } = &self.links[from];
        let takes_in = self.forks[from] != self.forks[place];
        let fate = if commit.parents.len() < 2 {
            match evidence.covers(commit.edits.iter().cloned(), 1)? {
                Ok(cover) => Fate::Reviewed { cover, commits: 1 },
                Err(gap) => Fate::Gap(gap),
            }
        } else if !takes_in
            && let Some(fate) = run(commit.edits.iter().cloned(), *weight, evidence)?
        {
            fate
        } else {
            cost.sides_left += sides.len();
            match merge::own_part(commit, takes_in, evidence)? {
                Some(Ok(cover)) => Fate::Merged(cover),
                Some(Err(gap)) => {
                    let parent = usize::from(takes_in || commit.edits.is_empty());
                    Fate::MergeGap { gap, since: commit.parents[parent].clone() }
                }
                None => Fate::Tangle,
            }
        };
        cost.gaps += usize::from(fate.cover().is_none());
        Ok(Way { cost, from, fate })
    }

    /// All that lies before `place` as one run, measured as a pull request is.
    fn since_fork(&self, place: usize, evidence: &mut Evidence<'_>) -> Result<Option<Fate>, Error> {
        let weight = self.links[..place].iter().map(|link| link.weight).sum();
        let is_possible = evidence.lengths.last().is_some_and(|longest| weight <= *longest);
        match &self.forks[place][..] {
            [fork] if is_possible => {
                let edits = evidence.repository.edits(fork, &self.links[place - 1].commit.id)?;
                run(edits.into_iter(), weight, evidence)
            }
            _ => Ok(None),
        }
    }
}

/// Commits that cancel out are no reviewed change: nobody was asked about them.
fn run(
    edits: impl Iterator<Item = Edit>,
    commits: usize,
    evidence: &mut Evidence<'_>,
) -> Result<Option<Fate>, Error> {
    let cover = evidence.covers(edits, commits)?.ok().filter(|it| !it.statements.is_empty());
    Ok(cover.map(|cover| Fate::Reviewed { cover, commits }))
}
