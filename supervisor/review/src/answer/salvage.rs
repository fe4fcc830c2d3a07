//! Takes the findings out of an answer that was not accepted, so that no fault can lose one.

use std::fmt;

use oqx_report::{Category, Severity};
use oqx_snapshot::Manifest;
use oqx_state::settings::keyword;
use serde::Deserializer as _;
use serde::de::{MapAccess, Visitor};
use serde_json::{Deserializer, Map, Value};

use super::cite::{Cited, Mended, Target};
use super::{Claim, LONGEST_ANSWER, LONGEST_TEXT, MOST_FINDINGS};

const UNSTATED: &str = "(The reviewer did not say.)";

/// The sound findings in any text, and the faulty ones that are about a changed file. Worst first.
pub(crate) fn salvage(text: &str, manifest: &Manifest) -> Vec<Cited> {
    let placed = claims_in(text).into_iter().map(|(claim, mended)| place(claim, mended, manifest));
    placed.flatten().collect()
}

/// Each object in `text` that names a file, as a claim, and what had to be supplied to make it one.
/// Worst first, and no more than an answer may hold.
pub fn claims_in(text: &str) -> Vec<(Claim, Option<Mended>)> {
    let text = &text[..text.floor_char_boundary(LONGEST_ANSWER)];
    let mut claims = Vec::new();
    // Every brace is tried, since whatever stands around a finding may be broken. The parser's limit
    // on depth bounds how often a byte is read.
    for (start, _) in text.match_indices('{') {
        let mut fields = Map::new();
        _ = Deserializer::from_str(&text[start..]).deserialize_map(Fields(&mut fields));
        claims.extend(claim_of(fields));
    }
    claims.sort_by_key(|(claim, _)| std::cmp::Reverse(claim.severity));
    claims.truncate(MOST_FINDINGS);
    claims
}

/// Keeps an object's fields as far as they can be read: it may be cut off, or hold a stray quote.
struct Fields<'a>(&'a mut Map<String, Value>);

impl<'de> Visitor<'de> for Fields<'_> {
    type Value = ();

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        while let Some((name, value)) = object.next_entry()? {
            self.0.insert(name, value);
        }
        Ok(())
    }
}

fn claim_of(fields: Map<String, Value>) -> Option<(Claim, Option<Mended>)> {
    let text = |name: &str| {
        let text = fields.get(name)?.as_str().filter(|text| !text.trim().is_empty())?;
        Some(text[..text.floor_char_boundary(LONGEST_TEXT)].to_owned())
    };
    let file = text("file").or_else(|| text("path"))?;
    // An object such as a tool's arguments names a file too, and claims nothing.
    ["severity", "title", "problem"].iter().find(|name| fields.contains_key(**name))?;
    let sound = serde_json::from_value(fields.clone().into()).ok();
    if let Some(claim) = sound.and_then(|claim| Claim::checked(claim).ok()) {
        return Some((claim, None));
    }
    let number = |name: &str| {
        let value = fields.get(name)?;
        let digits = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().into());
        digits.parse::<u32>().ok().filter(|number| *number > 0)
    };
    let severity = text("severity").and_then(|word| word.parse().ok());
    let line = number("line");
    let category = fields.get("category").and_then(|word| keyword(word).ok());
    let prose = |name: &str| text(name).unwrap_or_else(|| UNSTATED.into());
    let claim = Claim {
        // A severity that cannot be read must not be the reason for a pass.
        severity: severity.unwrap_or(Severity::High),
        category: category.unwrap_or(Category::Bug),
        file,
        line: line.unwrap_or(1),
        end_line: number("end_line").filter(|end| line.is_some_and(|line| line <= *end)),
        title: prose("title"),
        problem: prose("problem"),
        consequence: prose("consequence"),
        fix: prose("fix"),
        replacement: None,
    };
    Some((claim, Some(Mended { severity: severity.is_none(), line: line.is_none() })))
}

fn place(mut claim: Claim, mut mended: Option<Mended>, manifest: &Manifest) -> Option<Cited> {
    let target = Target::named(&claim.file, manifest).or_else(|| {
        mended.get_or_insert_default();
        likely(&claim.file, manifest)
    })?;
    if claim.end_line() > target.last_line {
        mended.get_or_insert_default().line |= claim.line > target.last_line;
        claim.line = claim.line.min(target.last_line);
        claim.end_line = Some(target.last_line);
    }
    if mended.is_some() && target.change.is_none() {
        return None;
    }
    let cited = target.cite(claim);
    // With no usable line, it may be about any line of the file.
    let in_change = cited.in_change || mended.is_some_and(|mended| mended.line);
    Some(Cited { in_change, mended, ..cited })
}

/// The changed file that a path means which is absolute, too short, or has a line number on it.
fn likely<'a>(name: &str, manifest: &'a Manifest) -> Option<Target<'a>> {
    let name = name.trim().trim_end_matches(|it: char| it.is_ascii_digit() || ":-".contains(it));
    let name = format!("/{}", name.replace('\\', "/").to_lowercase());
    let shared_end = |path: &&_| {
        let path = format!("/{path}").to_lowercase();
        let is_meant = name.ends_with(&path) || path.ends_with(&name);
        is_meant.then(|| path.len().min(name.len()))
    };
    let paths = manifest.changes.iter().map(|change| &change.path);
    Target::at(paths.filter(|path| shared_end(path).is_some()).max_by_key(shared_end)?, manifest)
}
