//! From the first request to the answer.

use serde_json::json;

use super::{
    ALL, Api, DEFECT, blocking_answer, fails_with, read, report, review, schema_in, staged,
};
use crate::support::{Model, Run, Turn};

#[test]
fn it_reads_searches_and_lists_in_one_turn_and_its_finding_blocks() {
    for (api, path) in
        ALL.into_iter().zip(["/v1/messages", "/v1/responses", "/v1/chat/completions"])
    {
        let calls = read("tree/lib/hosts.py")
            .and(Turn::tool("search", json!({"pattern": r"def \w+", "glob": "*.py"})))
            .and(Turn::tool("list", json!({"path": "tree"})))
            .and(read("gone.py"));
        let model = Model::start([calls, Turn::answer(blocking_answer()).by("the-real-one")]);
        let world = staged(api, &model);
        let report = review(&world).args(["--model", "asked"]).run().exits(1).json();

        assert_eq!(report["findings"][0]["title"], "The host name reaches a shell");
        assert_eq!(report["reviewer"]["name"], "builtin");
        assert_eq!(report["reviewer"]["model"], "asked, the-real-one");
        assert_eq!(report["reviewer"]["credential_mode"], "key");
        assert_eq!(report["alarm"], json!({"trips": [], "slips": []}));
        let usage = &report["usage"];
        let counts = json!([
            usage["turns"],
            usage["input_tokens"],
            usage["output_tokens"],
            usage["cost_usd"]
        ]);
        assert_eq!(counts, json!([2, 200, 20, null]));
        let read = report["coverage"]["read"].to_string();
        assert!(read.contains("lib/hosts.py") && !read.contains("gone.py"), "{read}");

        let last = model.questions().pop().unwrap();
        assert_eq!(last.path(), path);
        assert!(last.contains(world.key()) && last.contains(DEFECT));
        let results = last.tool_results();
        let expected = [
            "1\tHOSTS = ['a.test']\n",
            "tree/app.py:5:def ping(host):\n",
            "tree/app.py\ntree/lib/\n",
        ];
        assert_eq!(results[..3], expected);
        assert!(results[3].starts_with("Error: No such file"), "{results:?}");
    }
}

#[test]
fn the_first_request_for_a_two_line_change_is_at_most_8_kb() {
    for api in ALL {
        let model = Model::start([Turn::pass()]);
        report(&staged(api, &model), 0);
        let [request] = &model.questions()[..] else { panic!("a sound answer takes one request") };
        assert!(request.json()["tools"].is_array() && request.contains(DEFECT));
        assert!(request.body.len() <= 8_000, "{api:?}: {} bytes", request.body.len());
    }
}

#[test]
fn each_request_begins_with_the_one_before_and_asks_for_caching() {
    for api in ALL {
        let model = Model::start([read("app.py"), read("lib/hosts.py"), Turn::pass()]);
        report(&staged(api, &model), 0);
        let questions = model.questions();
        let unmarked = |at: usize| {
            let body = questions[at].body.replace(r#""cache_control":{"type":"ephemeral"},"#, "");
            let mut body: serde_json::Value = serde_json::from_str(&body).unwrap();
            let history = body[if api == Api::Responses { "input" } else { "messages" }].take();
            (body, history.as_array().unwrap().clone())
        };
        let ((earlier, start), (later, whole)) = (unmarked(1), unmarked(2));
        assert_eq!(earlier, later);
        assert!(whole.len() > start.len() && whole.starts_with(&start));
        match api {
            Api::Messages => assert_eq!(questions[2].body.matches("cache_control").count(), 3),
            Api::Responses => {
                assert!(later["prompt_cache_key"].is_string() && later["store"] == false)
            }
            Api::Chat => {}
        }
    }
}

#[test]
fn a_refusal_in_prose_is_not_made_a_pass_by_the_answer_that_is_then_asked_for() {
    for (prose, summary, is_refusal) in [
        ("I’m sorry, but I can’t help with that.", "Fine.", true),
        ("Das mache ich nicht.", "NOT REVIEWED: abgelehnt.", true),
        ("I can't find any defect.", "Fine.", false),
        ("The index will not help small tables, and does no harm.", "Fine.", false),
    ] {
        let answer = Turn::answer(json!({"summary": summary, "findings": []}));
        let model = Model::start([Turn::text(prose), answer]);
        let report = report(&staged(Api::Chat, &model), if is_refusal { 2 } else { 0 });
        assert_eq!(report["reasons"][0]["code"] == "refused", is_refusal, "{prose}");
        assert!(model.saw("begin the summary with NOT REVIEWED"));
    }
}

#[test]
fn a_model_that_is_held_to_the_schema_can_still_decline() {
    let declined = || Turn::answer(json!({"summary": "NOT REVIEWED: no.", "findings": []}));
    for (setting, turns) in
        [("tools = false", vec![declined()]), ("max_turns = 1", vec![read("app.py"), declined()])]
    {
        let model = Model::start(turns);
        let world = staged(Api::Chat, &model);
        world.settings(&format!("[builtin]\n{setting}"));
        fails_with(&world, "refused");
        let last = model.questions().pop().unwrap();
        assert!(
            schema_in(&last).is_object() && last.contains("begin the summary with NOT REVIEWED")
        );
    }
}

#[test]
fn prose_is_followed_by_a_request_with_the_schema_and_no_calls() {
    for api in ALL {
        let model =
            Model::start([Turn::text("The shell worries me."), Turn::answer(blocking_answer())]);
        report(&staged(api, &model), 1);
        let [first, last] = &model.questions()[..] else { panic!("it takes two requests") };
        assert!(schema_in(first).is_null(), "a schema keeps local servers from calling tools");
        assert!(last.contains("The shell worries me.") && last.contains(DEFECT));
        assert!(last.json()["tool_choice"].to_string().contains("none"));
        let finding = &schema_in(last)["properties"]["findings"]["items"];
        assert_eq!(finding["additionalProperties"], false);
        assert_eq!(
            finding["required"].as_array().unwrap().len(),
            finding["properties"].as_object().unwrap().len()
        );
        let place_of = |name: &str| last.body.find(&format!(r#""{name}":{{"#)).unwrap();
        assert!(place_of("problem") < place_of("fix"));
    }
}

#[test]
fn a_later_answer_does_not_take_a_finding_back() {
    let model = Model::start([Turn::answer(blocking_answer()).and(read("app.py")), Turn::pass()]);
    report(&staged(Api::Chat, &model), 1);
}

#[test]
fn an_answer_that_ran_out_of_tokens_is_no_pass() {
    for api in ALL {
        let model = Model::start([Turn::pass().clipped().repeat()]);
        let report = fails_with(&staged(api, &model), "invalid-answer");
        assert!(report["reasons"][0]["message"].to_string().contains("max_output_tokens"));
        let model = Model::start([Turn::pass().clipped(), Turn::pass()]);
        super::report(&staged(api, &model), 0);
    }
}

#[test]
fn a_refusal_and_an_outage_are_told_apart() {
    for api in ALL {
        fails_with(&staged(api, &Model::start([Turn::refusal().repeat()])), "refused");
        fails_with(&staged(api, &Model::start([Turn::outage()])), "upstream-failed");
    }
}

#[test]
fn a_reply_that_breaks_off_is_asked_for_again() {
    for api in ALL {
        let model = Model::start([Turn::cut(), Turn::pass()]);
        report(&staged(api, &model), 0);
        assert_eq!(model.questions()[0].body, model.questions()[1].body);
    }
}

#[test]
fn the_effort_reaches_each_api_in_its_own_field() {
    for (api, place) in
        ALL.into_iter().zip(["/output_config/effort", "/reasoning/effort", "/reasoning_effort"])
    {
        let model = Model::start([Turn::pass()]);
        review(&staged(api, &model)).args(["--effort", "high"]).run().exits(0);
        assert_eq!(model.questions()[0].json().pointer(place).unwrap(), "high");
    }
}
