//! Somebody's word that one finding or one trip is not to stop the work.

use std::fmt;

use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::{Category, Finding, Severity};

const LONGEST_TERM: SignedDuration = SignedDuration::from_hours(366 * 24);
const LONGEST_REASON: usize = 1000;

/// A decision to live with one finding or one trip, for a time.
///
/// Its text is its author's, and is not escaped.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Acceptance {
    /// The id of the finding or the trip, as every report and gate gives it.
    pub id: String,
    /// Why it is accepted.
    pub reason: String,
    /// Who accepted it.
    pub by: String,
    /// The last day on which it counts, in UTC.
    pub until: Date,
    /// The worst that it covers, since the findings on one line share an id. A trip needs none.
    #[serde(default)]
    pub up_to: Option<Severity>,
    /// What kind of finding it was, where that is known.
    #[serde(default)]
    pub category: Option<Category>,
    /// Where it is recorded, and so whom it binds.
    pub origin: Origin,
}

/// Where an [`Acceptance`] is recorded.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// By `oqx dismiss`, in one person's state folder. It proves nothing to anyone else.
    Person,
    /// Under `[[accept]]` in the team's published settings.
    Team,
    /// In a statement by one of the team's signers.
    Signed,
}

impl Acceptance {
    /// Whether its last day is not over at that moment.
    pub fn holds_at(&self, moment: Timestamp) -> bool {
        TimeZone::UTC.to_datetime(moment).date() <= self.until
    }

    /// Whether the finding is no worse than what was accepted. Whoever accepts a slow loop has not
    /// accepted a way in for an attacker on the same line.
    pub fn covers(&self, finding: &Finding) -> bool {
        let was_other = self.category.is_some_and(|category| category != Category::Security);
        let is_graver = was_other && finding.category == Category::Security;
        self.up_to >= Some(finding.severity) && !is_graver
    }

    /// Whether it may be made at this moment. The error names the flag to mend.
    pub fn check(&self, now: Timestamp) -> Result<(), String> {
        Self::check_reason(&self.reason)?;
        if !self.holds_at(now) {
            return Err(format!("--until {} is in the past", self.until));
        }
        match now.checked_add(LONGEST_TERM) {
            Ok(later) if !self.holds_at(later) => Ok(()),
            Ok(_) | Err(_) => Err(format!("--until {} is more than a year away", self.until)),
        }
    }

    /// Whether a text will do as the reason for overruling oqx.
    pub fn check_reason(reason: &str) -> Result<(), String> {
        match reason.trim().chars().count() {
            0 => Err("--reason must say why".into()),
            1..=LONGEST_REASON => Ok(()),
            _ => Err(format!("--reason is over {LONGEST_REASON} characters")),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Person => "a personal dismissal",
            Self::Team => ".oqx.toml",
            Self::Signed => "a signed statement",
        })
    }
}
