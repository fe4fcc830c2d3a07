//! One file's way from its bytes to its place in the tree, the diff and the manifest.

use std::borrow::Cow;

use super::output::{Tree, TreeWriter, Written};
use super::plan::Job;
use super::{Allowance, reasons};
use crate::diff::{Comparison, Cursor, Text, count_lines};
use crate::git::Blob;
use crate::listing::Item;
use crate::reader::{Measured, Reader};
use crate::redact::{Mark, Redactor};
use crate::team::Cover;
use crate::text;
use crate::{Change, ContentId, Entry, Error, FileChange, Redaction, Side, State, Status, Unsent};

/// How git-crypt's ciphertext starts.
const GIT_CRYPT: &[u8] = b"\0GITCRYPT";

/// All that comes of one job.
#[derive(Default)]
pub(super) struct Outcome {
    pub(super) entry: Option<Entry>,
    pub(super) written: Option<Written>,
    pub(super) change: Option<FileChange>,
    pub(super) diff: Vec<u8>,
    pub(super) redactions: Vec<Redaction>,
}

/// One side of a file, read and redacted.
pub(super) struct Version<'a> {
    pub(super) item: &'a Item,
    /// Its first bytes, at least, as they are stored.
    pub(super) start: &'a [u8],
    pub(super) text: Result<Masked<'a>, State>,
}

pub(super) struct Masked<'a> {
    plain: Cow<'a, [u8]>,
    /// `None` where there was nothing to mask.
    redacted: Option<Vec<u8>>,
    marks: Vec<Mark>,
    lines: u32,
}

impl<'a> Version<'a> {
    fn new(item: &'a Item, content: &'a Result<Blob, State>, redactor: &Redactor) -> Self {
        let readable = |bytes| text::readable(&item.path, item.mode, bytes).ok_or(State::Binary);
        let (start, plain) = match content {
            Ok(Blob::Whole(bytes)) => (&bytes[..], readable(bytes)),
            Ok(Blob::Head(bytes)) => (&bytes[..], readable(bytes).and(Err(State::TooLarge))),
            Err(state) => (&b""[..], Err(*state)),
        };
        Self { item, start, text: plain.map(|plain| Masked::new(item, plain, redactor)) }
    }

    pub(super) fn lines(&self) -> u32 {
        self.as_text().lines
    }

    /// What is not text compares as empty.
    fn as_text(&self) -> Text<'_> {
        self.text.as_ref().map_or(Text::default(), |text| {
            let redacted = text.redacted.as_deref().unwrap_or(&text.plain);
            Text { plain: &text.plain, redacted, lines: text.lines }
        })
    }

    fn state(&self) -> State {
        match &self.text {
            Err(State::Binary) if self.start.starts_with(GIT_CRYPT) => State::Encrypted,
            Err(state) => *state,
            Ok(text) if text.redacted.is_some() => State::Redacted,
            Ok(Masked { plain: Cow::Owned(_), .. }) => State::Converted,
            Ok(_) => State::Copied,
        }
    }

    fn redactions(&self, side: Side, comparison: Option<&Comparison<'_>>) -> Vec<Redaction> {
        let redaction = |mark: &Mark| {
            let (line, end_line) = (mark.line as u32, mark.end_line as u32);
            Redaction {
                path: self.item.path.clone(),
                side,
                line,
                end_line,
                rule: mark.rule.into(),
                certainty: mark.certainty,
                changed: comparison.is_some_and(|lines| lines.touches(side, line - 1..end_line)),
                place: crate::Place::Text,
                fingerprint: mark.fingerprint,
            }
        };
        self.text.iter().flat_map(|text| &text.marks).map(redaction).collect()
    }

    /// Whether a changed line would read differently with only the base's patterns.
    fn is_newly_masked(&self, side: Side, comparison: &Comparison<'_>, base: &Redactor) -> bool {
        let Text { plain, redacted, .. } = self.as_text();
        let by_base = base.redact_file(self.item.path.as_bytes(), plain).bytes;
        let (mut one, mut other) = (Cursor::new(redacted), Cursor::new(&by_base));
        comparison.changed(side).any(|lines| one.take(lines.clone()).ne(other.take(lines)))
    }
}

impl<'a> Masked<'a> {
    fn new(item: &Item, plain: Cow<'a, [u8]>, redactor: &Redactor) -> Self {
        let found = redactor.redact_file(item.path.as_bytes(), &plain);
        let lines = count_lines(&plain);
        let redacted = (!found.marks.is_empty()).then(|| found.bytes.into_owned());
        let marks = found.marks;
        Self { plain, redacted, marks, lines }
    }
}

pub(super) struct Worker<'a> {
    change: &'a Change,
    reader: Reader<'a>,
    tree: Option<TreeWriter<'a>>,
    allowance: &'a Allowance,
}

impl<'a> Worker<'a> {
    pub(super) fn new(
        change: &'a Change,
        tree: Option<&'a Tree>,
        allowance: &'a Allowance,
    ) -> Self {
        let reader = Reader::new(&change.repository);
        Self { change, reader, tree: tree.map(Tree::writer), allowance }
    }

    pub(super) fn run(&mut self, job: &Job<'_>) -> Result<Outcome, Error> {
        let (old, new) = (self.read(job.old)?, self.read(job.new)?);
        let redactor = &self.change.rules.redactor;
        let [old, new] = [&old, &new]
            .map(|read| read.as_ref().map(|(item, content)| Version::new(item, content, redactor)));
        let mut outcome = Outcome::default();
        if job.is_change {
            self.compare(job, old.as_ref(), new.as_ref(), &mut outcome)?;
        } else if let Some(new) = &new {
            outcome.redactions = new.redactions(Side::New, None);
        }
        let Some(item) = job.pair.new else { return Ok(outcome) };
        let absent = |state| Entry::absent(item.path.clone(), item.mode, state);
        outcome.entry = Some(match (job.cover, &new) {
            (Some(Cover::CredentialFile), _) => absent(State::CredentialFile),
            (None, Some(new)) if new.text.is_err() => absent(new.state()),
            (None, Some(new)) => {
                let Text { redacted, lines, .. } = new.as_text();
                let mut entry = Entry { lines, size: redacted.len() as u64, ..absent(new.state()) };
                if let Some(tree) = &mut self.tree {
                    let (name, written) = tree.write(item, redacted)?;
                    (entry.name, outcome.written) = (Some(name), Some(written));
                    entry.sha256 = Some(ContentId::of(redacted));
                }
                entry
            }
            _ => absent(State::Withheld),
        });
        Ok(outcome)
    }

    fn read<'b>(&mut self, version: Option<Measured<'b>>) -> Result<Option<Read<'b>>, Error> {
        version.map(|version| Ok((version.item, self.reader.read(version)?))).transpose()
    }

    fn compare(
        &self,
        job: &Job<'_>,
        old: Option<&Version<'_>>,
        new: Option<&Version<'_>>,
        outcome: &mut Outcome,
    ) -> Result<(), Error> {
        let rules = &self.change.rules;
        let [before, after] = [old, new].map(|version| {
            version.filter(|_| !job.is_same_content()).map(Version::as_text).unwrap_or_default()
        });
        let comparison = Comparison::new(before, after);
        let sides = || [(Side::Old, old), (Side::New, new)].into_iter();
        let sides = || sides().filter_map(|(side, version)| Some((side, version?)));
        for (side, version) in sides() {
            let is_in_tree = side == Side::New && job.cover.is_none();
            let all = version.redactions(side, Some(&comparison)).into_iter();
            outcome.redactions.extend(all.filter(|redaction| is_in_tree || redaction.changed));
        }
        let unsent = reasons::unsent(rules, job, old, new).or_else(|| {
            let base = rules.base_redactor.as_ref()?;
            let is_masked =
                |(side, one): (_, &Version<'_>)| one.is_newly_masked(side, &comparison, base);
            sides().any(is_masked).then_some(Unsent::NewPattern)
        });
        let mut change = describe(job, &comparison, unsent);
        let has_secret = outcome.redactions.iter().any(|redaction| redaction.changed);
        let wants_hunks = self.allowance.wants(has_secret);
        if self.tree.is_some() || wants_hunks {
            outcome.diff = change.header().into_bytes();
            if change.is_in_diff() {
                comparison.write(&mut outcome.diff);
                let size = outcome.diff.len() as u64;
                if wants_hunks && self.allowance.admit(size, comparison.length())? {
                    change.hunks = comparison.hunks();
                }
            }
        }
        outcome.change = Some(change);
        Ok(())
    }
}

type Read<'a> = (&'a Item, Result<Blob, State>);

fn describe(job: &Job<'_>, comparison: &Comparison<'_>, unsent: Option<Unsent>) -> FileChange {
    let old_path = job.pair.renamed_from().cloned();
    let status = match (job.pair.old, job.pair.new) {
        (None, _) => Status::Added,
        (_, None) => Status::Deleted,
        _ if old_path.is_some() => Status::Renamed,
        _ => Status::Modified,
    };
    FileChange {
        path: job.pair.path.clone(),
        old_path,
        status,
        old_mode: job.pair.old.map(|item| item.mode),
        new_mode: job.pair.new.map(|item| item.mode),
        added: comparison.count(Side::New),
        removed: comparison.count(Side::Old),
        unsent,
        hunks: Vec::new(),
        new_id: job.pair.new.map(|item| item.oid.to_string()),
    }
}
