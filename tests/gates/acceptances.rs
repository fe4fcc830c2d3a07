//! `oqx dismiss`, `[[accept]]` and `oqx findings`.

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use super::mcp::Client;
use super::*;
use crate::support::secrets::github_token;

fn in_days(days: i64) -> String {
    let moment = Timestamp::now() + SignedDuration::from_hours(24 * days);
    TimeZone::UTC.to_datetime(moment).date().to_string()
}

fn accept(id: &str, days: i64) -> String {
    let rest = format!("up_to = 'high'\nreason = 'Known'\nby = 'Ann'\nuntil = {}", in_days(days));
    format!("[[accept]]\nid = '{id}'\n{rest}\n")
}

/// A branch with one commit that its review has stopped, and the id of the cause.
fn stopped(content: &str) -> (World, String) {
    let world = published("");
    world.repo().git(["switch", "--quiet", "--create", "topic"]);
    world.repo().write("app.py", content).commit("Change");
    let report = oqx(&world, "review --format json").json();
    let id = report["findings"][0]["id"].as_str().or(report["alarm"]["trips"][0]["id"].as_str());
    (world, id.unwrap().to_owned())
}

fn push(world: &World) -> Outcome {
    git(world, "push --dry-run origin topic")
}

/// What each way of asking says of the branch: whether it may go on.
fn opinions(world: &World) -> [bool; 5] {
    let stop = json!({"cwd": world.path("repo"), "session_id": crate::support::secrets::canary()});
    [
        oqx(world, "review").status.success(),
        Client::start(world).content("review", json!({}))["verdict"] == "passed",
        !hook(world, "stop").run_with(stop.to_string()).mentions(r#""decision":"block""#),
        !before(world, "git push origin topic").mentions("deny"),
        push(world).status.success(),
    ]
}

#[test]
fn only_a_person_at_a_terminal_who_says_yes_can_dismiss() {
    let world = world();
    world.repo().write("app.py", DEFECT);
    let refusal = before(&world, "git commit -am x").denies();
    let args = ["dismiss", id_in(&refusal), "--reason", "Fine"];
    let typed = |more: &[&str], answer| at_terminal(world.oqx().args(args).args(more), answer);
    world.oqx().args(args).run_with("y\n").exits(2).says("terminal");
    for mark in ["CLAUDECODE", "CODEX_THREAD_ID"] {
        assert_eq!(at_terminal(world.oqx().args(args).env(mark, "1"), "y\n"), Some(2));
    }
    assert_eq!(typed(&[], "n\n"), Some(1));
    for until in [in_days(-1), in_days(400), "soon".into()] {
        assert_eq!(typed(&["--until", &until], "y\n"), Some(2), "{until}");
    }
    for (id, reason) in [("0", "Fine"), ("../x", "Fine"), (id_in(&refusal), " ")] {
        let args = ["dismiss", id, "--reason", reason];
        assert_eq!(at_terminal(world.oqx().args(args), "y\n"), Some(2), "{id}");
    }
    before(&world, "git commit -am x").denies();
    assert_eq!(typed(&["--until", &in_days(90)], "y\n"), Some(0));
    has(before(&world, "git commit -am x").warns(), &format!("until {}", in_days(90)));
    oqx(&world, &format!("dismiss --undo {}", id_in(&refusal))).exits(0);
    before(&world, "git commit -am x").denies();
    oqx(&world, &format!("dismiss --undo {}", id_in(&refusal))).exits(2);
}

#[test]
fn a_dismissal_counts_everywhere_and_survives_an_unrelated_commit() {
    for content in [DEFECT, STRAY, &format!("token = '{}'\n", github_token())] {
        let (world, id) = stopped(content);
        assert_eq!(id_in(&push(&world).exits(1).stderr), id);
        assert_eq!(opinions(&world), [false; 5], "{content}");
        dismiss(&world, &format!("[{id}]"));
        assert_eq!(opinions(&world), [true; 5], "{content}");
        world.repo().write("other", "text").commit("Unrelated");
        assert_eq!(opinions(&world), [true; 5], "{content}");
        oqx(&world, "scan").exits(0);
        push(&world).says(&format!("{id} was dismissed")).says("The input is a constant");
    }
}

fn always_finds(world: &World, severity: &str) {
    always_answers(world, &answer(severity, TITLE));
}

#[test]
fn the_teams_acceptance_covers_only_the_severity_that_it_names() {
    let (world, id) = stopped(DEFECT);
    teammate_adds(&world, ".oqx.toml", &accept(&id, 5).replace("up_to = 'high'", ""));
    oqx(&world, "review").exits(1).says("up_to = \"high\"");
    teammate_adds(&world, ".oqx.toml", &accept(&id, 5));
    oqx(&world, "review").exits(0);
    always_finds(&world, "critical");
    oqx(&world, "review").exits(1).says("up_to = \"critical\"");
    push(&world).exits(1);
    teammate_adds(&world, ".oqx.toml", &accept(&id, 5).replace("high", "critical"));
    assert_eq!(opinions(&world), [true; 5]);
}

#[test]
fn the_start_of_an_id_will_do_to_dismiss_and_to_undo() {
    let (world, id) = stopped(DEFECT);
    let typed = |id| at_terminal(world.oqx().args(["dismiss", id, "--reason", "Fine"]), "y\n");
    assert_eq!([typed(&id[..3]), typed(&id[..6])], [Some(2), Some(0)]);
    push(&world).exits(0);
    oqx(&world, &format!("dismiss --undo {}", &id[..6])).exits(0);
    push(&world).exits(1);
}

#[test]
fn a_severe_finding_outside_the_change_is_not_said_to_be_below_block_on() {
    let world = world();
    world.repo().write("other.py", "pass\n");
    always_finds(&world, "high");
    let said = before(&world, "git add -A && git commit -m x").warns();
    has(said, "not blocking (not on the lines of this change)");
}

#[test]
fn a_dismissal_covers_no_other_line_and_no_worse_finding() {
    let (world, id) = stopped(NIT);
    dismiss(&world, &id);
    assert!(!oqx(&world, "findings").exits(0).mentions("VOID"));
    always_finds(&world, "high");
    oqx(&world, "review --no-cache").exits(1).says(&id).says("dismiss it again");
    oqx(&world, "findings").exits(0).says("VOID");

    for content in [DEFECT, STRAY] {
        let (world, id) = stopped(content);
        dismiss(&world, &id);
        world.repo().write("app.py", content.replace('(', "(other, ")).commit("More");
        assert_eq!(opinions(&world), [false; 5], "{content}");
    }
}

#[test]
fn a_dismissal_covers_a_reworded_repeat_and_no_finding_that_is_raised_beside_it() {
    let (world, id) = stopped(DEFECT);
    dismiss(&world, &id);
    let review = |title: &str, rulings: Value| {
        let mut answer = answer("high", title);
        answer["rulings"] = rulings;
        always_answers(&world, &answer);
        oqx(&world, "review --no-cache")
    };
    review("Command injection", json!([])).exits(0);
    let holds = json!([{"id": id, "ruling": "holds", "reason": "A shell is still used."}]);
    review("The exit status is lost", holds).exits(1).says(&format!("{id}-2"));
}

#[test]
fn a_dismissal_of_a_slow_line_covers_no_way_in_for_an_attacker_on_it() {
    let world = world();
    world.repo().write("app.py", DEFECT);
    let review = |category: &str, severity: &str| {
        let mut answer = answer(severity, category);
        answer["findings"][0]["category"] = json!(category);
        always_answers(&world, &answer);
        oqx(&world, "review --no-cache --format json")
    };
    let report = review("performance", "critical").exits(1).json();
    let id = report["findings"][0]["id"].as_str().unwrap();
    dismiss(&world, id);
    review("bug", "critical").exits(0);
    review("security", "high").exits(1).says("dismiss it again");
    review("performance", "critical").exits(1);
    dismiss(&world, id);
    review("security", "high").exits(0);
}

#[test]
fn a_dismissal_holds_in_the_repositorys_work_trees_and_in_no_other() {
    let (world, id) = stopped(DEFECT);
    let other = Repo::init(world.path("other"));
    other.write("app.py", "pass\n").commit("Start");
    let from = |dir: &str| {
        let args = ["dismiss", &id, "--reason", "Fine"];
        at_terminal(world.oqx().args(args).current_dir(world.path(dir)), "y\n")
    };
    assert_eq!(from("other"), Some(2));
    assert_eq!(from("home"), Some(0));
    world.repo().git(["worktree", "add", "--quiet", "--detach", "../linked"]);
    git(&world, "-C ../linked push origin HEAD:refs/heads/topic").exits(0).says("was dismissed");
    other.write("app.py", DEFECT);
    has(before(&world, "git -C ../other commit -a").denies(), TITLE);
}

#[test]
fn the_teams_word_on_the_default_branch_cures_a_push_with_no_rebase_and_no_new_review() {
    type Entry = fn(&str) -> String;
    let cases: [(&str, Entry); 3] = [
        (DEFECT, |id| accept(id, 0)),
        (STRAY, |id| accept(id, 30)),
        (DEFECT, |id| format!("ignore = ['{id}']")),
    ];
    for (content, entry) in cases {
        let (world, id) = stopped(content);
        push(&world).exits(1);
        teammate_adds(&world, ".oqx.toml", &entry(&id));
        push(&world).exits(0);
        assert_eq!(opinions(&world), [true; 5], "{content}");
    }
}

#[test]
fn a_machine_with_no_state_honours_the_teams_acceptance_and_not_a_persons() {
    for content in [DEFECT, STRAY] {
        let (world, id) = stopped(content);
        let in_ci = |name: &str| {
            let mut review = world.oqx();
            review.args(["review", "topic", "--base", "origin/main"]);
            review.env("XDG_STATE_HOME", world.path(name)).run()
        };
        dismiss(&world, &id);
        assert!(!in_ci("first").status.success());
        teammate_adds(&world, ".oqx.toml", &accept(&id, 30));
        in_ci("second").exits(0).says("by Ann");
    }
}

#[test]
fn the_default_branchs_acceptance_counts_on_a_branch_with_settings_of_its_own() {
    let world = published("");
    let repo = world.repo();
    repo.git(["switch", "--quiet", "--create", "topic"]);
    repo.write(".oqx.toml", "instructions = 'Be brief'").commit("Settings");
    git(&world, "push --no-verify --set-upstream origin topic").exits(0);
    repo.write("app.py", DEFECT).commit("Change");
    oqx(&world, "review").exits(1);
    let refusal = push(&world).exits(1);
    teammate_adds(&world, ".oqx.toml", &accept(id_in(&refusal.stderr), 30));
    push(&world).exits(0).says("was accepted by \"Ann\"");
}

#[test]
fn an_acceptance_that_is_not_published_or_has_ended_does_not_count() {
    let (world, id) = stopped(DEFECT);
    world.repo().write(".oqx.toml", accept(&id, 30)).commit("Accept my own");
    assert_eq!(opinions(&world), [false; 5]);
    oqx(&world, "review").says("to `accept`");
    teammate_adds(&world, ".oqx.toml", &accept(&id, -1));
    assert_eq!(opinions(&world), [false; 5]);
    push(&world).says(&format!("by Ann ended on {}", in_days(-1)));
    oqx(&world, "findings").exits(0).says("ENDED on");
}

#[test]
fn findings_lists_what_is_open_and_what_is_accepted_with_no_model() {
    oqx(&world(), "findings").exits(0).says("nothing is open");
    oqx(&World::new(), "findings").exits(2);
    let (world, id) = stopped(DEFECT);
    lose_reviewer(&world, "");
    world.repo().write("notes", "new");
    oqx(&world, "findings").exits(0).says("1 open finding").says(&id).says(TITLE).says("notes");
    let listed = oqx(&world, "findings --format json").exits(0).json();
    assert_eq!(
        (&listed["findings"][0]["id"], &listed["not_reviewed"]),
        (&json!(id), &json!(["notes"]))
    );
    oqx(&world, &format!("runs show {}", listed["findings"][0]["run"].as_str().unwrap()))
        .says(TITLE);

    dismiss(&world, &id);
    oqx(&world, "findings").exits(0).says("nothing is open").says("The input is a constant");
    let listed = oqx(&world, "findings --format json").exits(0).json();
    assert_eq!(listed["findings"], json!([]));
    let entry = &listed["acceptances"][0];
    assert_eq!(
        [&entry["id"], &entry["origin"], &entry["until"], &entry["ended"]],
        [&json!(id), &json!("person"), &json!(in_days(30)), &json!(false)]
    );

    let (world, id) = stopped(STRAY);
    oqx(&world, "findings").exits(0).says("1 open trip").says(&id);
    oqx(&world, "findings --base absent").exits(2).says("cannot tell");
}
