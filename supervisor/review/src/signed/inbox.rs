//! The statements in files and notes. None is believed until it has been examined.

use std::collections::HashSet;
use std::path::PathBuf;
use std::thread;

use bstr::ByteSlice;
use jiff::Timestamp;
use oqx_report::statement::{Accepted, Claim, Envelope, Reliance, Review, Statement};
use oqx_report::{Acceptance, Origin};
use oqx_snapshot::Repository;
use oqx_state::settings::{Liberty, Organisation};
use oqx_state::text_file::{self, BYTE_ORDER_MARK};

use super::error::Error;
use super::home::Home;
use super::ssh::{Signed, Signer, Signers};

/// For one file, and for all notes together.
const MOST_BYTES: u64 = 256 << 20;
const MOST_LINES: usize = 100_000;

#[derive(Default)]
pub(crate) struct Inbox {
    pub(crate) entries: Vec<Entry>,
    seen: HashSet<oqx_snapshot::ContentId>,
    lines: usize,
}

/// One line.
pub(crate) struct Entry {
    /// Where it was found, for people.
    pub(crate) source: String,
    /// The commit whose note has it.
    pub(crate) noted_on: Option<String>,
    content: Option<(Envelope, Statement)>,
    /// `None` until it is examined. A line that holds no statement is refused from the start.
    pub(crate) signed: Option<Signed>,
}

impl Entry {
    /// What it claims, believed or not.
    pub(crate) fn statement(&self) -> Option<&Statement> {
        self.content.as_ref().map(|(_, statement)| statement)
    }

    pub(crate) fn review(&self) -> Option<&Review> {
        match &self.statement()?.claim {
            Claim::Review(review) => Some(review),
            Claim::Acceptance(_) => None,
        }
    }

    pub(crate) fn accepted(&self) -> Option<&Accepted> {
        match &self.statement()?.claim {
            Claim::Review(_) => None,
            Claim::Acceptance(accepted) => Some(accepted),
        }
    }

    /// Who signed it, once that is certain.
    pub(crate) fn signer(&self) -> Option<&Signer> {
        self.signed.as_ref()?.as_ref().ok()
    }

    pub(crate) fn refusal(&self) -> Option<&str> {
        self.signed.as_ref()?.as_ref().err().map(String::as_str)
    }

    fn examine(&mut self, signers: &Signers, home: &Home<'_>) -> Result<(), Error> {
        let Some((envelope, statement)) = &self.content else { return Ok(()) };
        let mut signed = signers.of(envelope)?;
        if let Ok(Signer { key, .. }) = &signed {
            let reliance = self.review().and_then(|review| review.relies_on.as_ref());
            let is_unchecked = reliance.is_some_and(|Reliance { keys, signers: list }| {
                *list != signers.digest && keys.iter().any(|other| other != key)
            });
            if let Some(refusal) = home.disowns(statement.claim.repository())? {
                signed = Err(refusal.into());
            } else if is_unchecked {
                let refusal = "it rests on statements by other keys, which it checked against \
                               another list of signers; sign again";
                signed = Err(refusal.into());
            }
        }
        self.signed = Some(signed);
        Ok(())
    }
}

impl Inbox {
    /// Reads the files, and the notes too.
    pub(crate) fn read(files: &[PathBuf], repository: &Repository) -> Result<Self, Error> {
        let mut inbox = Self::default();
        for file in files {
            let name = file.display().to_string();
            let text = text_file::read_bytes(file, MOST_BYTES);
            inbox.add(&name, None, &text.map_err(|cause| Error::in_file(&name, cause))?)?;
        }
        for note in repository.notes(MOST_BYTES)? {
            inbox.add(
                &format!("the note on {:.12}", note.commit),
                Some(&note.commit),
                &note.text,
            )?;
        }
        Ok(inbox)
    }

    fn add(&mut self, name: &str, noted_on: Option<&String>, text: &[u8]) -> Result<(), Error> {
        let text = text.strip_prefix(BYTE_ORDER_MARK.as_bytes()).unwrap_or(text);
        for (number, line) in (1..).zip(text.lines().map(<[u8]>::trim_ascii)) {
            self.lines += usize::from(!line.is_empty());
            if self.lines > MOST_LINES {
                return Err(Error::in_file(
                    name,
                    format!("there are over {MOST_LINES} statements"),
                ));
            }
            if line.is_empty() || !self.seen.insert(oqx_snapshot::ContentId::of(line)) {
                continue;
            }
            let content = Envelope::parse(line).and_then(|envelope| {
                Statement::parse(&envelope.payload).map(|statement| (envelope, statement))
            });
            self.entries.push(Entry {
                source: format!("{name}, line {number}"),
                noted_on: noted_on.cloned(),
                signed: content.as_ref().err().map(|fault| Err(fault.to_string())),
                content: content.ok(),
            });
        }
        Ok(())
    }

    /// Checks the signature and the repository of each entry that is `wanted`, on every core. Years
    /// of notes hold many that bear on nothing, and each check starts a program.
    pub(crate) fn examine(
        &mut self,
        signers: &Signers,
        home: &Home<'_>,
        wanted: impl Fn(usize, &Entry) -> bool,
    ) -> Result<(), Error> {
        let all = self.entries.iter_mut().enumerate();
        let due = all.filter(|(at, entry)| entry.signed.is_none() && wanted(*at, entry));
        let mut due: Vec<&mut Entry> = due.map(|(_, entry)| entry).collect();
        let share = due.len().div_ceil(thread::available_parallelism().map_or(1, usize::from));
        let work =
            |some: &mut [&mut Entry]| some.iter_mut().try_for_each(|it| it.examine(signers, home));
        thread::scope(|threads| {
            let shares = due.chunks_mut(share.max(1));
            let workers: Vec<_> = shares.map(|some| threads.spawn(move || work(some))).collect();
            workers.into_iter().try_for_each(|it| it.join().expect("examining does not panic"))
        })
    }

    /// The signed acceptances that hold now. Each other one is refused, with the reason.
    pub(crate) fn acceptances(
        &mut self,
        signers: &Signers,
        home: &Home<'_>,
        organisation: &Organisation,
    ) -> Result<Vec<Acceptance>, Error> {
        let now = Timestamp::now();
        self.examine(signers, home, |_, entry| {
            let Some(accepted) = entry.accepted() else { return false };
            entry.noted_on.is_none() || acceptance(accepted, "", "").holds_at(now)
        })?;
        let mut holding = Vec::new();
        for entry in &mut self.entries {
            let Some((accepted, signer)) = entry.accepted().zip(entry.signer()) else { continue };
            let id = match &accepted.salt {
                Some(salt) => home.veil(&accepted.id, &accepted.repository.base, salt)?,
                None => Some(accepted.id.clone()),
            };
            let found = id.map(|id| acceptance(accepted, &id, &signer.name));
            let found = found.ok_or("the commit that it was signed against is not here".into());
            match found.and_then(|it| permitted(it, organisation, now)) {
                Ok(acceptance) => holding.push(acceptance),
                Err(refusal) => entry.signed = Some(Err(refusal)),
            }
        }
        Ok(holding)
    }
}

fn acceptance(accepted: &Accepted, id: &str, signer: &str) -> Acceptance {
    let Accepted { reason, until, up_to, category, .. } = accepted.clone();
    Acceptance {
        id: id.into(),
        reason,
        by: signer.into(),
        until,
        up_to,
        category,
        origin: Origin::Signed,
    }
}

fn permitted(it: Acceptance, policy: &Organisation, now: Timestamp) -> Result<Acceptance, String> {
    policy.allows(Liberty::Dismissals).map_err(|reason| reason.message)?;
    if !it.holds_at(now) {
        return Err(format!("its acceptance of {} ended on {}", it.id, it.until));
    }
    it.check(now).map_err(|fault| format!("its {}", fault.trim_start_matches('-')))?;
    Ok(it)
}
