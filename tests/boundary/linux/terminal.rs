//! Terminals: the one that a command is handed works, and gives it no way out.

use std::fs::{File, OpenOptions};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};

use nix::fcntl::OFlag;
use nix::pty::{PtyMaster, grantpt, posix_openpt, ptsname_r, unlockpt};

use super::setting::Setting;
use super::stage::{Stage, Target, argument, assert_closed};
use crate::support::eventually;

/// A new terminal of the stage's user: the side that a terminal window holds, and the programs' side.
pub(super) fn terminal(stage: &Stage) -> (PtyMaster, File, PathBuf) {
    let window =
        posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC | OFlag::O_NONBLOCK)
            .unwrap();
    grantpt(&window).and_then(|()| unlockpt(&window)).unwrap();
    let path = PathBuf::from(ptsname_r(&window).unwrap());
    stage.give(&path);
    let device = OpenOptions::new().read(true).write(true).custom_flags(libc::O_NOCTTY).open(&path);
    (window, device.unwrap(), path)
}

#[test]
fn another_terminal_cannot_be_written_to() {
    assert_closed("other_terminal", |stage| {
        let (mut window, device, path) = terminal(stage);
        Target::new([argument("terminal", path)], move |_| {
            let _still_open = device;
            window.read(&mut [0]).is_ok()
        })
    });
}

#[test]
fn nothing_can_be_typed_into_the_terminal_that_was_handed_over() {
    let stage = Stage::root();
    let types = |mut attempt: Command| {
        let (mut window, device, _) = terminal(&stage);
        attempt.arg("type_into_terminal").stdin(device.try_clone().unwrap());
        let output = String::from_utf8(attempt.output().unwrap().stdout).unwrap();
        assert!(output.starts_with("type_into_terminal: "), "{output}");
        // The terminal echoes what is typed.
        window.read(&mut [0]).is_ok_and(|count| count == 1)
    };
    assert!(types(stage.bare()));
    for setting in Setting::all() {
        assert!(!types(stage.confined(setting, &[])), "{setting:?}");
    }
}

#[test]
fn a_command_can_read_measure_and_set_its_terminal() {
    let script = "test -t 0 && stty size && stty -echo && read line && stty echo && echo $line";
    for stage in Stage::for_each_user() {
        for setting in Setting::both_layers() {
            let (mut window, device, _) = terminal(&stage);
            window.write_all(b"typed\n").unwrap();
            let output =
                stage.run(setting, &[]).args(["/bin/sh", "-c", script]).stdin(device).output();
            assert_eq!(output.as_ref().unwrap().stdout, b"0 0\ntyped\n", "{output:?}");
        }
    }
}

#[test]
fn a_terminal_that_is_only_an_output_is_still_a_terminal() {
    for stage in Stage::for_each_user() {
        for setting in Setting::both_layers() {
            let (mut window, device, _) = terminal(&stage);
            let script = "test -t 1 && printf a && printf b >/dev/stdout";
            let mut shell = stage.run(setting, &[]);
            shell.args(["/bin/sh", "-c", script]).stdin(Stdio::null());
            assert!(shell.stdout(device.try_clone().unwrap()).status().unwrap().success());
            let mut shown = Vec::new();
            eventually("the terminal shows the output", || {
                _ = window.read_to_end(&mut shown);
                shown == b"ab"
            });
        }
    }
}

/// As after `su`. It cannot be opened anew in one direction, so the keeper carries it.
#[test]
fn another_users_terminal_works_through_a_pipe() {
    let (owner, stage) = (Stage::root(), Stage::ordinary_user());
    let (mut window, device, _) = terminal(&owner);
    window.write_all(b"typed\n").unwrap();
    let mut shell = stage.run(Setting::layered(), &[]);
    shell.args(["/bin/sh", "-c", "read line; test -p /dev/stdin && echo $line"]).stdin(device);
    assert_eq!(shell.output().unwrap().stdout, b"typed\n");
}
