//! How each changed path is accounted for.

use crate::kind::has_media_name;
use crate::{Binary, FileChange, Mode, Since, Status, Unsent};

/// What stands for a changed path in a review.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Account {
    /// It is put before the reviewer: its lines, or its names where there are none to show.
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
    /// What is new since the patches that the caller remembered, whatever its size.
    pub fn any_since(&self) -> Option<&Since> {
        self.since.as_ref().or(self.longer_since.as_ref())
    }

    /// What stands for it in a review.
    pub fn account(&self) -> Account {
        let Some(unsent) = self.unsent else { return Account::Sent };
        // A deletion brings in nothing that nobody has seen.
        let is_deleted = self.status == Status::Deleted;
        let unless_deleted = |account| if is_deleted { Account::Listed } else { account };
        let flagged = |hazard| unless_deleted(Account::Flagged(hazard));
        match unsent {
            Unsent::PureRename | Unsent::WithheldCopy => Account::Sent,
            Unsent::Withheld | Unsent::Skipped | Unsent::DirtySubmodule => Account::Listed,
            Unsent::Binary => match self.binary {
                Some(Binary::Media) => Account::Listed,
                Some(Binary::Other) | None => flagged(Hazard::Binary),
                Some(Binary::Runnable) => flagged(Hazard::Runnable),
            },
            Unsent::Disguised => flagged(Hazard::Runnable),
            Unsent::Submodule => flagged(Hazard::Submodule),
            Unsent::CredentialFile => flagged(Hazard::CredentialFile),
            // CI seldom fetches LFS files. With only its name to go by, an image is any binary.
            Unsent::NotFetched if has_media_name(&self.path) => match self.new_mode {
                Some(Mode::Executable) => flagged(Hazard::Runnable),
                Some(Mode::File | Mode::Link | Mode::Submodule) | None => flagged(Hazard::Binary),
            },
            Unsent::TooLarge | Unsent::NotFetched if is_deleted => Account::Sent,
            Unsent::Encrypted => unless_deleted(Account::Uncovered),
            Unsent::NewlyWithheld
            | Unsent::NewPattern
            | Unsent::WithheldRename
            | Unsent::Filtered
            | Unsent::NotFetched
            | Unsent::TooLarge
            | Unsent::Missing
            | Unsent::Unreadable => Account::Uncovered,
        }
    }
}
