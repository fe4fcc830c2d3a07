//! Builds one round's session, and starts the agent in it.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

use oqx_agents::{Launch, Reviewer, Seat, Uplink};
use oqx_gateway::{Config, Gateway, Patience};
use oqx_policy::Attempt;
use oqx_policy::alarm::Alarm;
use oqx_report::{Author, Code, Reason};
use oqx_runner::{Error, Home, Policy, Running, Session, Watch};
use oqx_state::settings::make_private;

use super::context::{Context, Record};
use super::habits::asked_host;
use super::message::Feed;
use crate::brief;
use crate::request::Progress;
use crate::workspace::Workspace;

/// A reviewer reads; it has no use for many processes or large files.
const MOST_PROCESSES: u32 = 512;
const LARGEST_FILE: u64 = 256 << 20;
/// In bytes. An agent that prints events prints what its tools read, too.
const MOST_EVENTS: usize = 64 << 20;

/// The running agent, its input, and whose use of files is traced.
pub(super) async fn start<S>(
    context: &Context<S>,
    uplink: Option<&dyn Uplink>,
    knows_code: bool,
    patience: Patience,
    record: &mut Record,
) -> Result<(Running, Feed, Watch), Reason> {
    let Context { reviewer, workspace, .. } = context;
    let failed = |cause: io::Error| workspace.explain(unprepared(cause));
    let deadline = patience.deadline.into_std();
    let gateway = open_gateway(context, uplink, patience).await?;
    let home = workspace.home().map_err(failed)?;
    make_private(&Seat::settings_in(home.path())).map_err(failed)?;

    let mut facts = reviewer.facts.clone();
    if let (None, Some(version)) = (&facts.requested_model, &facts.version) {
        facts.requested_model = gateway.default_model(version).await;
    }
    let system = brief::system(facts.web);
    let seat = Seat {
        cwd: &workspace.snapshot_folder(),
        tree: &workspace.tree(),
        tmp: home.tmp(),
        home: home.path(),
        gateway: &gateway,
        facts: &facts,
        system: &system,
        schema: &brief::schema().to_string(),
        knows_code,
        deadline,
    };
    let mut launch = reviewer.driver.launch(&seat).map_err(failed)?;
    let (arguments, watch) = (std::mem::take(&mut launch.args), launch.watch);
    let own_address = gateway.address().to_string();
    let (session, feed) = session(context, uplink, launch, gateway, home)?;
    let (is_known, habits) = (known_habits(reviewer), record.habits.clone());
    let session = session.tolerate(move |attempt| {
        let is_known = is_known(attempt);
        if let Some(habits) = habits.as_ref().filter(|_| !is_known) {
            habits.refused(attempt, &own_address);
        }
        is_known || habits.is_some()
    });

    (context.watcher)(Progress::Proving);
    let ready = session.prove().await.map_err(|error| unstarted(context, error, record))?;
    record.transcript.proof = Some(ready.proof().clone());
    let running = match reviewer.install.routine {
        Some(routine) => ready.call(routine, arguments).await,
        None => ready.spawn(&reviewer.install.program, arguments).await,
    };
    let running = running.map_err(|error| unstarted(context, error, record))?;

    record.started = true;
    record.note(Author::System, system);
    Ok((running, feed, watch))
}

async fn open_gateway<S>(
    context: &Context<S>,
    uplink: Option<&dyn Uplink>,
    patience: Patience,
) -> Result<Gateway, Reason> {
    let config =
        Config::new(context.settings.network()?).web(context.reviewer.facts.web).patience(patience);
    let config = context.reviewer.hosts.iter().cloned().fold(config, Config::tunnel);
    let config = match uplink {
        Some(uplink) => uplink.configure(config),
        None => config,
    };
    Gateway::start(config).await.map_err(unprepared)
}

fn session<S>(
    context: &Context<S>,
    uplink: Option<&dyn Uplink>,
    launch: Launch,
    gateway: Gateway,
    home: Home,
) -> Result<(Session, Feed), Reason> {
    let settings_folder = Seat::settings_in(home.path());
    let admission = uplink.map(|it| it.admit(&gateway, &settings_folder)).transpose()?;
    let admission = admission.unwrap_or_default();
    let mut policy = policy(context).trace(launch.watch);
    for (name, value) in launch.env.into_iter().chain(admission.env) {
        policy = policy.env(name, value);
    }

    let allowances = allowances(&context.reviewer, &context.workspace, &home, launch.inspects);
    let mut session = Session::new(policy)
        .home(home)
        .gateway(gateway, launch.reach)
        .alarm_with(context.workspace.snapshot_folder(), allowances)
        .max_output(
            context.reviewer.answer_at.as_ref().map_or(brief::LONGEST_ANSWER, |_| MOST_EVENTS),
        );
    session = admission.read.into_iter().fold(session, Session::credential);
    if let Some(parser) = launch.parser {
        session = session.parser(parser);
    }
    if let Some(time) = launch.to_first_event {
        session = session.first_event_within(time);
    }
    if let Some(text) = launch.last_call {
        session = session.last_call(text);
    }
    if let Some(limit) = context.round_limit {
        session = session.time_limit(limit);
    }
    let feed = Feed { input: session.input_sender(), wrap: launch.input, looks: launch.looks };
    Ok((session, feed))
}

fn policy<S>(Context { reviewer, workspace, settings, .. }: &Context<S>) -> Policy {
    (reviewer.install.admit(settings.policy()))
        .read(workspace.room())
        .current_dir(workspace.snapshot_folder())
        .max_processes(MOST_PROCESSES)
        .max_file_size(LARGEST_FILE)
}

/// What the agent tries whatever the change.
fn known_habits(reviewer: &Reviewer) -> impl Fn(&Attempt) -> bool + Send + use<> {
    let (uplink, web) = (reviewer.uplink.clone(), reviewer.facts.web);
    let hosts = reviewer.quiet_hosts.clone();
    move |attempt| {
        asked_host(attempt).is_some_and(|host| hosts.contains(&host))
            || uplink.as_ref().is_some_and(|uplink| uplink.tolerates(attempt, web))
    }
}

/// What the alarm has to know beside the grants.
fn allowances(
    reviewer: &Reviewer,
    workspace: &Workspace,
    home: &Home,
    inspects: Vec<PathBuf>,
) -> impl FnOnce(Alarm) -> Alarm + Send + use<> {
    let quiet = reviewer.quiet.clone();
    let own: Vec<_> = workspace.own_folders().map(Path::to_owned).collect();
    // The first folders that zsh cannot list on its way up from wherever a command starts.
    let listed: Vec<_> = home.path().ancestors().skip(1).take(2).map(Path::to_owned).collect();
    move |alarm| {
        let alarm = inspects.iter().fold(alarm, Alarm::allow_inspect);
        let alarm = quiet.iter().fold(alarm, Alarm::pass_over);
        let alarm = own.iter().fold(alarm, Alarm::own_folder);
        listed.iter().fold(alarm, Alarm::pass_over_listing)
    }
}

/// A proof that fell short is evidence too.
fn unstarted<S>(context: &Context<S>, error: Error, record: &mut Record) -> Reason {
    let Error::Sandbox(error) = error else {
        return context.workspace.explain(unprepared(error));
    };
    if let Some(proof) = error.proof() {
        record.transcript.proof = Some(proof.clone());
    }
    error.into()
}

fn unprepared(cause: impl Display) -> Reason {
    Reason::new(Code::LaunchFailed, format!("cannot prepare the reviewer's launch: {cause}"))
}
