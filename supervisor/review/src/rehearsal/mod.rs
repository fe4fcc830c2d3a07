//! Takes each reviewer through a whole round before a scripted model, so that what would break a
//! review shows without one. No credential is used, and nothing leaves the machine.

mod model;

use std::fmt::Display;
use std::fs;
use std::path::Path;
use std::time::Duration;

use model::{Model, SAMPLE};
use oqx_agents::{Reviewer, Vendor};
use oqx_report::{Code, Reason, ReviewerFacts};
use oqx_state::settings::{Settings, make_private};
use semver::Version;

use crate::Progress;
use crate::round::{self, Context, Record};
use crate::workspace::Workspace;

const TIME_LIMIT: Duration = Duration::from_secs(60);
const LONGEST_QUOTE: usize = 400;

/// A reviewer that is installed and has a credential. A built-in one has been through a round.
pub struct Checked {
    /// What a report would say of it.
    pub facts: ReviewerFacts,
    /// The version that oqx's tests run.
    pub tested: Option<Version>,
    /// Whether the installed version is later than that.
    pub newer_than_tested: bool,
}

/// How one reviewer fared.
pub struct Surveyed {
    /// What `--reviewer` calls it.
    pub name: String,
    /// What is known of it, or why it cannot review.
    pub checked: Result<Checked, Reason>,
    /// Whether a review that comes to this reviewer looks no further for one that can start.
    pub is_last_tried: bool,
}

/// Tries every reviewer that the settings know of, in the order of `auto`, as for a review of the
/// repository at `dir`.
pub async fn survey(settings: &Settings, dir: &Path) -> Vec<Surveyed> {
    let mut found = Vec::new();
    for (name, prepared) in oqx_agents::each(settings, dir).await {
        let is_last_tried = prepared.as_ref().err().is_none_or(oqx_agents::ends_the_search);
        let checked = match prepared {
            Ok(reviewer) => check(&name, reviewer, settings).await,
            Err(reason) => Err(reason),
        };
        found.push(Surveyed { name, checked, is_last_tried });
    }
    found
}

async fn check(name: &str, reviewer: Reviewer, settings: &Settings) -> Result<Checked, Reason> {
    let (facts, vendor) = (reviewer.facts.clone(), oqx_agents::vendor(name));
    let tested = vendor.and_then(|vendor| vendor.release()?.tested());
    let version: Option<Version> = facts.version.as_ref().and_then(|it| it.parse().ok());
    let newer_than_tested = tested.is_some() && version > tested;
    if let Err(reason) = rehearse(vendor, reviewer, settings).await {
        let cure = match tested.filter(|_| newer_than_tested) {
            Some(tested) => format!("It is newer than the tested {tested}: upgrade oqx, or install that"),
            None => "If it needs a file that is named here, add that to `grants.read`; or use another reviewer".into(),
        };
        let message = format!(
            "a round before a scripted model failed, so reviews would too: {reason}. {cure}"
        );
        return Err(Reason { message, ..reason });
    }
    Ok(Checked { facts, tested, newer_than_tested })
}

async fn rehearse(
    vendor: Option<&'static dyn Vendor>,
    mut reviewer: Reviewer,
    settings: &Settings,
) -> Result<(), Reason> {
    // A custom reviewer chooses its own model, and would call the real one.
    let (Some(vendor), Some(uplink)) = (vendor, &mut reviewer.uplink) else { return Ok(()) };
    let model = Model::start(vendor).await.map_err(unprepared)?;
    *uplink = uplink.rehearsal(&model.url())?;
    reviewer.driver = uplink.driver();
    let mut settings = settings.clone();
    settings.user.no_proxy = vec!["*".to_owned()];

    let workspace = Workspace::create(&settings.folders.state).map_err(unprepared)?;
    let content = format!("sample {:016x}", rand::random::<u64>());
    make_private(&workspace.tree()).map_err(unprepared)?;
    fs::write(workspace.tree().join(SAMPLE), &content).map_err(unprepared)?;
    let context = Context::for_a_trial(settings, reviewer, workspace, TIME_LIMIT);
    let reply = round::run(
        &context,
        &mut "Read the sample.".into(),
        Progress::Proving,
        &mut Record::default(),
    )
    .await;
    match (reply, model.tool_output()) {
        (Ok(_), output) if output.contains(&content) => Ok(()),
        (Err(reason), _) if !reason.is(Code::ToolsFailed) => Err(reason),
        (_, output) => {
            let output: String = context.scrub.text(&output).chars().take(LONGEST_QUOTE).collect();
            Err(Reason::new(
                Code::ToolsFailed,
                format!("its tool could not read a file, and said {output}"),
            ))
        }
    }
}

fn unprepared(cause: impl Display) -> Reason {
    Reason::new(Code::LaunchFailed, format!("cannot prepare it: {cause}"))
}
