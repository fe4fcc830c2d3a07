//! The folder that one launch of a scanner is shown.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io};

use bstr::ByteSlice;
use tempfile::TempDir;

use super::kinds::{Kind, parts};
use super::target::{Neighbours, Taken};

const MASK: &[u8] = b"[REDACTED:";
const LONGEST_RULE_NAME: usize = 64;
const OWN_FILES: [(&str, &str); 3] =
    [("empty", ""), ("empty.json", "{}"), ("semgrep.yaml", include_str!("semgrep.yaml"))];

/// Removed when dropped.
pub(super) struct Stage {
    folder: TempDir,
    /// Relative to [`Self::files`]. Each begins with its place in this list, or for Terraform ends so.
    pub(super) names: Vec<PathBuf>,
}

impl Stage {
    pub(super) fn new(
        scratch: &Path,
        taken: &Taken,
        neighbours: &Neighbours,
        suppressions: &[String],
    ) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("stage-").tempdir_in(scratch)?;
        let mut stage = Self { folder, names: Vec::new() };
        for (name, text) in OWN_FILES {
            write(&stage.own().join(name), text.as_bytes())?;
        }
        let files = stage.files();
        let put = |name: &Path, text| write(&files.join(name), &prepared(text, suppressions));
        let given: HashSet<_> = taken.iter().map(|(_, target)| &target.path).collect();
        let mut modules = Vec::new();
        for (number, (kind, target)) in taken.iter().enumerate() {
            let name = if *kind == Kind::Terraform {
                let folder = parts(&target.path).0;
                let module = modules.iter().position(|it| *it == folder).unwrap_or_else(|| {
                    modules.push(folder);
                    modules.len() - 1
                });
                format!("module{module}/{number}.tf").into()
            } else {
                let name = kind.plain_name(&target.path).map_or(target.name.clone(), PathBuf::from);
                Path::new(&number.to_string()).join(name)
            };
            put(&name, &target.text)?;
            stage.names.push(name);
        }
        for (module, folder) in modules.iter().enumerate() {
            let beside = neighbours.get(folder).into_iter().flatten();
            for (number, (_, text)) in beside.filter(|(it, _)| !given.contains(it)).enumerate() {
                put(format!("module{module}/other{number}.tf").as_ref(), text)?;
            }
        }
        Ok(stage)
    }

    /// oqx's settings for the scanner.
    pub(super) fn own(&self) -> PathBuf {
        self.folder.path().join("own")
    }

    pub(super) fn files(&self) -> PathBuf {
        self.folder.path().join("files")
    }

    /// Which file a scanner means by a path or a URI, whether absolute or relative.
    pub(super) fn number_of(&self, place: &str) -> Option<usize> {
        let top = format!("/{}/files/", self.folder.path().file_name()?.to_str()?);
        let place = place.split_once(&top).map_or(place, |(_, below)| below);
        let place = place.trim_start_matches("file://").trim_start_matches("./");
        let (first, rest) = place.split_once('/').unwrap_or(("module", place));
        let number = if first.starts_with("module") { rest.strip_suffix(".tf")? } else { first };
        number.parse().ok().filter(|number| *number < self.names.len())
    }

    /// The first file whose name is among these words. A count such as `0/5` is none.
    pub(super) fn number_named_in(&self, text: &str) -> Option<usize> {
        let words = text.split([' ', '"', '\'', '`', ':']);
        let mut numbers = words.filter_map(|word| self.number_of(word));
        numbers.find(|number| self.names[*number].to_str().is_some_and(|name| text.contains(name)))
    }
}

fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, bytes)
}

/// The text as UTF-8, with every line where it was, masks that are plain words, and no suppression
/// that works.
pub(super) fn prepared(text: &[u8], suppressions: &[String]) -> Vec<u8> {
    let mut out: Vec<u8> = Vec::with_capacity(text.len());
    for chunk in <[u8]>::utf8_chunks(text) {
        out.extend(chunk.valid().bytes().chain(chunk.invalid().iter().map(|_| b'_')));
    }
    // In YAML a mask as it is would be a list, and in a shell a pattern.
    for at in text.find_iter(MASK) {
        let name = text[at + MASK.len()..].iter().take(LONGEST_RULE_NAME);
        let length = name.take_while(|it| it.is_ascii_alphanumeric() || **it == b'-').count();
        let end = at + MASK.len() + length;
        if text.get(end) == Some(&b']') {
            out[at..=end]
                .iter_mut()
                .filter(|it| !it.is_ascii_alphanumeric())
                .for_each(|it| *it = b'_');
        }
    }
    // Last, since the underscores that were put in could complete one.
    let lowered = out.to_ascii_lowercase();
    let starts = suppressions.iter().flat_map(|start| lowered.find_iter(start));
    // Two may begin at one place, where a second change could bring the first letter back.
    for at in BTreeSet::from_iter(starts) {
        out[at] = another_letter(out[at]);
    }
    out
}

/// In the same case, so that two names which differ only in that stay apart.
fn another_letter(letter: u8) -> u8 {
    let other = if letter.eq_ignore_ascii_case(&b'x') { b'y' } else { b'x' };
    if letter.is_ascii_uppercase() { other.to_ascii_uppercase() } else { other }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_byte_that_is_replaced_completes_no_suppression() {
        let words = ["no_check".to_owned()];
        assert_eq!(prepared(b"# No\xffcheck, no\xffmore", &words), b"# Xo_check, no_more");
    }
}
