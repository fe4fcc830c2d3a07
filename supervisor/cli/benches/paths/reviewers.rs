//! A review by each agent, beside the same agent given the diff with no oqx. The model answers at
//! once, so the ratio is the worst that a user can meet.

use std::process::Command;

use crate::race::{Race, lap};
use crate::subject::Subject;
use crate::support::{Agent, Model, Turn, World};

pub(crate) const REVIEW: &str = "oqx review --no-cache --format json";
pub(crate) const PASSED: &str = r#""verdict": "passed""#;
/// From [`Turn::pass`].
const ANSWER: &str = "Nothing is wrong.";

pub(crate) fn review(race: &Race, subject: &Subject) {
    let model = Model::start([Turn::pass().repeat()]);
    let diff = subject.world.repo().git(["diff", "--cached"]);
    for agent in Agent::BOTH {
        let mut reviewers = vec![agent.name()];
        reviewers.extend((agent == Agent::Claude).then_some("builtin"));
        let rows = Vec::from_iter(reviewers.iter().map(|name| format!("review by {name}")));
        if !rows.iter().any(|row| race.wants(row)) {
            continue;
        }
        let world = World::new().with_agent(agent, &model);
        let in_the_clone = |mut command: Command| {
            command.current_dir(subject.world.path("repo"));
            command
        };
        let review = |reviewer: &str| {
            let mut command = in_the_clone(world.oqx());
            command.args(REVIEW.split(' ').skip(1)).args(["--reviewer", reviewer]);
            lap(command, "", PASSED)
        };
        let peer = lap(in_the_clone(bare(agent, &world, &model)), &diff, ANSWER);
        let laps = rows.iter().zip(reviewers).map(|(row, name)| (row.as_str(), review(name)));
        race.run((&format!("bare {}", agent.name()), peer), laps);
    }
}

/// The agent, reading its task from standard input.
fn bare(agent: Agent, world: &World, model: &Model) -> Command {
    let mut command = world.command(agent.name());
    match agent {
        Agent::Claude => command.args(["--print", "--tools=Read,Grep,Glob", "--safe-mode"]),
        Agent::Codex => {
            let settings = include_str!("../../../agents/src/codex/config.toml");
            let table = "[model_providers.oqx]\n";
            let filled =
                format!("{table}base_url = '{}/v1'\nenv_key = 'CODEX_API_KEY'\n", model.url());
            world.write("home/.codex/config.toml", settings.replace(table, &filled));
            command.args(["exec", "--ephemeral", "-"])
        }
    };
    command
}
