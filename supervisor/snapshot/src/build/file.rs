//! One file's way from its bytes to its place in the tree, the diff and the manifest.

use super::allowance::Allowance;
use super::masked_paths::shown_path;
use super::output::{Tree, TreeWriter};
use super::plan::{Job, Plan};
use super::version::{Content, Version, Versions, syntax};
use super::{earlier, masking, pieces, reasons, remarks, secrets};
use crate::diff::{Comparison, Text};
use crate::folder::Folder;
use crate::git::Blob;
use crate::lfs::{Pointer, Store};
use crate::limits::HASHED_FILE_BYTES;
use crate::listing::{Item, Source};
use crate::reader::{Measured, Reader};
use crate::redact::{Mark, Redactor, Values};
use crate::team::Cover;
use crate::text::with_visible_nuls;
use crate::{
    Account, Change, ContentId, Entry, Error, FileChange, Mode, Redaction, RepoPath, ShortForm,
    Side, State, Status, Unsent,
};

/// All that comes of one job.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) entry: Option<Entry>,
    /// How many folders were made for it.
    pub(super) folders: usize,
    pub(super) change: Option<FileChange>,
    pub(super) diff: Vec<u8>,
    pub(super) redactions: Vec<Redaction>,
    /// What to mask in other files too.
    pub(super) values: Values,
}

/// What every worker of one pass over the files is given.
#[derive(Clone, Copy)]
pub(super) struct Pass<'a> {
    pub(super) change: &'a Change,
    pub(super) plan: &'a Plan<'a>,
    pub(super) tree: Option<&'a Tree>,
    pub(super) allowance: &'a Allowance<'a>,
    pub(super) redactor: &'a Redactor,
    /// The secrets and the reasons are still to be found.
    pub(super) is_first: bool,
}

pub(super) struct Worker<'a> {
    pass: Pass<'a>,
    reader: Reader<'a>,
    lfs: Store<'a>,
    pub(super) tree: Option<TreeWriter<'a>>,
}

impl<'a> Worker<'a> {
    pub(super) fn new(pass: Pass<'a>) -> Self {
        let repository = &pass.change.repository;
        let reader = Reader::new(repository);
        let lfs = Store::new(repository);
        Self { pass, reader, lfs, tree: pass.tree.map(Tree::writer) }
    }

    /// `name` is the file's name in the tree, if an earlier pass wrote it.
    pub(super) fn run(&mut self, job: &Job<'_>, name: Option<&RepoPath>) -> Result<Outcome, Error> {
        let (old, new) = (self.read(job, job.old)?, self.read(job, job.new)?);
        let redact = |content| Version::new(content, self.pass.redactor);
        let (old, new) = (old.as_ref().map(redact), new.as_ref().map(redact));
        let mut outcome = Outcome::default();
        if job.is_change {
            self.compare(job, Versions { old: old.as_ref(), new: new.as_ref() }, &mut outcome)?;
        } else if let Some(new) = new.as_ref().filter(|_| job.cover.is_none()) {
            outcome.redactions = secrets::on_lines(self.shown(job.pair.path), Side::New, new, None);
        }
        if let Some(item) = job.pair.new {
            outcome.redactions.extend(self.pass.plan.paths.redactions(&item.path, job.is_change));
            outcome.entry =
                Some(self.place(job, item, new.as_ref(), name, &mut outcome.folders)?);
        }
        for text in old.into_iter().chain(new).filter_map(|version| version.text.ok()) {
            outcome.values.merge(text.masks.values);
        }
        Ok(outcome)
    }

    fn shown<'b>(&self, path: &'b RepoPath) -> &'b RepoPath
    where
        'a: 'b,
    {
        self.pass.plan.paths.shown(path)
    }

    /// For a changed file in LFS, this is what its pointer stands for.
    fn read<'b>(
        &mut self,
        job: &Job<'b>,
        version: Option<Measured<'b>>,
    ) -> Result<Option<Content<'b>>, Error> {
        let Some(measured @ Measured { item, .. }) = version else { return Ok(None) };
        let mut blob = self.reader.read(measured)?;
        let pointer = match &blob {
            Ok(Blob::Whole(bytes)) if job.is_change && item.mode != Mode::Link => {
                Pointer::parse(bytes)
            }
            _ => None,
        };
        if let Some(pointer) = pointer {
            self.pass.allowance.read_from_lfs(pointer.size)?;
            blob = self.lfs.read(pointer, &item.path)?.ok_or(State::NotFetched);
        }
        let syntax = syntax(job.dotenv.unwrap_or(&item.path), item.mode);
        Ok(Some(Content { item, syntax, blob, pointer }))
    }

    /// Writes the new version into the tree, if it belongs there.
    fn place(
        &mut self,
        job: &Job<'_>,
        item: &Item,
        new: Option<&Version<'_>>,
        name: Option<&RepoPath>,
        folders: &mut usize,
    ) -> Result<Entry, Error> {
        let path = self.shown(&item.path);
        let absent = |state| Entry::absent(path.clone(), item.mode, state);
        let new = match (job.cover, new) {
            (Some(Cover::CredentialFile), _) => return Ok(absent(State::CredentialFile)),
            (Some(Cover::Withheld | Cover::NewlyWithheld), _) | (None, None) => {
                return Ok(absent(State::Withheld));
            }
            (None, Some(new)) if new.text.is_err() => return Ok(absent(new.state())),
            (None, Some(new)) => new,
        };
        let Text { redacted, lines, .. } = new.as_text();
        let bytes = with_visible_nuls(redacted);
        let mut entry = Entry { lines, size: bytes.len() as u64, ..absent(new.state()) };
        if let Some(tree) = &mut self.tree {
            let (name, written) = match name {
                Some(name) => tree.rewrite(name, &bytes)?,
                None => tree.write(path, item.mode, &bytes, folders)?,
            };
            (entry.name, entry.written) = (Some(name), written);
            entry.sha256 = Some(ContentId::of(&bytes));
        }
        Ok(entry)
    }

    fn compare(
        &mut self,
        job: &Job<'_>,
        versions: Versions<'_>,
        outcome: &mut Outcome,
    ) -> Result<(), Error> {
        let Pass { change, allowance, redactor, .. } = self.pass;
        let cancel = &change.repository.git.cancel;
        let [before, after] = [versions.old, versions.new].map(|version| {
            version.filter(|_| !job.has_no_new_content()).map(Version::as_text).unwrap_or_default()
        });
        let comparison = Comparison::new(before, after, cancel)?;
        outcome.redactions = self.secrets(job, versions, &comparison)?;
        let unsent = match reasons::unsent(&change.rules, job, versions) {
            None | Some(Unsent::PureRename) if self.is_newly_masked(job, versions, &comparison) => {
                Some(Unsent::NewPattern)
            }
            unsent => unsent,
        };
        let mut file = self.describe(job, versions, &comparison, unsent);
        let has_secret = outcome.redactions.iter().any(|redaction| redaction.changed);
        let wants_hunks = allowance.wants(has_secret);
        if self.tree.is_some() || wants_hunks {
            outcome.diff = file.header().into_bytes();
            if file.is_in_diff() {
                comparison.write(&mut outcome.diff);
                if wants_hunks && allowance.admit(outcome.diff.len() as u64, comparison.length())? {
                    file.hunks = comparison.hunks();
                    secrets::annotate(&mut file.hunks, versions, &comparison);
                    file.short = ShortForm::of(&file, before, after, cancel);
                }
            }
        }
        if let Some(recall) = allowance.recall() {
            let is_sent = file.account() == Account::Sent;
            if is_sent || job.cover.is_none() {
                file.unit = Some(earlier::unit(job, versions, cancel)?);
            }
            if is_sent && job.cover.is_none() {
                earlier::relate(&mut file, job, versions, &comparison, recall, redactor, cancel)?;
            }
        }
        outcome.change = Some(file);
        Ok(())
    }

    /// Whether a pattern that the base lacks masks one of its names or of its changed lines.
    fn is_newly_masked(
        &self,
        job: &Job<'_>,
        versions: Versions<'_>,
        comparison: &Comparison<'_>,
    ) -> bool {
        let Pass { redactor, change, is_first, .. } = self.pass;
        let Some(base) = change.rules.base_redactor.as_ref().filter(|_| is_first) else {
            return false;
        };
        let mut paths = job.pair.old.into_iter().chain(job.pair.new).map(|item| &item.path);
        paths.any(|path| shown_path(base, path).0 != shown_path(redactor, path).0)
            || versions.each().any(|(side, one)| one.is_newly_masked(side, comparison, base))
    }

    /// The secrets that a changed file brings or takes away, and those that are in the tree with it.
    fn secrets(
        &mut self,
        job: &Job<'_>,
        versions: Versions<'_>,
        comparison: &Comparison<'_>,
    ) -> Result<Vec<Redaction>, Error> {
        let mut found = Vec::new();
        for (side, version) in versions.each() {
            let is_in_tree = side == Side::New && job.cover.is_none();
            let path = self.shown(&version.content.item.path);
            let all = secrets::on_lines(path, side, version, Some(comparison));
            found.extend(all.into_iter().filter(|redaction| is_in_tree || redaction.changed));
        }
        if self.pass.is_first && !job.has_no_new_content() {
            let path = self.shown(job.pair.path);
            found.extend(secrets::without_lines(path, versions, |one| self.search(one.content))?);
        }
        Ok(found)
    }

    /// The secrets of known formats in content that has no lines.
    fn search(&mut self, content: &Content<'_>) -> Result<Vec<Mark>, Error> {
        let Pass { redactor, change, .. } = self.pass;
        let item = content.item;
        let start = match &content.blob {
            Ok(Blob::Whole(bytes)) => return Ok(masking::in_binary(redactor, bytes)),
            Ok(Blob::Head(start)) => start,
            Err(_) => return Ok(Vec::new()),
        };
        let repository = &change.repository;
        let opened = match (content.pointer, &item.source) {
            (Some(pointer), _) => self.lfs.open(pointer, &item.path)?,
            (None, Source::Oversized(_)) => Folder::new(repository.root()).open(&item.path).ok(),
            (None, _) => return pieces::in_blob(redactor, &repository.git, item.oid),
        };
        // What is not even hashed is searched once git has it.
        let is_huge = opened.as_ref().is_some_and(|(_, size)| *size > HASHED_FILE_BYTES);
        if is_huge && content.pointer.is_none() {
            return Ok(masking::in_binary(redactor, start));
        }
        pieces::in_file(redactor, &repository.git.cancel, &item.path, opened)
    }

    fn describe(
        &self,
        job: &Job<'_>,
        versions: Versions<'_>,
        comparison: &Comparison<'_>,
        unsent: Option<Unsent>,
    ) -> FileChange {
        let old_path = job.pair.renamed_from().map(|path| self.shown(path).clone());
        let status = match (job.pair.old, job.pair.new) {
            (None, _) => Status::Added,
            (_, None) => Status::Deleted,
            _ if old_path.is_some() => Status::Renamed,
            _ => Status::Modified,
        };
        let latest = versions.new.or(versions.old);
        let text =
            latest.filter(|_| job.cover.is_none()).and_then(|latest| latest.text.as_ref().ok());
        let mut marks = versions.each().flat_map(|(_, version)| version.marks());
        let mut file = FileChange {
            path: self.shown(job.pair.path).clone(),
            old_path,
            status,
            old_mode: job.pair.old.map(|item| item.mode),
            new_mode: job.pair.new.map(|item| item.mode),
            added: comparison.count(Side::New),
            removed: comparison.count(Side::Old),
            unsent,
            binary: latest.and_then(|latest| latest.binary_as(latest.content.item)),
            remarks: Vec::new(),
            encoding: text.map(|text| text.plain.encoding).unwrap_or_default(),
            hunks: Vec::new(),
            short: None,
            new_id: job.pair.new.map(|item| item.oid.to_string()),
            old_id: job.pair.old.map(|item| item.oid.to_string()),
            unit: None,
            patch: None,
            since: None,
            longer_since: None,
            masks_weak_value: marks.any(Mark::may_be_weak),
        };
        if file.is_in_diff() {
            file.remarks = remarks::of(job, versions, file.added + file.removed > 0);
        }
        file
    }
}
