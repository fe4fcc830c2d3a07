//! The context of each of a repository's last commits, beside one `grep` of the same tree.
//!
//! `cargo bench -p oqx-insight --bench context -- [REPOSITORY [COMMITS]]`
//!
//! With no repository it makes one: 10,000 TypeScript files of 8 kB that import each other, and a
//! commit that edits three of them. The time includes the launch of the confined parsers.

use std::error::Error;
use std::fmt::Write;
use std::path::Path;
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use oqx_insight::context::{Code, Purpose, Shown, budget};
use oqx_snapshot::{Options, Repository, Scope};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const FILES: usize = 10_000;

#[tokio::main]
async fn main() -> Result<()> {
    let args: Vec<_> = env::args().skip(1).filter(|arg| arg != "--bench").collect();
    let made = tempfile::tempdir()?;
    let (repository, revisions) = match args.first() {
        Some(path) => {
            let commits = args.get(1).map_or(Ok(20), |count| count.parse())?;
            (Path::new(path), (0..commits).map(|back| format!("HEAD~{back}")).collect())
        }
        None => (make_repository(made.path())?, vec!["HEAD".to_owned(); 5]),
    };
    let (mut ours, mut peer, mut bytes) = (Vec::new(), Vec::new(), Vec::new());
    for revision in revisions {
        let out = tempfile::tempdir()?;
        let change =
            Repository::open(repository)?.change(&Scope::Commit(revision), &Options::default())?;
        let snapshot = change.snapshot(out.path(), &|_| {})?;
        let shown: Vec<_> = snapshot.manifest().changes.iter().map(Shown::from).collect();
        if budget(&shown) == 0 {
            continue;
        }
        let began = Instant::now();
        let context = Code::new(&snapshot, oqx_runner::Policy::new())
            .around(&shown, Purpose::Change, budget(&shown))
            .await;
        ours.push(began.elapsed().as_secs_f64());
        bytes.push(context.text.len() as f64 / 1000.0);
        context.warnings.iter().for_each(|warning| eprintln!("{warning}"));

        let began = Instant::now();
        Command::new("grep")
            .args(["-rqw", "a_name_that_no_file_has"])
            .arg(snapshot.tree())
            .status()?;
        peer.push(began.elapsed().as_secs_f64());
    }
    println!("{} changes{:>14}{:>9}", ours.len(), "median", "most");
    let [ours, peer, _] = [("context, s", ours), ("grep, s", peer), ("size, kB", bytes)].map(row);
    println!("context takes {:.1} times as long as grep", ours / peer);
    Ok(())
}

/// Prints the figures, and gives their median.
fn row((name, mut values): (&str, Vec<f64>)) -> f64 {
    values.sort_by(f64::total_cmp);
    let [median, most] =
        [values.get(values.len() / 2), values.last()].map(|it| *it.unwrap_or(&0.0));
    println!("{name:15}{median:>9.3}{most:>9.3}");
    median
}

fn make_repository(root: &Path) -> Result<&Path> {
    let git = |args: &[&str]| -> Result<()> {
        let identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.invalid"];
        let status = Command::new("git").current_dir(root).args(identity).args(args).status()?;
        Ok(status.success().then_some(()).ok_or("git failed")?)
    };
    let write = |number: usize, step: usize| -> Result<()> {
        let folder = root.join(format!("src/part{}", number / 100));
        fs::create_dir_all(&folder)?;
        Ok(fs::write(folder.join(format!("file{number}.ts")), module(number, step)?)?)
    };
    git(&["init", "--quiet"])?;
    for (numbers, step) in [(Vec::from_iter(0..FILES), 1), (vec![7, 4200, 9001], 2)] {
        numbers.into_iter().try_for_each(|number| write(number, step))?;
        git(&["add", "--all"])?;
        git(&["commit", "--quiet", "--no-verify", "--message", "Work"])?;
    }
    Ok(root)
}

/// Each file uses one of the first 50, so the edit to file 7 has 200 users. Every file has `save`.
fn module(number: usize, step: usize) -> Result<String> {
    let (common, next) = (number % 50, (number + 1) % FILES);
    let mut text = String::new();
    for (other, name) in [(common, "common"), (next, "next")] {
        let folder = other / 100;
        writeln!(text, "import {{ work{other}x0 as {name} }} from '../part{folder}/file{other}';")?;
    }
    writeln!(text, "export class Store{number} {{\n  save(total: number) {{ return total; }}\n}}")?;
    for function in 0..36 {
        let step = if function == 0 { step } else { 1 };
        writeln!(
            text,
            "export function work{number}x{function}(items: number[], store): number {{
  let total = 0;
  for (const item of items) {{
    total += store.save(common([item + {step}], store)) + next([item], store);
  }}
  return total;
}}"
        )?;
    }
    Ok(text)
}
