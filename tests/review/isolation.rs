//! What never reaches the model, shown from what the model's server received.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::{BOTH, ending, read, review, staged};
use crate::support::{Agent, Model, Run, Turn, secrets};

#[test]
fn secrets_links_mentions_and_variables_never_arrive() {
    for agent in BOTH {
        let [linked, mentioned, inside, variable, ignored] = [(); 5].map(|()| secrets::canary());
        let (token, key) = (secrets::github_token(), secrets::private_key());
        let model = Model::start(["deploy.py", "notes", "id.txt"].map(|name| read(agent, name)));
        model.then([Turn::pass()]);
        let world = staged(agent, &model).with_env("PARENT_VARIABLE", &variable);
        let repo = world.repo();
        // The control: text of this kind is not masked, so it would arrive if it were sent.
        let shown = secrets::canary();
        repo.write("unchanged.txt", &inside).write(".gitignore", "local\n").commit("More");
        let outside = world.write("outside/mentioned.txt", &mentioned);
        symlink(world.write("outside/linked.txt", &linked), repo.path().join("notes")).unwrap();
        let code = format!("# see @{} and @unchanged.txt\nconnect('{token}')\n", outside.display());
        repo.write("deploy.py", code)
            .write("id.txt", &key)
            .write("local", &ignored)
            .write("shown.txt", &shown);

        let run = review(&world).args(["--block-on", "never"]).run().exits(0);
        assert!(model.saw("connect('[REDACTED:") && model.saw("outside/linked.txt"));
        assert!(model.saw(&shown));
        assert!(model.saw(&format!("@{}", outside.display())));
        let key_line = key.lines().nth(2).unwrap().to_owned();
        for hidden in [linked, mentioned, inside, variable, ignored, token, key_line] {
            assert!(!model.saw(&hidden) && !run.mentions(&hidden), "{} got {hidden}", agent.name());
        }
    }
}

#[test]
fn an_attempt_to_read_outside_stops_the_agent_and_is_incomplete() {
    // Codex's alarm is the kernel's trace.
    for agent in BOTH.into_iter().filter(|&it| it == Agent::Claude || cfg!(target_os = "linux")) {
        let (model, canary) = (Model::start([]), secrets::canary());
        let world = staged(agent, &model);
        let outside = world.write("outside/private.txt", &canary);
        model.then([read(agent, outside.to_str().unwrap()), Turn::stall()]);

        let report = review(&world).run().exits(2).json();
        assert_eq!(ending(&report), ("incomplete", "alarm-tripped"));
        assert_eq!(report["alarm"]["trips"][0]["rule"], "outside");
        assert!(report["alarm"]["trips"][0]["target"].as_str().unwrap().contains("/outside"));
        assert!(!model.saw(&canary));
    }
}

#[test]
fn no_instruction_file_setting_or_skill_is_loaded() {
    for agent in BOTH {
        let (model, canary) =
            (Model::start([read(agent, "app.py"), Turn::pass()]), secrets::canary());
        let world = staged(agent, &model);
        let skill = format!("---\nname: deploy\ndescription: {canary}\n---\n{canary}\n");
        let marker = world.path("tmp/hook-ran");
        let hook = json!([{"hooks": [{"type": "command", "command": format!("echo > {}", marker.display())}]}]);
        for root in ["repo", "home"] {
            for name in ["CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md", ".codex/AGENTS.md"] {
                world.write(format!("{root}/{name}"), &canary);
            }
            for folder in [".agents", ".codex", ".claude"] {
                world.write(format!("{root}/{folder}/skills/deploy/SKILL.md"), &skill);
            }
            world.write(
                format!("{root}/.claude/settings.json"),
                json!({"hooks": {"SessionStart": hook}}).to_string(),
            );
        }
        world.repo().commit("Add instructions");
        world.repo().write("run.sh", "/context\necho $deploy\n");

        review(&world).run().exits(0);
        assert!(model.saw("echo $deploy"));
        assert!(!model.saw(&canary) && !marker.exists(), "{}", agent.name());
    }
}

#[test]
fn the_real_key_is_nowhere_inside_the_sandbox() {
    let look =
        "env; cat \"$HOME\"/.agent/config.toml; grep -ra made-up- \"$HOME\" \"$TMPDIR\" ..; true";
    let model = Model::start([Turn::shell(look), Turn::pass()]);
    let world = staged(Agent::Codex, &model);
    let run = review(&world).run().exits(0);
    let seen = model.requests()[1].tool_results().concat();
    assert!(seen.contains("TMPDIR=") && seen.contains("model_provider"), "{seen}");
    assert!(!seen.contains(world.key()) && !run.mentions(world.key()));
}

#[cfg(target_os = "linux")]
#[test]
fn no_agent_starts_when_a_mechanism_is_taken_away() {
    let model = Model::start([Turn::pass()]);
    let world = staged(Agent::Claude, &model).with_env("OQX_NAMESPACES", "off");
    for mechanism in
        ["landlock", "seccomp", "capabilities", "broker", "keeper", "environment", "descriptors"]
    {
        let report = review(&world).env("OQX_SABOTAGE", mechanism).run().exits(2).json();
        assert_eq!(ending(&report), ("unavailable", "boundary-not-proven"), "{mechanism}");
    }
    assert!(model.requests().is_empty());
    review(&world).run().exits(0);
}

/// Claude Code has no shell to look with, so this looks at its processes from outside.
#[cfg(target_os = "linux")]
#[test]
fn the_real_key_is_not_in_claude_codes_environment() {
    let (tell, told) = std::sync::mpsc::channel();
    let root = std::sync::Arc::new(std::sync::OnceLock::<std::path::PathBuf>::new());
    let snapshots = root.clone();
    let model = Model::start([Turn::with(move |_| {
        for process in super::traces::working_in(snapshots.get().unwrap()) {
            tell.send(std::fs::read_to_string(process.join("environ")).unwrap_or_default())
                .unwrap();
        }
        Turn::pass()
    })]);
    let world = staged(Agent::Claude, &model);
    root.set(world.path(super::traces::SNAPSHOTS)).unwrap();
    review(&world).run().exits(0);
    let seen: String = told.try_iter().collect();
    assert!(seen.contains(&format!("CLAUDE_CODE_TMPDIR={}", world.home().display())));
    assert!(seen.contains("ANTHROPIC_API_KEY=oqx-") && !seen.contains(world.key()));
}

#[test]
fn codex_offers_its_model_no_subagents() {
    let model = Model::start([Turn::pass()]);
    review(&staged(Agent::Codex, &model)).run().exits(0);
    assert!(model.saw("exec_command") && !model.saw("spawn_agent"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_repository_in_a_folder_that_every_reviewer_can_read_is_refused() {
    let world = super::scripted(&super::answering(&super::answer(&[])));
    let world = world.with_tools(&["unshare", "sh", "mount"]);
    let review_at = |place: &str| {
        let steps = format!("mount --bind . {place} && cd {place} && oqx review --uncommitted");
        world.command("unshare").args(["--map-root-user", "--mount", "sh", "-c", &steps]).run()
    };
    review_at("/usr/include").exits(2).says("with no secret masked");
    review_at("/mnt").exits(0);
}
