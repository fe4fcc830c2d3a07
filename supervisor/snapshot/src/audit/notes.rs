//! Lines kept as git notes, under `refs/notes/oqx`.

use std::collections::BTreeSet;
use std::ffi::OsString;

use bstr::ByteSlice;

use crate::git::{Git, Oid, as_lines, sizes};
use crate::{Error, Repository};

/// Where the notes are. A push or a fetch carries them only if it names this.
pub const NOTES_REF: &str = "refs/notes/oqx";
/// How often a note is written again because another writer came first.
const ATTEMPTS: usize = 20;

/// What is noted on one commit.
#[derive(Clone, Debug)]
pub struct Note {
    /// The commit, which this clone need not have.
    pub commit: String,
    /// The note's content.
    pub text: Vec<u8>,
}

impl Repository {
    /// Every note, if together they have at most `limit` bytes.
    pub fn notes(&self, limit: u64) -> Result<Vec<Note>, Error> {
        let Some(tip) = self.git.resolve(NOTES_REF, "commit")? else { return Ok(Vec::new()) };
        let items = crate::listing::ls_tree(&self.git, &["-r", "-t", &tip])?;
        let oids: Vec<Oid> = items.iter().map(|item| item.oid).collect();
        let sizes = sizes(&self.git, self.config.is_partial_clone(), &oids)?;
        let Some(sizes) = sizes.into_iter().collect::<Option<Vec<u64>>>() else {
            return Err(super::commits::lacking(NOTES_REF));
        };
        if sizes.iter().sum::<u64>() > limit {
            return Err(Error::TooLarge(format!(
                "{NOTES_REF} holds over {} MiB; remove old notes with `git notes --ref oqx remove`",
                limit >> 20
            )));
        }
        let asked = as_lines(&oids);
        let mut blobs = self.git.start(&["cat-file", "--batch", "--buffer"])?.with_input(asked);
        let (mut notes, mut header) = (Vec::new(), Vec::new());
        for (item, size) in items.iter().zip(sizes) {
            blobs.record(b'\n', &mut header)?;
            let text = blobs.exactly(size as usize + 1)?;
            // Git spreads many notes over folders that are named by the start of the id.
            let commit = item.path.as_bytes().replace("/", "").to_str_lossy().into_owned();
            notes.push(Note { commit, text });
        }
        Ok(notes)
    }

    /// Adds a line to the note on a commit. It is the one thing that oqx writes into a repository.
    pub fn add_note(&self, commit: &str, line: &str) -> Result<(), Error> {
        let mut git = self.git.clone();
        // A CI job has no name of its own, and the signature says who it was.
        let identity =
            ["GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL"];
        git.env.extend(identity.map(|variable| (variable, OsString::from("oqx"))));
        let draft = format!("{NOTES_REF}-draft-{}", std::process::id());
        let mut written = add(&git, &draft, commit, line);
        for _ in 1..ATTEMPTS {
            written = written.or_else(|_| add(&git, &draft, commit, line));
        }
        run(&git, &["update-ref", "-d", &draft], "")?;
        written
    }
}

/// `git notes` would overwrite what another writer adds meanwhile, so it works on a draft, and the
/// real ref moves only if it is still where the draft began.
fn add(git: &Git, draft: &str, commit: &str, line: &str) -> Result<(), Error> {
    let start = git.resolve(NOTES_REF, "commit")?;
    match &start {
        Some(start) => run(git, &["update-ref", draft, start], "")?,
        None => run(git, &["update-ref", "-d", draft], "")?,
    }
    let notes = format!("--ref={draft}");
    let earlier = git.ask(&["notes", &notes, "show", commit])?.unwrap_or_default();
    let earlier = earlier.to_str_lossy();
    let lines: BTreeSet<&str> = earlier.lines().chain(line.lines()).collect();
    let text = Vec::from_iter(lines).join("\n");
    run(git, &["notes", &notes, "add", "--force", "--file=-", commit], &text)?;
    run(git, &["update-ref", NOTES_REF, draft, start.as_deref().unwrap_or("")], "")
}

fn run(git: &Git, args: &[&str], input: &str) -> Result<(), Error> {
    git.start(args)?.with_input(input.into()).output().map(drop)
}
