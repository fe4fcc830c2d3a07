//! Searches the messages of commits and tags.

use bstr::ByteSlice;

use super::found::{Buried, Trace};
use crate::git::{Git, Process};
use crate::limits::FILE_BYTES;
use crate::redact::Redactor;
use crate::{Error, Place, Redaction, RepoPath};

/// Searches the tags that `tip` leads through, and then `commits`, which has an id on each line.
pub(super) fn search(
    git: &Git,
    redactor: &Redactor,
    tip: &str,
    commits: &[u8],
) -> Result<Vec<Buried>, Error> {
    let mut objects = git.start(&["cat-file", "--batch"])?;
    let mut found = Vec::new();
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
        found.extend(in_one(redactor, id, &kind, (headers, message)));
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

pub(super) fn in_one(
    redactor: &Redactor,
    id: &str,
    kind: &str,
    (headers, message): (&[u8], &[u8]),
) -> Vec<Buried> {
    let path = RepoPath::new(format!("({kind} message)"));
    let marks = redactor.redact_file(path.as_bytes(), message).marks;
    // An author's name can be a token that was pasted into the wrong prompt.
    let marks = marks.into_iter().chain(redactor.redact_known(headers).marks);
    let secrets = marks.filter(|mark| mark.certainty.is_secret());
    let trace = |mark| Trace::InMessage(Redaction::added(&path, Place::Text, &mark));
    secrets.map(|mark| Buried { commit: id.into(), trace: trace(mark) }).collect()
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
