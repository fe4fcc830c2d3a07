//! How a comparison's time grows with the length of a file, on shapes that defeat diff algorithms.
//!
//! `cargo bench -p oqx-snapshot --bench diff`
//!
//! The time is that of a whole scan of the one changed file. The peer is `git diff --numstat`.

use std::error::Error;
use std::fs;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use oqx_snapshot::{Options, Repository, Scope};
use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const LINES: u32 = 30_000;
const ROUNDS: usize = 3;

/// Makes the old and the new lines, each a number, of about this many.
type Shape = fn(u32, &mut StdRng) -> [Vec<u32>; 2];

const SHAPES: [(&str, Shape); 8] = [
    ("every other line", |count, _| {
        [(0..count).collect(), (0..count).map(|line| line + line % 2 * count).collect()]
    }),
    ("reversed", |count, _| [(0..count).collect(), (0..count).rev().collect()]),
    ("shuffled", |count, random| {
        let mut new: Vec<u32> = (0..count).collect();
        new.shuffle(random);
        [(0..count).collect(), new]
    }),
    ("neighbours swapped", |count, _| {
        [(0..count).collect(), (0..count).map(|line| line ^ 1).collect()]
    }),
    ("two distinct lines", |count, random| {
        [(); 2].map(|()| (0..count).map(|_| random.random_range(0..2)).collect())
    }),
    ("each line many times", |count, random| {
        [(); 2].map(|()| (0..count).map(|_| random.random_range(0..count / 50)).collect())
    }),
    ("few lines between anchors", |count, random| {
        let mut line =
            |at: u32| if at.is_multiple_of(900) { at } else { random.random_range(1..20) };
        [(); 2].map(|()| (0..count).map(&mut line).collect())
    }),
    ("one line, and others between", |count, _| {
        [vec![0; count as usize], (0..count).map(|line| line % 2).collect()]
    }),
];

fn main() -> Result<()> {
    println!(
        "{:30}{:>13}{:>13}{:>8}{:>13}",
        "", "30,000 lines", "300,000", "growth", "against git"
    );
    for (name, shape) in SHAPES {
        let (short, _) = measure(shape, LINES)?;
        let (long, peer) = measure(shape, 10 * LINES)?;
        let (growth, ratio) = (long / short, long / peer);
        println!("{name:30}{short:>11.3} s{long:>11.3} s{growth:>7.1}x{ratio:>12.1}x");
    }
    Ok(())
}

/// The seconds that oqx takes, and that git does.
fn measure(shape: Shape, count: u32) -> Result<(f64, f64)> {
    let folder = tempfile::tempdir()?;
    let root = folder.path();
    git(root, &["init", "--quiet"])?;
    for lines in shape(count, &mut StdRng::seed_from_u64(24)) {
        let text: String = lines.iter().map(|line| format!("line {line}\n")).collect();
        fs::write(root.join("file"), text)?;
        git(root, &["add", "file"])?;
        git(root, &["commit", "--quiet", "--message", "Version"])?;
    }
    let change =
        Repository::open(root)?.change(&Scope::Commit("HEAD".into()), &Options::default())?;
    let own = least(|| Ok(change.scan(&|_| {}).map(drop)?))?;
    Ok((own, least(|| git(root, &["diff", "--numstat", "HEAD~", "HEAD"]))?))
}

fn least(work: impl Fn() -> Result<()>) -> Result<f64> {
    let mut least = f64::INFINITY;
    for _ in 0..ROUNDS {
        let started = Instant::now();
        work()?;
        least = least.min(started.elapsed().as_secs_f64());
    }
    Ok(least)
}

fn git(root: &Path, args: &[&str]) -> Result<()> {
    let mut git = Command::new("git");
    git.env("GIT_CONFIG_GLOBAL", "/dev/null").current_dir(root);
    git.args(["-c", "user.name=bench", "-c", "user.email=bench@example.test"]).args(args);
    git.output()?.status.success().then_some(()).ok_or_else(|| format!("{git:?} failed").into())
}
