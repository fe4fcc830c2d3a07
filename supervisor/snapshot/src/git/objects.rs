//! Blobs and their sizes, through `git cat-file`.

use std::collections::HashSet;

use bstr::ByteSlice;

use super::{Git, Oid, Process, as_lines};
use crate::Error;
use crate::limits::{FILE_BYTES, HEAD_BYTES};

/// What was read of a file.
pub(crate) enum Blob {
    Whole(Vec<u8>),
    /// The start of a file that is over the limit.
    Head(Vec<u8>),
}

/// Reads blobs one by one. Git is started when the first is asked for.
pub(crate) struct Blobs<'a> {
    git: &'a Git,
    running: Option<Process>,
}

impl<'a> Blobs<'a> {
    pub(crate) fn new(git: &'a Git) -> Self {
        Self { git, running: None }
    }

    pub(crate) fn read(&mut self, oid: Oid) -> Result<Blob, Error> {
        let mut process = match self.running.take() {
            Some(process) => process,
            None => self.git.start(&["cat-file", "--batch"])?,
        };
        let size = ask(&mut process, oid)?;
        if size > FILE_BYTES {
            // Starting git again costs less than reading the rest.
            return process.exactly(HEAD_BYTES).map(Blob::Head);
        }
        let mut bytes = process.exactly(size as usize + 1)?;
        bytes.pop();
        self.running = Some(process);
        Ok(Blob::Whole(bytes))
    }
}

/// A git whose next output is a blob's bytes, and how many there are.
pub(crate) fn start_blob(git: &Git, oid: Oid) -> Result<(Process, u64), Error> {
    let mut process = git.start(&["cat-file", "--batch"])?;
    let size = ask(&mut process, oid)?;
    Ok((process, size))
}

fn ask(process: &mut Process, oid: Oid) -> Result<u64, Error> {
    process.send(&format!("{oid}\n"))?;
    next_size(process)?.ok_or_else(|| lost(oid))
}

/// Each blob's size, or `None` for one that a partial clone has not fetched.
pub(crate) fn sizes(git: &Git, partial: bool, oids: &[Oid]) -> Result<Vec<Option<u64>>, Error> {
    if oids.is_empty() {
        return Ok(Vec::new());
    }
    // `cat-file` dies at an object that it is not allowed to fetch, so it is never asked for one.
    let present = if partial { Some(present(git, oids)?) } else { None };
    let is_here = |oid: &&Oid| present.as_ref().is_none_or(|present| present.contains(*oid));
    let process = git.start(&["cat-file", "--batch-check", "--buffer"])?;
    let mut process = process.with_input(as_lines(oids.iter().filter(is_here)));
    let size = |oid: &Oid| match is_here(&oid) {
        true => next_size(&mut process)?.map(Some).ok_or_else(|| lost(*oid)),
        false => Ok(None),
    };
    oids.iter().map(size).collect()
}

fn present(git: &Git, oids: &[Oid]) -> Result<HashSet<Oid>, Error> {
    let list = ["rev-list", "--objects", "--missing=allow-any", "--ignore-missing", "--stdin"];
    let output = git.start(&list)?.with_input(as_lines(oids)).output()?;
    Ok(output.fields().filter_map(Oid::parse).collect())
}

/// Reads `ID blob SIZE`. Anything else means that there is no such blob.
fn next_size(process: &mut Process) -> Result<Option<u64>, Error> {
    let mut header = Vec::new();
    if !process.record(b'\n', &mut header)? {
        return Err(process.failure());
    }
    Ok(header.split_once_str(" blob ").and_then(|(_, size)| size.to_str().ok()?.parse().ok()))
}

fn lost(oid: Oid) -> Error {
    let cause = format!("the blob {oid} is missing or damaged; `git fsck` will say more");
    Error::Git { command: "cat-file".into(), cause }
}
