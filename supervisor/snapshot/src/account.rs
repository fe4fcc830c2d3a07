//! How each changed path is accounted for.

use crate::{FileChange, Status, Unsent};

/// What stands for a changed path in a review.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Account {
    /// It is put before the reviewer.
    Sent,
    /// It is named, and nobody needs to see it.
    Listed,
    /// It cannot be shown, so oqx raises a finding of its own.
    Flagged(Hazard),
    /// Nothing does, so the review is not complete.
    Uncovered,
}

/// What a file is that cannot be shown and may matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    /// A program, a library, bytecode, an archive of code, or anything executable.
    Runnable,
    /// A submodule's new commits.
    Submodule,
    /// Any other binary.
    Binary,
    /// A file that exists to hold credentials.
    CredentialFile,
}

impl FileChange {
    /// What stands for it in a review.
    pub fn account(&self) -> Account {
        let flagged = |hazard| match self.status {
            Status::Deleted => Account::Listed,
            Status::Added | Status::Modified | Status::Renamed => Account::Flagged(hazard),
        };
        match self.unsent {
            None => Account::Sent,
            Some(Unsent::Withheld | Unsent::Skipped | Unsent::PureRename) => Account::Listed,
            Some(Unsent::Binary) => flagged(Hazard::Binary),
            Some(Unsent::Submodule) => flagged(Hazard::Submodule),
            Some(Unsent::CredentialFile) => flagged(Hazard::CredentialFile),
            Some(
                Unsent::NewlyWithheld
                | Unsent::NewPattern
                | Unsent::Disguised
                | Unsent::WithheldRename
                | Unsent::Encrypted
                | Unsent::TooLarge
                | Unsent::Missing
                | Unsent::Unreadable,
            ) => Account::Uncovered,
        }
    }
}
