//! `oqx snapshot`.

mod scope;

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use oqx_report::text::{count, printable};
use oqx_snapshot::redact::Redactor;
use oqx_snapshot::{Account, Cancel, Error, Manifest, Options, Progress, Repository, Snapshot};
use oqx_state::settings::Folders;
use oqx_state::team::InForce;

pub(crate) use scope::ScopeArgs;

/// Work that ends sooner shows no progress bar.
const QUICK: Duration = Duration::from_millis(200);

/// Write exactly what a reviewer would get: a redacted tree, a diff and a manifest
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The folder for tree/, change.diff and manifest.json; nothing in it is overwritten
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    #[command(flatten)]
    scope: ScopeArgs,
}

pub(crate) fn run(args: Args) -> ExitCode {
    let mut options = Options::default();
    options.paths.clone_from(&args.scope.paths);
    options.state_dir = Folders::from_env().ok().map(|folders| folders.state);
    // Without handlers a signal still ends the work, only without the tidying up.
    _ = cancel_on_signal(options.cancel.clone());
    match write(&args, &options) {
        Ok(snapshot) => {
            // The snapshot stands even if nobody reads this.
            _ = summarise(snapshot.manifest(), &args.out, &mut io::stdout().lock());
            ExitCode::SUCCESS
        }
        Err(error) => {
            complain!("oqx: {}", shown(&error.to_string()));
            ExitCode::from(2)
        }
    }
}

fn write(args: &Args, options: &Options) -> Result<Snapshot, Error> {
    let change = Repository::open(args.scope.dir())?.change(&args.scope.scope(), options)?;
    // A review would refuse these settings, so there is nothing that a reviewer would get.
    InForce::of(&change)?;
    let style = ProgressStyle::with_template("Redacting {wide_bar} {human_pos}/{human_len} files");
    let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
    let started = Instant::now();
    let snapshot = change.export(&args.out, &|Progress { files, total_files, .. }| {
        if started.elapsed() > QUICK {
            bar.update(|state| state.set_len(total_files));
            bar.set_position(files);
        }
    });
    bar.finish_and_clear();
    snapshot
}

fn cancel_on_signal(cancel: Cancel) -> io::Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build()?;
    let signal = {
        let _inside = runtime.enter();
        crate::interrupt::signal()
    };
    std::thread::spawn(move || {
        runtime.block_on(signal);
        cancel.cancel();
    });
    Ok(())
}

fn summarise(manifest: &Manifest, folder: &Path, out: &mut impl Write) -> io::Result<()> {
    let Manifest { base, changes, files, redactions, .. } = manifest;
    let commit = base.commit.as_ref().map(|id| format!(" at {id:.10}")).unwrap_or_default();
    writeln!(out, "Base     {}", shown(&format!("{}{commit}: {}", base.name, base.reason)))?;
    let (added, removed) = changes.iter().fold((0, 0), |(added, removed), change| {
        (added + u64::from(change.added), removed + u64::from(change.removed))
    });
    writeln!(out, "Change   {}, +{added} -{removed}", count(changes.len(), "file"))?;
    let present = files.iter().filter(|entry| entry.name.is_some()).count();
    writeln!(out, "Tree     {}, {} left out", count(present, "file"), files.len() - present)?;
    let changed = redactions.iter().filter(|redaction| redaction.changed).count();
    writeln!(out, "Secrets  {} masked, {changed} on changed lines", redactions.len())?;
    for change in changes {
        let outcome = match change.account() {
            Account::Sent | Account::Listed => continue,
            Account::Flagged(_) => "a review would have a finding for it",
            Account::Uncovered => "a review would be incomplete",
        };
        if let Some(reason) = change.unsent {
            let line = format!("{}: {reason}; {outcome}", change.path);
            writeln!(out, "Not sent {}", shown(&line))?;
        }
    }
    writeln!(
        out,
        "Wrote    {}",
        shown(&folder.join("{tree,change.diff,manifest.json}").to_string_lossy())
    )
}

/// Text that may quote the repository, made fit for a terminal.
fn shown(text: &str) -> String {
    printable(&Redactor::default().redact_str(text)).into_owned()
}
