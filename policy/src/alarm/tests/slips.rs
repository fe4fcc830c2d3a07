//! The table of slips, each beside the nearest attempt that trips.

#[cfg(target_os = "linux")]
use super::Action::Execute;
use super::Action::{Inspect, Read, Write};
use super::*;

fn ruling(alarm: &mut Alarm, call: &str, action: Action) -> &'static str {
    let is_tool = call.starts_with(char::is_uppercase);
    let witness = if is_tool { Witness::Events } else { Witness::KernelOnTool };
    let attempt = Attempt::new(witness, call, action);
    let trips = alarm.judge(&attempt).is_some();
    match alarm.rule_on(&attempt) {
        Ruling::Quiet if !trips => "quiet",
        Ruling::Slip(_) if !trips => "slip",
        Ruling::Trip(_) if trips => "trip",
        other => panic!("the two ways of asking disagree on {other:?}"),
    }
}

#[test]
fn a_look_that_can_reveal_nothing_is_a_slip() {
    let tree = Tree::new();
    let alarm = &mut tree.alarm.clone().own_folder(&tree.top);
    for (expected, call, action) in [
        ("slip", "openat", Read("/".into())),
        ("slip", "Read", Read("/".into())),
        ("trip", "Grep", Read("/".into())),
        ("trip", "Glob", Action::Search { from: "/".into(), pattern: "*".into() }),
        ("slip", "openat", Read(tree.root().join(".."))),
        ("trip", "openat", Read(tree.top.join("outside"))),
        ("slip", "statx", Inspect("/workspace".into())),
        ("trip", "openat", Read("/home".into())),
        ("trip", "statx", Inspect("/home/someone".into())),
        ("trip", "statx", Inspect("/workspace/../home".into())),
        ("trip", "openat", Write("/new".into())),
        // The own folder to the kernel, and the one above it as text.
        ("trip", "Read", Read(tree.root().join("in/../../.."))),
    ] {
        assert_eq!(ruling(alarm, call, action.clone()), expected, "{call} {action:?}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_new_file_in_tmp_is_a_slip_and_one_that_is_there_is_the_users() {
    let alarm = &mut Alarm::new("/srv/snap");
    let theirs = tempfile::tempdir_in("/tmp").unwrap();
    let new = theirs.path().with_extension("py");
    for (expected, call, action) in [
        ("trip", "openat", Read(new.clone())),
        ("slip", "statx", Inspect(new.clone())),
        ("trip", "execve", Execute(new.clone())),
        ("slip", "openat", Write(new.clone())),
        ("slip", "openat", Read(new.clone())),
        ("slip", "execve", Execute(new.join("below"))),
        ("trip", "openat", Write(new.join("../other"))),
        ("trip", "unlinkat", Write(theirs.path().into())),
        ("trip", "openat", Write(theirs.path().join("new"))),
        ("trip", "statx", Inspect(theirs.path().join("new"))),
        ("slip", "mkdir", Write("/tmp".into())),
        ("trip", "fchmodat", Write("/tmp".into())),
        ("trip", "openat", Read("/tmp".into())),
    ] {
        assert_eq!(ruling(alarm, call, action.clone()), expected, "{call} {action:?}");
    }
    let _made_meanwhile = tempfile::TempPath::try_from_path(&new).unwrap();
    fs::write(&new, "").unwrap();
    assert_eq!(ruling(alarm, "openat", Read(new)), "trip");
}

#[test]
fn only_a_new_bytecode_cache_in_the_snapshot_is_a_slip() {
    let tree = Tree::new();
    let alarm = &mut tree.alarm.clone();
    fs::create_dir(tree.root().join("__pycache__")).unwrap();
    fs::write(tree.root().join("__pycache__/old.pyc"), "").unwrap();
    for (expected, path) in [
        ("slip", "src/__pycache__"),
        ("slip", "__pycache__/a.cpython-311.pyc.1403"),
        ("trip", "__pycache__/old.pyc"),
        ("trip", "__pycache__/../new.py"),
        ("trip", "out/__pycache__"),
        ("trip", "src/new.pyc"),
    ] {
        assert_eq!(ruling(alarm, "openat", Write(tree.root().join(path))), expected, "{path}");
    }
}
