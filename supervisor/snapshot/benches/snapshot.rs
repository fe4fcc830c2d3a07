//! The whole redacted snapshot of a repository, beside `git archive HEAD | tar x`.
//!
//! `cargo bench -p oqx-snapshot --bench snapshot -- REPOSITORY [ROUNDS]`
//!
//! Each contender runs in a process of its own, in turn, into a new folder under `TMPDIR`, with the
//! repository in the page cache and nothing waiting to be written.

use std::error::Error;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;
use std::{env, fs, io};

use nix::sys::resource::{UsageWho, getrusage};
use oqx_snapshot::{Options, Repository, Scope};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const PEER: &str = "git archive | tar x";
/// What a review of a small change needs.
const UNCOMMITTED: &str = "snapshot --uncommitted";
/// The same from git's objects alone, as for a branch that differs in every file.
const FROM_OBJECTS: &str = "snapshot, no work tree";
/// Writes every line a second time, into the diff.
const ALL: &str = "snapshot --all";

fn main() -> Result<()> {
    let args: Vec<_> = env::args().skip(1).filter(|arg| arg != "--bench").collect();
    match &args.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["--contender", name, repository, out] => {
            contend(name, Path::new(repository), Path::new(out))
        }
        [repository] => compare(repository, 5),
        [repository, rounds] => compare(repository, rounds.parse::<usize>()?.max(1)),
        _ => Err("give the absolute path of a repository, and perhaps a number of rounds".into()),
    }
}

fn compare(repository: &str, rounds: usize) -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let bare = scratch.path().join("bare.git");
    run(Command::new("git")
        .args(["clone", "--quiet", "--bare", "--shared", repository])
        .arg(&bare))?;
    let mut results =
        [PEER, UNCOMMITTED, FROM_OBJECTS, ALL].map(|name| (name, Vec::new(), String::new()));
    for _ in 0..rounds {
        for (name, seconds, memory) in &mut results {
            let out = tempfile::tempdir_in(&scratch)?;
            let source = if *name == FROM_OBJECTS { &bare } else { Path::new(repository) };
            let mut contender = Command::new(env::current_exe()?);
            run(&mut Command::new("sync"))?;
            read_all(Path::new(repository))?;
            let started = Instant::now();
            *memory = run(contender.args(["--contender", name]).arg(source).arg(out.path()))?;
            seconds.push(started.elapsed().as_secs_f64());
            fs::remove_dir_all(out)?;
        }
    }
    println!(
        "{:24}{:>9}{:>16}{:>7}{:>10}{:>13}",
        "", "median", "range", "ratio", "peak MB", "largest git"
    );
    results.iter_mut().for_each(|(_, seconds, _)| seconds.sort_by(f64::total_cmp));
    for (name, seconds, memory) in &results {
        let (median, peer) = (seconds[rounds / 2], results[0].1[rounds / 2]);
        let range = format!("{:.2} to {:.2}", seconds[0], seconds[rounds - 1]);
        println!("{name:24}{median:>7.2} s{range:>16}{:>6.2}x{memory}", median / peer);
    }
    Ok(())
}

/// Does the work once, and prints its own peak memory and that of its largest child.
fn contend(name: &str, repository: &Path, out: &Path) -> Result<()> {
    let scope = match name {
        UNCOMMITTED => Some(Scope::Uncommitted),
        FROM_OBJECTS => Some(Scope::Between { base: Some("HEAD".into()), head: "HEAD".into() }),
        ALL => Some(Scope::All),
        _ => None,
    };
    if let Some(scope) = scope {
        Repository::open(repository)?.change(&scope, &Options::default())?.export(out, &|_| {})?;
    } else {
        let mut git = Command::new("git");
        let mut git =
            git.current_dir(repository).args(["archive", "HEAD"]).stdout(Stdio::piped()).spawn()?;
        run(Command::new("tar")
            .arg("x")
            .current_dir(out)
            .stdin(git.stdout.take().ok_or("no pipe")?))?;
        git.wait()?.success().then_some(()).ok_or("git archive failed")?;
    }
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    let peak = |who| getrusage(who).map(|usage| usage.max_rss() * unit / 1_000_000);
    print!("{:>10}{:>13}", peak(UsageWho::RUSAGE_SELF)?, peak(UsageWho::RUSAGE_CHILDREN)?);
    Ok(())
}

fn read_all(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            read_all(&entry.path())?;
        } else if entry.file_type()?.is_file() {
            io::copy(&mut fs::File::open(entry.path())?, &mut io::sink())?;
        }
    }
    Ok(())
}

fn run(command: &mut Command) -> Result<String> {
    let output = command.stderr(Stdio::inherit()).output()?;
    output.status.success().then_some(()).ok_or_else(|| format!("{command:?} failed"))?;
    Ok(String::from_utf8(output.stdout)?)
}
