//! Adds up the findings of several answers to one brief. A later answer cannot take one back.

use std::mem;

use super::Cited;

/// Adds `later` to `found`. An earlier finding goes only where a later one takes its place.
pub(crate) fn gather(found: &mut Vec<Cited>, later: Vec<Cited>) {
    let mut earlier = mem::replace(found, later);
    // The sound ones are matched first, so that repeating one does not pass for mending another.
    earlier.sort_by_key(|cited| (cited.mended.is_some(), !cited.in_change));
    let mut is_taken = vec![false; found.len()];
    earlier.retain(|earlier| {
        let heir = (0..found.len()).find(|&at| !is_taken[at] && found[at].replaces(earlier));
        heir.inspect(|&at| is_taken[at] = true).is_none()
    });
    found.extend(earlier);
}

impl Cited {
    fn replaces(&self, earlier: &Self) -> bool {
        let (new, old) = (&self.claim, &earlier.claim);
        let supplied = earlier.mended.unwrap_or_default();
        let is_as_severe = new.severity >= old.severity || supplied.severity;
        let is_as_near = self.in_change || !earlier.in_change || supplied.line;
        let is_same_file = self.path == earlier.path;
        let overlaps = is_same_file && new.line <= old.end_line() && old.line <= new.end_line();
        let has_same_title = new.title.trim().eq_ignore_ascii_case(old.title.trim());
        let is_same_defect = match earlier.mended {
            Some(_) => overlaps || (is_same_file && has_same_title),
            // One that was asked for its cause may move to any changed line.
            None if !earlier.in_change && has_same_title => overlaps || self.in_change,
            None => overlaps && new.category == old.category,
        };
        is_as_severe && is_as_near && is_same_defect
    }
}
