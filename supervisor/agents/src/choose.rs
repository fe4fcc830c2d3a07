//! Picks a reviewer that can start, or says for each why it cannot.

use std::path::{Path, PathBuf};

use oqx_gateway::Pace;
use oqx_report::{Code, Reason, ReviewerFacts};
use oqx_state::settings::{Liberty, Roster, Settings, Stage};
use sha2::{Digest, Sha256};

use crate::credentials::surroundings;
use crate::install::Install;
use crate::list::{VENDORS, vendor};
use crate::own::Own;
use crate::presets::Preset;
use crate::reviewer::{Reviewer, no_web_tools};
use crate::vendor::{Origin, Vendor};
use crate::version::{self, Ask};
use crate::{custom, locate, stand_in};

/// Which reviewer a caller asks for, and how. Whatever is not given comes from the settings.
#[derive(Clone, Default)]
pub struct Wanted {
    /// A folder in the repository.
    pub dir: PathBuf,
    pub reviewer: Option<String>,
    /// The agent whose gate or tool call asks. Under `auto` it is the reviewer.
    pub caller: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub focus: Option<String>,
    pub instructions: Option<String>,
    pub web: bool,
    /// The reviewer that gives a second opinion, and so is not this one.
    pub besides: Option<String>,
    /// The model in the user's settings is another reviewer's.
    pub keeps_own_model: bool,
    /// Whom the team allows.
    pub team: Roster,
    /// A Rust program's own way to start the custom reviewer that `reviewer` names.
    pub own: Option<Own>,
}

impl Wanted {
    /// The same request, of the reviewer `name` as well. A model is one vendor's, so it keeps its own.
    pub fn second(&self, name: &str, settings: &Settings) -> Self {
        let usual = settings.user.reviewer.names().first();
        Self {
            reviewer: Some(name.into()),
            model: None,
            besides: None,
            keeps_own_model: !usual.is_some_and(|usual| usual.eq_ignore_ascii_case(name)),
            own: None,
            ..self.clone()
        }
    }
}

/// The first reviewer that can start.
pub async fn choose(wanted: &Wanted, settings: &Settings) -> Result<Reviewer, Vec<Reason>> {
    match (&named(wanted, settings)[..], &wanted.caller) {
        ([], None) => first_of(&in_order_of_preference(settings), By::Auto, wanted, settings).await,
        // An agent's gate sends code only where that agent already does.
        ([], Some(host)) => first_of(std::slice::from_ref(host), By::Name, wanted, settings).await,
        (names, _) => first_of(names, By::Name, wanted, settings).await,
    }
}

/// How a reviewer comes to be tried.
#[derive(Clone, Copy)]
enum By {
    Name,
    Auto,
    /// Under `auto`, after one that the user has set up and has to mend.
    AutoAfterFault,
}

impl By {
    fn after(self, name: &str, reason: &Reason, settings: &Settings) -> Self {
        match self {
            Self::Auto if stand_in::is_broken(name, reason, settings) => Self::AutoAfterFault,
            Self::Name | Self::Auto | Self::AutoAfterFault => self,
        }
    }

    fn admit(
        self,
        reviewer: Reviewer,
        wanted: &Wanted,
        settings: &Settings,
    ) -> Result<Reviewer, Reason> {
        let is_stand_in = reviewer.facts.name.as_deref().is_some_and(stand_in::is_stand_in);
        match (self, reviewer.uplink.as_deref().filter(|_| is_stand_in)) {
            (Self::Name, _) | (_, None) => {}
            (Self::Auto, Some(uplink)) => stand_in::check(uplink, settings, &wanted.dir)?,
            (Self::AutoAfterFault, Some(_)) => {
                let message = "it takes the place of a reviewer that you have set up only if --reviewer names it";
                return Err(Reason::new(Code::NoReviewer, message));
            }
        }
        Ok(reviewer)
    }
}

/// After an outage of the reviewer `failed`: the next in the user's list that can start, or `None`
/// at its end. `auto` has no next, since nobody chose to send the code to a second vendor.
pub async fn choose_after(
    failed: &str,
    wanted: &Wanted,
    settings: &Settings,
) -> Option<Result<Reviewer, Vec<Reason>>> {
    let names = named(wanted, settings);
    // The last, so that a name which is listed twice makes no loop.
    let next = names.iter().rposition(|name| name.eq_ignore_ascii_case(failed))? + 1;
    if next == names.len() {
        return None;
    }
    Some(first_of(&names[next..], By::Name, wanted, settings).await)
}

/// The reviewers that were asked for, in order. None stands for `auto`.
fn named(wanted: &Wanted, settings: &Settings) -> Vec<String> {
    match &wanted.reviewer {
        Some(name) if name.eq_ignore_ascii_case("auto") => Vec::new(),
        Some(name) => vec![name.clone()],
        None => settings.user.reviewer.names().to_vec(),
    }
}

async fn first_of(
    names: &[String],
    mut by: By,
    wanted: &Wanted,
    settings: &Settings,
) -> Result<Reviewer, Vec<Reason>> {
    let mut reasons = Vec::new();
    for name in names {
        if wanted.besides.as_ref().is_some_and(|second| second.eq_ignore_ascii_case(name)) {
            let message =
                format!("{name}: it gives the second opinion; name another with --reviewer");
            reasons.push(Reason::new(Code::NoReviewer, message));
            continue;
        }
        let prepared = prepare(name, wanted, settings, Ask::IfChanged).await;
        match prepared.and_then(|reviewer| by.admit(reviewer, wanted, settings)) {
            Ok(reviewer) => return Ok(reviewer),
            // No other reviewer would fare better.
            Err(reason) if reason.is(Code::BoundaryNotProven) => return Err(vec![reason]),
            Err(reason) if ends_the_search(&reason) && names.len() > 1 => {
                let message =
                    format!("{name}: {reason}. No other is tried unless --reviewer names it");
                reasons.push(Reason { message, ..reason });
                break;
            }
            Err(reason) => {
                by = by.after(name, &reason, settings);
                reasons.push(Reason { message: format!("{name}: {reason}"), ..reason });
            }
        }
    }
    Err(reasons)
}

/// Refused settings may name the only endpoint that the code is allowed to go to.
pub fn ends_the_search(reason: &Reason) -> bool {
    reason.is(Code::BadSettings) || reason.is(Code::BoundaryNotProven)
}

/// Prepares every reviewer that can be named.
pub async fn each(settings: &Settings, dir: &Path) -> Vec<(String, Result<Reviewer, Reason>)> {
    let wanted = Wanted { dir: dir.into(), ..Wanted::default() };
    let mut found = Vec::new();
    let mut by = if settings.user.reviewer.is_auto() { By::Auto } else { By::Name };
    for name in all_names(settings) {
        let prepared = prepare(&name, &wanted, settings, Ask::Always).await;
        let mut prepared = prepared.and_then(|reviewer| by.admit(reviewer, &wanted, settings));
        if let Ok(Reviewer { uplink: Some(uplink), .. }) = &prepared
            && let Err(reason) = uplink.sound_out(settings).await
        {
            prepared = Err(reason);
        }
        by = match &prepared {
            // `auto` ends here, so the rest review only when they are named.
            Ok(_) => By::Name,
            Err(reason) => by.after(&name, reason, settings),
        };
        found.push((name, prepared));
    }
    found
}

/// `auto` never takes a preset: an agent and a key for something else may just both be there.
fn all_names(settings: &Settings) -> Vec<String> {
    let presets = Preset::names(settings).map(String::from);
    in_order_of_preference(settings).into_iter().chain(presets).collect()
}

/// The agent that asks for the review comes after the others: a model is poor at finding its own
/// mistakes. oqx's own reviewer comes after all that the user has set up.
fn in_order_of_preference(settings: &Settings) -> Vec<String> {
    let mut vendors = VENDORS.to_vec();
    vendors.sort_by_key(|vendor| vendor.is_caller(&settings.env));
    let known = vendors.iter().map(|vendor| vendor.name().to_owned());
    let mut names: Vec<_> = known.chain(settings.user.reviewers.keys().cloned()).collect();
    names.sort_by_key(|name| stand_in::is_stand_in(name));
    names
}

/// A report that names a known agent must come from that agent.
fn check_custom_names(settings: &Settings) -> Result<(), Reason> {
    let Some(name) = settings.user.reviewers.keys().find(|name| vendor(name).is_some()) else {
        return Ok(());
    };
    let message = format!("[reviewers.{name}]: that name is built in; give yours another");
    Err(Reason::new(Code::BadSettings, message))
}

async fn prepare(
    name: &str,
    wanted: &Wanted,
    settings: &Settings,
    ask: Ask,
) -> Result<Reviewer, Reason> {
    let settings = &surroundings::with_path_outside(settings, &wanted.dir);
    let Settings { user, organisation, .. } = settings;
    surroundings::refuse_files(&[settings.folders.settings_file()], &wanted.dir)?;
    check_custom_names(settings)?;
    // A model is one vendor's, so the reviewers later in a list keep their own.
    let is_a_fallback =
        user.reviewer.names().iter().skip(1).any(|it| it.eq_ignore_ascii_case(name));
    let model = match &wanted.reviewer {
        None if is_a_fallback => None,
        Some(_) if is_a_fallback || wanted.keeps_own_model => wanted.model.clone(),
        None | Some(_) => wanted.model.clone().or_else(|| user.model.clone()),
    };
    let preset = Preset::named(name, settings);
    let own_name = vendor(name).map(|it| it.name()).or(preset.as_ref().map(|it| it.name));
    let facts = ReviewerFacts {
        name: Some(own_name.unwrap_or(name).to_owned()),
        requested_model: model,
        effort: wanted.effort.as_ref().or(user.effort.as_ref()).map(|it| it.to_lowercase()),
        web: wanted.web,
        focus: wanted.focus.clone(),
        instructions: wanted.instructions.as_ref().map(|text| hex::encode(Sha256::digest(text))),
        ..ReviewerFacts::default()
    };
    let terms = settings.terms(&wanted.team);
    // Another agent's model is judged below, once it has lost its provider's prefix.
    let requested_model = facts.requested_model.clone().filter(|_| vendor(name).is_some());
    terms.admit(
        &ReviewerFacts { requested_model, ..facts.clone() },
        Stage::Planned { hosts: &[] },
    )?;
    let mut reviewer = match (vendor(name), user.reviewers.get(name), preset) {
        (Some(vendor), ..) => known(vendor, facts, settings, &wanted.dir, ask).await?,
        (None, Some(custom), _) => {
            if custom.has_grants() {
                organisation.allows(Liberty::Grants)?;
            }
            let reviewer = custom::reviewer(custom, wanted.own.clone(), facts, settings)?;
            // A Rust program that brings its own driver has chosen what to start.
            if wanted.own.is_none() {
                let program = std::slice::from_ref(&reviewer.install.program);
                surroundings::refuse_files(program, &wanted.dir)?;
            }
            reviewer
        }
        (None, None, Some(preset)) => preset.reviewer(facts, settings, &wanted.dir).await?,
        (None, None, None) => {
            let known = all_names(settings).join(", ");
            return Err(Reason::new(
                Code::BadSettings,
                format!("no such reviewer; use {known} or auto"),
            ));
        }
    };
    reviewer.uplink.iter().try_for_each(|uplink| uplink.check_checkout(&wanted.dir))?;
    surroundings::refuse_exposure(&settings.policy(), &wanted.dir)?;
    reviewer.hosts.extend(user.grants.hosts.iter().cloned());
    terms.admit(&reviewer.facts, Stage::Planned { hosts: &reviewer.hosts })?;
    for endpoint in reviewer.uplink.iter().flat_map(|uplink| uplink.other_endpoints()) {
        let there = ReviewerFacts { endpoint: Some(endpoint), ..reviewer.facts.clone() };
        terms.admit(&there, Stage::Planned { hosts: &[] })?;
    }
    Ok(reviewer)
}

async fn known(
    vendor: &dyn Vendor,
    facts: ReviewerFacts,
    settings: &Settings,
    dir: &Path,
    ask: Ask,
) -> Result<Reviewer, Reason> {
    let (install, version) = match vendor.origin() {
        Origin::Published(release) => {
            let install = locate::install(vendor.name(), release, settings, dir).await?;
            let version = version::of(&install, settings, ask).await?;
            release.check_age(&version)?;
            (install, version.to_string())
        }
        Origin::Own(_) if facts.web => return Err(no_web_tools()),
        Origin::Own(routine) => {
            (Install::of_routine(routine), env!("CARGO_PKG_VERSION").to_owned())
        }
    };
    let uplink = vendor.uplink(settings).map_err(|error| match Reason::from(error) {
        // With no model it is as absent as an agent that is not installed.
        reason if reason.is(Code::NotLoggedIn) && install.routine.is_some() => {
            Reason::new(Code::NoReviewer, reason.message)
        }
        reason => reason,
    })?;
    let facts = ReviewerFacts {
        version: Some(version),
        requested_model: facts.requested_model.or_else(|| uplink.model().map(String::from)),
        credential_mode: Some(uplink.mode()),
        endpoint: Some(uplink.endpoint()),
        ..facts
    };
    Ok(Reviewer {
        facts,
        install,
        driver: uplink.driver(),
        uplink: Some(uplink),
        hosts: Vec::new(),
        quiet: Vec::new(),
        quiet_hosts: Vec::new(),
        answer_at: None,
        secrets: Vec::new(),
        pace: Pace::default(),
    })
}
