//! Finds the lines that two versions have in common, in near linear time on any input.
//!
//! Every good diff algorithm is quadratic on some input, so one is only ever run on a window of
//! lines. Longer files are first cut at lines that each side has exactly once.

use imara_diff::{
    Algorithm, Diff, Hunk as Edit, IndentHeuristic, IndentLevel, InternedInput, Token,
};

use crate::{Cancel, Error};

/// The most lines of one side that are compared at once.
const WINDOW: usize = 1024;
/// Common lines left around an edit, so that it can slide to where it reads best.
const MARGIN: usize = 32;
/// How often a stretch that is still too long is searched for lines that it alone has once.
const DEPTH: u8 = 4;

/// A line, and its place in its file.
#[derive(Clone, Copy)]
struct Row {
    token: Token,
    at: u32,
}

/// How often a line is in the stretches at hand.
#[derive(Clone, Copy, Default)]
struct Count {
    old: u32,
    new: u32,
    /// Where it is in the old stretch.
    place: u32,
}

/// The edits that turn the old lines into the new, in order.
pub(crate) fn edits<T>(
    input: &InternedInput<T>,
    indent: &dyn Fn(Token) -> IndentLevel,
    cancel: &Cancel,
) -> Result<Vec<Edit>, Error> {
    let rows = |tokens: &[Token]| -> Vec<Row> {
        tokens.iter().zip(0..).map(|(&token, at)| Row { token, at }).collect()
    };
    let mut aligner = Aligner {
        removed: vec![false; input.before.len()],
        added: vec![false; input.after.len()],
        counts: vec![Count::default(); input.interner.num_tokens() as usize],
        indent,
        cancel,
    };
    aligner.align(&rows(&input.before), &rows(&input.after), DEPTH)?;
    Ok(aligner.edits())
}

struct Aligner<'a> {
    removed: Vec<bool>,
    added: Vec<bool>,
    /// By token.
    counts: Vec<Count>,
    indent: &'a dyn Fn(Token) -> IndentLevel,
    cancel: &'a Cancel,
}

impl Aligner<'_> {
    fn align(&mut self, old: &[Row], new: &[Row], depth: u8) -> Result<(), Error> {
        let (old, new) = if fits(old.len(), new.len()) { (old, new) } else { trimmed(old, new) };
        if fits(old.len(), new.len()) {
            let diff = self.compare(Algorithm::Histogram, old, new)?;
            self.accept(&diff, old, new);
            return Ok(());
        }
        self.count(old, new);
        let anchors = if depth == 0 { Vec::new() } else { self.anchors(new) };
        if anchors.is_empty() {
            return self.slide(old, new);
        }
        // Each piece is as long as a window allows, and ends at an anchor, which is left out.
        let mut start = (0, 0);
        let next_ones = anchors.iter().copied().skip(1).chain([(old.len(), new.len())]);
        for (&end, next) in anchors.iter().zip(next_ones) {
            if !fits(next.0 - start.0, next.1 - start.1) {
                self.align(&old[start.0..end.0], &new[start.1..end.1], depth - 1)?;
                start = (end.0 + 1, end.1 + 1);
            }
        }
        self.align(&old[start.0..], &new[start.1..], depth - 1)
    }

    fn count(&mut self, old: &[Row], new: &[Row]) {
        for row in old.iter().chain(new) {
            self.counts[row.token.0 as usize] = Count::default();
        }
        for (row, place) in old.iter().zip(0..) {
            let count = &mut self.counts[row.token.0 as usize];
            (count.old, count.place) = (count.old + 1, place);
        }
        for row in new {
            self.counts[row.token.0 as usize].new += 1;
        }
    }

    /// The longest series of lines that each stretch has once, and in the same order.
    fn anchors(&self, new: &[Row]) -> Vec<(usize, usize)> {
        // Each candidate's two places, and the candidate before it in the best series that it ends.
        let mut candidates: Vec<((usize, usize), Option<usize>)> = Vec::new();
        // For each length, the candidate that ends a series of it earliest.
        let mut ends: Vec<usize> = Vec::new();
        for (in_new, row) in new.iter().enumerate() {
            let Count { old: 1, new: 1, place } = self.counts[row.token.0 as usize] else {
                continue;
            };
            let in_old = place as usize;
            let length = ends.partition_point(|&end| candidates[end].0.0 < in_old);
            let previous = length.checked_sub(1).map(|shorter| ends[shorter]);
            match ends.get_mut(length) {
                Some(end) => *end = candidates.len(),
                None => ends.push(candidates.len()),
            }
            candidates.push(((in_old, in_new), previous));
        }
        let backwards = std::iter::successors(ends.last().copied(), |&at| candidates[at].1);
        let mut anchors: Vec<_> = backwards.map(|at| candidates[at].0).collect();
        anchors.reverse();
        anchors
    }

    /// With nothing to cut at, a window moves along both sides.
    fn slide(&mut self, old: &[Row], new: &[Row]) -> Result<(), Error> {
        // A long run of lines that only one side has would put the two out of step.
        let shared = |rows: &[Row], changed: &mut [bool]| -> Vec<Row> {
            for row in rows {
                let count = self.counts[row.token.0 as usize];
                changed[row.at as usize] = count.old == 0 || count.new == 0;
            }
            rows.iter().copied().filter(|row| !changed[row.at as usize]).collect()
        };
        let (old, new) = (shared(old, &mut self.removed), shared(new, &mut self.added));
        let (mut old, mut new) = (&old[..], &new[..]);
        while !(old.is_empty() && new.is_empty()) {
            let window = (old.len().min(WINDOW), new.len().min(WINDOW));
            let diff = self.compare(Algorithm::Myers, &old[..window.0], &new[..window.1])?;
            let done = if fits(old.len(), new.len()) { window } else { settled(&diff, window) };
            self.accept(&diff, &old[..done.0], &new[..done.1]);
            (old, new) = (&old[done.0..], &new[done.1..]);
        }
        Ok(())
    }

    fn compare(&self, algorithm: Algorithm, old: &[Row], new: &[Row]) -> Result<Diff, Error> {
        self.cancel.check()?;
        // The algorithms keep tables by token, so the window gets tokens of its own.
        let mut window = InternedInput::default();
        window.update_before(old.iter().map(|row| row.token.0));
        window.update_after(new.iter().map(|row| row.token.0));
        let mut diff = Diff::compute(algorithm, &window);
        let indent = |token| (self.indent)(Token(window.interner[token]));
        diff.postprocess_with_heuristic(&window, IndentHeuristic::new(indent));
        Ok(diff)
    }

    fn accept(&mut self, diff: &Diff, old: &[Row], new: &[Row]) {
        for (row, index) in old.iter().zip(0..) {
            self.removed[row.at as usize] = diff.is_removed(index);
        }
        for (row, index) in new.iter().zip(0..) {
            self.added[row.at as usize] = diff.is_added(index);
        }
    }

    fn edits(&self) -> Vec<Edit> {
        let run = |changed: &[bool], from: usize| {
            let length = changed[from..].iter().take_while(|&&changed| changed).count();
            from as u32..(from + length) as u32
        };
        let (mut edits, mut old, mut new) = (Vec::new(), 0, 0);
        while old <= self.removed.len() && new <= self.added.len() {
            let (before, after) = (run(&self.removed, old), run(&self.added, new));
            (old, new) = (before.end as usize + 1, after.end as usize + 1);
            if !(before.is_empty() && after.is_empty()) {
                edits.push(Edit { before, after });
            }
        }
        edits
    }
}

fn fits(old: usize, new: usize) -> bool {
    old.max(new) <= WINDOW
}

/// Both stretches without most of their common start and end.
fn trimmed<'a>(old: &'a [Row], new: &'a [Row]) -> (&'a [Row], &'a [Row]) {
    let same = |(one, other): &(&Row, &Row)| one.token == other.token;
    let start = old.iter().zip(new).take_while(same).count().saturating_sub(MARGIN);
    let (old, new) = (&old[start..], &new[start..]);
    let end =
        old.iter().rev().zip(new.iter().rev()).take_while(same).count().saturating_sub(MARGIN);
    (&old[..old.len() - end], &new[..new.len() - end])
}

/// How much of a window's result to keep. Its last edits may only be due to where the window ends,
/// so the next one starts before them, provided that this gains ground.
fn settled(diff: &Diff, window: (usize, usize)) -> (usize, usize) {
    let starts = diff.hunks().map(|edit| (edit.before.start as usize, edit.after.start as usize));
    let mut late = starts.filter(|(old, new)| old + new >= WINDOW);
    late.next().unwrap_or(window)
}

#[cfg(test)]
mod tests {
    use rand::rngs::StdRng;
    use rand::{RngExt, SeedableRng};

    use super::*;

    fn align(old: &[u32], new: &[u32], cancel: &Cancel) -> Result<Vec<Edit>, Error> {
        let mut input = InternedInput::default();
        input.update_before(old.iter().copied());
        input.update_after(new.iter().copied());
        edits(&input, &|_| IndentLevel::for_ascii_line(*b"x", 8), cancel)
    }

    /// How many lines the edits add and remove, after checking that they give the new side.
    fn cost(old: &[u32], new: &[u32]) -> usize {
        let (mut made, mut kept_from, mut cost) = (Vec::<u32>::new(), 0, 0);
        for Edit { before, after } in align(old, new, &Cancel::default()).unwrap() {
            made.extend(&old[kept_from..before.start as usize]);
            assert_eq!(made.len(), after.start as usize);
            made.extend(&new[after.start as usize..after.end as usize]);
            kept_from = before.end as usize;
            cost += before.len() + after.len();
        }
        made.extend(&old[kept_from..]);
        assert!(made == new);
        cost
    }

    #[test]
    fn edits_of_long_files_give_the_new_side_and_stay_small() {
        let mut random = StdRng::seed_from_u64(11);
        for distinct in [1, 2, 5, 60, 700, 5_000, u32::MAX] {
            for _ in 0..6 {
                let length = random.random_range(0..9_000);
                let old: Vec<u32> = (0..length).map(|_| random.random_range(0..distinct)).collect();
                let (mut new, mut made) = (old.clone(), 0);
                for _ in 0..random.random_range(0..12) {
                    let at = random.random_range(0..=new.len());
                    let gone = random.random_range(0..40).min(new.len() - at);
                    let come = random.random_range(0..40);
                    new.splice(at..at + gone, (0..come).map(|_| random.random_range(0..distinct)));
                    made += gone + come;
                }
                let cost = cost(&old, &new);
                assert!(cost <= 2 * made, "{cost} lines for {made}, of {distinct} distinct ones");
            }
        }
    }

    #[test]
    fn hostile_shapes_get_the_edits_that_were_made() {
        let old: Vec<u32> = (0..20_000).collect();
        let alternate: Vec<u32> = old.iter().map(|line| line + line % 2 * 100_000).collect();
        assert_eq!(cost(&old, &alternate), 20_000);
        let reversed: Vec<u32> = old.iter().rev().copied().collect();
        assert_eq!(cost(&old, &reversed), 2 * 19_999);
        assert_eq!(cost(&old, &[&old[3_000..], &old[..3_000]].concat()), 6_000);
        let repeated: Vec<u32> = old.iter().map(|line| line % 50).collect();
        let novel: Vec<u32> = (100..3_100).collect();
        assert_eq!(cost(&repeated, &[&novel[..], &repeated, &novel].concat()), 6_000);
    }

    #[test]
    fn a_cancelled_comparison_ends() {
        let cancel = Cancel::default();
        cancel.cancel();
        assert!(matches!(align(&[1], &[2], &cancel), Err(Error::Cancelled)));
    }
}
