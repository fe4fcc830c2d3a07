//! `oqx init`, and what `oqx doctor` is told of its work.

use std::collections::BTreeMap;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::Path;

use oqx_gates::install::{GateState, survey};

use super::*;

const EVERYTHING: &str = "init --global --git --claude --codex --stop --task-completed --pre-commit --instructions --yes";
const CLAUDE_SETTINGS: &str = r#"{
    "zebra": 1.50,
    "hooks": {
        "PreToolUse": [
            {"matcher": "Bash", "hooks": [{"type": "command", "command": "oqx hook pre-tool-use && mine"}]}
        ]
    },
    "apple": "é"
}
"#;

fn files(folder: &Path) -> BTreeMap<PathBuf, String> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let read = |path: PathBuf| match path.is_dir() {
        true => files(&path),
        false => [(path.clone(), String::from_utf8_lossy(&fs::read(path).unwrap()).into())].into(),
    };
    paths.flat_map(read).collect()
}

fn all_files(world: &World) -> [BTreeMap<PathBuf, String>; 2] {
    ["home", "repo"].map(|folder| files(&world.path(folder)))
}

fn text(world: &World, name: &str) -> String {
    fs::read_to_string(world.path(name)).unwrap()
}

pub(super) fn state(world: &World, host: &str, gate: &str) -> GateState {
    let env = [("HOME", world.home()), ("PATH", world.path("bin"))];
    let env = env.into_iter().map(|(name, value)| (name.into(), value.into())).collect();
    let all = survey(&env, &world.path("repo"));
    all.into_iter().find(|status| status.host == host && status.gate == gate).unwrap().state
}

#[test]
fn it_keeps_the_rest_changes_nothing_twice_and_removes_only_its_own() {
    for (mark, line_end) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let world = world();
        for (name, content) in [
            ("home/.claude/settings.json", CLAUDE_SETTINGS),
            (
                "home/.claude.json",
                "{\n  \"token\": \"opensesame \\ud83d \\uD83D\\uDE00 C:\\\\udir\",\n  \"mcpServers\": {\n    \"mine\": {}\n  }\n}",
            ),
            ("home/.claude/CLAUDE.md", "# Mine\n"),
            (
                "home/.codex/config.toml",
                "# Mine\nmodel = 'x' # too\n\n[mcp_servers.mine]\ncommand = 'y'\n",
            ),
        ] {
            world.write(name, format!("{mark}{}", content.replace('\n', line_end)));
        }
        let original = all_files(&world);
        assert!(!oqx(&world, EVERYTHING).exits(0).says("trust").mentions("opensesame"));
        let program = world.path("bin/oqx").display().to_string();
        for name in
            ["home/.claude/settings.json", "home/.codex/hooks.json", "repo/.git/hooks/pre-push"]
        {
            has(text(&world, name), &format!("{program} hook "));
        }
        let installed = all_files(&world);
        oqx(&world, EVERYTHING).exits(0).says("No file needs to change");
        assert_eq!(all_files(&world), installed);
        oqx(&world, "init --uninstall --yes").exits(0).says("init --uninstall --global --claude");
        oqx(&world, "init --uninstall --global --yes").exits(0);
        assert!(!world.path("home/.claude/skills").exists());
        assert_eq!(all_files(&world), original);
    }
}

#[test]
fn without_global_it_touches_this_repository_alone_and_leaves_nothing_to_review() {
    let world = world();
    let original = all_files(&world);
    oqx(&world, "init --git --claude --codex --yes").exits(0).says("go to script");
    assert_eq!(all_files(&world)[0], original[0]);
    has(text(&world, "repo/.claude/settings.local.json"), "hook pre-tool-use");
    assert_eq!(world.repo().git(["status", "--short"]), "");
    oqx(&world, "init --claude --project --yes").exits(0);
    assert_eq!(world.repo().git(["status", "--short"]), "?? .claude/\n?? .mcp.json");
    oqx(&world, "init --uninstall --yes").exits(0);
    assert_eq!(all_files(&world), original);
    assert!(
        [".claude", ".codex", ".agents"].iter().all(|it| !world.path("repo").join(it).exists())
    );

    let elsewhere = World::new();
    oqx(&elsewhere, "init --claude --yes").exits(2).says("add --global");
    oqx(&elsewhere, "init --claude --yes --global").exits(0).says("cannot run yet");
}

#[test]
fn a_hidden_file_that_a_pull_overwrites_is_missed_and_what_the_user_had_added_is_kept() {
    const LOST: &str = "no longer starts oqx";
    let world = published("");
    let push = |to: &str| git(&world, &format!("push origin main:{to}")).exits(0);
    oqx(&world, "init --codex --yes").exits(0);
    let config = text(&world, "repo/.codex/config.toml") + "[mcp_servers.mine]\ncommand = 'y'\n";
    world.repo().write(".codex/config.toml", &config);
    drop(super::mcp::Client::start(&world));
    assert!(!push("before").mentions(LOST));

    teammate_adds(&world, ".codex/hooks.json", "{}\n");
    teammate_adds(&world, ".codex/config.toml", "model = 'x'\n");
    world.repo().git(["merge", "--quiet", "origin/main"]);
    let copies = world.path("home/.local/state/oqx/copies");
    push("after").says(&format!("hooks.json {LOST}")).says(copies.to_str().unwrap());
    assert_eq!(Vec::from_iter(files(&copies).into_values()), [config]);
    for gate in ["pre-tool-use", "mcp"] {
        assert!(matches!(state(&world, "codex", gate), GateState::Broken { .. }), "{gate}");
    }

    oqx(&world, "init --codex --yes").exits(0);
    assert!(!push("mended").mentions(LOST));
}

#[test]
fn doctor_says_what_each_gate_would_do() {
    let world = published("on_failure = 'block'\nskip = ['Vendor']");
    oqx(&world, "init --claude --pre-commit --reviewer script --yes").exits(0);
    let doctor = || oqx(&world, "doctor --format json");
    doctor()
        .says("Stops a push that has no review, or a finding or secret at high or above")
        .says("Stops a commit for a finding at high or above; in an outage it does so too")
        .says("The reviewer is script.")
        .says("no file matches");
    oqx(&world, "init --claude --yes").exits(0);
    settings(&world, "block_on = 'never'");
    doctor().says("Only warns of a missing review").says("The reviewer is claude, unless");
}

#[test]
fn doctor_shows_a_list_that_allows_nothing() {
    let doctor = |team| oqx(&published(team), "doctor --format json");
    doctor("models = []").says("[] (team)");
    assert!(!doctor("skip = []").mentions("[] (team)"));
}

#[test]
fn it_writes_nothing_until_it_is_told_to() {
    let world = world();
    let original = all_files(&world);
    oqx(&world, "init --claude")
        .exits(2)
        .says("settings.local.json")
        .says("hook pre-tool-use")
        .says("--yes");
    world.oqx().args(["init", "--claude"]).run_with("no\n").exits(1);
    assert_eq!(all_files(&world), original);
    assert_eq!(
        at_terminal(world.oqx().args(["init", "--claude", "--project"]), "y\nn\ny\n"),
        Some(0)
    );
    assert_eq!(all_files(&world)[0], original[0]);
    assert!(world.path("repo/.mcp.json").exists() && !world.path("repo/CLAUDE.md").exists());
    has(text(&world, "repo/.oqx.toml"), "block_on");
    oqx(&world, "scan --uncommitted").exits(0);
}

#[test]
fn the_optional_gates_come_and_go_on_their_own() {
    let world = world();
    let live = |host, gate| matches!(state(&world, host, gate), GateState::Live { .. });
    oqx(&world, "init --git --claude --yes").exits(0).says("--starter").says("--instructions");
    assert!(live("git", "pre-push") && live("claude", "pre-tool-use") && live("claude", "mcp"));
    assert!(!live("git", "pre-commit") && !live("claude", "stop") && !live("codex", "mcp"));
    oqx(&world, "init --git --stop --yes").exits(2).says("--claude or --codex");
    oqx(&world, "init --claude --stop --yes").exits(0);
    assert!(live("claude", "stop"));
    oqx(&world, "init --uninstall --stop --yes").exits(0);
    assert!(!live("claude", "stop") && live("claude", "pre-tool-use") && live("git", "pre-push"));
}

#[test]
fn a_file_that_it_cannot_merge_into_stops_every_write() {
    for (name, content, cause) in [
        ("home/.claude/settings.json", "{\"a\": 1,}", "not valid JSON"),
        ("home/.codex/hooks.json", "// Mine\n{}", "no comments"),
        ("home/.claude/settings.json", "{\"hooks\": []}", "usual shape"),
        ("home/.claude.json", "[]", "usual shape"),
        (
            "home/.claude.json",
            r#"{"mcpServers": {"oqx": {"command": "other"}}}"#,
            "another MCP server",
        ),
        ("home/.codex/config.toml", "token = 'opensesame", "not valid TOML: line 1"),
    ] {
        let world = world();
        world.write(name, content);
        let original = all_files(&world);
        assert!(!oqx(&world, EVERYTHING).exits(2).says(name).says(cause).mentions("opensesame"));
        assert_eq!(all_files(&world), original);
    }
}

#[test]
fn the_users_link_is_kept_and_a_repositorys_is_not_followed_out() {
    let world = world();
    let real = world.write("dotfiles/claude.json", "{}");
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, world.path("home/.claude.json")).unwrap();
    oqx(&world, "init --global --claude --yes").exits(0);
    has(text(&world, "dotfiles/claude.json"), "mcpServers");
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    oqx(&world, "init --global --claude --uninstall --yes").exits(0);
    assert_eq!(text(&world, "home/.claude.json"), "{}\n");
    symlink(world.write("home/.profile", "mine"), world.path("repo/CLAUDE.md")).unwrap();
    oqx(&world, "init --claude --project --instructions --yes")
        .exits(2)
        .says("outside the work tree");
    assert_eq!(text(&world, "home/.profile"), "mine");
}

#[test]
fn someone_elses_hook_is_left_alone_and_the_line_to_add_is_printed() {
    for (file, content, hooks_path, advice) in [
        (".git/hooks/pre-push", "#!/bin/sh\nmine\n", None, "hook pre-push \"$@\""),
        ("lefthook.yml", "", None, "use_stdin: true"),
        (".config/lefthook.toml", "", None, "repo/.lefthook/pre-push/oqx.sh"),
        (".husky/_/pre-push", "generated", Some(".husky/_"), ".husky/pre-push"),
        ("shared/other", "", Some("shared"), "core.hooksPath"),
    ] {
        let world = world();
        world.repo().write(file, content);
        hooks_path.map(|path| world.repo().git(["config", "core.hooksPath", path]));
        let original = all_files(&world);
        oqx(&world, "init --git --yes").exits(0).says("NOT installed").says(advice);
        oqx(&world, "init --git --uninstall --yes").exits(0);
        assert_eq!(all_files(&world), original);
        assert!(matches!(state(&world, "git", "pre-push"), GateState::Absent { .. }));
    }
}

#[test]
fn a_gate_that_would_not_run_is_shown_as_broken_and_a_moved_program_is_mended() {
    let world = world();
    let broken = |host, gate| match state(&world, host, gate) {
        GateState::Broken { cause } => cause,
        other => panic!("{host} {gate}: {other:?}"),
    };
    oqx(&world, EVERYTHING).exits(0);
    has(broken("codex", "pre-tool-use"), "trusted");
    fs::set_permissions(
        world.path("repo/.git/hooks/pre-commit"),
        fs::Permissions::from_mode(0o644),
    )
    .unwrap();
    has(broken("git", "pre-commit"), "chmod");
    fs::create_dir(world.path("it's new")).unwrap();
    fs::rename(world.path("bin/oqx"), world.path("it's new/oqx")).unwrap();
    let gates = [("git", "pre-push"), ("claude", "stop"), ("claude", "mcp"), ("codex", "mcp")];
    gates.iter().for_each(|(host, gate)| has(broken(host, gate), "is not there"));
    let path = std::env::join_paths([world.path("it's new"), world.path("bin")]).unwrap();
    world
        .command(world.path("it's new/oqx"))
        .env("PATH", path)
        .args(EVERYTHING.split(' '))
        .run()
        .exits(0);
    assert!(
        gates
            .iter()
            .all(|(host, gate)| matches!(state(&world, host, gate), GateState::Live { .. }))
    );
    assert_eq!(text(&world, "home/.claude/settings.json").matches("hook stop").count(), 1);
    world.repo().write("app.py", DEFECT);
    git(&world, "commit -am x").exits(1).says(TITLE);
    world.repo().write(".claude/settings.local.json", r#"{"disableAllHooks": true}"#);
    has(broken("claude", "pre-tool-use"), "disableAllHooks");
}

#[test]
fn a_gate_that_was_added_to_a_hook_manager_by_hand_is_recognised() {
    let world = world();
    let repo = world.repo();
    repo.write("lefthook.yml", "pre-push:\n  scripts:\n    oqx.sh:\n      runner: sh\n");
    repo.write(".lefthook/pre-push/oqx.sh", "oqx hook pre-push \"$@\" || exit\n");
    assert!(!oqx(&world, "init --git --yes").exits(0).mentions("NOT installed"));
    assert!(matches!(state(&world, "git", "pre-push"), GateState::Broken { .. }));
    let generated = world.write("repo/.git/hooks/pre-push", "#!/bin/sh\nlefthook run pre-push\n");
    fs::set_permissions(generated, fs::Permissions::from_mode(0o755)).unwrap();
    assert!(matches!(state(&world, "git", "pre-push"), GateState::Live { .. }));
    oqx(&world, "init --git --uninstall --yes").exits(0).says("by hand");
}

#[test]
fn the_line_to_add_gates_the_push_and_leaves_gits_input_for_the_rest_of_the_hook() {
    let world = published(super::pushes::BLOCKING).with_tools(&["mktemp", "cat", "rm"]);
    let hook = world.write("repo/.git/hooks/pre-push", "#!/bin/sh\n");
    let advice = oqx(&world, "init --git --yes").exits(0).stdout;
    let line = advice.lines().find(|line| line.contains("hook pre-push")).unwrap();
    fs::write(hook, format!("#!/bin/sh\n{line}\ncat > ../seen\n")).unwrap();
    assert!(matches!(state(&world, "git", "pre-push"), GateState::Live { .. }));
    let tip = world.repo().write("app.py", SOUND).commit("Change");
    git(&world, "push").exits(1).says("no review covers");
    oqx(&world, "review").exits(0);
    git(&world, "push").exits(0);
    has(text(&world, "seen"), &tip);
}

#[test]
fn a_tuned_entry_keeps_its_place_and_is_broken_if_it_can_stop_nothing() {
    let world = world();
    let name = "home/.claude/settings.json";
    let ours = |matcher: &str, options: &str, (field, value): (&str, Value)| {
        let command = format!("/gone/oqx hook pre-tool-use --agent claude{options}");
        json!({"matcher": matcher, "hooks": [{"type": "command", "command": command, field: value}]})
    };
    for (group, flaw) in [
        (ours("Bash|Edit", " --timeout 60", ("timeout", json!(90))), None),
        (ours("Bash", "", ("timeout", json!(90))), Some("570 or more")),
        (ours("Bash", "", ("async", json!(true))), Some("remove `async`")),
        (ours("Edit", "", ("timeout", json!(600))), Some("`matcher`")),
    ] {
        let old = json!({"hooks": {"PreToolUse": [group, {"hooks": []}]}}).to_string();
        world.write(name, &old);
        oqx(&world, "init --global --claude --yes").exits(0);
        assert_eq!(text(&world, name), old.replace("/gone", world.path("bin").to_str().unwrap()));
        match (state(&world, "claude", "pre-tool-use"), flaw) {
            (GateState::Broken { cause }, Some(flaw)) => has(cause, flaw),
            (GateState::Live { .. }, None) => {}
            other => panic!("{other:?}"),
        }
    }
}

#[test]
fn the_push_gate_is_installed_from_a_linked_work_tree_for_all_of_them() {
    let world = published(super::pushes::BLOCKING);
    oqx(&world, "init --git --uninstall --yes").exits(0);
    world.repo().git(["worktree", "add", "--quiet", "../linked"]);
    world.oqx().args(["init", "--git", "--yes"]).current_dir(world.path("linked")).run().exits(0);
    crate::support::Repo::at(world.path("linked")).write("app.py", SOUND).commit("Change");
    for push in ["push origin linked", "-C ../linked push origin HEAD"] {
        git(&world, push).exits(1).says("no review covers");
    }
}

#[test]
fn the_agents_own_variables_move_their_settings() {
    let world = world();
    let (claude, codex) = (world.path("claude"), world.path("codex"));
    let world = world.with_env("CLAUDE_CONFIG_DIR", &claude).with_env("CODEX_HOME", &codex);
    oqx(&world, "init --global --claude --codex --yes").exits(0);
    for folder in [claude, codex] {
        has(files(&folder).into_values().collect::<String>(), "hook pre-tool-use");
    }
    assert!(!world.path("home/.claude").exists() && !world.path("home/.codex").exists());
}
