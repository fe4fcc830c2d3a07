//! Servers that cut a request or a reply, and hardly say so.

use serde_json::json;

use super::{ALL, Api, bare, fails_with, read, report, staged};
use crate::support::{Agent, Model, Request, Turn, World};

/// Ollama behind a proxy: it states no context, keeps `tokens` of each request, and finds nothing.
fn keeping(tokens: u64) -> Model {
    let reply = move |it: &Request| Turn::pass().using(tokens.min(it.body.len() as u64 / 3));
    Model::start([Turn::with(reply).repeat()])
}

fn totals(lines: u32) -> String {
    (0..lines).map(|number| format!("total_{number} = add(total, {number})\n")).collect()
}

fn with_a_long_change(world: World) -> World {
    world.repo().write("totals.py", totals(400));
    world
}

#[test]
fn a_request_that_the_server_cut_is_no_review_by_any_reviewer() {
    let model = keeping(1_026);
    let agents = [Agent::Claude, Agent::Codex].map(|it| bare(&model).with_agent(it, &model));
    for world in ALL.map(|api| staged(api, &model)).into_iter().chain(agents) {
        let report = fails_with(&with_a_long_change(world), "prompt-too-long");
        assert!(report["reasons"][0]["message"].to_string().contains("only 1026 tokens"));
    }
}

#[test]
fn a_cut_of_a_few_tokens_is_no_review_and_a_round_count_by_chance_is_one() {
    for (api, is_cut) in [(Api::Chat, true), (Api::Messages, true), (Api::Chat, false)] {
        // The first request fills a context of 32,768 tokens, which is more than it must take.
        let count = move |it: &Request| match it.contains(" and and and") && !is_cut {
            true => Turn::pass().using(32_968),
            false => Turn::pass().using(32_768),
        };
        let model = Model::start([Turn::with(count).repeat()]);
        let report = report(&staged(api, &model), if is_cut { 2 } else { 0 });
        assert_eq!(report["reasons"][0]["code"] == "prompt-too-long", is_cut);
    }
}

#[test]
fn only_the_count_of_a_longer_request_clears_one_that_looks_cut() {
    let round = || Turn::pass().using(32_768);
    let uncounted = json!({"choices": [{"message": {"content": ""}, "finish_reason": "length"}]});
    for (trouble, reason) in [
        (Turn::cut(), "upstream-failed"),
        (Turn::status(400), "agent-failed"),
        (Turn::raw(200, uncounted), "agent-failed"),
    ] {
        let lasting = Model::start([round(), trouble.clone().repeat()]);
        fails_with(&staged(Api::Chat, &lasting), reason);
        let passing = Model::start([round(), trouble, Turn::pass().using(32_968)]);
        report(&staged(Api::Chat, &passing), 0);
    }
    let full = Model::start([round(), Turn::error(400, "prompt is too long").repeat()]);
    fails_with(&staged(Api::Chat, &full), "prompt-too-long");
}

#[test]
fn a_small_change_that_was_dropped_for_a_large_file_is_no_review() {
    // It keeps the newest messages that fit, or just as many tokens as fit, and counts them truly.
    for kept in [13_777, 13_001] {
        let cut = move |request: &Request| match request.tool_results().first() {
            None => read("totals.py").using(13_001),
            Some(_) => Turn::pass().using(kept),
        };
        let model = Model::start([Turn::with(cut).repeat()]);
        let world = staged(Api::Chat, &model);
        world.repo().write("totals.py", totals(400)).commit("Add totals");
        world.repo().write("app.py", "import os\n");
        fails_with(&world, "prompt-too-long");
    }
}

#[test]
fn a_request_that_the_server_kept_whole_is_a_review() {
    let model = keeping(100_000);
    for api in ALL {
        report(&with_a_long_change(staged(api, &model)), 0);
    }
}

#[test]
fn a_change_that_was_dropped_to_make_room_for_a_file_is_no_review() {
    let cut = |request: &Request| match request.tool_results().len() {
        0 => read("totals.py").using(2_000),
        _ => Turn::pass().using(4_096),
    };
    let model = Model::start([Turn::with(cut).repeat()]);
    let world = staged(Api::Chat, &model);
    world.repo().write("totals.py", totals(1_000)).commit("Add totals");
    world.repo().write("app.py", "import os\n");
    fails_with(&world, "prompt-too-long");
}

#[test]
fn only_a_reason_that_is_known_to_end_a_whole_reply_does() {
    let answer = json!({"summary": "Fine.", "findings": []}).to_string();
    let chat =
        |reason| json!({"choices": [{"message": {"content": answer}, "finish_reason": reason}]});
    let content = json!([{"type": "text", "text": answer}]);
    let messages = |reason| json!({"type": "message", "content": content, "stop_reason": reason});
    for (api, reply, code) in [
        (Api::Chat, chat("insufficient_system_resource"), 2),
        (Api::Chat, chat("model_length"), 2),
        (Api::Chat, chat("eos_token"), 0),
        (Api::Messages, messages("guardrail_intervened"), 2),
        (Api::Messages, messages("length"), 2),
        (Api::Messages, messages("end_turn"), 0),
    ] {
        report(&staged(api, &Model::start([Turn::raw(200, reply).repeat()])), code);
    }
}

#[test]
fn a_finding_that_is_cut_off_or_broken_is_not_lost_to_a_clean_answer() {
    let start = r#"{"summary": "Bad.", "findings": [{"severity": "high", "file": "app.py", "line": 6,
        "title": "The host name reaches a shell", "problem": "It runs "#;
    for broken in [Turn::text(start).clipped(), Turn::text(format!(r#"{start}"ping"."}}]}}"#))] {
        let report = report(&staged(Api::Chat, &Model::start([broken, Turn::pass().repeat()])), 1);
        assert_eq!(report["findings"][0]["title"], "The host name reaches a shell");
    }
}
