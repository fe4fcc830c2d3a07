//! `--format github` as the Actions runner parses it, and `--format gitlab` as GitLab documents it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;

use serde_json::{Value, json};

use super::scenes::{self, HOSTILE, answer, finding, has_controls, list, scripted, use_script};
use crate::support::{Run, World};

const COMMANDS: &str = "50%0A::error::a\n::add-mask::b\r::stop-commands::c\n  ::set-output name=d::e \
    ##[error]f\u{2028}::debug::g,file=h::i";

#[derive(Debug)]
struct Annotation {
    level: String,
    properties: BTreeMap<String, String>,
    message: String,
}

/// Every line must be a command. The runner undoes `%25` last.
fn parse(line: &str) -> Annotation {
    let undo = |text: &str, escapes: &[(&str, &str)]| {
        let all = escapes.iter().chain(&[("%0D", "\r"), ("%0A", "\n"), ("%25", "%")]);
        all.fold(text.to_owned(), |text, (escape, plain)| text.replace(escape, plain))
    };
    let (head, message) = line.strip_prefix("::").unwrap().split_once("::").unwrap();
    let (level, properties) = head.split_once(' ').unwrap();
    let property = |pair: &str| {
        let (name, value) = pair.split_once('=').unwrap();
        (name.to_owned(), undo(value, &[("%3A", ":"), ("%2C", ",")]))
    };
    let properties = properties.split(',').map(property).collect();
    Annotation { level: level.into(), properties, message: undo(message, &[]) }
}

/// Reviews in both formats.
fn review(world: &World, args: &[&str], code: i32) -> (Vec<Annotation>, Value) {
    let file = world.path("quality.json");
    let mut command = scenes::review(world);
    command.args(args).args(["--format", "gitlab", "--output"]).arg(&file);
    let outcome = command.args(["--format", "github"]).run().exits(code);
    assert!(!has_controls(&outcome.stdout) && !outcome.stdout.contains("##["));
    let issues: Value = serde_json::from_slice(&fs::read(file).unwrap()).unwrap();
    let mut fingerprints = BTreeSet::new();
    for issue in list(&issues) {
        assert!(issue["description"].is_string() && issue["check_name"].is_string(), "{issue}");
        assert!(fingerprints.insert(issue["fingerprint"].as_str().unwrap()));
        assert!(!issue["location"]["path"].as_str().unwrap().starts_with("./"));
        assert!(issue["location"]["lines"]["begin"].as_u64() >= Some(1));
    }
    (outcome.stdout.lines().map(parse).collect(), issues)
}

#[test]
fn each_finding_is_on_its_line_and_only_one_that_blocks_is_an_error() {
    let world = scripted(&answer(&[
        finding("critical", "app.py", 5, "An old eval"),
        finding("high", "app.py", 17, "The host reaches a shell"),
        finding("medium", "app.py", 16, "No check"),
        finding("low", "app.py", 18, "A needless return"),
    ]));
    let (annotations, issues) = review(&world, &["--path", "app.py"], 1);
    assert_eq!(annotations[0].properties, [("title".into(), "oqx: blocked".into())].into());
    for (line, level, severity) in [
        (5, "notice", "info"),
        (17, "error", "critical"),
        (16, "warning", "major"),
        (18, "notice", "minor"),
    ] {
        let at_line = |it: &&Annotation| it.properties.get("line") == Some(&line.to_string());
        let annotation = annotations.iter().find(at_line).unwrap();
        assert_eq!((&*annotation.level, &*annotation.properties["file"]), (level, "app.py"));
        assert!(annotation.message.contains("\nif host:\n"), "{annotation:?}");
        let location = json!({"path": "app.py", "lines": {"begin": line}});
        let issue = list(&issues).iter().find(|it| it["location"] == location).unwrap();
        assert_eq!(issue["severity"], severity);
        assert!(annotation.message.contains(issue["fingerprint"].as_str().unwrap()));
    }
}

#[test]
fn others_text_becomes_no_command_property_or_markup() {
    let (odd, hostile) = ("a,line=9::b%0A.py", "::error::x\n##[error]y.py");
    let text = format!("{COMMANDS}\n{HOSTILE}");
    let mut findings = [odd, hostile].map(|name| finding("high", name, 1, &text));
    for field in ["problem", "consequence", "fix"] {
        findings[0][field] = text.clone().into();
    }
    let world = scripted(&answer(&findings));
    world.repo().write(odd, "one()\n").write(hostile, "two()\n");
    let (annotations, issues) = review(&world, &["--path", "*.py"], 1);
    // The verdict, these two and the secret.
    assert_eq!(annotations.len(), 4, "{annotations:?}");
    for Annotation { level, properties, message } in &annotations {
        assert_eq!(level, "error");
        assert!(properties.keys().all(|it| ["file", "line", "endLine", "title"].contains(&&**it)));
        assert!(!message.lines().any(|line| line.trim_start().starts_with("::")), "{message}");
    }
    let files = annotations.iter().filter_map(|it| it.properties.get("file"));
    assert_eq!(BTreeSet::from_iter(files.map(String::as_str)), [odd, "keys.py"].into());
    assert!(annotations.iter().any(|it| it.message.contains("Problem: 50%0A::error::a\n")));
    for issue in list(&issues) {
        let description = issue["description"].as_str().unwrap();
        assert!(!description.contains(['<', '\n']) && !has_controls(description), "{description}");
    }
    assert!(list(&issues).iter().any(|issue| issue["location"]["path"] == hostile));
}

#[test]
fn past_githubs_limit_the_worst_are_kept_and_the_rest_are_counted() {
    let world = scripted(&answer(&[]));
    let mut findings = Vec::new();
    for number in 1..=13 {
        let name = format!("many/{number}.py");
        world.repo().write(&name, format!("call_{number}()\n"));
        findings.push(finding(if number == 13 { "critical" } else { "high" }, &name, 1, "Unsafe"));
    }
    use_script(&world, &answer(&findings), "");
    let (annotations, issues) = review(&world, &["--path", "many"], 1);
    assert_eq!((annotations.len(), list(&issues).len()), (10, 13));
    assert!(annotations[0].properties["title"].contains("no room for 4 more findings"));
    assert_eq!(annotations[1].properties["file"], "many/13.py");
}

#[test]
fn an_empty_change_is_no_failure() {
    let world = scripted(&answer(&[]));
    world.repo().commit("All of it");
    let (annotations, issues) = review(&world, &[], 0);
    assert_eq!(annotations[0].properties["title"], "oqx: empty");
    assert_eq!((&*annotations[0].level, issues), ("notice", json!([])));
}

#[test]
fn a_failed_run_never_reads_as_clean_and_a_pass_does() {
    let (annotations, issues) = review(&World::new(), &[], 2);
    assert_eq!(annotations[0].level, "error");
    assert!(annotations[0].message.contains("no-repository"));
    assert_eq!([&issues[0]["check_name"], &issues[0]["severity"]], ["oqx/no-verdict", "blocker"]);

    let (annotations, issues) = review(&scripted(&answer(&[])), &["--path", "app.py"], 0);
    assert_eq!((annotations.len(), &*annotations[0].level, issues), (1, "notice", json!([])));
}
