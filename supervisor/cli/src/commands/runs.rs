//! `oqx runs`: past runs, and one run's evidence for an auditor.

use std::fs::{self, OpenOptions};
use std::io::{self, IsTerminal, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anstyle::Style;
use jiff::tz::TimeZone;
use oqx_report::Reason;
use oqx_report::render::{Format, Page, Tone};
use oqx_report::text::{count, json, printable};
use oqx_state::runs::{self, Run, Store};
use oqx_state::settings::Folders;

use crate::output::{Listing, format_parser};

const USUALLY_LISTED: usize = 50;

/// List past runs, show one, or export its evidence
///
/// Each review keeps what the model was given and what it did, redacted and readable by you alone.
/// The setting `keep_runs` says how many stay, beside those that an open finding or trip rests on.
/// With no command, this lists them.
#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(clap::Subcommand)]
enum Action {
    /// List the stored runs, newest first
    List {
        /// How to print the list
        #[arg(long, ignore_case = true, default_value = "terminal")]
        format: Listing,
        /// How many to list
        #[arg(long, value_name = "N", default_value_t = USUALLY_LISTED)]
        limit: usize,
        /// List every run
        #[arg(long, conflicts_with = "limit")]
        all: bool,
    },
    /// Print a run's report
    Show {
        /// The run's id, or its start or end [default: the newest run]
        id: Option<String>,
        /// The report's format
        #[arg(long, ignore_case = true, default_value_t, value_parser = format_parser())]
        format: Format,
    },
    /// Write all of a run's evidence as a tar archive, with checksums
    Export {
        /// The run's id, or its start or end [default: the newest run]
        id: Option<String>,
        /// A new file, or - for standard output [default: oqx-run-ID.tar]
        #[arg(long, short, value_name = "FILE")]
        output: Option<PathBuf>,
    },
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Settings(#[from] Reason),
    #[error(transparent)]
    Runs(#[from] runs::Error),
    #[error("cannot write {0:?}: {1}")]
    Write(PathBuf, io::Error),
    #[error("an archive is not for a terminal; redirect the output, or name a file")]
    Terminal,
    #[error("cannot print: {0}")]
    Print(#[from] io::Error),
}

pub(crate) fn run(args: Args) -> ExitCode {
    let list = Action::List { format: Listing::Terminal, limit: USUALLY_LISTED, all: false };
    match act(args.action.unwrap_or(list)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Error::Print(error)) if error.kind() == io::ErrorKind::BrokenPipe => ExitCode::SUCCESS,
        Err(error) => {
            complain(&error);
            ExitCode::from(2)
        }
    }
}

fn complain(error: &impl ToString) {
    complain!("oqx runs: {}", printable(&error.to_string()));
}

/// Nothing is printed while the store is open: a pager would keep every review waiting.
fn act(action: Action) -> Result<(), Error> {
    let store = Store::open(&Folders::from_env()?)?;
    let text = match action {
        Action::List { format, limit, all } => {
            list(store, format, if all { usize::MAX } else { limit })?
        }
        Action::Show { id, format } => show(store, id.as_deref(), format)?,
        Action::Export { id, output } => return export(store, id.as_deref(), output),
    };
    Ok(anstream::stdout().write_all(text.as_bytes())?)
}

fn list(store: Store, format: Listing, most: usize) -> Result<String, Error> {
    let ids = store.newest(most)?;
    let more = store.count() - ids.len();
    let (mut entries, mut rows, mut faults) = (Vec::new(), Vec::new(), Vec::new());
    for id in &ids {
        match (store.read(id), format) {
            (Ok(run), Listing::Json) => entries.push(entry(&run)),
            (Ok(run), Listing::Terminal) => rows.push((cells(&run), Tone::of(&run.report))),
            (Err(fault), _) => faults.push(fault),
        }
    }
    drop(store);
    faults.iter().for_each(complain);
    Ok(match (format, more) {
        (Listing::Terminal, 0) if rows.is_empty() => "No run is stored.\n".to_owned(),
        (Listing::Terminal, 0) => table(rows),
        (Listing::Terminal, _) => {
            format!("{}And {}: oqx runs list --all\n", table(rows), count(more, "older run"))
        }
        (Listing::Json, _) => {
            json(&serde_json::json!({"version": 1, "runs": entries, "more": more}))
        }
    })
}

fn entry(Run { record, report, folder }: &Run) -> serde_json::Value {
    serde_json::json!({
        "id": record.id,
        "ended": record.ended,
        "verdict": report.verdict,
        "findings": report.findings.len(),
        "reviewer": report.reviewer.name,
        "repository": report.change.repository,
        "folder": folder.to_string_lossy(),
    })
}

fn table(mut rows: Vec<([String; 6], Tone)>) -> String {
    let headings = ["RUN", "ENDED", "VERDICT", "FINDINGS", "REVIEWER", "REPOSITORY"];
    rows.insert(0, (headings.map(String::from), Tone::Plain));
    let width = rows.iter().map(|([.., reviewer, _], _)| reviewer.len()).max().unwrap_or(0);
    let line = |([id, ended, verdict, findings, by, repository], tone): ([String; 6], Tone)| {
        let verdict = format!("{style}{verdict:<11}{style:#}", style = tone.style());
        format!("{id:<23}  {ended:<16}  {verdict}  {findings:>8}  {by:<width$}  {repository}\n")
    };
    rows.into_iter().map(line).collect()
}

fn cells(Run { record, report, .. }: &Run) -> [String; 6] {
    let shown = |text: Option<&str>| printable(text.unwrap_or("-")).into_owned();
    // The first release's runs have only the path.
    let folder = report.change.repository.as_deref().and_then(|path| path.rsplit('/').next());
    [
        record.id.clone(),
        record.ended.to_zoned_datetime(TimeZone::system()).strftime("%F %R").to_string(),
        report.verdict.to_string(),
        report.findings.len().to_string(),
        shown(report.reviewer.name.as_deref()),
        shown(report.change.name.as_deref().or(folder)),
    ]
}

fn show(store: Store, id: Option<&str>, format: Format) -> Result<String, Error> {
    let run = store.find(id)?;
    run.contradiction().iter().for_each(complain);
    let report = run.report_as(format)?;
    if format != Format::Terminal {
        return Ok(report);
    }
    let (mut page, folder) = (Page::for_stdout(), run.folder.display());
    let stored = format!("{} in {folder}", count(run.files()?.len(), "file"));
    page.row((Tone::Quiet.style(), "Stored     "), (Style::new(), &stored));
    Ok(format!("{report}{page}"))
}

fn export(store: Store, id: Option<&str>, output: Option<PathBuf>) -> Result<(), Error> {
    let run = store.find(id)?;
    let archive = run.archive()?;
    drop(store);
    run.contradiction().iter().for_each(complain);
    complain(
        &"the archive is not signed: its checksums show damage, not edits (see its README.txt)",
    );
    let path = output.unwrap_or_else(|| format!("{}.tar", run.archive_name()).into());
    if path != Path::new("-") {
        write_new(&path, &archive).map_err(|error| Error::Write(path.clone(), error))?;
        return Ok(writeln!(io::stdout(), "{}", printable(&path.to_string_lossy()))?);
    }
    let mut out = io::stdout();
    if out.is_terminal() {
        return Err(Error::Terminal);
    }
    Ok(out.write_all(&archive).and_then(|()| out.flush())?)
}

/// Overwrites nothing, and leaves no part of an archive to be taken for the whole.
fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = OpenOptions::new().write(true).create_new(true).mode(0o600).open(path)?;
    file.write_all(bytes).inspect_err(|_| _ = fs::remove_file(path))
}
