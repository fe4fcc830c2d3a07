//! `oqx verify` on 1,000 commits, against `git log --format=%G?`, which checks one SSH signature for
//! each commit and looks at no content.

use std::error::Error;
use std::fs;
use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use oqx_report::statement::{
    Account, Claim, Envelope, File, Lineage, Review, Signature, Statement, Subject,
};
use oqx_report::{Stamp, Verdict};
use oqx_sandbox::Guarantee;
use oqx_snapshot::Repository;
use oqx_state::team::InForce;

const COMMITS: usize = 1000;
const FILES: usize = 200;
const LINES: usize = 300;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let dir = folder.path();
    let commits = history(dir)?;
    let range = format!("{}..HEAD", commits[0]);
    let (peer, states) = timed(dir, "git", &["log", "--format=%G?", &range])?;
    assert_eq!(states, "G\n".repeat(COMMITS));
    println!("{peer:>9.2?}         git log --format=%G?");

    for (every, signed, name) in [
        (1, COMMITS, "a statement for each commit"),
        (5, COMMITS, "one for each run of 5, as after rebase merges"),
        (COMMITS, COMMITS, "one for all"),
        (40, 40, "one for the first 40, and none for the rest"),
    ] {
        let ends = Vec::from_iter(commits[..=signed].iter().step_by(every));
        let lines = ends.windows(2).map(|pair| statement(dir, pair[0], pair[1], every));
        fs::write(dir.join(".git/statements"), lines.collect::<Result<String>>()?)?;
        let verify = ["verify", &range, "--attestations", ".git/statements"];
        let (time, printed) = timed(dir, env!("CARGO_BIN_EXE_oqx"), &verify)?;
        assert_eq!(printed.lines().filter(|line| line.starts_with("covered")).count(), signed);
        println!("{time:>9.2?} {:>6.2}x  {name}", time.div_duration_f64(peer));
    }
    Ok(())
}

/// Signed commits, oldest first. Each edits one of many files, and one that they all edit.
fn history(dir: &Path) -> Result<Vec<String>> {
    let git = |args: &str| run(dir, "git", &Vec::from_iter(args.split(' ')), b"");
    git("init --quiet")?;
    run(dir, "ssh-keygen", &["-q", "-t", "ed25519", "-N", "", "-f", ".git/key"], b"")?;
    fs::write(
        dir.join("signers"),
        format!("ci {}", fs::read_to_string(dir.join(".git/key.pub"))?),
    )?;
    fs::write(dir.join(".oqx.toml"), "signers = 'signers'")?;
    for setting in [
        "user.name Bench",
        "user.email bench@example.invalid",
        "gpg.format ssh",
        "user.signingKey .git/key",
        "gpg.ssh.allowedSignersFile signers",
    ] {
        git(&format!("config {setting}"))?;
    }
    let lines = Vec::from_iter((0..LINES).map(|line| format!("value_{line} = compute({line})\n")));
    let mut files = vec![lines; FILES];
    let write =
        |file: usize, lines: &[String]| fs::write(dir.join(format!("{file}.py")), lines.concat());
    files.iter().enumerate().try_for_each(|(file, lines)| write(file, lines))?;
    git("add --all")?;
    git("commit --message Start")?;
    for commit in 0..COMMITS {
        for file in [0, 1 + commit % (FILES - 1)] {
            files[file][commit * 7 % LINES] = format!("edited = compute({commit})\n");
            write(file, &files[file])?;
        }
        git("commit --all --gpg-sign --message Edit")?;
    }
    git("gc --quiet")?;
    Ok(git("rev-list --reverse HEAD")?.lines().map(String::from).collect())
}

/// What `oqx attest` would sign after a clean review, without the review.
fn statement(dir: &Path, base: &str, head: &str, commits: usize) -> Result<String> {
    let repository = Repository::open(dir)?;
    let change = repository.change_under(base, head)?;
    let mut stamp =
        Stamp { terms_hash: Some(InForce::of(&change)?.team.terms_digest()), ..Stamp::default() };
    stamp.guarantees.proven.extend(Guarantee::ALL);
    let ids = change.file_ids(&change.scan(&drop)?)?.into_iter();
    let review = Review {
        repository: Lineage { first: repository.first_commit(base)?, base: base.into() },
        commits,
        verdict: Verdict::Passed,
        reviews: vec![stamp],
        files: ids
            .map(|it| File { change: it.id, name: None, account: Account::Reviewed, by: vec![0] })
            .collect(),
        findings: Vec::new(),
        closed: Vec::new(),
        trips: Vec::new(),
        relies_on: None,
    };
    let subject = Subject { content: change.contents().1, commit: Some(head.into()) };
    let payload = Statement { subject, claim: Claim::Review(review) }.payload();
    let mut envelope = Envelope { payload, signatures: Vec::new() };
    let sign = ["-q", "-Y", "sign", "-n", "oqx", "-f", ".git/key"];
    let bytes = run(dir, "ssh-keygen", &sign, &envelope.message())?.into_bytes();
    envelope.signatures.push(Signature { key_id: "ci".into(), bytes });
    Ok(envelope.line())
}

fn timed(dir: &Path, program: &str, args: &[&str]) -> Result<(Duration, String)> {
    let start = Instant::now();
    let printed = run(dir, program, args, b"")?;
    Ok((start.elapsed(), printed))
}

fn run(dir: &Path, program: &str, args: &[&str], input: &[u8]) -> Result<String> {
    let mut command = Command::new(program);
    command.args(args).current_dir(dir).env_clear().env("PATH", "/usr/bin:/bin");
    command.env("HOME", dir.join(".git")).env("TMPDIR", dir.join(".git"));
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
    child.stdin.take().map(|mut pipe| pipe.write_all(input)).transpose()?;
    Ok(String::from_utf8(child.wait_with_output()?.stdout)?)
}
