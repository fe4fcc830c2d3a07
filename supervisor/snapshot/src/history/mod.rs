//! The secrets that a change's commits would publish, and that its end result does not show.

mod edits;
mod found;
mod messages;
mod search;

pub use found::{Buried, Trace};

use crate::limits::{FILE_BYTES, REDACTIONS};
use crate::parallel::in_order;
use crate::{Change, Error, Scope};
use edits::{Edit, Edits};
use search::Searcher;

impl Change {
    /// Searches each commit of the change, with its message, and any tag that leads to them. Where
    /// the change ends in the work tree, it searches what is staged and differs from that too.
    pub fn buried(&self) -> Result<Vec<Buried>, Error> {
        if let Scope::Message { kind, text } = &self.scope {
            return Ok(messages::in_one(self.redactor(), "the command", kind, (b"", text)));
        }
        let git = &self.repository.git;
        let span = self.span();
        let mut edits = Edits::new(self);
        let mut found = Vec::new();
        if let Some(tip) = span.tip.as_ref().filter(|tip| !span.published.contains(tip)) {
            let range: String =
                span.published.iter().map(|commit| format!("^{commit}\n")).collect();
            let list = git.start(&["rev-list", "--reverse", "--stdin"])?;
            let commits = list.with_input(format!("{tip}\n{range}").into_bytes()).output()?;
            let raw = ["diff-tree", "--stdin", "-r", "-z", "-c", "--raw", "--root", "--no-renames"];
            let listing = git.start(&raw)?.with_input(commits.clone());
            if self.paths().is_empty() {
                found = messages::search(git, self.redactor(), tip, &commits)?;
            }
            edits.add_commits(listing)?;
        }
        edits.add_staged();
        let (edits, steps) = edits.measured()?;
        let hire = || {
            let mut searcher = Searcher::new(self);
            let steps = &steps;
            move |edit: &Edit| searcher.search(edit, &steps[edit.step])
        };
        let gather = |more| {
            found.extend(more);
            match found.len() > REDACTIONS {
                true => Err(Error::TooLarge(format!("the commits hold over {REDACTIONS} secrets"))),
                false => Ok(()),
            }
        };
        in_order(&edits, |edit| edit.size.min(FILE_BYTES), &git.cancel, hire, gather)?;
        Ok(found)
    }
}
