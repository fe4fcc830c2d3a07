//! `oqx probe`: the proof of the boundary on this host, with no agent and no model.

use std::error::Error;
use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener};
use std::process::{ExitCode, Stdio};

use anstyle::{AnsiColor, Style};
use oqx_report::text::{json, printable};
use oqx_sandbox::{Canary, Evidence, Policy, Proof, Provision, Reach, Sandbox, State, Watch};
use oqx_state::settings::Settings;

use crate::output::Listing;

const HEADINGS: [&str; 3] = ["GUARANTEE", "MECHANISMS, AND WHAT WAS TRIED", "RESULT"];
const ROOM_HEADINGS: [&str; 3] = ["ROOM", "WHAT `oqx run` GIVES, AND WHAT WAS TRIED", "RESULT"];
const GOOD: Style = AnsiColor::Green.on_default();
const BAD: Style = AnsiColor::Red.on_default().bold();
const ASIDE: Style = AnsiColor::Yellow.on_default();

/// Prove the boundary on this host, with no agent and no model
#[derive(clap::Args)]
#[command(after_help = "Exits 0 if every required guarantee is proven, and 1 otherwise.")]
pub(crate) struct Args {
    /// How to print the proof
    #[arg(long, ignore_case = true, default_value = "terminal")]
    format: Listing,
}

pub(crate) fn run(args: Args) -> ExitCode {
    match probe(args.format) {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            complain!("oqx: {error}");
            ExitCode::FAILURE
        }
    }
}

fn probe(format: Listing) -> Result<bool, Box<dyn Error>> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let settings = Settings::load()?;
    let mut proof = runtime.block_on(prove(&settings))?;
    if proof.holds() {
        // Reviewers get little room, and so meet canaries that a command does not. Both must hold.
        let roomy = runtime.block_on(prove_with_room(&settings))?;
        if roomy.holds() { proof.room = roomy.room } else { proof = roomy }
    }
    let mut out = anstream::stdout().lock();
    match format {
        Listing::Terminal => write_proof(&mut out, &proof)?,
        Listing::Json => write!(out, "{}", json(&proof))?,
    }
    Ok(proof.holds())
}

/// The proof, whether or not it holds, of a policy that is shaped like a reviewer's.
pub(super) async fn prove(settings: &Settings) -> Result<Proof, Box<dyn Error>> {
    let (snapshot, scratch) = (folder()?, folder()?);
    let policy = settings.policy().read(snapshot.path()).scratch(scratch.path());
    prove_policy(policy.trace(Watch::Tools).private_output(), Reach::Agent).await
}

/// Likewise of one that is shaped like that of `oqx run`.
async fn prove_with_room(settings: &Settings) -> Result<Proof, Box<dyn Error>> {
    let home = folder()?;
    let policy = settings.policy().temporary(home.path()).all_room();
    prove_policy(policy.max_total_memory(1 << 30).trace(Watch::Hints), Reach::Everyone).await
}

fn folder() -> io::Result<tempfile::TempDir> {
    tempfile::Builder::new().prefix("oqx-probe-").tempdir()
}

async fn prove_policy(policy: Policy, reach: Reach) -> Result<Proof, Box<dyn Error>> {
    let gateway = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(|error| {
        format!("cannot listen on loopback: {error}. Inside another sandbox, run oqx outside it")
    })?;
    let policy = policy.gateway(gateway.local_addr()?, reach);
    let sandbox = Sandbox::new(policy).stdin(Stdio::piped());
    match sandbox.stdout(Stdio::piped()).stderr(Stdio::piped()).prove().await {
        Ok(proven) => Ok(proven.proof().clone()),
        Err(error) => error.proof().cloned().ok_or_else(|| error.into()),
    }
}

fn write_proof(out: &mut impl Write, proof: &Proof) -> io::Result<()> {
    let layers: Vec<_> = proof.layers.iter().map(ToString::to_string).collect();
    let abi = proof.landlock_abi.map(|abi| format!(" (Landlock ABI {abi})")).unwrap_or_default();
    writeln!(out, "{} with {}{abi}\n", proof.platform, layers.join(", "))?;

    let mut table = vec![(HEADINGS.map(String::from), Style::new())];
    table.extend(proof.guarantees.iter().flat_map(rows));
    if !proof.room.is_empty() {
        table.push((ROOM_HEADINGS.map(String::from), Style::new()));
        table.extend(proof.room.iter().flat_map(room_rows));
    }
    let width = |column: usize| table.iter().map(|(cells, _)| cells[column].len()).max();
    let [first, second] = [0, 1].map(|column| width(column).unwrap_or_default());
    for ([guarantee, subject, result], style) in &table {
        writeln!(out, "{guarantee:first$}  {subject:second$}  {style}{result}{style:#}")?;
    }
    writeln!(out)?;
    write_conclusion(out, proof)
}

/// A guarantee with its mechanisms and its state, and under it each canary.
fn rows(evidence: &Evidence) -> Vec<([String; 3], Style)> {
    let mechanisms = match evidence.mechanisms.as_slice() {
        [] => "none".into(),
        names => names.join(", "),
    };
    let state = evidence.state.to_string().to_uppercase();
    let mut rows = vec![([evidence.guarantee.to_string(), mechanisms, state], style_of(evidence))];
    rows.extend(evidence.canaries.iter().map(|canary| canary_row(canary, style_of(evidence))));
    rows
}

/// Likewise for a kind of room.
fn room_rows(provision: &Provision) -> Vec<([String; 3], Style)> {
    let (state, style) = if provision.given { ("GIVEN", GOOD) } else { ("NOT GIVEN", ASIDE) };
    let mut rows =
        vec![([provision.room.name(), provision.room.what(), state].map(String::from), style)];
    rows.extend(provision.canaries.iter().map(|canary| canary_row(canary, style)));
    rows
}

fn canary_row(
    Canary { tried, outcome, detail, .. }: &Canary,
    if_bad: Style,
) -> ([String; 3], Style) {
    let result = match detail.as_str() {
        "" => outcome.to_string(),
        detail => format!("{outcome}: {}", printable(detail)),
    };
    let style = if outcome.is_good() { Style::new() } else { if_bad };
    ([String::new(), format!("  {tried}"), result], style)
}

fn style_of(evidence: &Evidence) -> Style {
    match evidence.state {
        State::Proven => GOOD,
        _ if evidence.required => BAD,
        _ => ASIDE,
    }
}

fn write_conclusion(out: &mut impl Write, proof: &Proof) -> io::Result<()> {
    for evidence in &proof.guarantees {
        let (name, style) = (evidence.guarantee, style_of(evidence));
        let standing = match (evidence.required, evidence.waived) {
            (true, _) => "required",
            (_, true) => "waived in your settings",
            _ => "not required",
        };
        if let Some(gap) = &evidence.gap {
            writeln!(out, "{style}{name}{style:#} ({standing}) is not proven: {gap}")?;
        } else if evidence.waived {
            writeln!(out, "{style}{name}{style:#} is {standing}, and is proven all the same")?;
        }
    }
    for Provision { room, gap, .. } in &proof.room {
        if let Some(gap) = gap {
            writeln!(out, "{ASIDE}{room}{ASIDE:#} is not given: {gap}")?;
        }
    }
    if proof.holds() {
        writeln!(out, "{GOOD}Every required guarantee is proven.{GOOD:#}")
    } else {
        writeln!(out, "{BAD}The boundary is not proven, so oqx will start nothing here.{BAD:#}")
    }
}
