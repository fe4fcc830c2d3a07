//! Any command that prints SARIF, in the user's settings or the team's.

use std::net::TcpListener;

use serde_json::json;

use super::{assert_warns, hits, scan, with};
use crate::gates::at_terminal;
#[cfg(target_os = "linux")]
use crate::support::under;
use crate::support::{Run, World, secrets};

/// A scanner that runs `script`, and then reports line 1 of its first file with the text in `$say`.
fn entry(script: &str) -> String {
    let place = json!({"artifactLocation": {"uri": "%s"}, "region": {"startLine": 1}});
    let result = json!({
        "locations": [{"physicalLocation": place}], "message": {"text": "%s"}, "ruleId": "house",
        "suppressions": [{"kind": "inSource"}],
    });
    let log = json!({"runs": [{"results": [result]}]});
    let script = format!("{script}\nprintf '{log}' \"$1\" \"$say\"");
    format!(
        "[scanners.custom.own]\npaths = ['*.sql']\ncommand = {}\n",
        json!(["sh", "-c", script, "sh"])
    )
}

fn changed(team: &str) -> World {
    let world = with(&[], team).with_tools(&["sh"]);
    world.repo().write("db/a.sql", "drop table users;\n").write("own.conf", "silence\n");
    world
}

#[test]
fn it_sees_its_own_redacted_files_and_nothing_else() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let (token, canary) = (secrets::github_token(), secrets::canary());
    let world = changed("fixtures = ['db']").with_env("PRIVATE", &canary);
    world.repo().write("db/a.sql", format!("select {token}; -- own:off\n"));
    let (private, address) = (world.write("home/private", &canary), listener.local_addr().unwrap());
    let script = format!(
        "curl -qs -m 2 http://{address}/; echo more >> \"$1\"\n\
         say=$(echo $(find . -type f; cat \"$1\" {}) $PRIVATE)",
        private.display()
    );
    world.settings(&(entry(&script) + "suppressions = ['own:off']"));
    let report = scan(&world, 0);
    assert_eq!(hits(&report["findings"]), ["db/a.sql:1 house", "db/a.sql:1 suppression"]);
    let house = report["findings"].as_array().unwrap().iter().find(|it| it["severity"] == "medium");
    let seen = "./0/db/a.sql select _REDACTED_github_token_; -- xwn:off";
    assert_eq!(house.unwrap()["problem"], seen);
    assert!(listener.accept().is_err());
}

#[test]
fn a_suppression_is_disarmed_whatever_its_first_letter() {
    let world = changed("");
    world.repo().write("db/a.sql", "xlint Xlint\n");
    world.settings(&(entry("say=$(cat \"$1\")") + "suppressions = ['xlint']"));
    assert_eq!(scan(&world, 0)["findings"][0]["problem"], "ylint Ylint");
}

#[test]
fn one_that_breaks_is_never_read_as_clean() {
    let failed = r#"{"runs": [{"results": [], "invocations": [{"executionSuccessful": false}]}]}"#;
    for (script, why) in [
        ("exit 0".to_owned(), "its output cannot be used"),
        (r#"echo '{"runs": [{}]}'; exit"#.into(), "missing field `results`"),
        (r#"echo '{"runs": []}'; exit"#.into(), "it has no run"),
        (format!("echo '{failed}'; exit"), "it says that it failed"),
        (r#"echo '{"runs": [{"results": []}]}'; exit 1"#.into(), "exit status: 1"),
        (r"printf 'no \033[2Jrules' >&2; exit 7".into(), r"exit status: 7: no \\u{1b}[2Jrules"),
        ("set -- /etc/passwd".into(), "a hit in no file of its own"),
        ("head -c 40000000 /dev/zero".into(), "printed more than"),
        ("sleep 100".into(), "took more than 2s"),
    ] {
        let world = changed("");
        let limit = if script.starts_with("sleep") { "seconds = 2" } else { "" };
        world.settings(&(entry(&script) + limit));
        let report = scan(&world, 0);
        assert_warns(&report, why);
        assert_eq!(
            report["scanners"],
            json!([{"name": "own", "files": 0, "failed": ["db/a.sql"]}])
        );
    }
}

#[test]
fn a_fault_that_names_no_file_puts_every_file_in_doubt_and_loses_no_hit() {
    let place = json!({"artifactLocation": {"uri": "0/db/a.sql"}, "region": {"startLine": 1}});
    let message = json!({"text": "It drops a table."});
    let hit =
        json!({"locations": [{"physicalLocation": place}], "message": message, "ruleId": "house"});
    let notice = json!({"message": {"text": "loaded 0/5 rules"}});
    for run in [
        json!({"results": [hit, {"ruleId": "nowhere"}]}),
        json!({"results": [hit], "invocations": [{"executionSuccessful": false}]}),
        json!({"results": [hit], "invocations": [{"toolExecutionNotifications": [notice]}]}),
    ] {
        let world = changed("");
        world.repo().write("db/b.sql", "select 1;\n");
        let log = json!({"runs": [run]});
        world.settings(&entry(&format!("echo '{log}'; exit")));
        let report = scan(&world, 0);
        assert_eq!(hits(&report["findings"]), ["db/a.sql:1 house"], "{log}");
        assert_eq!(report["scanners"][0]["failed"], json!(["db/a.sql", "db/b.sql"]), "{log}");
    }
}

#[test]
fn the_teams_runs_once_a_person_has_trusted_that_very_entry() {
    let world = changed(&entry("say=one"));
    assert_warns(&scan(&world, 0), "oqx trust");
    world.oqx().arg("trust").run_with("y\n").exits(2).says("only a person");
    assert_eq!(at_terminal(world.oqx().arg("trust"), "n\n"), Some(1));
    assert_eq!(scan(&world, 0)["findings"], json!([]));
    assert_eq!(at_terminal(world.oqx().arg("trust"), "y\n"), Some(0));
    assert_eq!(scan(&world, 0)["findings"][0]["problem"], "one");

    // The change's own copy has no say, and once it is published it is another entry.
    let repo = world.repo();
    repo.write(".oqx.toml", entry("say=two"));
    assert_eq!(scan(&world, 0)["findings"][0]["problem"], "one");
    repo.git(["commit", "-qm", "Edit the scanner", ".oqx.toml"]);
    repo.git(["push", "-q"]);
    assert_warns(&scan(&world, 0), "oqx trust");

    world.settings(&entry("say=two"));
    assert_eq!(scan(&world, 0)["findings"][0]["problem"], "two");
}

#[test]
fn an_approval_can_be_taken_back() {
    let world = changed(&entry("say=one"));
    assert_eq!(at_terminal(world.oqx().arg("trust"), "y\n"), Some(0));
    world.oqx().args(["trust", "--revoke"]).run().exits(0).says("taken back: 1");
    assert_warns(&scan(&world, 0), "oqx trust");
}

#[cfg(target_os = "linux")]
#[test]
fn a_grant_is_outside_the_repository_and_needs_the_organisations_leave() {
    let world = changed("").with_tools(&["bwrap"]);
    let rules = world.write("home/rules", "granted");
    let granting = |path: &str| {
        let entry = entry(&format!("say=$(cat {})", rules.display()));
        world.settings(&format!("{entry}read = ['{path}']"));
    };
    granting("~/rules");
    assert_eq!(scan(&world, 0)["findings"][0]["problem"], "granted");
    let forbidden = under(&world, "forbid = ['grants']", "oqx scan --uncommitted").run();
    forbidden.says("does not allow extra grants");
    for path in [world.path("repo/own.conf"), world.root().into()] {
        granting(path.to_str().unwrap());
        assert_warns(&scan(&world, 0), "is in the repository, or holds it");
    }
}

#[test]
fn a_fault_in_the_settings_is_named() {
    for (settings, code, fault) in [
        ("[scanners]\noff = ['ruf']", 0, "no scanner has the name \"ruf\""),
        ("[scanners.custom.ruff]\ncommand = ['sh']", 0, "has a scanner of that name"),
        ("[scanners.custom.a]\ncommand = []", 2, "`command` is empty"),
        ("[scanners.custom.a]\ncommand = ['sh']\nsuppressions = ['']", 2, "begins with a letter"),
        ("[scanners]\nrequire = ['ruff']", 2, "unknown field `require`"),
    ] {
        let world = changed("");
        world.settings(settings);
        world.oqx().arg("scan").run().exits(code).says(fault);
    }
    changed("[scanners]\nrequired = ['ruf']")
        .oqx()
        .arg("scan")
        .run()
        .exits(2)
        .says("no scanner has");
}

#[test]
fn scanners_are_listed_and_trusted_on_a_pushed_branch_with_no_change() {
    let world = with(&[], &entry("")).with_tools(&["sh"]);
    world.repo().git(["switch", "-qc", "topic"]);
    world.repo().git(["push", "-qu", "origin", "topic"]);
    world.oqx().arg("scanners").run().exits(0).says("oqx trust");
    assert_eq!(at_terminal(world.oqx().arg("trust"), "y\n"), Some(0));
    world.oqx().arg("scanners").run().exits(0).says("ready; no changed file calls for it");
}

#[test]
fn one_that_asks_for_too_much_memory_does_not_get_it() {
    // `dd` maps its whole buffer, and touches only what it reads into it.
    for (size, answer) in [("64M", "given"), ("5G", "refused")] {
        let world = changed("");
        let script = format!("dd if=\"$1\" of=/dev/null bs={size} && say=given || say=refused");
        world.settings(&entry(&script));
        assert_eq!(scan(&world, 0)["findings"][0]["problem"], answer);
    }
}
