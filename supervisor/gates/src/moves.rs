//! Follows `git mv`. The files have not moved yet, so whatever a line stages after a move is put in
//! terms of the old names, and the moves are made last.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};

use oqx_snapshot::{Repository, Staging, Step};
use oqx_state::text_file;

/// The moves that a line has made so far. Each error says why the commit cannot be known.
pub(super) struct Moves<'a> {
    repo: &'a Repository,
    made: Vec<Move>,
}

/// Both paths start at the top of the work tree.
struct Move {
    from: PathBuf,
    to: PathBuf,
}

impl<'a> Moves<'a> {
    pub(super) fn new(repo: &'a Repository) -> Self {
        Self { repo, made: Vec::new() }
    }

    pub(super) fn has_any(&self) -> bool {
        !self.made.is_empty()
    }

    /// Takes the operands of one `git mv`. A target that ends in `/.` is a folder that is yet to be made.
    pub(super) fn add(&mut self, dir: &Path, operands: &[OsString]) -> Result<(), String> {
        let Some((target, sources)) = operands.split_last() else { return Ok(()) };
        let is_folder = sources.len() > 1
            || target.as_encoded_bytes().ends_with(b"/.")
            || dir.join(target).symlink_metadata().is_ok_and(|it| it.is_dir());
        let target = self.inside(dir, target)?;
        for source in sources {
            let from = self.inside(dir, source)?;
            let name = from.file_name().filter(|_| is_folder);
            let to = name.map_or(target.clone(), |name| target.join(name));
            self.check(&from, &to)?;
            self.made.push(Move { from, to });
        }
        Ok(())
    }

    /// The step that does to the files where they are now what `step` does once they have moved.
    pub(super) fn before_them(&self, step: Step) -> Result<Step, String> {
        let unclear = || Err("the line stages files by names that its `git mv` has changed".into());
        let is_pattern = |it: &OsString| it.to_string_lossy().contains(['*', '?', '[', ':']);
        if self.made.is_empty() || step.pathspecs.is_empty() {
            return Ok(step);
        }
        if step.staging == Staging::Only || step.pathspecs.iter().any(is_pattern) {
            return unclear();
        }
        let paths = step.pathspecs.iter().map(|it| self.inside(&step.dir, it));
        let paths = paths.collect::<Result<Vec<_>, _>>()?;
        let holds = |moved: &Path| paths.iter().any(|path| moved.starts_with(path));
        let reaches_into = |moved: &Path| paths.iter().any(|path| path.starts_with(moved));
        let mut pathspecs = Vec::from_iter(paths.iter().map(|it| pathspec("", &self.old_name(it))));
        for Move { from, to } in &self.made {
            if holds(to) {
                pathspecs.push(pathspec("", from));
            } else if reaches_into(from) || holds(from) && reaches_into(to) {
                return unclear();
            } else if holds(from) {
                pathspecs.push(pathspec(",exclude", from));
            }
        }
        Ok(Step { pathspecs, ..step })
    }

    pub(super) fn into_steps(self) -> impl Iterator<Item = Step> {
        self.made.into_iter().map(|Move { from, to }| Step {
            staging: Staging::Move,
            dir: self.repo.root().into(),
            pathspecs: vec![from.into(), to.into()],
        })
    }

    fn old_name(&self, path: &Path) -> PathBuf {
        let undo =
            |it: &Move| Some(it.from.iter().chain(path.strip_prefix(&it.to).ok()?).collect());
        self.made.iter().find_map(undo).unwrap_or_else(|| path.into())
    }

    fn check(&self, from: &Path, to: &Path) -> Result<(), String> {
        let exists = |path: &Path| self.repo.root().join(path).symlink_metadata().is_ok();
        let is_touched = |path: &Path| {
            let mut earlier = self.made.iter().flat_map(|it| [&it.from, &it.to]);
            earlier.any(|it| it.starts_with(path) || path.starts_with(it))
        };
        if is_touched(from) || is_touched(to) {
            return Err("one `git mv` on the line builds on another".into());
        }
        if !exists(from) || exists(to) || to.starts_with(from) {
            return Err(format!("`git mv` may fail to move {from:?} to {to:?}"));
        }
        let modules = text_file::read_agent_file(&self.repo.root().join(".gitmodules"));
        let modules = modules.map_err(|error| format!("cannot read .gitmodules: {error}"))?;
        let is_moved = |line: &str| {
            let path = line.split_once('=').filter(|(key, _)| key.trim() == "path");
            path.is_some_and(|(_, path)| Path::new(path.trim().trim_matches('"')).starts_with(from))
        };
        match modules.is_some_and(|text| text.lines().any(is_moved)) {
            true => Err("moving a submodule edits .gitmodules".into()),
            false => Ok(()),
        }
    }

    /// A path from the top of the work tree. Git resolves `..` by the names alone.
    fn inside(&self, dir: &Path, name: &OsString) -> Result<PathBuf, String> {
        let mut path = dir.canonicalize().map_err(|_| format!("there is no folder {dir:?} yet"))?;
        for component in Path::new(name).components() {
            match component {
                Component::ParentDir => _ = path.pop(),
                Component::CurDir => {}
                other => path.push(other),
            }
        }
        let inside = path.strip_prefix(self.repo.root()).map(PathBuf::from);
        inside.map_err(|_| format!("{name:?} is outside the repository"))
    }
}

fn pathspec(more_magic: &str, path: &Path) -> OsString {
    let mut pathspec = OsString::from(format!(":(top,literal{more_magic})"));
    pathspec.push(path);
    pathspec
}
