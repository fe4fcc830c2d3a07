//! Checks a reviewer's answer without a model. An answer with a fault is never accepted.

mod cite;
mod gather;
mod printed;
mod replacement;
mod rulings;
mod salvage;
#[cfg(test)]
mod tests;

use oqx_report::{Category, Severity};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

pub use cite::Mended;
pub(crate) use cite::{Accepted, Cited, check, check_unconfined, credit};
pub(crate) use gather::gather;
pub use printed::{messages, pointer_to_answer};
pub(crate) use replacement::check_replacements;
pub use rulings::{Decision, Ruling};
pub use salvage::claims_in;
pub(crate) use salvage::salvage;

pub use crate::brief::LONGEST_ANSWER;

/// How many findings one answer may hold.
pub const MOST_FINDINGS: usize = 200;
const LONGEST_TEXT: usize = 10_000;
const LONGEST_FAULT: usize = 300;
const LONGEST_PREAMBLE: usize = 1000;

/// An answer of the right shape. Its files and lines are not yet looked up.
#[derive(Debug, PartialEq, Eq)]
pub struct Answer {
    /// The change and its state, in a few sentences.
    pub summary: String,
    /// What the reviewer says is wrong.
    pub findings: Vec<Claim>,
    /// What it makes of the findings that were put to it.
    pub rulings: Vec<Ruling>,
}

/// A finding as the reviewer wrote it.
#[derive(Debug, PartialEq, Eq, Deserialize)]
pub struct Claim {
    /// How much it matters.
    pub severity: Severity,
    /// What kind of fault it is.
    #[serde(deserialize_with = "oqx_state::settings::keyword")]
    pub category: Category,
    /// The path, as the reviewer spelled it.
    pub file: String,
    /// The first line, counted from 1.
    pub line: u32,
    end_line: Option<u32>,
    /// The fault in one line.
    pub title: String,
    /// What is wrong.
    pub problem: String,
    /// What follows from it.
    pub consequence: String,
    /// How to mend it.
    pub fix: String,
    /// Code to take the place of its lines.
    #[serde(default, deserialize_with = "replacement::lenient")]
    pub replacement: Option<String>,
}

#[derive(Deserialize)]
struct Outline<'a> {
    summary: String,
    #[serde(borrow)]
    findings: Vec<&'a RawValue>,
    #[serde(default)]
    rulings: Value,
}

/// An answer with faults.
pub(crate) struct Rejected {
    pub(crate) faults: Vec<String>,
    /// How many findings it had, sound or not.
    pub(crate) claimed: usize,
}

/// Checks an answer's shape alone, and says all that is wrong with it.
pub fn parse(text: &str) -> Result<Answer, Vec<String>> {
    let (summary, findings, rulings) = read(text, Ok).map_err(|rejected| rejected.faults)?;
    Ok(Answer { summary, findings, rulings })
}

/// Reads one JSON object, bare or inside one code fence, and puts each finding through `look_up`.
fn read<T>(
    text: &str,
    look_up: impl Fn(Claim) -> Result<T, String>,
) -> Result<(String, Vec<T>, Vec<Ruling>), Rejected> {
    let Outline { summary, findings, rulings } =
        outline(text).map_err(|fault| Rejected { faults: vec![fault], claimed: 0 })?;
    let mut faults = Vec::from_iter(check_text("summary", &summary).err());
    let mut sound = Vec::new();
    for (number, finding) in (1..).zip(&findings) {
        match object(finding.get()).and_then(Claim::checked).and_then(&look_up) {
            Ok(finding) => sound.push(finding),
            Err(fault) => faults.push(format!("finding {number}: {}", shortened(&fault))),
        }
    }
    let claimed = findings.len();
    if faults.is_empty() {
        Ok((summary, sound, rulings::read(rulings)))
    } else {
        Err(Rejected { faults, claimed })
    }
}

fn outline(text: &str) -> Result<Outline<'_>, String> {
    if text.len() > LONGEST_ANSWER {
        return Err(format!("the answer is longer than {LONGEST_ANSWER} bytes"));
    }
    let outline: Outline<'_> = object(unfenced(text.trim()))
        .map_err(|fault| format!("the answer is not the JSON object asked for: {fault}"))?;
    if outline.findings.len() > MOST_FINDINGS {
        return Err(format!("there are more than {MOST_FINDINGS} findings"));
    }
    Ok(outline)
}

impl Claim {
    /// The last line.
    pub fn end_line(&self) -> u32 {
        self.end_line.unwrap_or(self.line)
    }

    fn checked(self) -> Result<Self, String> {
        if self.line == 0 || self.end_line() < self.line {
            return Err("`line` counts from 1, and `end_line` is not before it".into());
        }
        check_text("file", &self.file)?;
        check_text("title", &self.title)?;
        check_text("problem", &self.problem)?;
        check_text("consequence", &self.consequence)?;
        check_text("fix", &self.fix)?;
        Ok(self)
    }
}

/// Only the outermost pair of fences goes, since a string inside may hold more. A few words may
/// lead up to it, but none may follow: those could be about an answer that is only quoted.
fn unfenced(text: &str) -> &str {
    let leads_up = |words: &str| words.len() <= LONGEST_PREAMBLE && !words.contains(['{', '}']);
    let fenced = text.split_once("```").filter(|(before, _)| leads_up(before));
    let inside = fenced.and_then(|(_, rest)| rest.strip_suffix("```"));
    inside.map_or(text, |inside| {
        inside.trim_matches('`').trim_start_matches(char::is_alphabetic).trim()
    })
}

fn object<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T, String> {
    // serde would also fill a struct from an array.
    if !text.starts_with('{') {
        return Err("it does not begin with `{`".into());
    }
    serde_json::from_str(text).map_err(|error| shortened(&error.to_string()))
}

fn check_text(field: &str, text: &str) -> Result<(), String> {
    if text.trim().is_empty() {
        Err(format!("`{field}` is empty"))
    } else if text.len() > LONGEST_TEXT {
        Err(format!("`{field}` is longer than {LONGEST_TEXT} bytes"))
    } else {
        Ok(())
    }
}

/// A fault may quote the answer, whose author must not choose its length.
fn shortened(fault: &str) -> String {
    fault.chars().take(LONGEST_FAULT).collect()
}
