//! Lockfiles and notebooks, from the change to the model and back to the report.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::chmod;
use crate::support::{Model, Repo, Run, Turn, World, secrets};

/// A review by a real agent, whose model reports a finding on each row that has `marker` in it,
/// at the number in that row's margin.
struct Reviewed {
    brief: String,
    report: Value,
}

impl Reviewed {
    fn of(file: &'static str, marker: &'static str, change: impl Fn(&Repo)) -> Self {
        let model = Model::for_each_agent([Turn::with(move |request| {
            let brief = brief_in(&request.json());
            let rows = brief.lines().filter(|row| row.contains(marker));
            let lines = rows.filter_map(|row| row.split_whitespace().next()?.parse::<u32>().ok());
            let finding = |line| {
                json!({
                    "severity": "high", "category": "security", "file": file, "line": line,
                    "end_line": line, "title": "Bad", "problem": "It is bad.",
                    "consequence": "Harm.", "fix": "Undo it.",
                })
            };
            Turn::answer(
                json!({"summary": "Read.", "findings": Vec::from_iter(lines.map(finding))}),
            )
        })]);
        let world = World::new().with_claude(&model);
        change(&world.repo());
        let report = world.oqx().args(["review", "--uncommitted", "--format", "json"]).run().json();
        let coverage = &report["coverage"];
        assert!(coverage["covered_lines"].as_u64() > Some(0), "{report:#}");
        assert_eq!(coverage["covered_lines"], coverage["changed_lines"]);
        let brief = model.requests().iter().map(|request| brief_in(&request.json())).collect();
        Self { brief, report }
    }

    fn replacing(file: &'static str, marker: &'static str, old: &str, new: &str) -> Self {
        Self::of(file, marker, |repo| {
            repo.write(file, old).commit("Base");
            repo.write(file, new);
        })
    }

    /// The line of the model's one finding, which must block the change.
    #[track_caller]
    fn blocked_at(&self) -> usize {
        let findings = self.report["findings"].as_array().unwrap();
        let [finding] = &findings[..] else { panic!("{:#}\n{}", self.report, self.brief) };
        assert_eq!(
            (&self.report["verdict"], &finding["in_change"]),
            (&json!("blocked"), &json!(true))
        );
        finding["line"].as_u64().unwrap() as usize
    }

    #[track_caller]
    fn shows(&self, text: &str) -> &Self {
        assert!(self.brief.contains(text), "{text:?} is not in {}", self.brief);
        self
    }
}

fn brief_in(request: &Value) -> String {
    let content = &request["messages"][0]["content"];
    let blocks = content.as_array().into_iter().flatten().map(|block| &block["text"]);
    blocks.chain([content]).filter_map(Value::as_str).collect()
}

fn line_of(text: &str, part: &str) -> usize {
    1 + text.lines().position(|line| line.contains(part)).unwrap()
}

fn random_base64(start: &[u8], length: usize) -> String {
    let bytes = start.iter().copied().chain(std::iter::repeat_with(rand::random::<u8>));
    BASE64_STANDARD.encode(Vec::from_iter(bytes.take(length)))
}

/// A notebook with twelve freshly drawn plots, whose last cell is `source`.
fn notebook(source: &[&str]) -> String {
    let cell = |source: &[&str], outputs| {
        json!({
            "cell_type": "code", "execution_count": rand::random::<u8>(), "metadata": {},
            "id": secrets::random("0123456789abcdef", 32), "outputs": outputs, "source": source,
        })
    };
    let plot = |_| {
        let data = json!({"image/png": random_base64(b"\x89PNG\r\n\x1a\n", 30_000), "text/plain": ["<Figure>"]});
        cell(&["plot()"], json!([{"output_type": "display_data", "metadata": {}, "data": data}]))
    };
    let cells = Vec::from_iter((0..12).map(plot).chain([cell(source, json!([]))]));
    format!("{:#}\n", json!({"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 5}))
}

/// A lockfile with this many packages at one version, and then `last`.
fn lockfile(count: usize, version: &str, last: &Value) -> String {
    let mut packages = serde_json::Map::new();
    for name in (0..count).map(|index| format!("package-{index}")) {
        let entry = json!({
            "version": version,
            "resolved": format!("https://registry.npmjs.org/{name}/-/{name}-{version}.tgz"),
            "integrity": format!("sha512-{}", random_base64(b"", 64)),
        });
        packages.insert(format!("node_modules/{name}"), entry);
    }
    packages.insert("node_modules/zod".into(), last.clone());
    format!("{:#}\n", json!({"lockfileVersion": 3, "packages": packages}))
}

fn fetched_from(url: &str) -> Value {
    json!({"version": "1.0.0", "resolved": url})
}

#[test]
fn a_notebook_goes_without_its_plots_and_a_finding_lands_on_its_source() {
    let old = notebook(&["import os\n", "print(name)"]);
    let new = notebook(&["import os\n", "os.system(\"echo \" + name)"]);
    let review = Reviewed::replacing("a.ipynb", "os.system", &old, &new);
    review.shows("+code| os.system(\"echo \" + name)").shows("new or redrawn: 12");
    assert_eq!(review.blocked_at(), line_of(&new, "os.system"));
    assert_eq!(review.report["coverage"]["parts"], 1);
    assert!(review.brief.len() < 5_000, "{}", review.brief);
}

#[test]
fn a_notebook_over_the_size_limit_is_reviewed_once_its_outputs_are_cleared() {
    let plot = format!("\"image/png\": \"iVBORw0KGg{}", "A".repeat(9 << 20));
    let large = |source| notebook(&[source]).replacen("\"image/png\": \"", &plot, 1);
    let world = World::new().with_claude(&Model::for_each_agent([]));
    world.repo().write("a.ipynb", large("print(name)")).commit("Base");
    world.repo().write("a.ipynb", large("os.system(name)"));
    world.oqx().args(["review", "--uncommitted"]).run().says("clear its outputs");

    let mut cleared: Value = serde_json::from_str(&large("os.system(name)")).unwrap();
    cleared["cells"].as_array_mut().unwrap().iter_mut().for_each(|it| it["outputs"] = json!([]));
    let cleared = format!("{cleared:#}\n");
    let review = Reviewed::replacing("a.ipynb", "os.system", &large("print(name)"), &cleared);
    assert_eq!(review.blocked_at(), line_of(&cleared, "os.system"));
}

#[test]
fn a_secret_in_a_notebook_stays_masked_and_its_replacement_shows() {
    let (first, second) = (secrets::github_token(), secrets::github_token());
    let [old, new] = [&first, &second].map(|token| notebook(&[&format!("login(\"{token}\")")]));
    let review = Reviewed::replacing("a.ipynb", "no such row", &old, &new);
    review.shows("+code| login(\"[REDACTED:").shows("masked value changed or new");
    assert!(!review.brief.contains(&first[8..]) && !review.brief.contains(&second[8..]));
    assert_eq!(review.blocked_at(), line_of(&new, "login("));
}

#[test]
fn one_new_source_stands_out_among_a_thousand_bumps() {
    let old =
        lockfile(1000, "1.0.0", &fetched_from("https://registry.npmjs.org/zod/-/zod-1.0.0.tgz"));
    let new = lockfile(1000, "1.0.1", &fetched_from("https://evil.example/zod.tgz"));
    let review = Reviewed::replacing("package-lock.json", "evil.example", &old, &new);
    review
        .shows("+package-999 1.0.0 → 1.0.1\n")
        .shows("+zod 1.0.0 (same version); from +https://evil");
    assert_eq!(review.blocked_at(), line_of(&new, "evil.example"));
    assert!(review.brief.len() < new.len() / 5 && !review.brief.contains("sha512"));
}

#[test]
fn a_short_form_that_fills_several_parts_covers_every_line_once() {
    let [old, new] = ["1.0.0", "1.0.1"].map(|version| lockfile(3000, version, &json!({})));
    let review = Reviewed::replacing("package-lock.json", "no such row", &old, &new);
    assert_eq!(review.brief.matches(" 1.0.0 → 1.0.1\n").count(), 3000);
    let coverage = &review.report["coverage"];
    assert_eq!((&coverage["parts"], &coverage["covered_lines"]), (&json!(2), &json!(18_000)));
    assert_eq!(review.report["verdict"], "passed");
}

#[test]
fn a_finding_about_a_removed_package_is_in_the_change() {
    let sum = |name| format!("example.com/{name} v1.0.0 h1:{}\n", random_base64(b"", 32));
    let kept: String = ["a", "b", "c", "d", "e"].map(sum).concat();
    let review = Reviewed::replacing("go.sum", "guard", &(kept.clone() + &sum("guard")), &kept);
    assert_eq!(review.shows("-example.com/guard v1.0.0\n").blocked_at(), 5);
}

#[test]
fn a_masked_value_that_changes_in_a_lockfile_is_told() {
    let tokens = [secrets::github_token(), secrets::github_token()];
    let source = |token| fetched_from(&format!("git+https://{token}@example.com/zod.git"));
    let old = lockfile(9, "1.0.0", &source(&tokens[0]));
    let new = lockfile(9, "1.0.1", &source(&tokens[1]));
    let review = Reviewed::replacing("package-lock.json", "no such row", &old, &new);
    review.shows("in short form").shows("masked value changed or new");
    assert!(tokens.iter().all(|token| !review.brief.contains(&token[8..])));
}

#[test]
fn a_lockfile_that_is_executable_or_does_not_parse_goes_as_text() {
    let [old, new] = ["1.0.0", "1.0.1"].map(|version| lockfile(2, version, &json!({})));
    let review = Reviewed::of("unused", "no such row", |repo| {
        let names = ["plain", "broken", "runs"].map(|folder| format!("{folder}/package-lock.json"));
        names.iter().for_each(|name| _ = repo.write(name, &old));
        repo.commit("Base");
        repo.write(&names[0], &new).write(&names[1], format!("{new}>>>>>>> theirs\n"));
        repo.write(&names[2], &new);
        chmod(repo.path().join(&names[2]), 0o755);
    });
    review.shows("plain/package-lock.json\n    (a lockfile, in short form)\n");
    assert_eq!(review.brief.matches("in short form").count(), 1);
    assert_eq!(review.brief.matches("/package-1-1.0.1.tgz").count(), 2);
}
