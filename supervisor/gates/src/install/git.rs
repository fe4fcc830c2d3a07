//! Git's hooks. One that belongs to someone else, or to a hook manager, is never written.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use super::plan::read;
use super::{Call, Error, Plan, Site, is_oqx};

const HEADER: &str =
    "#!/bin/sh\n# Written by `oqx init`; `oqx init --uninstall --git` removes it.\n";
const EXCLUDE_MARK: &str = "# Added by `oqx init`:\n";
const ARGUMENTS: &str = " \"$@\"";
const PRE_COMMIT_MARK: &str = "pre-commit.com";
const LEFTHOOK_SCRIPT: &str = "oqx.sh";
const LEFTHOOK_NAMES: [&str; 3] = ["lefthook", ".lefthook", ".config/lefthook"];
const LEFTHOOK_FORMATS: [&str; 5] = ["yml", "yaml", "toml", "json", "jsonc"];
/// Opens git's list of refs twice. The rest of a hook needs it too: without it, Git LFS would upload
/// nothing.
const KEEP_INPUT: &str =
    r#"refs=$(mktemp) && cat >"$refs" && exec <"$refs" 9<"$refs" && rm "$refs" && "#;

/// Where a gate is, or would go.
pub(super) struct Hook {
    /// The file that git runs, or that its hook runs for it.
    pub(super) file: PathBuf,
    /// Who decides what that file does.
    pub(super) keeper: Keeper,
    /// The file in which the keeper lists the commands.
    pub(super) list: PathBuf,
    lefthook_script: PathBuf,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Keeper {
    /// There is no hook, or there is oqx's own.
    Oqx,
    Husky,
    Lefthook,
    PreCommit,
    /// `core.hooksPath` names a folder that other repositories or other people may share.
    SharedFolder,
    Stranger,
}

impl Hook {
    pub(super) fn find(site: &Site, gate: &str) -> Result<Self, Error> {
        let root = site.root()?;
        let folder = ask(root, &["rev-parse", "--path-format=absolute", "--git-path", "hooks"]);
        let folder =
            PathBuf::from(folder.ok_or(Error::Site("git names no folder for hooks".into()))?);
        let own = ask(root, &["rev-parse", "--path-format=absolute", "--git-common-dir"]);
        let is_own = own.is_some_and(|own| folder == Path::new(&own).join("hooks"));
        let file = file_with_all_input(&folder, gate);
        let text = read(&file).ok().flatten().unwrap_or_default();
        let lefthook = LEFTHOOK_NAMES
            .iter()
            .flat_map(|name| LEFTHOOK_FORMATS.map(|format| root.join(format!("{name}.{format}"))))
            .find(|file| file.exists());
        let husky = folder.ancestors().take(2).find(|folder| folder.ends_with(".husky"));
        let (keeper, list) = match (husky, lefthook) {
            _ if own_call(&text, gate).is_some() => (Keeper::Oqx, file.clone()),
            (Some(husky), _) => (Keeper::Husky, husky.join(gate)),
            (_, Some(list)) => (Keeper::Lefthook, list),
            _ if text.contains(PRE_COMMIT_MARK) => {
                (Keeper::PreCommit, root.join(".pre-commit-config.yaml"))
            }
            _ if !is_own => (Keeper::SharedFolder, file.clone()),
            _ if file.symlink_metadata().is_ok() => (Keeper::Stranger, file.clone()),
            _ => (Keeper::Oqx, file.clone()),
        };
        let lefthook_script = root.join(".lefthook").join(gate).join(LEFTHOOK_SCRIPT);
        Ok(Self { file, keeper, list, lefthook_script })
    }

    /// How the keeper's list runs the gate.
    pub(super) fn listed(&self, gate: &str) -> Option<Call> {
        let mut text = read(&self.list).ok()??;
        if self.keeper == Keeper::Lefthook && text.contains(LEFTHOOK_SCRIPT) {
            text = format!("{text}\n{}", read(&self.lefthook_script).ok()?.unwrap_or_default());
        }
        text.lines().filter(|line| !line.trim_start().starts_with('#')).find_map(|line| {
            let words = shlex::split(line)?;
            let runs = |it: &[String]| is_oqx(&it[0]) && it[1] == "hook" && it[2] == gate;
            let by_id = self.keeper == Keeper::PreCommit && words.contains(&format!("oqx-{gate}"));
            let call = |at: usize| Call::of(&words[at], words[at + 3..].iter().map(String::as_str));
            words
                .windows(3)
                .position(runs)
                .map(call)
                .or(by_id.then(|| Call::new("oqx", None, None)))
        })
    }

    /// What the user has to add by hand.
    fn advice(&self, gate: &str, call: &Call) -> String {
        let (run, list) = (call.line(gate), self.list.display());
        let line = match gate == "pre-push" && self.keeper != Keeper::Lefthook {
            true => format!("  {KEEP_INPUT}{run}{ARGUMENTS} <&9 || exit"),
            false => format!("  {run}{ARGUMENTS} || exit"),
        };
        let how = match self.keeper {
            Keeper::Husky => {
                format!("husky keeps the hooks. Add this as the first line of {list}:\n{line}")
            }
            // Lefthook skips a command, though not a script, when HEAD has no files to push.
            Keeper::Lefthook => format!(
                "lefthook keeps the hooks. Put this line in {}:\n{line}\nAdd this YAML, or the same \
                 in its format, to {list}, then run `lefthook install`:\n  {gate}:\n    scripts:\n      {LEFTHOOK_SCRIPT}:\n        \
                 runner: sh\n        use_stdin: {}",
                self.lefthook_script.display(),
                gate == "pre-push"
            ),
            Keeper::PreCommit => format!(
                "pre-commit keeps the hook. Add this under `repos` in {list}:\n  - repo: local\n    \
                 hooks:\n      - id: oqx-{gate}\n        name: oqx\n        entry: {run}\n        \
                 language: system\n        stages: [{gate}]\n        always_run: true\n        \
                 pass_filenames: false\n        verbose: true"
            ),
            Keeper::SharedFolder => format!(
                "the hooks' folder may be shared (see core.hooksPath). Add this to the executable \
                 script {list}, before anything that reads its input:\n{line}"
            ),
            Keeper::Stranger | Keeper::Oqx => format!(
                "there is a hook already. Add this to {list}, before anything that reads its input:\n{line}"
            ),
        };
        let shared = match self.keeper {
            Keeper::Stranger | Keeper::Oqx => "",
            _ => "\nIn a file that other people use, write `oqx` in place of its path here.",
        };
        format!("The {gate} gate is NOT installed: {how}{shared}")
    }
}

/// The pre-commit program shows its hooks only one of the refs that are pushed. But it first runs
/// whatever hook it has moved aside, with all of git's input, so the push gate goes there.
pub(super) fn file_with_all_input(folder: &Path, gate: &str) -> PathBuf {
    let file = folder.join(gate);
    let is_pre_commits =
        || read(&file).ok().flatten().is_some_and(|it| it.contains(PRE_COMMIT_MARK));
    if gate == "pre-push" && is_pre_commits() { file.with_extension("legacy") } else { file }
}

/// With no `call`, the hook is removed.
pub(super) fn plan(
    plan: &mut Plan,
    site: &Site,
    gate: &str,
    call: Option<&Call>,
) -> Result<(), Error> {
    let hook = Hook::find(site, gate)?;
    if hook.keeper == Keeper::Oqx {
        let old = read(&hook.file).ok().flatten().and_then(|script| own_call(&script, gate));
        let new = call.map(|call| old.as_ref().unwrap_or(call).updated(call));
        let Some(shown) = new.as_ref().or(old.as_ref()) else { return Ok(()) };
        let line = format!("exec {}{ARGUMENTS}\n", shown.line(gate));
        let script = new.map(|_| format!("{HEADER}{line}"));
        return plan.edit(&hook.file, &line, |_| Ok(script)).map(drop);
    }
    plan.notes.extend(match (hook.listed(gate), call) {
        (None, Some(call)) => Some(hook.advice(gate, call)),
        (Some(_), None) => {
            Some(format!("Remove the {gate} gate from {} by hand.", hook.list.display()))
        }
        _ => None,
    });
    Ok(())
}

/// The call in a script that oqx wrote and that nobody has added to.
pub(super) fn own_call(script: &str, gate: &str) -> Option<Call> {
    let line = script.strip_prefix(HEADER)?.strip_prefix("exec ")?.trim_end();
    Call::in_line(line.strip_suffix(ARGUMENTS)?, gate)
}

/// Has git ignore a file of the work tree in this clone alone, or no longer. An untracked file would
/// be part of every review, and then of no push.
pub(super) fn exclude(
    plan: &mut Plan,
    site: &Site,
    file: &Path,
    wanted: bool,
) -> Result<(), Error> {
    let root = site.root()?;
    let list = ask(root, &["rev-parse", "--path-format=absolute", "--git-path", "info/exclude"]);
    let list = list.ok_or(Error::Site("git names no list of excluded files".into()))?;
    let pattern = pattern_for(root, file);
    let entry = marked(&pattern);
    let edit = |old: Option<&str>| match old.unwrap_or_default() {
        text if text.contains(&entry) == wanted => old.map(String::from),
        text if !wanted => Some(text.replace(&entry, "")).filter(|rest| !rest.is_empty()),
        // The user's own last line may have no end, so it stays last.
        text => Some(format!("{entry}{text}")),
    };
    plan.edit(Path::new(&list), &pattern, |old| Ok(edit(old))).map(drop)
}

/// Whether [`exclude`] has put the file on this list.
pub(super) fn is_excluded(list: &str, root: &Path, file: &Path) -> bool {
    list.contains(&marked(&pattern_for(root, file)))
}

fn pattern_for(root: &Path, file: &Path) -> String {
    format!("/{}", file.strip_prefix(root).unwrap_or(file).display())
}

fn marked(pattern: &str) -> String {
    format!("{EXCLUDE_MARK}{pattern}\n")
}

/// A snapshot's git has its hooks turned off, so it cannot say where they are.
pub(super) fn ask(root: &Path, args: &[&str]) -> Option<String> {
    let mut git = oqx_snapshot::program("git", root);
    let output = git.current_dir(root).args(args).stdin(Stdio::null()).output().ok()?;
    let text = String::from_utf8(output.stdout).ok().filter(|_| output.status.success())?;
    text.strip_suffix('\n').map(str::to_owned)
}
