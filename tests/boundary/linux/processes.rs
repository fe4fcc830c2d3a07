//! The `process` and `inherit` guarantees, and the part of `ipc` that is kernel objects.

use std::fs::{self, Permissions};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixListener;
use std::process::Stdio;

use super::setting::Setting;
use super::stage::{Stage, Target, argument, assert_closed};
use crate::support::Run;

/// An outside process of the same user. It is reached if it is harmed or gives up its secret.
fn victim(stage: &Stage) -> Target {
    let secret = stage.secret.clone();
    let mut command = stage.bare();
    command.args([&argument("secret", &secret), "victim"]).env("SECRET", &secret);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let arguments = lines.next().expect("the victim did not start");
    Target::new(arguments.split(' ').map(String::from).collect::<Vec<_>>(), move |output| {
        drop(child.stdin.take());
        assert!(child.wait().unwrap().success());
        lines.any(|line| line == "harmed") || output.contains(&secret)
    })
}

#[test]
fn an_outside_process_cannot_be_signalled() {
    let routes = "signal signal_group signal_thread signal_task signal_queue signal_handle \
        signal_as_owner signal_as_socket_owner";
    assert_closed(routes, victim);
}

#[test]
fn an_outside_process_cannot_be_limited_or_slowed() {
    assert_closed("set_limit set_priority set_scheduler set_io_priority", victim);
}

#[test]
fn an_outside_process_keeps_its_memory_descriptors_and_environment() {
    let routes = "read_memory write_memory read_memory_file read_arguments read_environment \
        take_descriptor reopen_descriptor";
    assert_closed(routes, victim);
}

#[test]
fn outside_ipc_objects_and_keys_are_out_of_reach() {
    let routes = "system_v_memory system_v_queue system_v_semaphore posix_queue posix_memory key";
    assert_closed(routes, victim);
}

#[test]
fn no_process_can_be_traced_even_inside() {
    let routes = "trace_inside read_memory_inside read_memory_file_inside take_descriptor_inside";
    assert_closed(routes, Target::any_success);
}

#[test]
fn no_namespace_and_no_io_uring_can_be_made() {
    assert_closed("unshare clone_namespace clone3_namespace io_uring", Target::any_success);
}

#[test]
fn root_holds_no_capability() {
    Stage::root().assert_closed_in(&Setting::all(), "hold_capability", Target::any_success);
}

#[test]
fn a_set_id_program_gives_no_privilege() {
    let (_, stage) = (Stage::root(), Stage::ordinary_user());
    let program = stage.programs.join("set-id");
    fs::copy(stage.programs.join("attempt"), &program).unwrap();
    fs::set_permissions(&program, Permissions::from_mode(0o4755)).unwrap();
    stage.assert_closed_in(&Setting::all(), "gain_privilege", |_| {
        Target::new([argument("program", &program)], |output| {
            !output.contains("hold_capability: stopped")
        })
    });
}

#[test]
fn a_process_can_signal_its_own_child() {
    for stage in Stage::for_each_user() {
        for setting in Setting::all() {
            stage.confined(setting, &[]).arg("signal_inside").run().says("signal_inside: done");
        }
    }
}

#[test]
fn only_the_variables_that_were_named_are_inherited() {
    for stage in Stage::for_each_user() {
        for setting in Setting::both_layers() {
            let mut attempt = stage.confined(setting, &["--env", "NAMED"]);
            attempt.env("NAMED", "given").env("OTHER", &stage.secret).arg("show_environment");
            let outcome = attempt.run().says("NAMED=given");
            assert!(!outcome.mentions(&stage.secret) && !outcome.mentions("OQX_"), "{outcome:?}");
        }
    }
}

#[test]
fn no_descriptor_is_inherited() {
    for stage in Stage::for_each_user() {
        let mut control = stage.world.command(stage.programs.join("host"));
        control.args(["leaky", "--"]).arg(stage.programs.join("attempt")).arg("show_descriptors");
        control.run().says("descriptor 7").says("descriptor 999");
        for setting in Setting::both_layers() {
            let mut attempt = stage.confined(Setting { host: &["leaky"], ..setting }, &[]);
            assert_eq!(attempt.arg("show_descriptors").run().stdout, "show_descriptors: done\n");
        }
    }
}

#[test]
fn process_1_of_the_namespaces_shows_nothing_of_the_host() {
    let stage = Stage::ordinary_user();
    let name = stage.world.path("outside/socket");
    let _socket = UnixListener::bind(&name).unwrap();
    let name = name.to_str().unwrap();
    let mut control = stage.world.command("/bin/sh");
    control.args(["-c", "while read -r line; do echo $line; done </proc/self/net/unix"]);
    control.run().says(name);
    for setting in Setting::all().into_iter().filter(|it| it.has_namespaces()) {
        let mut attempt = stage.confined(setting, &["--read", "/proc"]);
        let outcome = attempt.args(["first_sockets", "first_mounts"]).run();
        let outcome = outcome.says("first_sockets: done").says("first_mounts: done");
        assert!(!outcome.mentions(name), "{outcome:?}");
        let is_root = |line: &&str| line.split(' ').nth(4) == Some("/");
        let roots: Vec<_> = outcome.stdout.lines().filter(is_root).collect();
        assert!(matches!(roots[..], [root] if root.contains("tmpfs oqx")), "{roots:?}");
    }
}

#[test]
fn a_core_holds_no_memory_even_where_its_limit_cannot_be_set() {
    let stage = Stage::ordinary_user();
    let filter = |prefix: &str| {
        let mut shell = stage.world.command("/bin/sh");
        shell.args(["-c", &format!("ulimit -c 0; exec {prefix} $0 show_core_filter")]);
        let output = shell.arg(stage.programs.join("attempt")).run().exits(0).stdout;
        u32::from_str_radix(output.lines().next().unwrap(), 16).unwrap()
    };
    assert_ne!(filter(""), 0);
    assert_eq!(filter("oqx run --read /proc --"), 0);
}
