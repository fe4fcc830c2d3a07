//! The profile read back as data. This shows what it says, not what a Mac makes of it.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;

use super::*;

#[derive(Clone, Debug, PartialEq)]
enum Term {
    Word(String),
    List(Vec<Term>),
}

impl Term {
    fn word(&self) -> Option<&str> {
        if let Self::Word(word) = self { Some(word.trim_matches('"')) } else { None }
    }
}

/// A profile's rules, with each parameter replaced by its value.
struct Rules(Vec<Vec<Term>>);

impl Rules {
    fn of(profile: &Profile) -> Self {
        let arguments = profile.arguments();
        let value = |name: &str| {
            let found = arguments.iter().find_map(|it| it.strip_prefix(&format!("-D{name}=")));
            Term::Word(found.expect("an undefined parameter").into())
        };
        let code: Vec<_> = arguments[1].lines().filter_map(|line| line.split(';').next()).collect();
        let mut open: Vec<Vec<Term>> = vec![vec![]];
        for token in code.join(" ").replace('(', " ( ").replace(')', " ) ").split_whitespace() {
            if token == "(" {
                open.push(vec![]);
                continue;
            }
            let term = match (token == ")").then(|| open.pop().unwrap()).as_deref() {
                None => Term::Word(token.into()),
                Some([head, name]) if head.word() == Some("param") => value(name.word().unwrap()),
                Some(list) => Term::List(list.to_vec()),
            };
            open.last_mut().expect("a stray closing bracket").push(term);
        }
        let [top] = open.try_into().expect("an unclosed bracket");
        Self(
            top.into_iter()
                .map(|it| if let Term::List(rule) = it { rule } else { panic!() })
                .collect(),
        )
    }

    /// What the last matching rule says of an operation on a path, of a given vnode type.
    fn allows_on(&self, operation: &str, path: &str, kind: &str) -> bool {
        let covers = |name: &str| {
            [operation, "default"].contains(&name)
                || name.strip_suffix('*').is_some_and(|start| operation.starts_with(start))
        };
        let last = self.0.iter().rfind(|rule| {
            let mut filters = rule.iter().filter(|term| term.word().is_none()).peekable();
            rule[1..].iter().filter_map(Term::word).any(covers)
                && (filters.peek().is_none() || filters.any(|it| matches(it, path, kind)))
        });
        last.unwrap()[0].word() == Some("allow")
    }

    fn allows(&self, operation: &str, path: &str) -> bool {
        self.allows_on(operation, path, "REGULAR-FILE")
    }

    fn allowing(&self) -> impl Iterator<Item = &Vec<Term>> {
        self.0.iter().filter(|rule| rule[0].word() == Some("allow"))
    }
}

fn matches(filter: &Term, path: &str, kind: &str) -> bool {
    let Term::List(filter) = filter else { panic!("{filter:?} is no filter") };
    match (filter[0].word().unwrap(), filter[1].word()) {
        ("literal", Some(value)) => path == value,
        ("subpath", Some(value)) => Path::new(path).starts_with(value),
        ("vnode-type", Some(value)) => kind == value,
        ("require-all", _) => filter[1..].iter().all(|it| matches(it, path, kind)),
        ("require-not", _) => !matches(&filter[1], path, kind),
        _ => false,
    }
}

fn example() -> Profile {
    let mut profile = Profile::default();
    for (path, access) in [
        ("/Users/me/read", Access::Read),
        ("/Users/me/execute", Access::Execute),
        ("/Users/me/write", Access::Write),
        ("/Users/me/scratch", Access::Scratch),
        ("/dev/null", Access::Device),
    ] {
        profile.grant(Path::new(path), access).unwrap();
    }
    profile.terminal(Path::new("/dev/ttys003")).unwrap();
    profile.gateway(4000);
    profile
}

#[test]
fn each_kind_of_grant_allows_what_it_says_and_no_more() {
    let rules = Rules::of(&example());
    for (folder, expected) in [
        ("read", [true, false, false, false, false]),
        ("execute", [true, true, false, false, false]),
        ("write", [true, true, true, true, true]),
        ("scratch", [true, false, true, true, false]),
        ("write2", [false; 5]),
    ] {
        let file = format!("/Users/me/{folder}/file");
        let [read, execute, change, hard_link] =
            ["file-read-data", "process-exec", "file-write-mode", "file-link"]
                .map(|operation| rules.allows(operation, &file));
        let link = rules.allows_on("file-write-create", &file, "SYMLINK");
        assert_eq!([read, execute, change, hard_link, link], expected, "{folder}");
        assert!(!rules.allows("file-write-setugid", &file));
    }
    assert!(rules.allows("file-write-data", "/dev/null"));
    assert!(!rules.allows("file-write-mode", "/dev/null"));
}

#[test]
fn a_grants_ancestors_can_be_passed_but_not_listed() {
    let rules = Rules::of(&example());
    for folder in ["/Users", "/Users/me"] {
        assert!(
            rules.allows("file-read-metadata", folder) && !rules.allows("file-read-data", folder)
        );
    }
}

#[test]
fn the_system_is_readable_and_peoples_data_is_not() {
    let rules = Rules::of(&example());
    for program in ["/bin/sh", "/bin/zsh", "/bin/dash", "/usr/bin/git"] {
        assert!(rules.allows("process-exec", program), "{program}");
    }
    assert!(rules.allows("file-map-executable", "/usr/lib/zsh/5.9/zsh/regex.so"));
    assert!(rules.allows("file-read-data", "/Library/Preferences/com.apple.dt.Xcode.plist"));
    for path in [
        "/System/Volumes/Data/Users/me/.ssh/id",
        "/Users/me/Library/Keychains/login.keychain-db",
        "/Library/Keychains/System.keychain",
        "/private/etc/master.passwd",
        "/private/tmp/file",
        "/Library/Preferences/com.apple.loginwindow.plist",
        "/dev/ttys004",
    ] {
        assert!(!rules.allows("file-read-data", path), "{path}");
        assert!(!rules.allows("file-write-data", path), "{path}");
    }
}

#[test]
fn only_forking_is_allowed_without_a_filter() {
    let rules = Rules::of(&example());
    let bare = rules.allowing().filter(|rule| rule.iter().all(|term| term.word().is_some()));
    assert_eq!(bare.map(|rule| rule[1].word().unwrap()).collect::<Vec<_>>(), ["process-fork"]);
}

#[test]
fn no_rule_allows_a_known_way_out() {
    let allowed = format!("{:?}", Rules::of(&example()).allowing().collect::<Vec<_>>());
    let ways_out = "SecurityServer securityd secd keychain trustd lsopen appleevent job-creation \
        launchservices coreservices pasteboard mDNSResponder dnssd user-preference unix-socket \
        kern.proc network-bind network-inbound ipc-sysv ipc-posix-sem mach-priv";
    assert!(allowed.contains("opendirectoryd"));
    for name in ways_out.split_whitespace() {
        assert!(!allowed.contains(name), "{name}");
    }
}

#[test]
fn the_network_is_one_port_or_nothing() {
    let network = |profile: Profile| {
        let lines = profile.arguments()[1].lines().map(String::from).collect::<Vec<_>>();
        lines.into_iter().filter(|line| line.contains("network")).collect::<Vec<_>>()
    };
    assert_eq!(network(example()), ["(allow network-outbound (remote tcp \"localhost:4000\"))"]);
    assert!(network(Profile::default()).is_empty());
}

#[test]
fn the_denials_that_grants_could_undo_come_last() {
    let Rules(rules) = Rules::of(&example());
    let last = rules.iter().rev().take_while(|rule| rule[0].word() == Some("deny"));
    let operations: Vec<_> = last.map(|rule| rule[1].word().unwrap()).collect();
    assert_eq!(operations[..3], ["file-write-setugid", "file-ioctl", "system-fcntl"]);
}

#[test]
fn a_writable_grant_cannot_itself_be_removed_or_replaced() {
    let mut profile = example();
    profile.grant(Path::new("/Users/me"), Access::Write).unwrap();
    let rules = Rules::of(&profile);
    for folder in ["/Users/me/write", "/Users/me/scratch"] {
        assert!(rules.allows("file-write-unlink", &format!("{folder}/file")));
        assert!(!rules.allows_on("file-write-unlink", folder, "DIRECTORY"));
    }
}

#[test]
fn a_hostile_name_stays_a_parameter() {
    let name = "/a\")) (allow default) ;\n\\";
    let mut profile = Profile::default();
    profile.grant(Path::new(name), Access::Write).unwrap();
    assert!(!profile.arguments()[1].contains("allow default"));
    assert!(Rules::of(&profile).allows("file-write-data", name));
}

#[test]
fn a_path_that_cannot_be_given_exactly_is_refused() {
    for path in [OsStr::from_bytes(b"/\xff"), OsStr::new("relative")] {
        assert!(Profile::default().grant(Path::new(path), Access::Read).is_err());
    }
}
