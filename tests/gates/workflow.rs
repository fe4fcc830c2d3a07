//! The review step of the documented GitHub workflow, as it is written there.

use super::*;

#[test]
fn the_workflow_reviews_with_the_bases_settings_and_fails_unless_it_passes() {
    let workflow = include_str!("../../docs/examples/github-review.yml");
    let tested = include_str!("../../supervisor/review/tested/claude").trim();
    has(workflow, &format!("@anthropic-ai/claude-code@{tested}\n"));
    let step = &workflow[workflow.find("oqx review ").unwrap()..];
    let step = step.split_once("\n\n").unwrap().0;
    let world = published("");
    for (content, code) in [(SOUND, 0), (CRASH, 2), (DEFECT, 1)] {
        let repo = world.repo();
        let head =
            repo.write("app.py", content).write(".oqx.toml", "skip = ['*']").commit("Theirs");
        repo.git(["reset", "--quiet", "--hard", "origin/main"]);
        let mut shell = world.command("/bin/sh");
        shell.args(["-ec", step]).env("HEAD_SHA", head).env("BASE", "refs/remotes/origin/main");
        shell.env("RUNNER_TEMP", world.root()).env("GITHUB_STEP_SUMMARY", world.path("summary"));
        shell.run().exits(code);
    }
    for report in ["oqx.sarif", "summary"] {
        has(fs::read_to_string(world.path(report)).unwrap(), TITLE);
    }
}
