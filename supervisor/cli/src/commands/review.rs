//! `oqx review`.

use std::num::NonZeroU64;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use oqx_report::{Kind, Outcome, Report};
use oqx_review::Request;
use oqx_state::settings::read_text;

use super::{scan, self_review};
use crate::{interrupt, output, progress};

const A_WEEK: u64 = 7 * 24 * 60 * 60;
const NEED_A_REVIEWER: [&str; 7] =
    ["reviewer", "second_opinion", "model", "effort", "web", "keep_requests", "dry_run"];
const EXAMPLES: &str = "\
Examples:
  oqx review                                 all that you have not pushed
  oqx review --dry-run                       what that would send, and where
  oqx review --staged --block-on never       advice only
  oqx review '#42' --focus 'the migration'   a pull request
  oqx review --base main -o review.html      and a page to share";

/// Review a change with a confined coding agent
///
/// The agent gets a redacted copy of the repository and nothing else. Exits 0 if the review is
/// complete and nothing blocks, 1 if a finding blocks, and 2 if there is no complete review.
#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub(crate) struct Args {
    /// auto, claude, codex, builtin, gemini, qwen, opencode, or a name from your settings [default: auto]
    #[arg(long, value_name = "NAME")]
    reviewer: Option<String>,
    /// Ask this reviewer too, with its own model, and report the findings of both
    #[arg(long, value_name = "NAME")]
    second_opinion: Option<String>,
    /// The model, as the agent names it
    #[arg(long)]
    model: Option<String>,
    /// How hard the model thinks, as the agent names it: low, medium, high and so on
    #[arg(long)]
    effort: Option<String>,
    /// What to look at hardest
    #[arg(long, value_name = "TEXT")]
    focus: Option<String>,
    /// A text file of further instructions for the reviewer
    #[arg(long, value_name = "FILE")]
    instructions: Option<PathBuf>,
    /// Give up on the whole review after this long [default: 600 for each agent started]
    #[arg(long, value_name = "SECONDS", value_parser = clap::value_parser!(u64).range(1..=A_WEEK))]
    timeout: Option<u64>,
    /// Refuse a change that would send more than this [default: 2000]
    #[arg(long, value_name = "KB")]
    max_review_kb: Option<NonZeroU64>,
    /// Show what would be sent, where, and how much, with no model call
    #[arg(long, conflicts_with = "output")]
    dry_run: bool,
    /// Let the reviewer use the web, and so send what it reads to any host
    #[arg(long)]
    web: bool,
    /// Review again even if this very review has a receipt
    #[arg(long)]
    no_cache: bool,
    /// Go on from the signed statements in this file, as from refs/notes/oqx (repeatable)
    #[arg(long, value_name = "FILE")]
    attestations: Vec<PathBuf>,
    /// Keep the bodies of the model's requests with the run's evidence
    #[arg(long)]
    keep_requests: bool,
    /// Print the brief for the agent that you are in to answer: unconfined, and it satisfies no gate
    #[arg(long, conflicts_with_all = NEED_A_REVIEWER, conflicts_with_all = ["finalize", "output", "format"])]
    agent: bool,
    /// Check that agent's answer to the brief, and report it; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = NEED_A_REVIEWER)]
    finalize: Option<PathBuf>,
    #[command(flatten)]
    common: scan::Common,
}

pub(crate) fn run(args: Args) -> ExitCode {
    let Args { reviewer, model, effort, focus, web, no_cache, keep_requests, common, .. } = args;
    common.output.check();
    let instructions = match args.instructions.as_deref().map(read_text).transpose() {
        Ok(instructions) => instructions,
        Err(reason) => {
            let report = Report { reasons: vec![reason], ..Report::new(Kind::Review) };
            return common.output.deliver(&Outcome::from(report));
        }
    };
    let request = Request {
        reviewer,
        second_opinion: args.second_opinion,
        model,
        effort,
        focus,
        instructions,
        timeout: args.timeout.map(Duration::from_secs),
        max_review_kb: args.max_review_kb,
        attestations: args.attestations,
        web,
        no_cache,
        keep_requests,
        ..common.request()
    };
    if args.agent {
        return self_review::print_brief(request, &common.output);
    }
    if let Some(answer) = &args.finalize {
        return self_review::finalize(request, answer, &common.output);
    }
    if args.dry_run {
        let listing = common.output.listing();
        let preview = crate::block_on(async {
            let display = progress::watcher();
            oqx_review::preview(&request, display.watcher(), interrupt::signal()).await
        });
        return output::deliver_preview(&preview, listing);
    }
    let outcome = crate::block_on(async {
        let display = progress::watcher();
        oqx_review::review(&request, display.watcher(), interrupt::signal()).await
    });
    common.output.deliver(&outcome)
}
