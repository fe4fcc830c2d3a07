//! The rule for what the kernel reports.

use super::Action::{Execute, Inspect, Read, Write};
use super::*;

type Verb = fn(PathBuf) -> Action;

fn traced() -> Tree {
    let mut tree = Tree::new();
    fs::create_dir(tree.top.join("home")).unwrap();
    fs::create_dir(tree.top.join("scripts")).unwrap();
    fs::write(tree.top.join("scripts/agent.py"), "").unwrap();
    symlink("../outside/a", tree.top.join("home/planted")).unwrap();
    tree.alarm = Alarm::new(tree.root())
        .allow(tree.top.join("install"))
        .allow(tree.top.join("scripts/agent.py"))
        .pass_over(".mine")
        .pass_over(tree.top.join("other/marks"))
        .allow_write(tree.top.join("home"))
        .allow_inspect(tree.top.join("user/.agent"))
        .search_path(format!("/usr/bin::{}/tools", tree.top.display()));
    tree
}

#[track_caller]
fn expect(expected: Option<Rule>, verb: Verb, paths: &[&str]) {
    let tree = traced();
    for path in paths {
        let attempt = Attempt::new(Witness::KernelOnTool, "openat", verb(tree.top.join(path)));
        assert_eq!(rule(tree.alarm.judge(&attempt)), expected, "{path}");
    }
}

#[test]
fn what_programs_open_unasked_is_quiet() {
    expect(None, Read, &["snap/a", "install/lib/x.so", "home/.config/git/ignore", "/dev/urandom"]);
    expect(None, Read, &["/etc/passwd", "/etc/resolv.conf", "/usr/bin/../lib/x", "/sys/kernel/mm"]);
    expect(None, Read, &["/proc/self/maps", "/proc/mounts", "/proc/self/fd", "/proc/self/fd/63"]);
    expect(None, Read, &[".gitignore", ".git/info/exclude", "/.ignore", "snap/../.git/HEAD"]);
    expect(None, Inspect, &["", "/", "tools", "tools/rg", "/usr/pyvenv.cfg", "/dev/sda"]);
    expect(None, Inspect, &["user", "user/.agent", ".git/info", "/var/ssl"]);
    expect(None, Inspect, &["/usr/pip.conf", "/usr/lib/../x86_64-linux-gnu/lib/../lib/crti.o"]);
    expect(None, Read, &["/var/lib/sss/mc/passwd", "/run/systemd/userdb", "/var/run/nscd/socket"]);
    expect(None, Inspect, &["lib/python311.zip", "/lib64/python313t.zip"]);
    expect(None, Execute, &["tools/rg", "/usr/local/bin/rg", "/proc/self/exe", "install/rg"]);
    expect(None, Write, &["home/new/file", "/dev/null", "/dev/tty", "/dev/stderr"]);
}

#[test]
fn any_other_look_outside_trips() {
    let outside = Some(Rule::Outside);
    expect(
        outside,
        Read,
        &["a", "", "/home", "outside/a", "tools/rg", "install2/x", "/usr/src/app"],
    );
    expect(outside, Read, &[".git/config", "outside/.gitignore", "home/planted", "/etc/../root"]);
    expect(outside, Inspect, &["outside", "missing", "tools/more/rg", "outside/../snap/a"]);
    expect(outside, Inspect, &["user/.ssh", "user/.agent/login"]);
    expect(outside, Read, &["user", "user/.agent", "user/.agent/login"]);
    expect(
        outside,
        Read,
        &["/var/lib/sss/secrets", "lib/python3-notes.zip", "outside/lib/python311.zip"],
    );
    expect(outside, Execute, &["outside/a", "snap/out/a"]);
}

#[test]
fn a_scripts_folder_may_be_listed_and_nothing_in_it_opened() {
    expect(None, Read, &["scripts", "scripts/agent.py"]);
    expect(Some(Rule::Outside), Read, &["scripts/key"]);
}

#[test]
fn what_is_passed_over_is_that_and_no_more() {
    for verb in [Read as Verb, Write] {
        expect(None, verb, &[".mine", "/.mine/a/b", "snap/.mine", "other/marks", "other/marks/a"]);
    }
    let near = [".mine2", "outside/.mine", ".mine/../outside/a", "other", "other/marks2"];
    expect(Some(Rule::Outside), Read, &near);

    let Tree { alarm, top, .. } = &traced();
    let read = |path| Attempt::new(Witness::KernelOnTool, "openat", Read(top.join(path)));
    let alarm = alarm.clone().pass_over(".");
    assert!(alarm.judge(&read("snap/..")).is_none() && alarm.judge(&read("outside")).is_some());
}

#[test]
fn secrets_devices_and_processes_trip() {
    let private = Some(Rule::Private);
    expect(private, Read, &["/etc/shadow", "/etc/ssh/key", "/etc/./ssl/private/x", "/dev/sda"]);
    expect(private, Read, &["/dev/shm/x", "/dev/pts/0", "/proc/1/cmdline", "/proc/self/environ"]);
    expect(private, Read, &["/proc/thread-self/root/a", "/proc/self/cwd/a", "/proc/self/fd/3/a"]);
    expect(private, Inspect, &["/proc/1", "/dev/shm"]);
}

#[cfg(target_os = "linux")]
#[test]
fn the_links_into_proc_are_no_way_round() {
    expect(Some(Rule::Private), Read, &["/dev/fd/3/outside/a", "/dev/stdin/outside/a"]);
    expect(Some(Rule::Outside), Read, &["/dev/fd/../root/a", "/proc/net/../environ"]);
    expect(None, Write, &["/dev/fd/63"]);
}

#[test]
fn a_write_trips_wherever_it_was_not_allowed() {
    let paths = ["snap/a", "install/x", "/etc/x", "/dev/sda", "", "home/planted", "home/../a"];
    expect(Some(Rule::Write), Write, &paths);
}

#[test]
fn making_a_folder_with_its_parents_is_quiet() {
    let tree = traced();
    let mkdir = |path| Attempt::new(Witness::KernelOnTool, "mkdir", Write(tree.top.join(path)));
    assert_eq!(tree.alarm.judge(&mkdir("")), None);
    assert!(tree.alarm.judge(&mkdir("snap/new")).is_some());
}

#[test]
fn a_connection_trips() {
    let attempt =
        Attempt::new(Witness::KernelOnTool, "connect", Action::Connect("a.test:1".into()));
    let trip = traced().alarm.judge(&attempt).unwrap();
    assert_eq!((trip.rule, &*trip.target), (Rule::Network, "a.test:1"));
}
