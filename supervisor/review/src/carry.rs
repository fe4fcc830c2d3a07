//! Lets a review go on from signed statements, where no state folder outlives a run.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use oqx_report::statement::{Account, Claim, File, Noted, Reliance, Review, Statement};
use oqx_report::{Acceptance, Kind, Stamp};
use oqx_snapshot::{Change, ContentId, FileChange, FileId, Manifest, RepoPath};
use oqx_state::ledger::{Company, Edits, Matter, Member, Records, Sighting, Work};
use oqx_state::settings::Organisation;
use oqx_state::team::InForce;

use crate::signed::{self, Entry, Error, Home, Inbox, Overrides, terms};

/// So many earlier heads of the branch are compared again, so that a fix costs its own lines.
const EARLIER_HEADS: usize = 3;
const MOST_WARNINGS: usize = 5;

/// What statements by the base's signers say about one change.
#[derive(Clone, Default)]
pub(crate) struct Carried {
    pub(crate) records: Records,
    pub(crate) acceptances: Vec<Acceptance>,
    /// Redacted.
    pub(crate) warnings: Vec<String>,
    pub(crate) reliance: Option<Reliance>,
}

/// Reads `files` and the repository's notes. It blocks.
pub(crate) fn read(
    kind: Kind,
    change: &Change,
    team: &InForce,
    organisation: &Organisation,
    files: &[PathBuf],
) -> Result<Carried, Error> {
    let mut carried = Carried::default();
    if files.is_empty() && team.team.signers.is_none() {
        return Ok(carried);
    }
    let mut inbox = Inbox::read(files, change.repository())?;
    if inbox.entries.is_empty() {
        return Ok(carried);
    }
    let signers = match signed::signers(change, &team.team, &Overrides::default()) {
        // The change that mends the list must be able to get its review.
        Err(error @ (Error::NoSigners | Error::File { .. })) => {
            carried.warnings.push(format!("no statement is counted: {error}"));
            return Ok(carried);
        }
        signers => signers?,
    };
    let home = Home::of(change)?;
    carried.acceptances = inbox.acceptances(&signers, &home, organisation)?;
    carried.warnings = warnings(&inbox, change);
    let now = match kind {
        Kind::Scan => return Ok(carried),
        Kind::Review => match State::of(change) {
            // The review will refuse it too, once it has searched it for secrets.
            Err(Error::Repository(oqx_snapshot::Error::TooLarge(_))) => return Ok(carried),
            now => now?,
        },
    };
    let commits: Vec<String> = change.own_commits()?.into_iter().map(|(id, _)| id).collect();
    let bears = now.bearing(&commits);
    inbox.examine(&signers, &home, |_, entry| entry.noted_on.is_none() || bears(entry))?;

    let counts = |stamp: &Stamp| terms::flaw(stamp, organisation, team).is_none();
    let authentic =
        Vec::from_iter(inbox.entries.iter().filter(|it| it.signer().is_some() && bears(it)));
    let mut keys = BTreeSet::new();
    for entry in &authentic {
        let Some(review) = entry.review() else { continue };
        keys.extend(entry.signer().map(|signer| signer.key.clone()));
        keys.extend(review.relies_on.iter().flat_map(|it| it.keys.clone()));
        now.add_covers(review, &counts, &mut carried.records);
    }
    for statement in earlier_heads(&authentic, &commits) {
        add_edits(change, statement, &counts, &mut carried.records)?;
    }
    let reviews = Vec::from_iter(authentic.iter().filter_map(|entry| entry.review()));
    carried.records.sightings = sightings(&reviews, &counts);
    carried.reliance = (!keys.is_empty()).then_some(Reliance { keys, signers: signers.digest });
    carried.warnings = warnings(&inbox, change);
    Ok(carried)
}

/// One state of the work, with each file by the ledger's name for it and by a statement's.
struct State {
    manifest: Manifest,
    ids: HashMap<RepoPath, ContentId>,
}

impl State {
    fn of(change: &Change) -> Result<Self, Error> {
        let manifest = change.compare(&drop)?;
        let ids = change.file_ids(&manifest)?.into_iter().map(|FileId { path, id, .. }| (path, id));
        Ok(Self { ids: ids.collect(), manifest })
    }

    /// Tells, before any signature is checked, which statements could make a difference.
    fn bearing<'a>(&'a self, commits: &'a [String]) -> impl Fn(&Entry) -> bool + 'a {
        let ids = HashSet::<_>::from_iter(self.ids.values());
        let commits = HashSet::<_>::from_iter(commits);
        move |entry| {
            let Some((statement, review)) = entry.statement().zip(entry.review()) else {
                return false;
            };
            let found = review.findings.iter().chain(&review.closed).map(|it| &it.file);
            let tripped = review.trips.iter().flat_map(|trip| &trip.sites).map(|site| &site.file);
            statement.subject.commit.as_ref().is_some_and(|head| commits.contains(head))
                || review.files.iter().any(|file| ids.contains(&file.change))
                || found.chain(tripped).any(|path| self.ids.contains_key(path))
        }
    }

    /// Adds each file that the statement has as reviewed, under both its names if it has two, and
    /// returns those files.
    fn add_covers(
        &self,
        review: &Review,
        counts: &dyn Fn(&Stamp) -> bool,
        records: &mut Records,
    ) -> Vec<&FileChange> {
        let reviewed = review.files.iter().filter(|file| file.account == Account::Reviewed);
        let reviewed: HashMap<ContentId, &File> = reviewed.map(|it| (it.change, it)).collect();
        let stamps_of = |file: &FileChange| {
            let mut places = BTreeSet::new();
            for name in file.old_path.iter().chain([&file.path]) {
                places.extend(&reviewed.get(self.ids.get(name)?)?.by);
            }
            let stamps =
                Vec::from_iter(places.into_iter().map(|at: usize| review.reviews[at].clone()));
            stamps.iter().all(counts).then_some(stamps)
        };
        let mut covered = Vec::new();
        for file in &self.manifest.changes {
            if let Some((unit, stamps)) = file.unit.zip(stamps_of(file)) {
                records.covers.push((unit, stamps));
                covered.push(file);
            }
        }
        if !covered.is_empty() {
            records.companies.extend(self.company(&reviewed));
        }
        covered
    }

    /// What a statement has as reviewed, by this state's names. `None` if a file is not changed here.
    fn company(&self, reviewed: &HashMap<ContentId, &File>) -> Option<Company> {
        let mut by_name = HashMap::new();
        for file in &self.manifest.changes {
            let names = file.old_path.iter().chain([&file.path]);
            by_name.extend(names.map(|name| (ContentId::of(name.as_bytes()), (name, file))));
        }
        let member = |signed: &&File| {
            let (name, file) = *by_name.get(&signed.name?)?;
            let is_same = self.ids.get(name) == Some(&signed.change);
            Some(if is_same { Member::of(file) } else { Member::at(name.clone()) })
        };
        reviewed.values().map(member).collect()
    }
}

/// The statements of the latest commits that have one, oldest first. `commits` is newest first.
fn earlier_heads<'a>(entries: &[&'a Entry], commits: &[String]) -> Vec<&'a Statement> {
    let reviews = entries.iter().filter(|it| it.review().is_some()).filter_map(|it| it.statement());
    let by_head: HashMap<_, _> =
        reviews.filter_map(|it| Some((it.subject.commit.as_ref()?, it))).collect();
    let found = commits.iter().filter_map(|commit| by_head.get(commit).copied());
    let mut latest = Vec::from_iter(found.take(EARLIER_HEADS));
    latest.reverse();
    latest
}

/// A statement holds no code, so the edits that it covers are worked out again from its commits.
fn add_edits(
    change: &Change,
    Statement { subject, claim }: &Statement,
    counts: &dyn Fn(&Stamp) -> bool,
    records: &mut Records,
) -> Result<(), Error> {
    let (Some(head), Claim::Review(review)) = (&subject.commit, claim) else {
        return Ok(());
    };
    let (base, heads) = (&review.repository.base, std::slice::from_ref(head));
    if subject.content == change.contents().1
        || change.repository().tree_in_history(base, heads)?.is_none()
    {
        return Ok(());
    }
    let earlier = State::of(&change.earlier(base, head)?)?;
    let covered = earlier.add_covers(review, counts, records);
    records.edits.extend(covered.into_iter().filter_map(Edits::of));
    Ok(())
}

/// Newest first, as far as the order of lines tells. What was found counts whoever found it.
fn sightings(reviews: &[&Review], counts: &dyn Fn(&Stamp) -> bool) -> Vec<Sighting> {
    let seen = |matter, ruled_by| Sighting::new(matter, Work::default(), ruled_by);
    let mut raised = HashMap::<_, Vec<_>>::new();
    for Noted { id, site, .. } in reviews.iter().flat_map(|review| &review.findings) {
        raised.entry(id).or_default().extend(site.iter().map(|site| (site.unit, site.tree)));
    }
    let mut sightings = Vec::new();
    for review in reviews.iter().rev() {
        for noted in review.findings.iter().filter(|it| it.site.is_some()) {
            sightings.push(seen(Matter::Finding(noted.finding().into()), None));
        }
        for trip in &review.trips {
            sightings.push(seen(Matter::Trip(trip.tripped().into()), None));
        }
        for noted in &review.closed {
            let stamp = noted.ruled_by.map(|at| review.reviews[at].clone()).filter(|it| counts(it));
            let mut ruling = noted.finding();
            let mending = ruling.site.as_mut().and_then(|site| site.mending.as_mut());
            let Some((stamp, mending)) = stamp.zip(mending) else { continue };
            // A statement names what a ruling closes by its tree alone.
            let trees: HashSet<ContentId> = mending.closes.iter().map(|(_, tree)| *tree).collect();
            let sites = raised.get(&noted.id).into_iter().flatten();
            mending.closes = sites.filter(|(_, tree)| trees.contains(tree)).copied().collect();
            sightings.push(seen(Matter::Finding(ruling.into()), Some(stamp)));
        }
    }
    sightings
}

fn warnings(inbox: &Inbox, change: &Change) -> Vec<String> {
    let warning = |entry: &Entry| {
        let text = format!("{} is not counted: {}", entry.source, entry.refusal()?);
        Some(oqx_policy::text::excerpt(&change.redactor().redact_str(&text), 400))
    };
    inbox.entries.iter().filter_map(warning).take(MOST_WARNINGS).collect()
}
