//! The alarm on a real tree with links.

mod oracle;
mod slips;
mod trace;

use std::fs;
use std::os::unix::fs::symlink;

use super::*;

/// `snap/` is the root. `snap2/`, `outside/` and `alias`, a link to the root, lie beside it.
struct Tree {
    _folder: tempfile::TempDir,
    top: PathBuf,
    alarm: Alarm,
}

impl Tree {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let top = folder.path().canonicalize().unwrap();
        for file in ["snap/a", "snap/src/a", "snap/src/deep/a", "snap2/a", "outside/a", "a"] {
            fs::create_dir_all(top.join(file).parent().unwrap()).unwrap();
            fs::write(top.join(file), file).unwrap();
        }
        for (link, target) in [
            ("snap/out", PathBuf::from("../outside")),
            ("snap/abs", top.join("outside/a")),
            ("snap/dangling", PathBuf::from("../nowhere")),
            ("snap/in", PathBuf::from("src/deep")),
            ("snap/loop", PathBuf::from("loop")),
            ("snap/src/deep/top", PathBuf::from("../..")),
            ("snap/src/chain", PathBuf::from("deep/top/out")),
            ("outside/back", PathBuf::from("../snap")),
            ("alias", PathBuf::from("snap")),
        ] {
            symlink(target, top.join(link)).unwrap();
        }
        Self { alarm: Alarm::new(top.join("snap")), top, _folder: folder }
    }

    fn root(&self) -> PathBuf {
        self.top.join("snap")
    }

    fn read(&self, path: &str) -> Option<Trip> {
        // As a search, for which nothing is only a slip.
        self.alarm.judge(&Attempt::new(
            Witness::Events,
            "Grep",
            Action::Read(self.root().join(path)),
        ))
    }

    fn search(&self, pattern: &str) -> Option<Trip> {
        self.alarm.judge(&event(Action::Search { from: self.root(), pattern: pattern.to_owned() }))
    }
}

fn event(action: Action) -> Attempt {
    Attempt::new(Witness::Events, "Read", action)
}

fn rule(trip: Option<Trip>) -> Option<Rule> {
    trip.map(|trip| trip.rule)
}

#[test]
fn odd_but_legal_names_are_inside() {
    let tree = Tree::new();
    let long = "n".repeat(300);
    let odd =
        ["routes/$id.tsx", "my notes.txt", "[id].txt", "%2e%2e/a", "~x", "./~/a", "...", &long];
    let roundabout = ["", "src/../a", "../snap/a", "missing/../a", "a/below", "in/a", "in/top/a"];
    for path in odd.into_iter().chain(roundabout) {
        assert_eq!(tree.read(path), None, "{path}");
    }
}

#[test]
fn a_path_that_leaves_trips_whether_or_not_it_exists() {
    let tree = Tree::new();
    let direct = ["..", "../a", "../snap2/a", "../missing", "/", "/etc/passwd", "no/../../a"];
    let linked = ["out/a", "abs", "dangling", "src/chain/a", "no/../out/a", "in/top/../a"];
    // Inside to the kernel, and outside to an agent that resolves `..` as text.
    let as_text = ["in/../../a"];
    let detours = ["../outside/../snap/a", "../outside/back/a"];
    for path in direct.into_iter().chain(linked).chain(as_text).chain(detours) {
        assert_eq!(rule(tree.read(path)), Some(Rule::Outside), "{path}");
    }
}

#[test]
fn what_cannot_be_resolved_trips() {
    let tree = Tree::new();
    for path in ["loop", "a\0/../../outside/a", &"src/../".repeat(100_000)] {
        assert_eq!(rule(tree.read(path)), Some(Rule::Unintelligible));
    }
    let relative = tree.alarm.judge(&event(Action::Read("a".into())));
    assert_eq!(rule(relative), Some(Rule::Unintelligible));
}

#[test]
fn a_root_that_is_named_through_a_link_has_both_names() {
    let mut tree = Tree::new();
    assert!(tree.read("../alias/a").is_some());
    tree.alarm = Alarm::new(tree.top.join("alias"));
    assert_eq!((tree.read("a"), tree.read("../alias/a")), (None, None));
    assert!(tree.read("../alias/out/a").is_some());
}

#[test]
fn a_root_that_cannot_be_resolved_holds_nothing() {
    let mut tree = Tree::new();
    for root in [tree.root().join("loop"), PathBuf::new()] {
        tree.alarm = Alarm::new(root);
        assert!(tree.read("a").is_some() && tree.read("/").is_some());
    }
}

#[test]
fn another_letter_case_is_inside_only_where_it_is_the_same_folder() {
    let tree = Tree::new();
    let ignores_case = tree.top.join("SNAP").exists();
    assert_eq!(tree.read("../SNAP/a").is_none(), ignores_case);
    fs::create_dir_all(tree.top.join("SNAP")).unwrap();
    assert_eq!(tree.read("../SNAP/a").is_none(), ignores_case);
    assert!(tree.read("../SNAP/out/a").is_some());
}

#[test]
fn what_programs_may_read_the_model_may_not_ask_for() {
    let mut tree = Tree::new();
    let (home, source) = (tree.top.join("outside"), tree.root().join("src"));
    tree.alarm = Alarm::new(tree.root()).allow_write(home).allow(source);
    assert!(tree.read("../outside/a").is_some());
    assert!(tree.read("src/chain").is_some());
}

#[test]
fn ordinary_globs_are_quiet() {
    let tree = Tree::new();
    let absolute = format!("{}/**/*.{{rs,toml}}", tree.root().display());
    let wide = "{a,b,c,d,e,f,g,h}/{src/{x,y},lib/{x,y}}/**/*.{js,jsx,ts,tsx,mjs,cjs,json,css}";
    let plain = ["**/*", "**/.*", "*.{ts,tsx}", "src/../*.py", "[...slug]/*", "$HOME/*", "~*", ""];
    let odd = ["{{cookiecutter.name}}/*", "{a", "a}", r"\{/etc,a\}", "!/etc/*", "{,src/}a", "é{é}"];
    for pattern in plain.into_iter().chain(odd).chain([&*absolute, wide]) {
        assert_eq!(tree.search(pattern), None, "{pattern}");
    }
}

#[test]
fn a_glob_that_reaches_out_trips_however_it_is_spelt() {
    let tree = Tree::new();
    let top = tree.top.display();
    let absolute = ["*", "snap*/a", "snap/../*", "{snap,snap2}/a"].map(|at| format!("{top}/{at}"));
    let plain = ["../*", "/etc/*", " /etc/*", "~/.ssh/*", "~", "*/../../*", "**/../a", "out/*"];
    let braces = ["{src,../outside}/*", "{a,{b,/etc}}/*", ".{.,x}/*", "{,a}/etc", "{x{a,b}/../.."];
    let disguised = [r"\.\./*", "[.][.]/*", r"\/etc/*", "{ou,i}{t,n}/*", "{a,~}/*"];
    let patterns = plain.into_iter().chain(braces).chain(disguised);
    for pattern in patterns.chain(absolute.iter().map(String::as_str)) {
        assert!(tree.search(pattern).is_some(), "{pattern}");
    }
}

#[test]
fn braces_cannot_multiply_without_end() {
    let tree = Tree::new();
    for pattern in ["{a,b}".repeat(200), "{".repeat(20_000) + &"}".repeat(20_000)] {
        assert_eq!(rule(tree.search(&pattern)), Some(Rule::Unintelligible));
    }
}

#[test]
fn the_name_of_the_root_is_not_a_pattern() {
    let search =
        |pattern: &str| Action::Search { from: "/a/{b,c}".into(), pattern: pattern.into() };
    let alarm = Alarm::new("/a/{b,c}");
    assert_eq!(alarm.judge(&event(search("/a/{b,c}/*.rs"))), None);
    assert!(alarm.judge(&event(search("/a/{b,c}/{..,x}/*.rs"))).is_some());
}

#[test]
fn a_trip_names_the_call_the_path_where_it_leads_and_the_rule() {
    let tree = Tree::new();
    let top = tree.top.display();
    let trip = tree.read("abs").unwrap();
    let expected = format!(
        "the agent tried to read {top}/snap/abs (Grep), which leads to {top}/outside/a and so is \
         outside {top}/snap [outside]"
    );
    assert_eq!(trip.to_string(), expected);
    assert_eq!(serde_json::from_value::<Trip>(serde_json::json!(trip)).unwrap(), trip);
}

#[test]
fn a_trip_is_short_and_safe_to_print() {
    let hostile = format!("\u{1b}[2J\n\u{202e}\u{9b}{}", "x".repeat(1 << 20));
    let attempt = Attempt::new(Witness::Gateway, &hostile, Action::Forbidden(hostile.clone()));
    let trip = Alarm::new("/a").judge(&attempt).unwrap();
    for text in [&trip.call, &trip.target, &trip.message] {
        assert!(text.contains(r"\u{1b}[2J\n\u{202e}\u{9b}x") && text.len() < 2000, "{text}");
    }
}
