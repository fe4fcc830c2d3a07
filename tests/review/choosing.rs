//! Finding a reviewer, and saying why one cannot start.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use serde_json::json;

use super::{BOTH, change, ending, read, review, staged};
use crate::support::{Agent, Model, Run, Turn, World};

/// Puts a shell script on `PATH` in place of the agent.
fn install(world: &World, agent: Agent, script: &str) {
    let name = format!("bin/{}", agent.name());
    fs::remove_file(world.path(&name)).unwrap();
    let path = world.write(name, format!("#!/bin/sh\n{script}\n"));
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn an_agent_is_found_behind_a_wrapper_that_forks() {
    for agent in BOTH {
        let model = Model::start([read(agent, "app.py"), Turn::pass()]);
        let world = staged(agent, &model);
        install(&world, agent, &format!("\"{}\" \"$@\"\nexit $?", agent.program().display()));
        assert_eq!(review(&world).run().exits(0).json()["reviewer"]["name"], agent.name());
    }
}

#[test]
fn a_wrapper_that_chooses_the_endpoint_is_not_passed_over() {
    let model = Model::start([]);
    let world = staged(Agent::Claude, &model);
    let program = Agent::Claude.program();
    for (first, flags, named) in [
        ("export ANTHROPIC_BASE_URL=http://127.0.0.1:1", "", "names ANTHROPIC_BASE_URL"),
        ("", "--settings ~/work.json", "names --settings"),
        ("[ -f ~/work.env ] && . ~/work.env", "", "loads settings from elsewhere"),
        ("if true; then source ~/work.env; fi", "", "loads settings from elsewhere"),
    ] {
        let script = format!("{first}\nexec {} {flags} \"$@\"", program.display());
        install(&world, Agent::Claude, &script);
        review(&world).run().exits(2).says(&format!("is a wrapper that {named}"));
    }
    assert!(model.requests().is_empty());
}

/// Installs a stand-in for a version manager that knows the agent once `~/global` exists.
fn manager(world: &World, name: &str, agent: Agent) -> PathBuf {
    let script = format!(
        "#!/bin/sh\n[ -f .tool-versions ] && exit 9\ncase $1 in\n\
         which) [ -f ~/global ] && echo {:?};;\nenv) read -r all <~/variables; echo \"$all\";;\n*) exit 9;;\nesac",
        agent.program()
    );
    let path = world.write(format!("bin/{name}"), script);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    world.repo().write(".tool-versions", "the change has no say\n");
    path
}

#[test]
fn an_agent_is_found_behind_a_version_managers_shim() {
    for agent in BOTH {
        let model = Model::for_each_agent([Turn::pass()]);
        let world = staged(agent, &model);
        manager(&world, "asdf", agent);
        install(&world, agent, &format!("exec asdf exec \"{}\" \"$@\"", agent.name()));
        review(&world).run().exits(2).says("is a shim").says("Choose a global version");
        world.write("home/global", "");
        review(&world).run().exits(0);

        let shim = world.path("bin").join(agent.name());
        fs::remove_file(&shim).unwrap();
        symlink(manager(&world, "mise", agent), shim).unwrap();
        world.write("home/variables", json!({"CODEX_HOME": world.path("work")}).to_string());
        review(&world).run().exits(2).says("names CODEX_HOME").says("set what it sets");
        review(&world).arg("--no-cache").env("CODEX_HOME", world.path("work")).run().exits(0);
    }
}

#[test]
fn the_agents_own_model_is_used_unless_oqx_is_given_one() {
    for (agent, file, setting) in [
        (Agent::Claude, "home/.claude/settings.json", r#"{"model": "their-own"}"#),
        (Agent::Codex, "home/.codex/config.toml", "model = 'their-own'"),
    ] {
        let model = Model::for_each_agent([Turn::pass()]);
        let world = staged(agent, &model);
        world.write(file, setting);
        let used = || review(&world).run().exits(0).json()["reviewer"]["model"].clone();
        assert_eq!(used(), "their-own");
        world.settings("model = 'ours'");
        assert_eq!(used(), "ours");
        let first = if agent == Agent::Claude { "codex" } else { "claude" };
        world
            .settings(&format!("model = 'the-firsts'\nreviewer = ['{first}', '{}']", agent.name()));
        assert_eq!(used(), "their-own");
    }
}

#[test]
fn a_version_older_than_the_flags_need_is_refused() {
    let model = Model::start([]);
    let world = staged(Agent::Claude, &model);
    install(&world, Agent::Claude, "echo '2.1.247 (Claude Code)'");
    let report = review(&world).run().exits(2).says("2.1.247 is too old").json();
    assert_eq!(ending(&report), ("unavailable", "agent-too-old"));
}

#[test]
fn a_version_is_remembered_only_while_it_can_be_trusted() {
    const NEVER_THE_SAME: &str = "echo 2.1.$(date +1%N)";
    let model = Model::start([]);
    let world = staged(Agent::Claude, &model);
    let version = || {
        let report = review(&world).run().exits(2).json();
        report["reviewer"]["version"].as_str().unwrap().to_owned()
    };
    install(&world, Agent::Claude, NEVER_THE_SAME);
    let first = version();
    assert_eq!(version(), first);

    world.oqx().arg("doctor").run();
    assert_ne!(version(), first);

    install(&world, Agent::Claude, "echo 2.1.247");
    review(&world).run().exits(2).says("2.1.247 is too old");

    install(&world, Agent::Claude, NEVER_THE_SAME);
    world.settings(&format!("grants.read = [{:?}]", world.write("behind-a-shim", "")));
    assert_ne!(version(), version());
}

#[test]
fn auto_prefers_the_other_vendor_and_passes_over_one_that_cannot_start() {
    let model = Model::for_each_agent([Turn::pass()]);
    let world = World::new().with_claude(&model).with_codex(&model);
    change(&world);
    let chosen = |command: &mut std::process::Command| {
        command.run().exits(0).json()["reviewer"]["name"].clone()
    };
    assert_eq!(chosen(review(&world).env("CLAUDECODE", "1")), "codex");
    assert_eq!(chosen(review(&world).env("CODEX_THREAD_ID", "1")), "claude");
    assert_eq!(chosen(review(&world).env_remove("ANTHROPIC_API_KEY")), "codex");

    let world = world.without_env("ANTHROPIC_API_KEY").without_env("CODEX_API_KEY");
    assert_eq!(chosen(&mut review(&world)), "builtin");
    let report = review(&world)
        .env_remove("OPENAI_BASE_URL")
        .run()
        .exits(2)
        .says("claude: ")
        .says("codex: ")
        .json();
    assert_eq!(ending(&report), ("unavailable", "not-logged-in"));
    review(&world).args(["--reviewer", "nobody"]).run().exits(2).says("no such reviewer");
}

#[test]
fn a_list_is_tried_in_its_order_and_holds_only_names() {
    let model = Model::for_each_agent([Turn::pass()]);
    let world = World::new().with_claude(&model).with_codex(&model);
    change(&world);
    world.settings("reviewer = ['codex', 'claude']");
    assert_eq!(review(&world).run().exits(0).json()["reviewer"]["name"], "codex");
    let report = review(&world).env_remove("CODEX_API_KEY").run().exits(0).json();
    assert_eq!(report["reviewer"]["name"], "claude");
    for (list, cause) in
        [("[]", "one or more"), ("['auto']", "not `auto`"), ("[1]", "a list of names")]
    {
        world.settings(&format!("reviewer = {list}"));
        review(&world).run().exits(2).says(cause);
    }
}

#[test]
fn auto_does_not_turn_to_another_vendor_when_an_endpoint_is_refused() {
    let model = Model::for_each_agent([Turn::pass()]);
    let world = World::new().with_claude(&model).with_codex(&model);
    let world = world.with_env("CLAUDE_CODE_USE_BEDROCK", "1");
    change(&world);
    review(&world).run().exits(2).says("CLAUDE_CODE_USE_BEDROCK").says("--reviewer");
    assert!(model.requests().is_empty());
    review(&world).args(["--reviewer", "codex"]).run().exits(0);
}
