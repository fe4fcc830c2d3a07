//! One ref of a push.

use oqx_snapshot::{Destination, Error, Repository, Scope, Step, Witness};

pub(crate) struct Update {
    pub(crate) name: String,
    /// A commit or a tag. `None` if the first commit is yet to be made.
    pub(crate) object: Option<String>,
    pub(crate) to: Destination,
    /// A commit that will be made on top of `object` first.
    pub(crate) pending: Option<Pending>,
}

#[derive(Clone)]
pub(crate) struct Pending {
    pub(crate) steps: Vec<Step>,
    pub(crate) amend: bool,
}

impl Update {
    /// The commits that the remote lacks, by its own word.
    pub(super) fn commits(&self) -> Scope {
        Scope::Push { object: self.object.clone(), to: self.to.clone() }
    }

    /// Whether this sends one of git's notes refs to the same name. Notes hold no code to review.
    pub(super) fn is_of_notes(&self, repo: &Repository) -> Result<bool, Error> {
        let keeps_name = self.to.branch.as_ref().is_none_or(|there| *there == self.name);
        Ok(self.name.starts_with("refs/notes/")
            && keeps_name
            && resolve(repo, &self.name, "commit")? == self.object)
    }

    /// The change that needs a review. Reviews take their base from the tracking refs, so this does too.
    pub(super) fn change(&self) -> Scope {
        let to = Destination { witness: Witness::TrackingRefs, ..self.to.clone() };
        match self.pending.clone() {
            Some(Pending { steps, amend }) => Scope::PendingPush { steps, amend, to },
            None => Scope::Push { object: self.object.clone(), to },
        }
    }
}

/// The object of this kind that a revision leads to, if this repository has it.
pub(crate) fn resolve(
    repo: &Repository,
    revision: &str,
    kind: &str,
) -> Result<Option<String>, Error> {
    let peeled = format!("{revision}^{{{kind}}}");
    repo.query(&["rev-parse", "--verify", "--quiet", "--end-of-options", &peeled])
}
