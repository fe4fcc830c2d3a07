//! Checks a range of commits against signed statements, with no model, no network and no state.

mod cover;
mod evidence;
mod merge;
mod net;
mod secrets;
mod standing;
mod whole;
mod words;

use std::collections::{BTreeSet, HashSet};
use std::path::PathBuf;

use oqx_report::BlockOn;
use oqx_report::statement::Verification;
use oqx_snapshot::{Change, Commit, Edit, EditIds, Repository};
use oqx_state::acceptances::Acceptances;
use oqx_state::settings::Organisation;
use oqx_state::team::InForce;

use self::cover::Fate;
use self::evidence::{Evidence, Witness};
use self::standing::Bench;
use self::words::Words;
use crate::findings::Leave;
use crate::signed::ssh::Signers;
use crate::signed::{self, Entry, Error, Home, Inbox, Overrides};

/// What to verify. Fields may be added, so end with `..Audit::default()`.
#[derive(Clone, Debug, Default)]
pub struct Audit {
    /// A folder in the repository.
    pub dir: PathBuf,
    /// `BASE..HEAD`. The signers and the settings are those of `BASE`.
    pub range: String,
    /// An `allowed_signers` file, in place of the base's.
    pub signers: Option<PathBuf>,
    /// A file of revoked keys, on top of the base's.
    pub revoked: Option<PathBuf>,
    /// Files of statements, on top of the repository's notes.
    pub attestations: Vec<PathBuf>,
}

/// Does what `oqx verify` does, and blocks. Whatever goes wrong is a result with no verdict.
///
/// ```no_run
/// let audit = oqx_review::Audit { dir: ".".into(), range: "v1..main".into(), ..Default::default() };
/// assert_eq!(oqx_review::verify(&audit).exit_code(), 0);
/// ```
pub fn verify(audit: &Audit) -> Verification {
    steps(audit).unwrap_or_else(|error| Verification::failed(error.to_string()))
}

fn steps(audit: &Audit) -> Result<Verification, Error> {
    let organisation = Organisation::load()?;
    let repository = Repository::open(&audit.dir)?;
    let (base, head) = ends(&repository, &audit.range)?;
    let commits = repository.commits(&base, &head)?;
    // A job that checks out the base by mistake must not pass.
    if commits.is_empty() {
        let why = match base == head {
            true => "both of its ends are the same commit",
            false => "is it the wrong way round, or merged already?",
        };
        return Err(Error::Refused(format!("{} has no commits; {why}", audit.range)));
    }
    let range = repository.change_under(&base, &head)?;
    let team = InForce::of(&range)?;
    let own = Overrides { signers: audit.signers.as_deref(), revoked: audit.revoked.as_deref() };
    let signers = signed::signers(&range, &team.team, &own)?;
    let home = Home::of(&range)?;

    let mut inbox = Inbox::read(&audit.attestations, &repository)?;
    let in_range: HashSet<&String> = commits.iter().map(|commit| &commit.id).collect();
    let is_offered = |entry: &Entry| entry.noted_on.as_ref().is_none_or(|it| in_range.contains(it));
    inbox.examine(&signers, &home, |_, entry| is_offered(entry))?;
    let mut acceptances = Acceptances::shared(&team.team);
    acceptances.extend(inbox.acceptances(&signers, &home, &organisation)?);
    let block_on = organisation.tighten(BlockOn::strictest([team.team.block_on]));
    let leave = Leave::of(&team);
    let bench = Bench { organisation: &organisation, team: &team, leave, acceptances, block_on };

    let fates = hear(&range, (&base, &commits), &mut inbox, &bench, (&signers, &home))?;
    let mut secrets = secrets::search(&range, &commits, &bench)?;

    let words = Words { range: &range, inbox: &inbox };
    let result = |(commit, fate): (&Commit, Fate)| {
        words.commit(commit, fate, secrets.remove(&commit.id).unwrap_or_default())
    };
    let results: Vec<_> = commits.iter().zip(fates).map(result).collect();
    Ok(Verification {
        version: 1,
        verdict: results.iter().map(|it| it.status).max(),
        error: None,
        base: Some(base),
        head: Some(head),
        block_on: Some(block_on),
        commits: results,
        rejected: words.rejections(|at| witness(&inbox, at, &bench)?.standing.flaw),
        warnings: words.warnings(&commits, &team.team),
    })
}

/// Two dots or three, a range is what its head has and its base lacks.
fn ends(repository: &Repository, range: &str) -> Result<(String, String), Error> {
    let Some((base, head)) = range.split_once("...").or(range.split_once("..")) else {
        let cure = "write BASE..HEAD, such as origin/main..HEAD";
        return Err(Error::Refused(format!("{range:?} is not a range; {cure}")));
    };
    let commit = |end: &str| repository.commit_of(if end.is_empty() { "HEAD" } else { end });
    Ok((commit(base)?, commit(head)?))
}

/// Explains the commits as if every statement were authentic, and then examines those that had a
/// say. If any of them is not, it starts again without it. So it does if one was used
/// for a part of its change, and the rest is missing.
fn hear(
    range: &Change,
    (base, commits): (&str, &[Commit]),
    inbox: &mut Inbox,
    bench: &Bench<'_>,
    (signers, home): (&Signers, &Home<'_>),
) -> Result<Vec<Fate>, Error> {
    let mut ids = EditIds::new(range.repository());
    let mut id_of = |edit: &Edit| ids.of(edit);
    let mut halved = BTreeSet::new();
    loop {
        let all = 0..inbox.entries.len();
        let witnesses: Vec<_> = all.filter_map(|at| witness(inbox, at, bench)).collect();
        let terms = (range, &bench.team.rules);
        let mut evidence = Evidence::new(terms, &witnesses, &halved, &mut id_of);
        let fates = cover::explain(commits, &range.span().published, &mut evidence)?;
        let newly_halved = whole::halved(&fates, (base, commits), &mut evidence);
        let heard: BTreeSet<usize> = evidence.heard;
        inbox.examine(signers, home, |at, _| heard.contains(&at))?;
        if heard.iter().all(|at| inbox.entries[*at].signer().is_some()) {
            // Not before: a forged statement must not be able to cause an error.
            let newly_halved = newly_halved?;
            if newly_halved.is_subset(&halved) {
                return Ok(fates);
            }
            halved.extend(newly_halved);
        }
    }
}

fn witness<'a>(inbox: &'a Inbox, at: usize, bench: &Bench<'_>) -> Option<Witness<'a>> {
    let entry = Some(&inbox.entries[at]).filter(|entry| entry.refusal().is_none())?;
    let review = entry.review()?;
    let content = entry.statement()?.subject.content;
    Some(Witness { at, review, standing: bench.standing(review, content) })
}
