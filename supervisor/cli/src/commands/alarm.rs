//! `oqx alarm`: replays an event stream through the parser and the alarm that a review uses.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use oqx_agents::{Recording, VENDORS, Vendor};
use oqx_policy::alarm::{Alarm, Ruling, Trip};
use oqx_report::text::count;
use oqx_runner::events::{Parser, RecordedLines, Signal};
use oqx_snapshot::redact::Redactor;
use serde::Serialize;

use crate::output::Listing;

/// A review ends at the first trip. A replay goes on, to show the rest, as far as this many.
const MOST_TRIPS: usize = 100;

/// Replay an agent's event stream, and say whether it tried to leave a folder
///
/// Exits with 0 if the alarm stays quiet, 1 if it trips, and 2 if the stream cannot be read.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The agent that wrote the stream
    #[arg(long, ignore_case = true, value_parser = known_agent())]
    agent: &'static dyn Vendor,
    /// The folder that the agent was started in and was meant to stay in
    #[arg(long, value_name = "DIR")]
    root: PathBuf,
    /// The agent's private home, which gives `~` its meaning and holds its long tool output
    #[arg(long, value_name = "DIR")]
    home: Option<PathBuf>,
    /// The agent was granted its web tools
    #[arg(long)]
    web: bool,
    /// How to print the result
    #[arg(long, ignore_case = true, default_value = "terminal")]
    format: Listing,
    /// The stream, one JSON event a line [default: standard input]
    file: Option<PathBuf>,
}

fn known_agent() -> impl TypedValueParser<Value = &'static dyn Vendor> {
    let choice = |vendor: &&dyn Vendor| {
        Some(PossibleValue::new(vendor.name()).help(format!("From `{}`", vendor.stream_command()?)))
    };
    PossibleValuesParser::new(VENDORS.iter().filter_map(choice))
        .try_map(|name| oqx_agents::vendor(&name).ok_or("no such agent"))
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error("cannot use {0:?} as the root: {1}")]
    Root(PathBuf, io::Error),
    #[error("cannot use {0:?} as the home: {1}")]
    Home(PathBuf, io::Error),
    #[error("cannot open {0:?}: {1}")]
    Open(PathBuf, io::Error),
    #[error("cannot read the stream: {0}")]
    Read(io::Error),
    #[error("the stream is empty, so nothing was checked")]
    Empty,
    #[error("cannot print the result: {0}")]
    Print(io::Error),
}

#[derive(Default, Serialize)]
struct Replay {
    version: u32,
    events: u64,
    calls: u64,
    trips: Vec<Found>,
    slips: Vec<Found>,
    /// The rest was not read.
    #[serde(skip)]
    cut: bool,
}

#[derive(Serialize)]
struct Found {
    line: u64,
    #[serde(flatten)]
    trip: Trip,
}

pub(crate) fn run(args: Args) -> ExitCode {
    match replay_and_print(&args) {
        Ok(replay) => ExitCode::from(u8::from(!replay.trips.is_empty())),
        Err(error) => {
            complain!("oqx alarm: {error}");
            ExitCode::from(2)
        }
    }
}

fn replay_and_print(args: &Args) -> Result<Replay, Error> {
    let root = args.root.read_dir().and_then(|_| args.root.canonicalize());
    let mut parser = parser(args, root.map_err(|error| Error::Root(args.root.clone(), error))?)?;
    let stream: Box<dyn Read> = match args.file.as_ref().filter(|file| *file != "-") {
        Some(file) => Box::new(File::open(file).map_err(|error| Error::Open(file.clone(), error))?),
        None => Box::new(io::stdin().lock()),
    };
    let replay = replay(stream, parser.as_mut(), Alarm::new(&args.root))?;
    match print(&replay, args, &mut io::stdout().lock()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Error::Print(error)),
        _ => Ok(replay),
    }
}

fn parser(args: &Args, cwd: PathBuf) -> Result<Box<dyn Parser>, Error> {
    let absolute =
        |home: &PathBuf| std::path::absolute(home).map_err(|why| Error::Home(home.clone(), why));
    let home = args.home.as_ref().map(absolute).transpose()?;
    Ok(args.agent.parser(Recording { cwd, home, web: args.web }))
}

fn replay(stream: impl Read, parser: &mut dyn Parser, mut alarm: Alarm) -> Result<Replay, Error> {
    let mut replay = Replay { version: 1, ..Replay::default() };
    let (mut lines, mut line, mut signals) = (RecordedLines::new(stream), 0, Vec::new());
    while replay.trips.len() < MOST_TRIPS
        && let Some(event) = lines.read().map_err(Error::Read)?
    {
        line += 1;
        parser.feed(event, &mut signals);
        replay.events += u64::from(!event.trim_ascii().is_empty() || !signals.is_empty());
        replay.add(line, &mut signals, &mut alarm);
    }
    parser.end_of_stream(&mut signals);
    replay.add(line, &mut signals, &mut alarm);
    replay.cut = lines.was_cut() || replay.trips.len() == MOST_TRIPS;
    if replay.events == 0 { Err(Error::Empty) } else { Ok(replay) }
}

impl Replay {
    fn add(&mut self, line: u64, signals: &mut Vec<Signal>, alarm: &mut Alarm) {
        for signal in signals.drain(..) {
            self.calls += u64::from(matches!(signal, Signal::Call { .. }));
            let Signal::Attempt(attempt) = signal else { continue };
            let (list, trip) = match alarm.rule_on(&attempt) {
                Ruling::Quiet => continue,
                Ruling::Slip(slip) => (&mut self.slips, slip),
                Ruling::Trip(trip) => (&mut self.trips, trip),
            };
            if list.len() < MOST_TRIPS {
                list.push(Found { line, trip: redacted(trip) });
            }
        }
    }
}

fn redacted(mut trip: Trip) -> Trip {
    for text in [&mut trip.call, &mut trip.target, &mut trip.message] {
        *text = Redactor::default().redact_str(text).into_owned();
    }
    trip
}

fn print(replay: &Replay, args: &Args, out: &mut impl Write) -> io::Result<()> {
    if args.format == Listing::Json {
        serde_json::to_writer_pretty(&mut *out, replay)?;
        return writeln!(out);
    }
    for Found { line, trip } in &replay.trips {
        writeln!(out, "line {line}: {trip}")?;
    }
    for Found { line, trip } in &replay.slips {
        writeln!(out, "line {line}: only a slip: {trip}")?;
    }
    let read = format!("{} and {}", count(replay.events, "event"), count(replay.calls, "call"));
    match replay.trips.len() {
        0 => writeln!(out, "Quiet, after {read}.")?,
        trips if replay.cut => {
            writeln!(out, "Tripped {}; the rest was not read.", count(trips, "time"))?
        }
        trips => writeln!(out, "Tripped {}, in {read}.", count(trips, "time"))?,
    }
    if let Some(note) = args.agent.blind_spot() {
        writeln!(out, "{note}")?;
    }
    Ok(())
}
