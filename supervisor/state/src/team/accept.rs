//! An `[[accept]]` table: a finding or a trip that the team lives with, for a time.

use jiff::civil::Date;
use oqx_report::Severity;
use serde::de::Error;
use serde::{Deserialize, Deserializer};

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Accept {
    #[serde(deserialize_with = "id")]
    pub id: String,
    #[serde(deserialize_with = "words")]
    pub reason: String,
    #[serde(deserialize_with = "words")]
    pub by: String,
    /// Its last day, in UTC.
    #[serde(deserialize_with = "day")]
    pub until: Date,
    /// The worst finding that it covers, since all on one line share an id. A trip needs none.
    pub up_to: Option<Severity>,
}

/// As a report or a gate prints it, with or without the brackets.
fn id<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    Ok(words(from)?.trim_matches(['[', ']']).to_lowercase())
}

fn words<'de, D: Deserializer<'de>>(from: D) -> Result<String, D::Error> {
    match String::deserialize(from)?.trim() {
        "" => Err(D::Error::custom("an acceptance's `id`, `reason` and `by` cannot be blank")),
        text => Ok(text.to_owned()),
    }
}

/// TOML's own date, or one in quotes.
fn day<'de, D: Deserializer<'de>>(from: D) -> Result<Date, D::Error> {
    let day = match toml::Value::deserialize(from)? {
        toml::Value::Datetime(moment) => moment.date.and_then(|day| day.to_string().parse().ok()),
        other => other.as_str().and_then(|text| text.trim().parse().ok()),
    };
    day.ok_or_else(|| D::Error::custom("`until` must be a date, such as 2027-03-31"))
}
