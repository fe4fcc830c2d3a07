//! Sightings on their way to the supervisor.
//!
//! A search opens every file of a tree, and waking the supervisor for each would double its cost.
//! So what cannot be urgent waits, in order, for the next tick or the next sighting that can be.

use std::io;
use std::path::{Component, Path};

use oqx_policy::boundary::Watch;

use crate::plan::Plan;
use crate::resolve::is_under;
use crate::wire::{Asked, Sighting};

const MOST_HELD: usize = 256;

pub(super) struct Post<'a, Deliver> {
    /// Nothing acts on a hint.
    holds_all: bool,
    /// The working folder, if nothing in it can be changed.
    reading_room: Option<&'a Path>,
    held: Vec<Sighting>,
    deliver: Deliver,
}

impl<'a, Deliver: FnMut(Vec<Sighting>) -> io::Result<()>> Post<'a, Deliver> {
    pub(super) fn new(plan: &'a Plan, deliver: Deliver) -> Self {
        let folder = plan.folder.real.as_path();
        let mut writable = plan.grants.iter().filter(|(_, access)| access.writes());
        let can_change =
            plan.lets_change(folder) || writable.any(|it| is_under(&it.0.real, folder));
        let is_granted = plan.grants.iter().any(|(grant, _)| is_under(folder, &grant.real));
        Self {
            holds_all: plan.watch == Some(Watch::Hints),
            reading_room: (is_granted && !can_change).then_some(folder),
            held: Vec::new(),
            deliver,
        }
    }

    pub(super) fn send(&mut self, sighting: Sighting) -> io::Result<()> {
        let may_wait = self.holds_all || self.is_routine(&sighting.asked);
        self.held.push(sighting);
        if may_wait && self.held.len() < MOST_HELD { Ok(()) } else { self.flush() }
    }

    pub(super) fn flush(&mut self) -> io::Result<()> {
        if self.held.is_empty() { Ok(()) } else { (self.deliver)(std::mem::take(&mut self.held)) }
    }

    fn is_routine(&self, asked: &Asked) -> bool {
        let (Asked::Read(path) | Asked::Inspect(path)) = asked else { return false };
        let path = Path::new(path);
        self.reading_room.is_some_and(|folder| is_under(path, folder))
            && !path.components().any(|part| part == Component::ParentDir)
    }
}
