//! `oqx run` and `oqx probe` as commands: streams, exit codes, signals, messages and reports.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;

use crate::support::{Run, World};

fn world() -> World {
    World::new().with_tools(&["sh", "cat"])
}

fn shell(world: &World, flags: &[&str], script: &str) -> Command {
    let mut command = world.oqx();
    command.arg("run").args(flags).args(["--", "sh", "-c", script]);
    command
}

/// Starts a command, and sends oqx `signal` once the command has printed a line.
fn signalled(mut command: Command, signal: Signal) -> Child {
    // An ignored signal, as under `nohup` or `&`, would be inherited. A handled one is reset.
    signal_hook::flag::register_conditional_default(signal as i32, Arc::new(true.into())).unwrap();
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap();
    kill(Pid::from_raw(child.id().cast_signed()), signal).unwrap();
    child
}

#[test]
fn the_streams_and_the_exit_code_are_the_commands_own() {
    let outcome = shell(&world(), &[], "cat; echo error >&2; exit 42").run_with("input").exits(42);
    assert_eq!((outcome.stdout.as_str(), outcome.stderr.as_str()), ("input", "error\n"));
}

#[test]
fn a_stream_that_is_closed_at_the_start_fails_as_it_does_outside() {
    let world = world();
    for (script, closed) in [("cat", "<&-"), ("echo lost", ">&-"), ("echo lost >&2", "2>&-")] {
        let works = |redirection: &str| {
            let line = format!("oqx run -- sh -c '{script}' </dev/null {redirection}; echo [$?]");
            let outcome = world.command("sh").args(["-c", &line]).run();
            assert!(!outcome.mentions("[125]"), "{outcome:?}");
            outcome.mentions("[0]")
        };
        assert!(works("") && !works(closed), "{script}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_run_in_the_background_gets_nothing_that_is_typed() {
    let world = world().with_tools(&["script"]);
    let reader = r#"oqx run -- sh -c 'read line || read line <&1; echo "$0 [$line]"'"#;
    world.write("jobs", format!("{reader} background &\nwait\n{reader} foreground\n"));
    let mut terminal = world.command("script");
    terminal.args(["-qec", "sh -m ../jobs", "/dev/null"]);
    terminal.run_with("typed\n").says("background []").says("foreground [typed]");
}

#[test]
fn arguments_arrive_as_they_were_given() {
    let arguments = ["sh", "", "a b", "--read", "$HOME", "é\n"];
    let outcome = shell(&world(), &[], r#"printf '[%s]' "$@""#).args(arguments).run();
    assert_eq!(outcome.stdout, "[][a b][--read][$HOME][é\n]");
}

#[test]
fn a_command_that_dies_of_a_signal_exits_as_in_a_shell() {
    shell(&world(), &[], "kill -KILL $$").run().exits(137);
}

#[test]
fn a_time_out_exits_124_even_if_the_command_ignores_signals() {
    shell(&world(), &["--timeout", "0.2"], "trap '' TERM; sleep 600")
        .run()
        .exits(124)
        .says("timed out");
    shell(&world(), &["--timeout", "600"], "exit 3").run().exits(3);
}

#[test]
fn a_command_that_cannot_start_exits_as_in_a_shell() {
    let world = world();
    world.write("repo/text", "not executable");
    world.oqx().args(["run", "--", "absent"]).run().exits(127).says("absent");
    world.oqx().args(["run", "--", "./text"]).run().exits(126).says("not an executable file");
}

#[test]
fn with_no_path_the_systems_programs_are_found() {
    shell(&world().without_env("PATH"), &[], "echo found").run().exits(0).says("found");
}

#[test]
fn bad_options_exit_125_and_start_nothing() {
    let world = world();
    for (flags, cause) in [
        (["--read", "absent"], "absent"),
        (["--report", "absent/proof.json"], "absent/proof.json"),
        (["--write", "../home"], "oqx"),
    ] {
        let outcome = shell(&world, &flags, "echo started").run().exits(125).says(cause);
        assert_eq!(outcome.stdout, "");
    }
}

#[test]
fn a_usage_error_exits_125_too() {
    for flags in [["--allow-host", "*.test"], ["--env", "=value"], ["--timeout", "soon"]] {
        shell(&world(), &flags, "").run().exits(125).says(flags[0]);
    }
}

#[test]
fn ctrl_c_reaches_the_whole_job_and_oqx_dies_of_it_too() {
    let world = world();
    let job = "sh -c 'echo ready; exec sleep 600'; exit 9";
    let status = signalled(shell(&world, &[], job), Signal::SIGINT).wait().unwrap();
    assert_eq!(status.signal(), Some(libc::SIGINT));
    assert_eq!(fs::read_dir(world.path("tmp")).unwrap().count(), 0);
}

#[test]
fn a_command_can_handle_a_signal_and_choose_its_exit_code() {
    use Signal::*;
    let world = world();
    for signal in [SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGWINCH, SIGUSR1, SIGUSR2] {
        let script =
            format!("trap 'exit 7' {}; echo ready; while :; do sleep 0.05; done", signal as i32);
        assert_eq!(signalled(shell(&world, &[], &script), signal).wait().unwrap().code(), Some(7));
    }
}

#[test]
fn the_current_folder_is_not_granted_unless_asked_for() {
    let world = world();
    world.write("repo/file", "content");
    let outcome = shell(&world, &[], "pwd; cat file").run().exits(1);
    assert_eq!(outcome.stdout.trim_end(), world.path("repo").to_str().unwrap());
    shell(&world, &["--read", "."], "cat file").run().exits(0).says("content");
}

#[test]
fn a_variable_is_passed_on_or_set_by_name() {
    let world = world().with_env("PASSED", "one");
    let flags = ["--env", "PASSED", "--env", "SET=two=2", "--env", "UNSET"];
    shell(&world, &flags, r#"echo "$PASSED $SET ${UNSET-unset}""#).run().says("one two=2 unset");
}

#[cfg(target_os = "linux")]
#[test]
fn a_failure_after_a_refusal_names_a_flag_that_cures_it() {
    for world in [world(), world().with_env("OQX_NAMESPACES", "off")] {
        world.write("my data/file", "content");
        for (script, flag) in [
            ("cat '../my data/file'", "--read"),
            ("ls '../my data'", "--read"),
            ("echo more >>'../my data/file'", "--write"),
            ("touch '../my data/new'", "--write"),
            ("unlink '../my data/new'", "--write"),
        ] {
            let outcome = shell(&world, &[], script).run();
            let hint = outcome.stderr.lines().find_map(|line| Some(&line[line.find(flag)?..]));
            let flags = shlex::split(hint.unwrap_or_else(|| panic!("{outcome:?}"))).unwrap();
            shell(&world, &[&flags[0], &flags[1]], script).run().exits(0);
        }
    }
}

#[test]
fn nothing_is_said_of_a_missing_file_or_after_a_success() {
    let world = world();
    world.write("outside", "content");
    assert!(!shell(&world, &[], "cat ../absent").run().exits(1).mentions("--read"));
    assert!(!shell(&world, &[], "cat ../outside; true").run().exits(0).mentions("--read"));
}

#[cfg(target_os = "linux")]
#[test]
fn a_refused_name_cannot_steer_the_terminal() {
    let world = world();
    world.write("bad\x1b[2J", "content");
    let outcome = shell(&world, &[], "cat '../bad\x1b[2J' 2>/dev/null").run().says("--read");
    assert!(!outcome.mentions("\x1b"), "{outcome:?}");
}

#[test]
fn without_hints_a_refusal_holds_and_is_not_named() {
    let world = world();
    world.write("outside", "content");
    let outcome = shell(&world, &["--no-hints"], "cat ../outside").run().exits(1);
    assert!(!outcome.mentions("--read") && !outcome.mentions("content"), "{outcome:?}");
}

#[test]
fn a_launch_that_fails_leaves_no_earlier_proof() {
    let world = world();
    let report = world.write("proof.json", "an earlier proof");
    shell(&world, &["--report", "../proof.json", "--read", "absent"], "").run().exits(125);
    assert_eq!(fs::read_to_string(report).unwrap(), "");
}

#[test]
fn a_lower_limit_on_file_size_stays_and_core_dumps_stay_off() {
    let line =
        "ulimit -S -f 1000; oqx run -- sh -c 'ulimit -f; ulimit -c 9 2>/dev/null; ulimit -c'";
    assert_eq!(world().command("sh").args(["-c", line]).run().exits(0).stdout, "1000\n0\n");
}

#[test]
fn a_command_gets_the_users_certificates_and_never_a_key_beside_them() {
    let made = rcgen::generate_simple_self_signed(["ca.example.test".to_owned()]).unwrap();
    let (certificate, key) = (made.cert.pem(), made.signing_key.serialize_pem());
    for source in ["SSL_CERT_FILE", "CURL_CA_BUNDLE", "ca_file"] {
        let mut world = world();
        let file = world.write("ca.pem", format!("{key}{certificate}"));
        match source {
            "ca_file" => drop(world.settings(&format!("ca_file = {file:?}"))),
            variable => world = world.with_env(variable, &file),
        }
        let script = r#"cat "$SSL_CERT_FILE" "$CURL_CA_BUNDLE"; cat ../ca.pem"#;
        let outcome = shell(&world, &["--allow-host", "127.0.0.1:1"], script).run();
        assert!(outcome.stdout.contains(&certificate), "{source}: {}", outcome.stderr);
        assert!(!outcome.mentions(key.lines().nth(1).unwrap()), "{source}");
    }
}
