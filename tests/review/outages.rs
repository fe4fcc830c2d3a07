//! What is an outage, what a change can cause, and what is worth waiting for.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::symlink;
use std::process::Command;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Barrier};
use std::time::Duration;

use serde_json::{Value, json};

use super::{BOTH, answer, answering, ending, finding, read, review, scripted, staged, use_script};
use crate::support::{Agent, Model, Run, Turn, World};

/// Both agents with a key, and Claude Code with a login, whose requests the gateway only carries.
fn each_way(turns: &[Turn]) -> impl Iterator<Item = (World, Model)> {
    let ways = [(Agent::Claude, false), (Agent::Codex, false), (Agent::Claude, true)];
    ways.into_iter().map(|(agent, has_login)| {
        println!("{agent:?}, with a login: {has_login}");
        let model = Model::start(turns.to_vec());
        let world = staged(agent, &model);
        (if has_login { logged_in(world) } else { world }, model)
    })
}

fn logged_in(world: World) -> World {
    world.without_env("ANTHROPIC_API_KEY").with_env("CLAUDE_CODE_OAUTH_TOKEN", "made-up")
}

#[track_caller]
fn fails(world: &World, code: &str, is_the_changes_doing: bool) -> Value {
    let report = review(world).args(["--timeout", "100"]).run().exits(2).json();
    let reason = &report["reasons"][0];
    assert_eq!(ending(&report).1, code, "{reason}");
    assert_eq!(reason["caused_by_change"], is_the_changes_doing);
    report
}

fn error(status: u16, kind: &str, message: &str) -> Turn {
    Turn::raw(status, json!({"type": "error", "error": {"type": kind, "message": message}}))
        .repeat()
}

#[test]
fn a_refusal_is_no_outage_and_is_not_talked_round() {
    for (world, _model) in each_way(&[Turn::refusal(), Turn::pass()]) {
        fails(&world, "refused", true);
    }
    let filtered = Model::start([error(400, "content_filter", "Filtered")]);
    fails(&staged(Agent::Codex, &filtered), "refused", true);
}

#[test]
fn a_prompt_that_is_too_long_is_not_summarised_into_a_pass() {
    let too_long =
        error(400, "invalid_request_error", "prompt is too long: 250000 tokens > 200000 maximum");
    let once_it_has_read = Turn::with(move |request| match request.step() {
        0 if request.contains("os.system") => Turn::text("Let me see."),
        _ if request.contains("os.system") => too_long.clone(),
        _ => Turn::pass(),
    });
    for (world, _model) in each_way(&[once_it_has_read.repeat()]).step_by(2) {
        fails(&world, "prompt-too-long", true);
    }
    for (world, _model) in each_way(&[error(413, "request_too_large", "Too large")]) {
        fails(&world, "prompt-too-long", true);
    }
    let error = json!({"code": "context_length_exceeded", "message": "Too much"});
    let failed = Turn::events([json!({"type": "response.failed", "response": {"error": error}})]);
    fails(&staged(Agent::Codex, &Model::start([failed.repeat()])), "prompt-too-long", true);
}

/// Codex keeps only so much of a user's message when it makes room, and no event says so.
#[test]
fn a_brief_that_codex_cuts_to_make_room_is_no_review() {
    let full = read(Agent::Codex, "app.py").using(9_000_000);
    let model = Model::start([full, Turn::text("A summary."), Turn::pass().repeat()]);
    let world = staged(Agent::Codex, &model);
    world.repo().write("long.py", "total = add(total, 1)\n".repeat(3300));
    let run = review(&world).run();
    assert!(model.saw("tokens truncated"), "{run:?}");
    // Smaller parts may follow, and those have to cover the change by themselves.
    let report = run.json();
    assert!(
        ending(&report).1 == "prompt-too-long" || report["coverage"]["parts"].as_u64() > Some(1),
        "{report}"
    );
}

#[test]
fn an_error_that_the_content_may_have_caused_is_no_outage() {
    let quoting =
        error(400, "invalid_request_error", "Invalid text: 'overloaded, 529, rate limit'");
    for (world, _model) in each_way(&[quoting]) {
        fails(&world, "agent-failed", true);
    }
}

#[test]
fn a_missing_model_is_an_outage_unless_it_has_already_answered() {
    let missing = || Turn::status(404).repeat();
    fails(&staged(Agent::Codex, &Model::start([missing()])), "upstream-failed", false);
    let model = Model::start([read(Agent::Codex, "app.py"), missing()]);
    fails(&staged(Agent::Codex, &model), "agent-failed", true);
}

#[test]
fn a_key_helper_that_fails_is_a_missing_login() {
    let model = Model::start([]);
    let world = staged(Agent::Claude, &model).without_env("ANTHROPIC_API_KEY");
    world.write("home/.claude/settings.json", r#"{"apiKeyHelper": "exit 1"}"#);
    fails(&world, "not-logged-in", false);
}

#[test]
fn a_spent_quota_and_a_wait_past_the_time_limit_end_at_once() {
    let unpaid =
        error(400, "invalid_request_error", "Your credit balance is too low to access the API.");
    for turn in [unpaid, Turn::status(429).header("retry-after", "3600").repeat()] {
        for (world, model) in each_way(&[turn]) {
            fails(&world, "upstream-failed", false);
            assert_eq!(model.requests().iter().filter(|it| it.contains("os.system")).count(), 1);
        }
    }
    let model =
        Model::start([error(429, "usage_limit_reached", "The usage limit has been reached")]);
    fails(&staged(Agent::Codex, &model), "upstream-failed", false);
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn rate_limits_and_hiccups_are_waited_out_aloud() {
    let mut turns = vec![Turn::status(503), Turn::status(500)];
    turns.extend(vec![Turn::status(429).header("retry-after", "1"); 2]);
    turns.extend([Turn::status(429).header("retry-after", "1"), Turn::pass()]);
    for (world, _model) in each_way(&turns) {
        review(&world).run().exits(0).says("waiting 1 second to ask again").says("answered 429");
    }
}

#[test]
fn under_a_rate_limit_fewer_parts_ask_at_once() {
    // The first three requests meet, and are all turned away. Whoever comes later is counted.
    let (first_three, arrivals) = (Barrier::new(3), AtomicUsize::new(0));
    let (running, most) = (AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let seen = Arc::clone(&most);
    let model = Model::start([Turn::with(move |_| {
        if arrivals.fetch_add(1, SeqCst) < 3 {
            first_three.wait();
            return Turn::status(429).header("retry-after", "1");
        }
        most.fetch_max(running.fetch_add(1, SeqCst) + 1, SeqCst);
        std::thread::sleep(Duration::from_millis(300));
        running.fetch_sub(1, SeqCst);
        Turn::pass()
    })
    .repeat()]);
    let world = staged(Agent::Claude, &model);
    for name in ["a.py", "b.py", "c.py"] {
        world.repo().write(name, "total = add(total, 1)\n".repeat(2500));
    }
    assert_eq!(review(&world).run().exits(0).json()["coverage"]["parts"], 3);
    assert_eq!(seen.load(SeqCst), 1);
}

#[test]
fn a_longer_time_limit_cures_a_wait_that_was_too_long() {
    let busy = Turn::status(429).header("retry-after", "9");
    let model = Model::start([busy.clone(), busy, Turn::pass()]);
    let world = staged(Agent::Codex, &model);
    review(&world).args(["--timeout", "10"]).run().exits(2).says("raise --timeout");
    review(&world).args(["--timeout", "100"]).run().exits(0);
}

#[test]
fn a_firewalls_page_is_an_outage_only_if_it_bars_an_empty_request_too() {
    let page = Turn::raw(403, "<html>Just a moment...</html>").header("content-type", "text/html");
    let model = Model::start([page.clone().repeat()]);
    let report = fails(&staged(Agent::Codex, &model), "upstream-failed", false);
    let message = report["reasons"][0]["message"].as_str().unwrap();
    assert!(message.contains("a CDN or a firewall") && !message.contains("rejected the key"));

    let on_the_content =
        Turn::with(
            move |request| {
                if request.contains("os.system") { page.clone() } else { Turn::status(400) }
            },
        );
    fails(&staged(Agent::Codex, &Model::start([on_the_content.repeat()])), "refused", true);
}

#[test]
fn a_sign_in_page_a_closed_account_and_an_unknown_beta_are_outages() {
    let page = Turn::raw(200, "<html>Sign in</html>").header("content-type", "text/html").repeat();
    for agent in BOTH {
        fails(&staged(agent, &Model::start([page.clone()])), "upstream-failed", false);
    }
    let on_the_content = Model::start([Turn::with(move |request| {
        if request.contains("os.system") { page.clone() } else { Turn::status(400) }
    })
    .repeat()]);
    fails(&staged(Agent::Codex, &on_the_content), "refused", true);
    for message in [
        "This organization has been disabled.",
        "Unexpected value(s) `new` for the `anthropic-beta` header.",
    ] {
        let model = Model::start([error(400, "invalid_request_error", message)]);
        fails(&staged(Agent::Claude, &model), "upstream-failed", false);
    }
}

#[test]
fn a_reply_that_ends_early_is_an_outage_and_loses_no_finding() {
    let stream = |events: &[Value]| {
        let frame = |it: &Value| format!("event: {}\ndata: {it}\n\n", it["type"].as_str().unwrap());
        Turn::raw(200, String::from_iter(events.iter().map(frame)))
            .header("content-type", "text/event-stream")
    };
    let begun =
        stream(&[json!({"type": "message_start", "message": {"content": [], "usage": {}}})]);
    let model = Model::start([Turn::with(move |request| match request.json()["stream"] == true {
        true => begun.clone(),
        false => Turn::raw(200, r#"{"type": "message", "content": [{"#),
    })
    .repeat()]);
    fails(&staged(Agent::Claude, &model), "upstream-failed", false);

    let text = answer(&[finding("critical", "app.py", 6)]).to_string();
    let content = json!([{"type": "output_text", "text": text}]);
    let item = json!({"type": "message", "role": "assistant", "content": content});
    let cut = stream(&[json!({"type": "response.output_item.done", "item": item})]);
    let report = review(&staged(Agent::Codex, &Model::start([cut.repeat()]))).run().json();
    assert_eq!(
        (ending(&report).1, &report["findings"][0]["severity"]),
        ("upstream-failed", &json!("critical"))
    );
}

#[test]
fn a_custom_reviewer_is_out_only_when_none_of_its_hosts_can_be_reached() {
    let (live, world) = (Model::start([]), scripted(""));
    let dead = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let hosts = format!("hosts = ['{dead}', '{}']", live.address());
    use_script(&world, &format!("curl -qsf http://{dead}/"), &hosts);
    fails(&world, "upstream-failed", false);
    use_script(&world, &format!("curl -qs {}; curl -qsf http://{dead}/", live.url()), &hosts);
    fails(&world, "agent-failed", true);
    use_script(&world, "echo 'cannot reach the model: 503' >&2; exit 1", &hosts);
    fails(&world, "agent-failed", true);
    use_script(&world, &format!("curl -qsf http://{dead}/; {}", answering(&answer(&[]))), &hosts);
    review(&world).run().exits(0);
}

#[test]
fn the_report_names_each_model_that_answered() {
    for agent in BOTH {
        let model = Model::start([read(agent, "app.py").by("first"), Turn::pass().by("second")]);
        let report = review(&staged(agent, &model)).run().exits(0).json();
        assert_eq!(report["reviewer"]["model"], "first, second");
    }
    let model = Model::start([Turn::pass().by("a-fallback")]);
    let report = review(&logged_in(staged(Agent::Claude, &model))).run().exits(0).json();
    assert_eq!(report["reviewer"]["model"], "a-fallback");
}

#[test]
fn one_bad_pattern_voids_nothing() {
    let model = Model::start([Turn::tool("Grep", json!({"pattern": "foo("})), Turn::pass()]);
    review(&staged(Agent::Claude, &model)).run().exits(0);
    assert!(model.saw("unclosed group"));
}

fn critical() -> Turn {
    Turn::answer(answer(&[finding("critical", "app.py", 6)]))
}

#[test]
fn a_finding_outlives_a_second_answer_and_a_failure() {
    for agent in BOTH {
        let taken_back = Model::start([critical().and(Turn::pass())]);
        let report = review(&staged(agent, &taken_back)).run().exits(1).json();
        assert_eq!(report["findings"][0]["severity"], "critical");
    }
    let model = Model::start([critical().and(read(Agent::Codex, "app.py")), Turn::outage()]);
    let report = review(&staged(Agent::Codex, &model)).run().json();
    assert_eq!(report["findings"][0]["severity"], "critical");
    let crashes = format!("{}; exit 1", answering(&answer(&[finding("critical", "app.py", 6)])));
    assert_eq!(review(&scripted(&crashes)).run().json()["findings"][0]["severity"], "critical");
}

#[test]
fn tools_that_cannot_work_are_no_pass_and_lose_no_finding() {
    let model = Model::start([read(Agent::Codex, "app.py"), critical()]);
    let world = staged(Agent::Codex, &model);
    // Beside the original, so that links will do for copies.
    let folder = tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap();
    let copy = folder.path().join("codex");
    Command::new("cp").arg("-al").arg(Agent::Codex.folder()).arg(&copy).run().exits(0);
    Command::new("find")
        .arg(&copy)
        .args(["-name", "codex-code-mode-host", "-delete"])
        .run()
        .exits(0);
    fs::remove_file(world.path("bin/codex")).unwrap();
    symlink(copy.join("node_modules/.bin/codex"), world.path("bin/codex")).unwrap();
    let report = review(&world).run().json();
    assert_eq!(
        (ending(&report).1, &report["findings"][0]["severity"]),
        ("tools-failed", &json!("critical"))
    );
}

#[test]
fn a_reviewer_that_runs_out_of_turns_is_asked_to_conclude() {
    let until_told = Turn::with(|request| {
        if request.contains("You have used all your turns") {
            Turn::pass()
        } else {
            read(Agent::Claude, "app.py")
        }
    });
    let model = Model::start([until_told.repeat()]);
    review(&staged(Agent::Claude, &model)).run().exits(0);
    assert_eq!(model.requests().len(), 51);
}
