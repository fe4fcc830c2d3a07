//! Measures short forms on a repository's history.
//!
//! `short_forms REPOSITORY PATHSPEC COUNT [--show]` takes the latest changes to the files that
//! match. For each it prints the commit, the path, the bytes of git's diff, and the bytes of the
//! short form or `-`. With `--show` the rows follow.

use std::error::Error;
use std::process::Command;

use oqx_snapshot::redact::Redactor;
use oqx_snapshot::{RepoPath, ShortForm};

fn main() -> Result<(), Box<dyn Error>> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let [repository, pathspec, count, rest @ ..] = &args[..] else {
        return Err("usage: short_forms REPOSITORY PATHSPEC COUNT [--show]".into());
    };
    let git = |args: &[&str]| -> Result<Vec<u8>, Box<dyn Error>> {
        let output = Command::new("git").arg("-C").arg(repository).args(args).output()?;
        if !output.status.success() {
            return Err(String::from_utf8_lossy(&output.stderr).into());
        }
        Ok(output.stdout)
    };
    let options = ["--no-merges", "--no-renames", "--diff-filter=M", "--name-only", "--format=:%h"];
    let log = git(&[&["log", "-n", count], &options[..], &["--", pathspec]].concat())?;
    let log = String::from_utf8(log)?;
    let (redactor, mut commit, mut left) = (Redactor::default(), "", count.parse::<usize>()?);
    for path in log.lines().filter(|line| !line.is_empty()) {
        if let Some(id) = path.strip_prefix(':') {
            commit = id;
            continue;
        }
        let Some(fewer) = left.checked_sub(1) else { break };
        left = fewer;
        let (old, new) = (format!("{commit}^:{path}"), format!("{commit}:{path}"));
        let diff = git(&["diff", "--text", "--no-ext-diff", "--no-textconv", &old, &new])?;
        let hunks = diff.split_inclusive(|byte| *byte == b'\n');
        let hunks: usize = hunks.skip_while(|line| !line.starts_with(b"@@")).map(<[u8]>::len).sum();
        let (old, new) = (git(&["cat-file", "blob", &old])?, git(&["cat-file", "blob", &new])?);
        // Whether a notebook's picture is one can only be told before it is masked.
        let [old, new] = [&old, &new].map(|text| match path.ends_with(".ipynb") {
            true => text.into(),
            false => redactor.redact_file(path.as_bytes(), text).bytes,
        });
        let form = ShortForm::between(&RepoPath::new(path), &old, &new);
        let size = form.as_ref().map_or("-".into(), |form| form.size().to_string());
        println!("{commit}\t{path}\t{hunks}\t{size}");
        for row in form.iter().flat_map(ShortForm::rows).filter(|_| rest == ["--show"]) {
            println!("{:>5} {}{}", row.new.unwrap_or_default(), row.kind.sign(), row.text());
        }
    }
    Ok(())
}
