//! The secrets that a change's commits would publish, and that its end result does not show.

use std::collections::HashSet;

use bstr::ByteSlice;

use crate::build::shown_path;
use crate::build::version::marks_in;
use crate::git::{Blob, Blobs, Git, Oid, Process, sizes};
use crate::limits::{FILE_BYTES, REDACTIONS};
use crate::parallel::in_order;
use crate::redact::{Fingerprint, Mark, Redactor};
use crate::team::Cover;
use crate::{Change, Error, Mode, Place, Redaction, RepoPath, Side};

/// A blob over the limit is searched in pieces, which overlap by more than any key is long.
const PIECE_BYTES: usize = 4 << 20;
const OVERLAP_BYTES: usize = 16 << 10;

/// Something that must not be published, in one commit or tag.
#[derive(Clone, Debug)]
pub struct Buried {
    /// The commit's or the tag's id.
    pub commit: String,
    /// What it holds.
    pub trace: Trace,
}

/// What a commit holds that must not be published.
#[derive(Clone, Debug)]
pub enum Trace {
    /// A secret in a file or in its name.
    InFile(Redaction),
    /// A secret in its message. The path says which kind of message.
    InMessage(Redaction),
    /// A file that exists to hold credentials.
    CredentialFile {
        /// Where it was.
        path: RepoPath,
        /// Git's id of its content.
        id: String,
    },
}

/// One file's new content in one commit.
struct Edit {
    commit: Oid,
    path: RepoPath,
    mode: Mode,
    new: Oid,
    /// Its content in each parent that has it.
    old: Vec<Oid>,
    /// Which of the commits' lists of deleted files is its own.
    deleted: usize,
    size: u64,
}

type Deleted = Vec<(RepoPath, Oid)>;

impl Change {
    /// Searches each commit of the change, with its message, and any tag that leads to them.
    #[doc(hidden)]
    pub fn buried(&self) -> Result<Vec<Buried>, Error> {
        let (git, span) = (&self.repository.git, self.span());
        let Some(tip) = span.tip.as_ref().filter(|tip| !span.published.contains(tip)) else {
            return Ok(Vec::new());
        };
        let range: String = span.published.iter().map(|commit| format!("^{commit}\n")).collect();
        let list = git.start(&["rev-list", "--reverse", "--stdin"])?;
        let commits = list.with_input(format!("{tip}\n{range}").into_bytes()).output()?;
        let raw = ["diff-tree", "--stdin", "-r", "-z", "-c", "--raw", "--root", "--no-renames"];
        let listing = git.start(&raw)?.with_input(commits.clone());
        let mut found = match self.paths().is_empty() {
            true => in_messages(git, self.redactor(), tip, &commits)?,
            false => Vec::new(),
        };
        let (edits, deleted) = self.edits(listing)?;
        let hire = || {
            let (mut blobs, deleted) = (Blobs::new(git), &deleted);
            move |edit: &Edit| self.in_edit(&mut blobs, edit, &deleted[edit.deleted])
        };
        in_order(
            &edits,
            |edit| edit.size.min(FILE_BYTES),
            &git.cancel,
            hire,
            |more| {
                found.extend(more);
                match found.len() > REDACTIONS {
                    true => {
                        Err(Error::TooLarge(format!("the commits hold over {REDACTIONS} secrets")))
                    }
                    false => Ok(()),
                }
            },
        )?;
        Ok(found)
    }

    /// Reads `git diff-tree`'s list. A merge lists only what differs from all of its parents.
    fn edits(&self, mut listing: Process) -> Result<(Vec<Edit>, Vec<Deleted>), Error> {
        let (mut edits, mut deleted) = (Vec::new(), Vec::<Deleted>::new());
        let (mut commit, mut seen) = (None, HashSet::new());
        let (mut record, mut path) = (Vec::new(), Vec::new());
        while listing.record(0, &mut record)? {
            if !record.starts_with(b":") {
                commit = Oid::parse(&record);
                deleted.push(Vec::new());
                continue;
            }
            listing.record(0, &mut path)?;
            let (Some(commit), Some((new, old))) = (commit, sides(&record)) else {
                return Err(listing.failure());
            };
            let (path, list) = (RepoPath::new(&path), deleted.len() - 1);
            let Some((mode, new)) = new else {
                deleted[list].extend(old.into_iter().map(|old| (path.clone(), old)));
                continue;
            };
            let is_published = self.before.get(path.as_bytes()).is_some_and(|it| it.oid == new);
            if !is_published && self.is_narrowed_to(&path) && seen.insert((path.clone(), new)) {
                edits.push(Edit { commit, path, mode, new, old, deleted: list, size: 0 });
            }
        }
        listing.output()?;

        // What a partial clone lacks, its remote has already.
        let gone = deleted.iter().flatten().map(|(_, oid)| oid);
        let oids = edits.iter().map(|it| &it.new).chain(edits.iter().flat_map(|it| &it.old));
        let oids: Vec<Oid> = oids.chain(gone).copied().collect();
        let sizes = sizes(&self.repository.git, self.repository.config.is_partial_clone(), &oids)?;
        let absent = oids.iter().zip(&sizes).filter(|(_, size)| size.is_none());
        let absent: HashSet<Oid> = absent.map(|(oid, _)| *oid).collect();
        for (edit, size) in edits.iter_mut().zip(sizes) {
            edit.size = size.unwrap_or(0);
            edit.old.retain(|oid| !absent.contains(oid));
        }
        // The end result is the snapshot's to search, as far as that reads it.
        let is_in_snapshot = |edit: &Edit| {
            let end = self.after.get(edit.path.as_bytes());
            edit.size <= FILE_BYTES && end.is_some_and(|end| end.oid == edit.new)
        };
        edits.retain(|edit| !absent.contains(&edit.new) && !is_in_snapshot(edit));
        deleted.iter_mut().for_each(|list| list.retain(|(_, oid)| !absent.contains(oid)));
        Ok((edits, deleted))
    }

    fn in_edit(
        &self,
        blobs: &mut Blobs<'_>,
        edit: &Edit,
        deleted: &Deleted,
    ) -> Result<Vec<Buried>, Error> {
        let Edit { commit, path, mode, new, old, .. } = edit;
        let redactor = self.redactor();
        let (shown, in_name) = shown_path(redactor, path);
        let (place, marks) = self.marks(blobs, path, *mode, *new)?;
        let mut secrets: Vec<_> = marks.into_iter().map(|mark| (place, mark)).collect();
        let is_new_name = old.is_empty() && self.before.get(path.as_bytes()).is_none();
        secrets.extend(in_name.into_iter().filter(|_| is_new_name).map(|it| (Place::Name, it)));
        secrets.retain(|(_, mark)| mark.certainty.severity().is_some());

        // A new file may be a deleted one under another name. Most are moved whole.
        let is_moved = deleted.iter().any(|(_, oid)| oid == new);
        secrets.retain(|(place, _)| !is_moved || *place == Place::Name);
        let moved = deleted.iter().filter(|_| old.is_empty()).map(|(path, oid)| (path, oid));
        for (path, oid) in old.iter().map(|oid| (path, oid)).chain(moved) {
            if secrets.is_empty() {
                break;
            }
            let marks = self.marks(blobs, path, *mode, *oid)?.1;
            let marks = marks.into_iter().chain(redactor.redact_known(path.as_bytes()).marks);
            let before: HashSet<Fingerprint> = marks.map(|mark| mark.fingerprint).collect();
            secrets.retain(|(_, mark)| !before.contains(&mark.fingerprint));
        }

        let secret = |(place, mark)| Trace::InFile(redaction(&shown, place, &mark));
        let mut traces: Vec<_> = secrets.into_iter().map(secret).collect();
        let holds_credentials = self.rules.cover(path) == Some(Cover::CredentialFile);
        if holds_credentials && *mode != Mode::Link && edit.size > 0 && !is_moved {
            traces.push(Trace::CredentialFile { path: shown, id: new.to_string() });
        }
        Ok(traces.into_iter().map(|trace| Buried { commit: commit.to_string(), trace }).collect())
    }

    fn marks(
        &self,
        blobs: &mut Blobs<'_>,
        path: &RepoPath,
        mode: Mode,
        oid: Oid,
    ) -> Result<(Place, Vec<Mark>), Error> {
        if let Blob::Whole(bytes) = blobs.read(oid)? {
            return Ok(marks_in(self.redactor(), path, mode, &bytes));
        }
        let mut objects = self.repository.git.start(&["cat-file", "--batch"])?;
        let (_, mut left) = ask(&mut objects, &oid.to_string())?;
        let (mut marks, mut window) = (Vec::new(), Vec::new());
        while left > 0 {
            let piece = objects.exactly(left.min(PIECE_BYTES))?;
            left -= piece.len();
            window.drain(..window.len().saturating_sub(OVERLAP_BYTES));
            window.extend(piece);
            marks.extend(self.redactor().redact_known(&window).marks);
        }
        Ok((Place::Binary, marks))
    }
}

/// A file's mode and content in a commit, unless that deletes it, and its contents before.
type Sides = (Option<(Mode, Oid)>, Vec<Oid>);

/// Reads `:MODE MODE ID ID STATUS`, which has a colon, a mode and an id more for each further parent.
fn sides(record: &[u8]) -> Option<Sides> {
    let count = record.iter().take_while(|&&byte| byte == b':').count() + 1;
    let fields: Vec<&[u8]> = record[count - 1..].split_str(" ").collect();
    let mut blobs = Vec::new();
    for (mode, id) in fields.get(..count)?.iter().zip(fields.get(count..2 * count)?) {
        let mode = match *mode {
            b"000000" | b"160000" => None,
            b"100755" => Some(Mode::Executable),
            b"120000" => Some(Mode::Link),
            _ => Some(Mode::File),
        };
        blobs.push(mode.zip(Some(Oid::parse(id)?)));
    }
    let new = blobs.pop()?;
    Some((new, blobs.into_iter().flatten().map(|(_, oid)| oid).collect()))
}

/// Searches the tags that `tip` leads through, and then `commits`, which has an id on each line.
fn in_messages(
    git: &Git,
    redactor: &Redactor,
    tip: &str,
    commits: &[u8],
) -> Result<Vec<Buried>, Error> {
    let (mut objects, mut found) = (git.start(&["cat-file", "--batch"])?, Vec::new());
    let mut search = |id: &str, wanted: &str| {
        let (kind, size) = ask(&mut objects, id)?;
        if size as u64 > FILE_BYTES {
            return Err(Error::TooLarge(format!("the message of {id} is over {FILE_BYTES} bytes")));
        }
        let object = objects.exactly(size + 1)?;
        if kind != wanted {
            return Ok(None);
        }
        let (headers, message) = object.split_once_str("\n\n").unwrap_or((&object, b""));
        let path = RepoPath::new(format!("({kind} message)"));
        let marks = redactor.redact_file(path.as_bytes(), message).marks;
        // An author's name can be a token that was pasted into the wrong prompt.
        let marks = marks.into_iter().chain(redactor.redact_known(headers).marks);
        for mark in marks.filter(|mark| mark.certainty.severity().is_some()) {
            let trace = Trace::InMessage(redaction(&path, Place::Text, &mark));
            found.push(Buried { commit: id.into(), trace });
        }
        let target = headers.lines().next().and_then(|line| line.strip_prefix(b"object "));
        Ok(target.map(|id| id.to_str_lossy().into_owned()))
    };
    let mut next = Some(tip.to_owned());
    while let Some(tag) = next {
        next = search(&tag, "tag")?;
    }
    for commit in commits.lines() {
        search(&commit.to_str_lossy(), "commit")?;
    }
    Ok(found)
}

/// Asks `git cat-file --batch` for an object, and gives its type and size. Its bytes come next.
fn ask(objects: &mut Process, id: &str) -> Result<(String, usize), Error> {
    let mut header = Vec::new();
    objects.send(&format!("{id}\n"))?;
    objects.record(b'\n', &mut header)?;
    let header = header.to_str_lossy();
    let facts = header.split_once(' ').and_then(|(_, facts)| facts.split_once(' '));
    let facts = facts.and_then(|(kind, size)| Some((kind.to_owned(), size.parse().ok()?)));
    facts.ok_or_else(|| objects.failure())
}

fn redaction(path: &RepoPath, place: Place, mark: &Mark) -> Redaction {
    let number = |line: usize| if place == Place::Text { line as u32 } else { 1 };
    Redaction {
        path: path.clone(),
        side: Side::New,
        line: number(mark.line),
        end_line: number(mark.end_line),
        rule: mark.rule.into(),
        certainty: mark.certainty,
        changed: true,
        place,
        fingerprint: mark.fingerprint,
    }
}
