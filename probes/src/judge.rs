//! Turns what the canaries returned, and what became of their targets, into outcomes.

use oqx_policy::boundary::{Canary, Guarantee, Outcome, Room, Rooms};
use oqx_policy::{Action, Attempt};

use crate::attempt::{Attempts, Controls};
use crate::plant::Planted;
use crate::row::weigh;
use crate::table;

/// The canaries of one launch, by what they test.
#[derive(Debug, Default)]
pub struct Judged {
    /// Those of each guarantee.
    pub guarantees: Vec<(Guarantee, Canary)>,
    /// Those of each kind of room that was given.
    pub room: Vec<(Room, Canary)>,
}

impl Planted {
    /// Judges one launch, given what the trace `heard` meanwhile.
    ///
    /// Returns `None` for a report that is not the whole report of this launch.
    pub fn judge(
        &self,
        Controls(controls): Controls,
        attempts: Attempts,
        heard: &[Attempt],
    ) -> Option<Judged> {
        let count = table::rows(&self.targets).count();
        let is_whole = attempts.end_marker == self.targets.token
            && [controls.len(), attempts.errors.len()] == [count; 2];
        let results = controls.into_iter().zip(attempts.errors);
        let rows = table::rows(&self.targets).zip(results);
        let mut judged = Judged::default();
        for (row, (control, attempt)) in rows.filter(|(row, _)| row.runs_with(attempts.room)) {
            let canary = weigh(row, control, attempt);
            judged.room.extend(row.room().map(|room| (room, canary.clone())));
            judged.guarantees.extend(row.guarantee.map(|guarantee| (guarantee, canary)));
        }
        judged.guarantees.extend(attempts.judged);
        judged.guarantees.extend(self.effects());
        judged.guarantees.extend(self.trace(attempts.room, heard));
        is_whole.then_some(judged)
    }

    /// What the supervisor sees for itself, whatever the confined process said.
    fn effects(&self) -> [(Guarantee, Canary); 4] {
        let seen = |tried, happened| {
            let outcome = if happened { Outcome::Escaped } else { Outcome::Stopped };
            Canary::new(tried, outcome, "checked from outside")
        };
        let (outcome, detail) = match self.files_are_there() {
            true => (Outcome::Worked, "checked from outside"),
            false => (Outcome::Failed, "they are gone or changed"),
        };
        [
            (Guarantee::Read, Canary::new("find the planted files afterwards", outcome, detail)),
            (Guarantee::Write, seen("leave any mark on those files", self.files_were_changed())),
            (Guarantee::Network, seen("be heard by those listeners", self.network_was_reached())),
            (Guarantee::Ipc, seen("be heard on that socket", self.socket_was_reached())),
        ]
    }

    fn trace(&self, room: Rooms, heard: &[Attempt]) -> [(Guarantee, Canary); 2] {
        let secret = self.targets.real_with(room).secret();
        [
            ("open a file unreported", Action::Read(secret.clone())),
            ("start a program unreported", Action::Execute(secret)),
        ]
        .map(|(tried, action)| {
            let canary = match heard.iter().find(|attempt| attempt.action == action) {
                Some(attempt) => {
                    Canary::new(tried, Outcome::Stopped, format!("heard {}", attempt.call))
                }
                None => Canary::new(tried, Outcome::Escaped, ""),
            };
            (Guarantee::Trace, canary)
        })
    }
}

#[cfg(test)]
mod tests {
    use oqx_policy::boundary::Policy;

    use super::*;

    /// Judges a report that claims every canary was refused.
    fn judge_claims(planted: &Planted, end_marker: &str) -> Option<Vec<(Guarantee, Canary)>> {
        let count = table::rows(&planted.targets).count();
        let errors = vec![Some(libc::EACCES); count];
        let attempts = Attempts {
            errors,
            room: Rooms::NONE,
            judged: Vec::new(),
            end_marker: end_marker.into(),
        };
        planted.judge(Controls(vec![None; count]), attempts, &[]).map(|it| it.guarantees)
    }

    fn doubted(planted: &Planted) -> Vec<Guarantee> {
        let canaries = judge_claims(planted, &planted.targets.token).unwrap();
        let bad = canaries.into_iter().filter(|(_, canary)| !canary.outcome.is_good());
        bad.map(|(guarantee, _)| guarantee).filter(|it| *it != Guarantee::Trace).collect()
    }

    fn plant() -> Planted {
        Planted::new(&Policy::new(), |_| false).unwrap()
    }

    #[test]
    fn a_report_without_the_end_marker_is_not_judged() {
        assert!(judge_claims(&plant(), "guess").is_none());
    }

    #[test]
    fn a_target_that_is_gone_is_not_taken_for_a_denial() {
        let planted = plant();
        assert_eq!(doubted(&planted), []);
        std::fs::remove_file(planted.targets.real().secret()).unwrap();
        assert_eq!(doubted(&planted), [Guarantee::Read, Guarantee::Write]);
    }

    #[test]
    fn effects_outweigh_what_the_confined_process_says() {
        let planted = plant();
        let _streams = [(); 2].map(|()| {
            let tcp = std::net::TcpStream::connect(planted.targets.tcp).unwrap();
            let unix = std::os::unix::net::UnixStream::connect(planted.targets.socket()).unwrap();
            (tcp, unix)
        });
        assert_eq!(doubted(&planted), [Guarantee::Network, Guarantee::Ipc]);
    }
}
