//! The `lifetime` guarantee, and the cap on processes.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::sys::stat::Mode;
use nix::sys::wait::{WaitPidFlag, waitpid};
use nix::unistd::{Pid, mkfifo};

use super::setting::Setting;
use super::stage::{Stage, argument};
use crate::support::eventually;

/// A started `attempt` whose lingering processes share a lock, and end when this is dropped.
struct Tree {
    child: Child,
    /// What the first route printed.
    first_line: String,
    lock: PathBuf,
    _gate: File,
}

impl Tree {
    fn start(stage: &Stage, mut attempt: Command, routes: &[&str]) -> Self {
        let work = stage.new_folder("work");
        let gate = work.join("gate");
        mkfifo(&gate, Mode::S_IRWXU).unwrap();
        stage.give(&gate);
        let _gate = File::options().read(true).write(true).open(gate).unwrap();
        attempt.arg(argument("work", &work)).args(routes);
        let mut child = attempt.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut first_line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut first_line).unwrap();
        Self { child, first_line, lock: work.join("lock"), _gate }
    }

    /// A command that is still running, with a detached grandchild.
    fn running(stage: &Stage, setting: Setting, flags: &[&str]) -> Self {
        let tree = Self::start(stage, stage.confined(setting, flags), &["detach", "stay"]);
        assert_eq!(tree.first_line, "detach: done\n", "{}", stage.describe(setting));
        tree
    }

    fn is_alive(&self) -> bool {
        File::open(&self.lock).unwrap().try_lock().is_err()
    }
}

fn children(parent: u32) -> Vec<Pid> {
    let threads = fs::read_dir(format!("/proc/{parent}/task")).unwrap();
    let lists = threads.filter_map(|it| fs::read_to_string(it.ok()?.path().join("children")).ok());
    let ids = lists.collect::<Vec<_>>().join(" ");
    ids.split_whitespace().map(|id| Pid::from_raw(id.parse().unwrap())).collect()
}

fn in_every_setting(check: impl Fn(&Stage, Setting)) {
    for stage in Stage::for_each_user() {
        Setting::all().into_iter().for_each(|setting| check(&stage, setting));
    }
}

#[test]
fn a_detached_process_is_gone_before_oqx_exits() {
    let outlives = |stage: &Stage, attempt| {
        let mut tree = Tree::start(stage, attempt, &["detach"]);
        assert!(tree.child.wait().unwrap().success());
        tree.is_alive()
    };
    let stage = Stage::ordinary_user();
    assert!(outlives(&stage, stage.bare()));
    in_every_setting(|stage, setting| {
        assert!(!outlives(stage, stage.confined(setting, &[])), "{}", stage.describe(setting));
    });
}

#[test]
fn everything_ends_when_oqx_is_killed() {
    in_every_setting(|stage, setting| {
        let mut tree = Tree::running(stage, setting, &[]);
        assert!(tree.is_alive());
        tree.child.kill().unwrap();
        tree.child.wait().unwrap();
        eventually(&format!("the tree ends {}", stage.describe(setting)), || !tree.is_alive());
    });
}

#[test]
fn everything_ends_when_the_keeper_is_killed() {
    for stage in Stage::for_each_user() {
        for setting in Setting::both_layers() {
            let mut tree = Tree::running(&stage, setting, &[]);
            let [keeper] = children(tree.child.id())[..] else { panic!("oqx has one child") };
            assert!(tree.is_alive());
            kill(keeper, Signal::SIGKILL).unwrap();
            assert!(!tree.child.wait().unwrap().success());
            eventually(&format!("the tree ends {}", stage.describe(setting)), || !tree.is_alive());
        }
    }
}

#[test]
fn everything_ends_when_oqx_and_the_keeper_are_killed_together() {
    let stage = Stage::ordinary_user();
    let mut control = stage.world.command("/bin/sh");
    control.args(["-c", r#""$0" "$@"; :"#]).arg(stage.programs.join("attempt"));
    let mut tree = Tree::start(&stage, control, &["cling"]);
    tree.child.kill().unwrap();
    tree.child.wait().unwrap();
    assert!(tree.is_alive());

    in_every_setting(|stage, setting| {
        let mut tree = Tree::start(stage, stage.confined(setting, &[]), &["cling"]);
        assert_eq!(tree.first_line, "clinging\n");
        let [keeper] = children(tree.child.id())[..] else { panic!("oqx has one child") };
        // Stopped first, so that oqx cannot clear up after the keeper.
        let oqx = Pid::from_raw(tree.child.id().cast_signed());
        kill(oqx, Signal::SIGSTOP).unwrap();
        waitpid(oqx, Some(WaitPidFlag::WUNTRACED)).unwrap();
        kill(keeper, Signal::SIGKILL).unwrap();
        tree.child.kill().unwrap();
        tree.child.wait().unwrap();
        eventually(&format!("the program ends {}", stage.describe(setting)), || !tree.is_alive());
    });
}

#[test]
fn a_process_that_forks_faster_than_it_can_be_found_is_ended() {
    for stage in Stage::for_each_user() {
        for setting in Setting::both_layers() {
            let mut tree =
                Tree::start(&stage, stage.confined(setting, &[]), &["most=20000", "hop"]);
            assert!(tree.child.wait().unwrap().success());
            assert!(!tree.is_alive(), "{}", stage.describe(setting));
        }
    }
}

#[test]
fn a_tree_is_stopped_at_the_cap_and_every_child_is_ended() {
    let (root, user) = (Stage::root(), Stage::ordinary_user());
    let routes = ["most=1100", "fork_many"];
    let mut tree = Tree::start(&user, user.confined(Setting::layered(), &[]), &routes);
    assert!(tree.first_line.starts_with("fork_many: stopped (Resource"), "{}", tree.first_line);
    tree.child.wait().unwrap();
    assert!(!tree.is_alive());

    for (stage, setting) in
        [(&root, Setting::layered()), (&root, Setting::base()), (&user, Setting::base())]
    {
        let attempt = stage.confined(setting, &["--timeout", "120"]);
        let mut tree = Tree::start(stage, attempt, &[&routes[..], &["stay"]].concat());
        assert_eq!(tree.child.wait().unwrap().code(), Some(137), "{}", stage.describe(setting));
        assert!(!tree.is_alive(), "{}", stage.describe(setting));
    }
}
