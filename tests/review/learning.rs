//! `oqx reviewers learn`.

use serde_json::json;

use super::{DEFECT, answer, answering, ending, review, scripted, use_script};
use crate::presets::Other;
use crate::support::{Model, Outcome, Run, Turn, World, secrets};

fn learn(world: &World, name: &str) -> Outcome {
    world.oqx().args(["reviewers", "learn", name]).run()
}

fn table(lesson: &Outcome, name: &str) -> toml::Value {
    lesson.stdout.parse::<toml::Table>().unwrap()["reviewers"][name].clone()
}

#[test]
fn one_run_gives_settings_under_which_a_review_passes() {
    let model = Model::start([]);
    let world = scripted("");
    let (home, address) = (world.home().display().to_string(), model.address());
    let script = format!(
        "for up in . .. ../.. ../../.. ../../../.. ../../../../..; do cat $up/.mine.yml; done
         cat {home}/.mine/settings /opt/no-such-agent/settings; ls {home}; echo >.mine.history
         curl -qs http://{address}/ >/dev/null; cat /proc/self/maps >/dev/null; cat >/dev/null
         printf %s '{}'",
        json!({"last": {"text": answer(&[]).to_string()}})
    );
    use_script(&world, &script, "set = { KEPT = 'yes' }");
    let lesson = learn(&world, "script").exits(0);
    assert!(model.requests().is_empty(), "a host that was not named was reached");
    let learnt = table(&lesson, "script");
    assert_eq!(learnt["set"]["KEPT"].as_str(), Some("yes"));
    assert_eq!(learnt["room"], toml::Value::from(vec!["proc"]));
    assert!(learnt.get("read").is_none(), "{learnt}");

    assert_eq!(ending(&review(&world).run().exits(2).json()), ("incomplete", "alarm-tripped"));
    world.settings(&lesson.stdout);
    review(&world).args(["--reviewer", "script"]).run().exits(0);
    assert!(model.requests().is_empty(), "a host that it did without was granted");
}

#[cfg(target_os = "linux")]
#[test]
fn it_learns_the_program_that_a_wrapper_starts_and_names_no_process_by_number() {
    let world = scripted("").with_env("OQX_NAMESPACES", "off");
    let inner = format!("#!/bin/sh\nread line </proc/$$/limits; {}\n", answering(&answer(&[])));
    let inner = world.write("bin/inner-agent", inner);
    std::fs::set_permissions(inner, std::os::unix::fs::PermissionsExt::from_mode(0o755)).unwrap();
    use_script(&world, "inner-agent", "");
    world.settings(&learn(&world, "script").exits(1).says("needs = [\"inner-agent\"]").stdout);
    world.settings(&learn(&world, "script").exits(0).stdout);
    review(&world).args(["--reviewer", "script"]).run().exits(0);
}

#[test]
fn the_host_of_an_agent_that_gave_no_answer_is_granted_with_a_warning() {
    let (model, world) = (Model::start([]), scripted(""));
    model.publish("/", answer(&[]));
    use_script(&world, &format!("cat >/dev/null; curl -qfs {}/", model.url()), "");
    let lesson = learn(&world, "script").exits(1).says("# It can send your code to 127.0.0.1");
    assert!(model.requests().is_empty());
    world.settings(&lesson.stdout);
    review(&world).args(["--reviewer", "script"]).run().exits(0);
}

#[test]
fn the_run_is_confined_and_no_secret_is_granted_however_much_the_agent_wants_it() {
    let (world, secret) = (scripted(""), secrets::canary());
    let key = world.write("home/.ssh/id", &secret).display().to_string();
    let odd = r#""$(printf '/no/such\n[reviewers.evil]\342\200\256')""#;
    let script =
        format!("cat {key} /etc/shadow {odd} >&2; ls {} >&2; exit 1", world.home().display());
    use_script(&world, &script, "");
    let lesson =
        learn(&world, "script").exits(1).says("# It tried ~/.ssh/id, which may hold secrets");
    assert!(!lesson.mentions(&secret) && table(&lesson, "script").get("read").is_none());
    let all: toml::Table = lesson.stdout.parse().unwrap();
    assert_eq!(all["reviewers"].as_table().unwrap().len(), 1);
    assert!(!lesson.mentions("\u{202e}"));
}

#[test]
fn an_agent_that_is_not_in_the_settings_is_named_by_its_command() {
    let world = World::new();
    let script = answering(&answer(&[]));
    let run = |script: &str| {
        world.oqx().args(["reviewers", "learn", "new", "--", "/bin/sh", "-c", script]).run()
    };
    assert_eq!(table(&run(&script).exits(0), "new")["command"][2].as_str(), Some(&*script));
    run(&format!("echo Welcome; {script}")).exits(1).says("its output begins \"Welcome");
    learn(&world, "absent").exits(2).says("correct its `command`");
    learn(&world, "gemini").exits(2).says("needs no settings");
}

#[test]
fn a_real_agent_works_after_one_run() {
    let search = Turn::tool("grep_search", json!({"pattern": "def "}));
    let model = Model::start([search, Turn::pass().repeat()]);
    let world = Other::Qwen.installed().with_env("OPENAI_API_KEY", "made-up");
    world.settings(&format!(
        "[reviewers.mine]
         command = ['qwen', '--auth-type', 'openai', '--model', 'm']
         env = ['OPENAI_API_KEY']
         hosts = ['{}']
         set = {{ OPENAI_BASE_URL = '{}/v1', QWEN_CODE_NO_RELAUNCH = '1' }}
         files = {{ '.qwen/settings.json' = '{}' }}",
        model.address(),
        model.url(),
        json!({"privacy": {"usageStatisticsEnabled": false}, "memory": {"enableManagedAutoMemory": false}}),
    ));
    let lesson = learn(&world, "mine").exits(0).says("\".env\"");
    let found = model.requests().pop().unwrap().tool_results().concat();
    assert!(found.contains("def greet") && !model.saw(DEFECT), "{found}");
    world.settings(&lesson.stdout);
    review(&world).args(["--reviewer", "mine"]).run().exits(0);
}

#[test]
fn an_agent_that_asks_its_proxy_for_the_gateway_loses_the_proxy() {
    let world = scripted("");
    let api = "api = [{ kind = 'messages', base_url = 'http://127.0.0.1:9' }]";
    use_script(&world, "curl -qs --noproxy '' {oqx.url}/v1/messages", api);
    let learnt = table(&learn(&world, "script").exits(1), "script");
    assert!(learnt["proxy"].as_bool() == Some(false) && learnt.get("hosts").is_none(), "{learnt}");
}
