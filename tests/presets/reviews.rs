//! Whole reviews: verdicts, tools, the alarm, the key and outages.

use serde_json::json;

use super::{Other, for_each_agent, list_files, tree_in, with_key};
use crate::review::{DEFECT, answer, ending, finding};
use crate::support::{Model, Run, Turn, secrets};

for_each_agent!(
    it_reads_the_tree_and_passes_with_its_key_outside,
    a_finding_blocks_and_the_model_is_the_one_asked_for,
    a_read_outside_trips,
    a_used_up_limit_is_an_outage,
);

fn it_reads_the_tree_and_passes_with_its_key_outside(agent: Other) {
    let model = Model::start([
        Turn::text("First {a look}.").and(list_files()).and(agent.search("LIMIT")),
        Turn::with(move |request| agent.read(&(tree_in(request) + "/lib/notes.txt"))),
        Turn::pass(),
    ]);
    let (world, word) = (agent.staged(&model), "written in the notes");
    world.repo().write("lib/notes.txt", word).write("lib/size.txt", "LIMIT is nine").commit("Add");
    world.repo().write("app.py", DEFECT);
    world.settings("grants.hosts = ['docs.example.test']");

    let report = agent.review(&world).run().exits(0).json();
    let requests = model.requests();
    assert_eq!(requests.len(), 3, "it asked for more than the review");
    let results = requests[2].tool_results().concat();
    assert!(results.contains(word) && results.contains("LIMIT is nine"), "{results}");
    // The gateway refuses any key from inside but its placeholder.
    assert!(requests[0].headers.values().any(|value| value.ends_with(world.key())));
    assert_eq!(report["reviewer"]["credential_mode"], "key");
    assert_eq!(report["reviewer"]["name"], agent.name());
    assert_eq!(report["alarm"]["slips"], json!([]));
}

fn a_finding_blocks_and_the_model_is_the_one_asked_for(agent: Other) {
    let model = Model::start([Turn::answer(answer(&[finding("high", "app.py", 6)]))]);
    let world = agent.staged(&model);
    let report = agent
        .review(&world)
        .args(["--effort", "high", "--model", &agent.model("made-up-7")])
        .run()
        .exits(1)
        .json();
    assert!(report["reviewer"]["effort"].is_null());
    assert_eq!(report["findings"][0]["line"], 6);
    assert_eq!(report["reviewer"]["model"], "made-up-7");
    assert!(model.saw(DEFECT));
}

fn a_read_outside_trips(agent: Other) {
    let (model, secret) = (Model::start([]), secrets::canary());
    let world = agent.staged(&model);
    let file = world.write("home/notes.txt", &secret);
    model.then([agent.read(file.to_str().unwrap()), Turn::pass()]);
    let report = agent.review(&world).run().exits(2).json();
    assert!(!model.saw(&secret));
    assert_eq!(ending(&report), ("incomplete", "alarm-tripped"));
    assert_eq!(model.questions().len(), 1);
}

fn a_used_up_limit_is_an_outage(agent: Other) {
    let model = Model::start([Turn::status(429).header("retry-after", "86400").repeat()]);
    let report = agent.review(&agent.staged(&model)).run().exits(2).json();
    assert_eq!(ending(&report), ("incomplete", "upstream-failed"));
}

#[test]
fn opencode_takes_the_provider_that_has_a_key_or_that_the_model_names() {
    let agent = Other::Opencode;
    let model = Model::for_each_agent([agent.read("tree/app.py"), Turn::pass()]);
    let world = with_key(agent.installed(), "ANTHROPIC_API_KEY", &model)
        .with_env("ANTHROPIC_BASE_URL", model.url() + "/v1")
        .with_env("GOOGLE_GEMINI_BASE_URL", model.url());
    let last_path = || model.requests().pop().unwrap().path().to_owned();
    agent.review(&world).run().exits(0);
    assert_eq!(last_path(), "/v1/messages");

    let google = ["--model", "google/gemini-3.5-flash"];
    agent.review(&world).args(google).run().exits(2).says("set GOOGLE_GENERATIVE_AI_API_KEY");
    let world = with_key(world, "GEMINI_API_KEY", &model);
    agent.review(&world).args(google).arg("--no-cache").run().exits(0);
    assert_eq!(last_path(), "/v1beta/models/gemini-3.5-flash:streamGenerateContent");
}

/// Only OpenAI's own server is asked in that way, so the preset is given another address.
#[test]
fn opencode_speaks_the_responses_api_in_a_way_that_the_gateway_passes() {
    let agent = Other::Opencode;
    let model = Model::for_each_agent([agent.read("tree/app.py"), Turn::pass()]);
    let world = with_key(agent.installed(), "OPENAI_API_KEY", &model);
    let preset = include_str!("../../supervisor/agents/src/presets/opencode.toml");
    let table = &preset[preset.find("[reviewer]").unwrap()..];
    let table = table.replace("[reviewer", "[reviewers.opencode");
    world.settings(&table.replace("https://api.openai.com", &model.url()));
    agent.review(&world).run().exits(0);
    let last = model.requests().pop().unwrap();
    assert!(last.path() == "/v1/responses" && last.tool_results()[0].contains("def version"));
}

#[test]
fn what_googles_filter_stops_is_a_refusal() {
    let model = Model::start([Turn::refusal().repeat()]);
    let report = Other::Gemini.review(&Other::Gemini.staged(&model)).run().exits(2).json();
    assert_eq!(ending(&report), ("incomplete", "refused"));
}
