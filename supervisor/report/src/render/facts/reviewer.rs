//! Who reviewed, behind what boundary, and what it did there.

use oqx_sandbox::{Evidence, Layer, Proof, State};

use super::{Fact, first, was_reviewed};
use crate::render::Tone;
use crate::text::{count, grouped, joined};
use crate::{CredentialMode, Report};

const MOST_READS_NAMED: usize = 6;

pub(super) fn reviewer(report: &Report) -> Option<Fact> {
    if report.self_review {
        let text = "the calling agent, with no boundary and no alarm, beside the unredacted files";
        return Some(Fact::new("Reviewer", text).warning());
    }
    let reviewer = &report.reviewer;
    let name = joined([reviewer.name.as_ref()?].into_iter().chain(&reviewer.version), " ");
    let model = reviewer.model.as_ref().or(reviewer.requested_model.as_ref());
    let clauses = [
        Some(name),
        model.map(|model| format!("model {model}")),
        reviewer.effort.as_ref().map(|effort| format!("effort {effort}")),
        reviewer.endpoint.as_ref().map(|endpoint| format!("at {endpoint}")),
        reviewer.web.then(|| "with web tools".to_owned()),
        (!was_reviewed(report)).then(|| "not started".to_owned()),
    ];
    let mode = reviewer.credential_mode.map(credential_mode);
    let focus = reviewer.focus.as_ref().map(|focus| format!("focus: {focus}"));
    Some(Fact::of("Reviewer", clauses)?.listing(mode.into_iter().chain(focus)))
}

fn credential_mode(mode: CredentialMode) -> String {
    let meaning = match mode {
        CredentialMode::Key | CredentialMode::GatewayLogin => {
            ": the credential stays outside the sandbox"
        }
        CredentialMode::AgentLogin => ": the agent program holds the login token",
        CredentialMode::Own => ": the reviewer has only what your settings give it",
    };
    format!("credential mode {mode}{meaning}")
}

pub(super) fn boundary(report: &Report) -> Option<Fact> {
    let proof = report.boundary.proof.as_ref()?;
    let mut lines = proven(proof).into_iter();
    let gaps = proof.guarantees.iter().filter(|one| one.state == State::Unproven).map(gap);
    let fact = Fact::new("Boundary", lines.next()?).listing(lines.chain(gaps));
    Some(if proof.holds() { fact } else { fact.warning() })
}

/// A line for what a proof proves, and one for the layers that do it.
pub fn proven(proof: &Proof) -> Vec<String> {
    let all = proof.guarantees.iter().map(|one| one.guarantee);
    let proven: Vec<_> = all.clone().filter(|&guarantee| proof.proves(guarantee)).collect();
    let names = joined(&proven, " ");
    let mut lines = vec![format!("{} of {} guarantees proven: {names}", proven.len(), all.len())];
    lines.extend((!proof.layers.is_empty()).then(|| format!("by {}", layers(proof))));
    lines
}

pub(in crate::render) fn layers(proof: &Proof) -> String {
    let name = |layer: &Layer| match (layer, proof.landlock_abi) {
        (Layer::Landlock, Some(abi)) => format!("{layer} ABI {abi}"),
        _ => layer.to_string(),
    };
    joined(proof.layers.iter().map(name), ", ")
}

fn gap(evidence: &Evidence) -> String {
    let cause = evidence.gap.as_ref().map(|gap| format!(": {}", gap.cause)).unwrap_or_default();
    format!("{} is not proven{cause}", evidence.guarantee)
}

pub(super) fn waivers(report: &Report) -> Option<Fact> {
    let waived = joined(report.boundary.proof.as_ref()?.waivers(), ", ");
    let fact = Fact::new("Waived", format!("{waived}: waived in the user's settings"));
    (!waived.is_empty()).then(|| fact.warning())
}

/// The facts of the other reviewer, gathered into one.
pub(super) fn second_opinion(report: &Report) -> Option<Fact> {
    let opinion = report.second_opinion.clone()?;
    let mut own = Report { verdict: report.verdict, ..Report::new(report.kind) };
    own.reviewer = opinion.reviewer;
    own.boundary = opinion.boundary;
    own.coverage.parts = opinion.parts;
    let mut fact = Fact { label: "Second", ..reviewer(&own)? };
    for Fact { tone, text, items, .. } in [boundary(&own), waivers(&own)].into_iter().flatten() {
        fact.items.extend([text].into_iter().chain(items));
        if tone == Tone::Warning {
            fact = fact.warning();
        }
    }
    fact.items.extend(opinion.cached.then(|| "not asked again: it has reviewed all of it".into()));
    Some(fact)
}

pub(super) fn slips(report: &Report) -> Option<Fact> {
    let slips = &report.alarm.slips;
    let text = format!("{} refused; the review went on", count(slips.len(), "harmless attempt"));
    let messages = first(MOST_READS_NAMED, slips.iter().map(|slip| slip.message.clone()));
    (!slips.is_empty()).then(|| Fact::new("Slips", text).listing(messages))
}

pub(super) fn reads(report: &Report) -> Option<Fact> {
    let (read, recorded) = (&report.coverage.read, report.boundary.reads_recorded);
    let named = first(MOST_READS_NAMED, read.iter().map(|file| file.path.to_string())).join(", ");
    let files = count(read.len(), "file");
    let fact = match (read.is_empty(), recorded) {
        (true, true) => Fact::new("Read", "no file beyond the diff, apart from any search results"),
        (false, true) => Fact::new("Read", format!("{files}: {named}")),
        (_, false) => Fact::new("Read", "reads were not recorded by the kernel")
            .listing((!read.is_empty()).then(|| format!("the agent reports {files}: {named}")))
            .warning(),
    };
    (was_reviewed(report) && !report.self_review).then_some(fact)
}

pub(super) fn usage(report: &Report) -> Option<Fact> {
    let usage = &report.usage;
    let cached = usage.cached_tokens.filter(|cached| *cached > 0);
    let cached = cached.map(|cached| format!(" ({} cached)", grouped(cached))).unwrap_or_default();
    let clauses = [
        usage.input_tokens.map(|tokens| format!("{} in{cached}", count(tokens, "token"))),
        usage.output_tokens.map(|tokens| format!("{} out", count(tokens, "token"))),
        usage.turns.map(|turns| count(turns, "turn")),
        usage.cost_usd.map(|cost| format!("${cost:.*}", if cost < 0.1 { 4 } else { 2 })),
        was_reviewed(report).then(|| format!("{:.1} s", report.seconds)),
    ];
    let receipt = "earlier reviews cover it, so no model was called";
    Some(Fact::of("Usage", clauses)?.listing(report.cached.then(|| receipt.to_owned())))
}
