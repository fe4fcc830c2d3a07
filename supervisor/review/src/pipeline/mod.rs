//! One review, from the change to the verdict. `steps` has the order of it.

mod accepted;
mod ask;
mod change;
mod course;
mod cover;
mod entries;
mod keep;
mod memory;
mod origin;
mod parts;
mod plan;
mod preview;
mod recall;
mod receipts;
mod rulings;
mod run;
mod scanners;
mod second;
mod self_review;
mod shared;
mod size;
mod steps;
mod tally;
#[cfg(test)]
mod tests;

use oqx_report::{Kind, Outcome, Reason};
use oqx_state::settings::Settings;

pub use preview::preview;
pub use self_review::{finalize, self_brief};

use self::run::Run;
use crate::request::{Request, Watcher};

/// Reviews a change. This never fails: whatever goes wrong is a verdict, and never `passed`.
pub async fn review(
    request: &Request,
    watcher: Watcher,
    cancel: impl Future<Output = ()>,
) -> Outcome {
    Run::new(Kind::Review, request, watcher).complete(Settings::load(), cancel).await
}

/// As [`review`], with settings that the caller has loaded.
pub async fn review_with(
    settings: Settings,
    request: &Request,
    watcher: Watcher,
    cancel: impl Future<Output = ()>,
) -> Outcome {
    Run::new(Kind::Review, request, watcher).complete(Ok(settings), cancel).await
}

/// As [`review`], by an agent that a Rust program brings.
pub(crate) async fn review_by(
    own: oqx_agents::Own,
    settings: Result<Settings, Reason>,
    request: &Request,
    watcher: Watcher,
    cancel: impl Future<Output = ()>,
) -> Outcome {
    let mut run = Run::new(Kind::Review, request, watcher);
    run.wanted.own = Some(own);
    run.complete(settings, cancel).await
}

/// Finds the secrets that a change or any of its commits adds, with no model.
pub async fn scan(
    request: &Request,
    watcher: Watcher,
    cancel: impl Future<Output = ()>,
) -> Outcome {
    Run::new(Kind::Scan, request, watcher).complete(Settings::load(), cancel).await
}

/// As [`scan`], and with the hits of the outside scanners that are installed, unchecked.
pub async fn scan_with_scanners(
    request: &Request,
    watcher: Watcher,
    cancel: impl Future<Output = ()>,
) -> Outcome {
    let mut run = Run::new(Kind::Scan, request, watcher);
    run.scans_widely = true;
    run.complete(Settings::load(), cancel).await
}

/// Says how a change stands by the reviews that were already made, with no reviewer and no model.
///
/// It passes only if reviews that the team and the organisation allow cover every changed file, and
/// nothing that blocks is open. A file that only lacks a review has the code
/// [`NOT_REVIEWED`](oqx_report::NOT_REVIEWED) in the coverage.
pub async fn standing(
    request: &Request,
    watcher: Watcher,
    cancel: impl Future<Output = ()>,
) -> Outcome {
    let mut run = Run::new(Kind::Review, request, watcher);
    run.asks_reviewer = false;
    run.complete(Settings::load(), cancel).await
}
