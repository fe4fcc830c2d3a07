//! A custom reviewer's variables, files, programs, room, API and output.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use super::{DEFECT, answer, answering, ending, finding, review, scripted, use_script};
use crate::support::{Model, Run, Turn, World, secrets};

fn passing() -> String {
    answering(&answer(&[]))
}

fn program(world: &World, name: &str) {
    let file = world.write(name, "#!/bin/sh\n");
    fs::set_permissions(file, PermissionsExt::from_mode(0o755)).unwrap();
}

/// Asks the model at `url` with the brief, and prints what it says, whatever that is.
fn asking(url: &str) -> String {
    format!(
        "import json, os, sys, urllib.request as web\n\
         body = {{'model': 'm', 'messages': [{{'role': 'user', 'content': sys.stdin.read()}}]}}\n\
         key = {{'x-api-key': os.environ.get('ITS_KEY', '')}}\n\
         try: print(json.load(web.urlopen(web.Request('{url}/v1/messages', json.dumps(body).encode(), key)))['content'][0]['text'])\n\
         except OSError as error: print(error, error.read(), dict(os.environ))"
    )
}

fn use_python(world: &World, script: &str, more: &str) {
    let command = json!(["/usr/bin/python3", "-c", script]);
    world.settings(&format!("reviewer = 'mine'\n[reviewers.mine]\ncommand = {command}\n{more}"));
}

#[test]
fn it_gets_fixed_variables_and_files_and_a_fixed_secret_is_never_shown() {
    let (world, secret) = (scripted(""), secrets::canary());
    let more = format!(
        "set = {{ AT = '{{oqx.home}}/.mine/a', ITS_TOKEN = '{secret}' }}\n\
         files = {{ '.mine/a' = 'model {{oqx.model}} and {{other}}' }}"
    );
    use_script(&world, "echo $(cat $AT) $ITS_TOKEN >&2; exit 1", &more);
    let failed = review(&world).args(["--model", "m-1"]).run().exits(2);
    assert!(!failed.says("model m-1 and {other} [REDACTED:").mentions(&secret));
    assert!(!world.oqx().arg("doctor").run().says("reviewers.script").mentions(&secret));
}

#[test]
fn settings_that_cannot_work_are_refused_with_their_cure() {
    let world = scripted("");
    for (more, cure) in [
        ("set = { Path = '/x' }", "take it out of its `set`"),
        ("set = { 'A=B' = '' }", "no variable's name"),
        ("set = { A = '{oqx.key}' }", "needs an `api` table"),
        ("set = { A = '{oqx.model}' }", "name one with --model"),
        ("set = { A = '{oqx.what' }", "after `{oqx.` write"),
        ("files = { '../a' = '' }", "write a path from its home"),
        ("files = { '/a' = '' }", "write a path from its home"),
        ("answer = 'result'", "is a JSON pointer"),
        ("room = ['attic']", "loopback"),
        ("needs = ['no-such-tool']", "it needs `no-such-tool`"),
        ("env = ['PWD']\napi = [{ kind = 'gemini', key_env = ['PWD'] }]", "set PWD and `base_url`"),
    ] {
        use_script(&world, &passing(), more);
        review(&world).run().exits(2).says(cure);
    }
}

#[test]
fn granted_folders_and_needed_programs_are_on_its_path() {
    let world = scripted("");
    for name in ["home/tools/one", "home/kit/bin/two", "bin/three"] {
        program(&world, name);
    }
    let script = format!("one && two && three && {{ {}; }}", passing());
    use_script(&world, &script, "read = ['~/tools', '~/kit']");
    review(&world).run().exits(2).says("three: not found");
    use_script(&world, &script, "read = ['~/tools', '~/kit']\nneeds = ['three']");
    review(&world).run().exits(0);
}

#[cfg(target_os = "linux")]
#[test]
fn it_gets_the_room_that_it_asks_for_and_no_other() {
    let world = scripted("");
    let script = format!("cat /proc/self/maps >/dev/null && {{ {}; }}", passing());
    use_script(&world, &script, "room = ['watches']");
    review(&world).run().exits(2).says("/proc/self/maps");
    use_script(&world, &script, "room = ['proc']");
    review(&world).run().exits(0);
}

#[test]
fn the_answer_is_the_last_message_and_an_earlier_ones_findings_count() {
    let world = scripted("");
    let printing = |messages: &[String]| {
        let events = String::from_iter(messages.iter().map(|it| json!({"said": it}).to_string()));
        use_script(
            &world,
            &format!("cat >/dev/null; printf %s '{events} {{}}'"),
            "answer = '/said'",
        );
        review(&world).arg("--no-cache").run()
    };
    let (pass, block) = (answer(&[]), answer(&[finding("high", "app.py", 6)]));
    printing(&["Let me look.".into(), pass.to_string()]).exits(0);
    printing(&[pass.to_string(), "I take that back.".into()]).exits(2).says("invalid-answer");
    printing(&[]).exits(2).says("ended without an answer");
    printing(&[block.to_string(), pass.to_string()]).exits(1);
}

#[test]
fn with_an_api_it_holds_neither_the_key_nor_the_brief() {
    let (model, key) = (Model::start([Turn::pass()]), secrets::canary());
    let world = scripted("").with_env("ITS_KEY", &key);
    let api = format!(
        "set = {{ ITS_KEY = '{{oqx.key}}' }}\n\
         api = [{{ kind = 'messages', key_env = ['ITS_KEY'], base_url = '{}' }}]",
        model.url()
    );
    use_python(&world, &asking("{oqx.url}"), &api);
    review(&world).run().exits(0);
    assert!(model.saw(DEFECT) && model.requests()[0].header("x-api-key") == Some(&key));

    use_script(&world, "cat >&2; echo \" $ITS_KEY\" >&2; exit 1", &api);
    let shown = review(&world).arg("--no-cache").run().exits(2).says("were: oqx-text-");
    assert!(!shown.mentions(&key) && !shown.mentions("REDACTED:reviewer"));
    use_script(&world, &passing(), &api);
    review(&world).arg("--no-cache").run().exits(2).says("did not send the brief");
    use_script(&world, &passing(), &format!("env = ['ITS_KEY']\n{api}"));
    review(&world).run().exits(2).says("the gateway is to hold ITS_KEY");
}

/// The script exits with 0 whatever happens, as aider does.
#[test]
fn a_lost_network_is_an_outage_and_a_bad_answer_is_not() {
    let model = Model::start([Turn::text("No.").repeat()]);
    let (world, address) = (scripted(""), model.address());
    use_python(&world, &asking(&model.url()), &format!("hosts = ['{address}']"));
    assert_eq!(ending(&review(&world).run().exits(2).json()), ("incomplete", "invalid-answer"));
    drop(model);
    assert_eq!(ending(&review(&world).run().exits(2).json()), ("incomplete", "upstream-failed"));
}
