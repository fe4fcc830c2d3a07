//! `oqx run`: any command behind the proven boundary.

mod args;
mod error;
mod grants;
mod habits;
mod hint;
mod key;
mod network;
mod project;
mod refusals;
mod report;
mod signals;
mod streams;
mod toolchains;

use std::ffi::OsString;
use std::future::pending;
use std::io::{self, Write};
use std::ops::ControlFlow;
use std::os::unix::process::ExitStatusExt;
use std::process::{ExitCode, ExitStatus};

use error::{Error, FAILED};
use oqx_gates::guard::{Guard, Undone};
use oqx_gateway::Gateway;
use oqx_runner::{Ended, Home, Policy, Reach, Ready, Running, Session};
use oqx_sandbox::{Keeper, Proof, Room};
use oqx_state::settings::{Liberty, Settings};
use refusals::Refusals;
use report::Report;
use signals::Signals;

pub(crate) use args::Args;

const TIMED_OUT: u8 = 124;

pub(crate) fn run(args: Args) -> ExitCode {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| Error::Io("start", error));
    match runtime.and_then(|runtime| {
        let ending = runtime.block_on(confine(&args));
        // A name look-up that hangs must not hold up the exit.
        runtime.shutdown_background();
        ending
    }) {
        Ok(Ending::Exited(status)) => exit_code(status),
        Ok(Ending::Interrupted) => signals::die_of_interrupt(),
        Ok(Ending::TimedOut) => ExitCode::from(TIMED_OUT),
        Err(error) => {
            complain!("oqx: {error}");
            ExitCode::from(error.exit_code())
        }
    }
}

enum Ending {
    Exited(ExitStatus),
    /// The command died of a Ctrl-C that oqx passed on.
    Interrupted,
    TimedOut,
}

fn exit_code(status: ExitStatus) -> ExitCode {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    ExitCode::from(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(FAILED))
}

async fn confine(args: &Args) -> Result<Ending, Error> {
    streams::withhold_terminal_in_background().map_err(|it| Error::Io("close the input", it))?;
    // Before any key is read, and so that it gets ready meanwhile.
    let keeper = Keeper::fork().map_err(oqx_runner::Error::from)?;
    let writable = args.writable();
    // Emptied first, so that an earlier run's proof cannot be taken for this one's.
    let report = args.report.as_deref().map(|path| Report::create(path, &writable));
    let mut report = report.transpose()?;
    let settings = Settings::load()?;
    let has_way_out = !args.allow_host.is_empty() || args.key.is_some();
    if has_way_out || !args.read.is_empty() || !args.write.is_empty() {
        settings.organisation.allows(Liberty::Grants)?;
    }
    let command = grants::Command::find(args, &writable, &settings)?;
    let gateway = network::gateway(args, &settings).await?;
    let home = Home::for_builds().map_err(|error| Error::Io("make a temporary home", error))?;
    let (policy, downloads) = command.policy(&home, gateway.as_ref())?;
    let ready = prove(session(args, policy, home, gateway).keeper(keeper), report.as_mut()).await?;
    warn_of_missing_caps(args, ready.proof());
    let guard = Guard::new(&command.folder, &writable)?;
    let mut refusals = Refusals::new(&ready, &command.program, &args.command[1..], downloads);
    let mut signals = Signals::catch().map_err(|error| Error::Io("catch signals", error))?;
    let running = ready.spawn(command.program.path(), &args.command[1..]).await;
    let running = running.inspect_err(|_| _ = write!(io::stderr(), "{refusals}"))?;
    // From here on nothing may return before the guard has had its turn.
    let released = streams::release();
    let mut ended = attend(running, &mut signals, &mut refusals).await;
    if let Err(error) = ended.remove_home() {
        complain!("oqx: {error}");
    }
    let restored = restore(&guard);
    released.map_err(|error| Error::Io("let go of the standard streams", error))?;

    let ending = match ended.exit {
        Ok(exit) if signals.interrupted(exit.status) => Ending::Interrupted,
        Ok(exit) => Ending::Exited(exit.status),
        Err(oqx_runner::Error::TimedOut(_)) => {
            complain!("oqx: the command timed out and was ended");
            Ending::TimedOut
        }
        Err(error) => return Err(error.into()),
    };
    match ending {
        Ending::Exited(status) if status.success() => {}
        Ending::Interrupted => {}
        Ending::Exited(_) | Ending::TimedOut => explain(&refusals, &args.command),
    }
    restored?;
    report.map_or(Ok(()), Report::check)?;
    Ok(ending)
}

fn restore(guard: &Guard) -> Result<(), Error> {
    let changes = guard.restore();
    for change in &changes {
        match change {
            Ok(Undone { path, aside: Some(aside) }) => {
                complain!("oqx: undid a change to {path:?}; the changed one is now {aside:?}");
            }
            Ok(Undone { path, aside: None }) => complain!("oqx: undid the removal of {path:?}"),
            Err(error) => complain!("oqx: {error}"),
        }
    }
    match changes.into_iter().next() {
        Some(change) => Err(Error::GitChanged(change?.path)),
        None => Ok(()),
    }
}

fn explain(refusals: &Refusals, command: &[OsString]) {
    _ = write!(io::stderr(), "{refusals}");
    if let Some(name) = command.iter().find_map(|it| refusals::other_descriptor(it)) {
        complain!(
            "oqx: the command gets no descriptor but the standard streams, so it has no \
             {name}; to use `<(...)`, put it inside: oqx run -- bash -c '...'"
        );
    }
}

fn session(args: &Args, policy: Policy, home: Home, gateway: Option<Gateway>) -> Session {
    let session = Session::new(policy).home(home);
    let session = match gateway {
        Some(gateway) if args.allow_host.is_empty() => session.gateway(gateway, Reach::Everyone),
        Some(gateway) => session.proxy(gateway),
        None => session,
    };
    args.timeout.into_iter().fold(session, Session::time_limit)
}

async fn prove(session: Session, report: Option<&mut Report<'_>>) -> Result<Ready, Error> {
    let result = session.prove().await;
    let proof = result.as_ref().map_or_else(oqx_runner::Error::proof, |it| Some(it.proof()));
    if let Some((report, proof)) = report.zip(proof) {
        report.write(proof)?;
    }
    let ready = result?;
    for guarantee in ready.proof().waivers().filter(|&it| !ready.proof().proves(it)) {
        complain!("oqx: `{guarantee}` is not proven, and your settings waive it");
    }
    Ok(ready)
}

fn warn_of_missing_caps(args: &Args, proof: &Proof) {
    let caps = [
        (
            args.memory,
            Room::Memory,
            "--memory caps each process's private memory alone, and only on Linux",
        ),
        (args.scratch, Room::Quota, "--scratch has no effect"),
    ];
    for (size, room, effect) in caps {
        if let Some(gap) = size.and(proof.withholds(room)) {
            complain!("oqx: {effect}, as {gap}");
        }
    }
}

/// Passes signals on and notes refusals until the command ends or its time is up.
async fn attend(running: Running, signals: &mut Signals, refusals: &mut Refusals) -> Ended {
    let command = running.signaller();
    let observer = |observation| {
        refusals.observe(observation);
        ControlFlow::Continue(())
    };
    tokio::select! {
        ended = running.follow(observer, pending()) => ended,
        never = signals.pass_all_on(&command) => match never {},
    }
}
