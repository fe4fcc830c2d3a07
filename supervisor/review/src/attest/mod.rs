//! Signs what the ledger says of a change, or the signer's own acceptance of a finding.

mod publish;

use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;
use oqx_report::statement::{Accepted, Claim, Envelope, Statement, Subject};
use oqx_report::{
    Acceptance, Code, Kind, NOT_REVIEWED, Origin, Outcome, Reason, Report, Source, Verdict,
};
use oqx_snapshot::{Change, Options, Repository};
use oqx_state::ledger::Ledger;
use oqx_state::settings::{Liberty, Settings};
use oqx_state::team::InForce;

use crate::request::Request;
use crate::signed::{self, Error, Home, Overrides, ssh, terms};
use crate::{carry, pipeline};

/// What to sign, and with which key.
#[derive(Clone, Debug)]
pub struct Signing {
    /// A private SSH key, or the public half of one that `ssh-agent` holds.
    pub key: PathBuf,
    /// What to say.
    pub about: About,
    /// Adds the statement to the repository's notes.
    pub notes: bool,
}

/// What a statement is to say about a change.
#[derive(Clone, Debug)]
pub enum About {
    /// Its review, which must be complete.
    Review,
    /// Whatever there is of its review, so that the next run goes on from there.
    Progress,
    /// That the signer accepts one of its findings or trips.
    Acceptance {
        /// As a report gives it.
        id: String,
        /// Why.
        reason: String,
        /// The last day on which it counts, in UTC.
        until: Date,
    },
}

/// A statement that has been signed.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Attested {
    /// With its one signature.
    pub envelope: Envelope,
    /// What the ledger says of the change.
    pub verdict: Verdict,
    /// Why a verifier will not count it, or part of it. Redacted but not escaped.
    pub warnings: Vec<String>,
}

/// Does what `oqx attest` does. `None` if the change is empty. It calls no model.
pub async fn attest(request: &Request, signing: &Signing) -> Result<Option<Attested>, Reason> {
    if !request.paths.is_empty() {
        return Err(Reason::new(
            Code::Forbidden,
            "a statement is of a whole change; leave out --path",
        ));
    }
    let settings = Settings::load()?;
    let outcome = pipeline::standing(request, Arc::new(drop), std::future::pending()).await;
    let (request, signing) = (request.clone(), signing.clone());
    let work = move || sign(&outcome, &request, &signing, &settings);
    let signed = tokio::task::spawn_blocking(work).await;
    Ok(signed.map_err(|panic| Reason::new(Code::LaunchFailed, panic))??)
}

fn sign(
    Outcome { report, manifest, .. }: &Outcome,
    request: &Request,
    signing: &Signing,
    settings: &Settings,
) -> Result<Option<Attested>, Error> {
    if report.verdict == Verdict::Empty && !matches!(signing.about, About::Acceptance { .. }) {
        return Ok(None);
    }
    let Some(manifest) = manifest else { return Err(unsupported(report)) };
    let change = find_again(request, report, settings)?;
    let team = InForce::of(&change)?;
    let home = Home::of(&change)?;
    let mut warnings = Vec::new();
    let claim = match &signing.about {
        About::Review if !report.verdict.is_complete() => return Err(unsupported(report)),
        About::Review | About::Progress => {
            let organisation = &settings.organisation;
            let flaw = |stamp: &_| terms::flaw(stamp, organisation, &team);
            let carried =
                carry::read(Kind::Review, &change, &team, organisation, &request.attestations)?;
            let mut rulings = publish::rulings(report, &carried, &Ledger::new(&settings.folders));
            rulings.retain(|(_, stamp)| flaw(stamp).is_none());
            let mut review = publish::review((report, manifest), rulings, &change, home.lineage)?;
            review.relies_on = carried.reliance;
            warnings.extend(review.reviews.iter().find_map(flaw).map(|flaw| {
                format!("`oqx verify` will not count it: {flaw}. Review again with --no-cache")
            }));
            warnings.extend(dismissed_here(report));
            if change.has_uncommitted_work()? {
                warnings.push(
                    "it includes uncommitted work, and counts once all of that is committed; name \
                     the branch to sign its commits alone"
                        .into(),
                );
            }
            Claim::Review(review)
        }
        About::Acceptance { id, reason, until } => {
            settings.organisation.allows(Liberty::Dismissals)?;
            let (id, until) = (id.trim().to_lowercase(), *until);
            let reason = change.redactor().redact_str(reason).into_owned();
            let (by, origin) = (String::new(), Origin::Signed);
            let wish = Acceptance { id, reason, by, until, up_to: None, category: None, origin };
            Claim::Acceptance(accepted(wish, report, home)?)
        }
    };

    let last = change.span().tip.as_deref().unwrap_or(&claim.repository().base);
    let last = change.repository().commit_of(last)?;
    let commit = (!change.has_uncommitted_work()?).then(|| last.clone());
    let statement = Statement { subject: Subject { content: change.contents().1, commit }, claim };
    let envelope = ssh::sign(statement.payload(), &signing.key, change.repository().root())?;
    let line = envelope.line();
    Envelope::parse(line.as_bytes()).map_err(|fault| Error::in_file("the statement", fault))?;
    warnings.extend(unlisted(&envelope, &change, &team));
    if signing.notes {
        change.repository().add_note(&last, &line)?;
    }
    Ok(Some(Attested { envelope, verdict: report.verdict, warnings }))
}

/// A warning, not an error: a verifier may bring a list of signers of its own.
fn unlisted(envelope: &Envelope, change: &Change, team: &InForce) -> Option<String> {
    team.team.signers.as_ref()?;
    let signers = signed::signers(change, &team.team, &Overrides::default());
    let signed = signers.and_then(|signers| signers.of(envelope));
    let why = signed.unwrap_or_else(|error| Err(error.to_string())).err()?;
    Some(format!("`oqx verify` will not count it: {}", change.redactor().redact_str(&why)))
}

/// The hashes that are signed must be of the very content that the ledger was asked about.
fn find_again(request: &Request, report: &Report, settings: &Settings) -> Result<Change, Error> {
    let mut options = Options::default();
    options.state_dir = Some(settings.folders.state.clone());
    options.outputs.clone_from(&request.outputs);
    let change = Repository::open(&request.dir)?.change(&request.scope, &options)?;
    if report.change.before.zip(report.change.after) != Some(change.contents()) {
        return Err(Error::Refused("the change was edited meanwhile; try again".into()));
    }
    Ok(change)
}

fn unsupported(report: &Report) -> Error {
    let tripped = report.alarm.trips.iter().find(|trip| trip.is_open());
    let cause = match (tripped, report.coverage.uncovered.first(), report.reasons.first()) {
        (Some(trip), ..) => format!("the trip {} is open", trip.id),
        (None, Some(file), _) if file.code == NOT_REVIEWED => {
            format!("no review covers {}; run `oqx review` with the same scope first", file.path)
        }
        (None, Some(file), _) => format!("{} cannot be reviewed: {}", file.path, file.reason),
        (None, None, Some(reason)) => reason.message.clone(),
        (None, None, None) => {
            "the change is empty; give the scope that was reviewed, such as its branch".into()
        }
    };
    Error::Refused(format!("nothing was signed: {cause}"))
}

fn dismissed_here(report: &Report) -> impl Iterator<Item = String> {
    let findings = report.findings.iter().flat_map(|it| &it.accepted);
    let all = findings.chain(report.alarm.trips.iter().flat_map(|it| &it.accepted));
    all.filter(|it| it.origin == Origin::Person).map(|Acceptance { id, .. }| {
        format!(
            "{id} is dismissed for you alone, so `oqx verify` takes it as open. To accept it for \
             all, run this command again with `--accept {id} --reason TEXT`"
        )
    })
}

fn accepted(wish: Acceptance, report: &Report, home: Home<'_>) -> Result<Accepted, Error> {
    wish.check(Timestamp::now()).map_err(Error::Refused)?;
    let Acceptance { mut id, reason, until, .. } = wish;
    let finding = report.findings.iter().find(|finding| finding.is_called(&id));
    if finding.is_none() && !report.alarm.trips.iter().any(|trip| trip.id == id) {
        return Err(Error::Refused(format!(
            "this change has no finding or trip {id:?}; `oqx findings` lists them, and \
             --attestations brings in those of a run elsewhere"
        )));
    }
    let is_secret = finding.is_some_and(|finding| finding.source == Source::SecretScan);
    let salt = is_secret.then(|| format!("{:032x}", rand::random::<u128>()));
    if let Some(salt) = &salt {
        let veiled = home.veil(&id, &home.lineage.base, salt)?;
        id = veiled.ok_or(Error::Refused("the change's base is not a commit".into()))?;
    }
    let up_to = finding.map(|finding| finding.severity);
    let category = finding.map(|finding| finding.category);
    Ok(Accepted { repository: home.lineage, id, salt, reason, until, up_to, category })
}
