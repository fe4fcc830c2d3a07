//! One side of a change: every path, with the id of its content.

use std::sync::Arc;

use bstr::ByteSlice;
use sha2::{Digest, Sha256};

use crate::git::{Git, Oid};
use crate::limits::PATHS;
use crate::{ContentId, Error, Mode, RepoPath};

/// One path.
#[derive(Clone, Debug)]
pub(crate) struct Item {
    pub(crate) path: RepoPath,
    pub(crate) mode: Mode,
    /// The id that git has, or would give it.
    pub(crate) oid: Oid,
    pub(crate) source: Source,
}

/// Where an item's content is to be had.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    /// In git. If it is checked out unchanged, that file's size is known, and is near enough.
    Stored { size: Option<u64> },
    /// In the work tree, as this many bytes, to be stored with or without its carriage returns.
    Work { size: u64, strip_cr: bool },
    /// Here: a link's target, an LFS pointer, or a file that is about to be moved.
    Held(Arc<[u8]>),
    /// Over the limit. This is how it starts.
    Oversized(Arc<[u8]>),
    /// In the work tree, as plain text that git would encrypt.
    Encrypted,
    /// In the work tree, with content that a filter might take out on its way into git.
    Filtered,
    /// A FIFO, a device, or a file that this user cannot read.
    Unreadable,
    /// A submodule with uncommitted work.
    DirtySubmodule,
}

impl Item {
    /// Reads `MODE [TYPE] ID [STAGE]<tab>PATH`, as `ls-tree` and `ls-files` print it. A folder has
    /// no mode.
    pub(crate) fn parse(record: &[u8]) -> Option<(Option<Mode>, Oid, &[u8])> {
        let (fields, path) = record.split_at(record.find_byte(b'\t')?);
        let mut fields = fields.split(|&byte| byte == b' ');
        let mode = Mode::from_octal(fields.next()?);
        Some((mode, fields.find_map(Oid::parse)?, &path[1..]))
    }

    pub(crate) fn stored(path: RepoPath, mode: Mode, oid: Oid) -> Self {
        Self { path, mode, oid, source: Source::Stored { size: None } }
    }

    /// Whether there is nothing to say about going from `old` to this.
    pub(crate) fn is_same_as(&self, old: &Self) -> bool {
        (self.mode, self.oid) == (old.mode, old.oid)
            && !matches!(self.source, Source::DirtySubmodule)
    }
}

/// Items in the order of their paths, each path once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Listing {
    items: Vec<Item>,
    shadowed: Vec<Item>,
}

impl Listing {
    pub(crate) fn new(mut items: Vec<Item>) -> Result<Self, Error> {
        check_count(items.len())?;
        // They come as a few runs that are in order already, which only a stable sort makes use of.
        items.sort_by(|one, other| one.path.cmp(&other.path));
        items.shrink_to_fit();
        match items.windows(2).find(|pair| pair[0].path == pair[1].path) {
            Some(pair) => Err(Error::BadTree(pair[0].path.for_message())),
            None => Ok(Self { items, shadowed: Vec::new() }),
        }
    }

    /// Everything in a commit or a tree; nothing for `None`.
    pub(crate) fn of_tree(git: &Git, tree: Option<&str>) -> Result<Self, Error> {
        // Folders are listed and counted too: a few tiny objects can describe billions of them.
        let items = tree.map(|tree| ls_tree(git, &["-r", "-t", tree]));
        Self::new(items.transpose()?.unwrap_or_default())
    }

    /// Notes those of the index's items, which are in order, that this listing of the work tree does
    /// not hold.
    pub(crate) fn over<'a>(mut self, staged: impl Iterator<Item = &'a Item>) -> Self {
        let mut own = self.items.iter().peekable();
        for item in staged {
            while own.next_if(|it| it.path < item.path).is_some() {}
            let is_held = own.peek().is_some_and(|it| it.path == item.path && it.oid == item.oid);
            if !is_held {
                self.shadowed.push(item.clone());
            }
        }
        self
    }

    /// What is staged, and has been edited or removed since.
    pub(crate) fn shadowed(&self) -> &[Item] {
        &self.shadowed
    }

    pub(crate) fn items(&self) -> &[Item] {
        &self.items
    }

    pub(crate) fn get(&self, path: &[u8]) -> Option<&Item> {
        let found = self.items.binary_search_by(|item| item.path.as_bytes().cmp(path));
        found.ok().map(|index| &self.items[index])
    }

    pub(crate) fn content_id(&self) -> ContentId {
        let mut hasher = Sha256::new_with_prefix("oqx tree 1\0");
        for item in &self.items {
            hasher.update(item.mode.octal());
            hasher.update(item.path.as_bytes());
            hasher.update([0]);
            hasher.update(item.oid.as_bytes());
        }
        ContentId(hasher.finalize().into())
    }

    /// Every path on either side, in order.
    pub(crate) fn pairs<'a>(&'a self, after: &'a Self) -> impl Iterator<Item = Pair<'a>> {
        let (mut olds, mut news) = (self.items.iter().peekable(), after.items.iter().peekable());
        std::iter::from_fn(move || {
            let old = olds.next_if(|old| news.peek().is_none_or(|new| old.path <= new.path));
            let new = news.next_if(|new| old.is_none_or(|old| old.path == new.path));
            Some(Pair { path: &new.or(old)?.path, old, new })
        })
    }
}

/// One file on the two sides of a change. It is on at least one.
#[derive(Clone, Copy)]
pub(crate) struct Pair<'a> {
    /// The new path, or else the old one.
    pub(crate) path: &'a RepoPath,
    pub(crate) old: Option<&'a Item>,
    pub(crate) new: Option<&'a Item>,
}

impl Pair<'_> {
    pub(crate) fn differs(&self) -> bool {
        !self.old.zip(self.new).is_some_and(|(old, new)| new.is_same_as(old))
            || self.renamed_from().is_some()
    }

    pub(crate) fn renamed_from(&self) -> Option<&RepoPath> {
        self.old.map(|old| &old.path).filter(|old| *old != self.path)
    }
}

/// The files that `git ls-tree` lists for these arguments.
pub(crate) fn ls_tree(git: &Git, args: &[&str]) -> Result<Vec<Item>, Error> {
    let mut process = git.start(&[&["ls-tree", "-z", "--full-tree"], args].concat())?;
    let mut items = Vec::new();
    let mut count = 0;
    let mut record = Vec::new();
    while process.record(0, &mut record)? {
        count += 1;
        check_count(count)?;
        let (mode, oid, path) = Item::parse(&record).ok_or_else(|| process.failure())?;
        let item = |mode| Item::stored(RepoPath::new(path), mode, oid);
        items.extend(mode.map(item));
    }
    process.output().map(|_| items)
}

pub(crate) fn check_count(paths: usize) -> Result<(), Error> {
    if paths > PATHS {
        return Err(Error::TooLarge(format!(
            "the tree has more than {PATHS} paths; if they are untracked, add them to .gitignore"
        )));
    }
    Ok(())
}
