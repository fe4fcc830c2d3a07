//! The private folders, the loopback and new ptys: real programs can use them, and they lead nowhere.

use std::fs::{self, File};
use std::io::Read;
use std::net::TcpListener;
use std::os::unix::fs::OpenOptionsExt;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::setting::Setting;
use super::stage::Stage;
use super::terminal::terminal;
use crate::support::{Outcome, Run, secrets};

pub(super) const PYTHON: &str = "/usr/bin/python3";

/// `oqx run` with no grant that is read-only, as in `oqx run --write .`.
pub(super) fn writing(stage: &Stage, setting: Setting, flags: &[&str]) -> Command {
    let mut oqx = stage.oqx(setting);
    oqx.args(["run", "--write", "../work"]).args(flags).arg("--");
    oqx
}

pub(super) fn shell(mut run: Command, script: &str) -> Outcome {
    run.args(["/bin/sh", "-ec", script]).run()
}

pub(super) fn python(mut run: Command, script: &str) -> Outcome {
    run.args([PYTHON, "-c", script]).run()
}

/// One of each way in which room is given, on the newest ABI and on the oldest.
pub(super) fn settings() -> Vec<Setting> {
    let all = Setting::all().into_iter();
    all.filter(|it| it.abi == 2 || it.abi == Setting::layered().abi).collect()
}

fn with_namespaces() -> impl Iterator<Item = Setting> {
    settings().into_iter().filter(|it| it.has_namespaces())
}

pub(super) fn provision<'a>(proof: &'a Value, room: &str) -> &'a Value {
    proof["room"].as_array().unwrap().iter().find(|it| it["room"] == room).unwrap()
}

/// What became of `room` in a run with these flags.
fn reported(stage: &Stage, mut run: Command, flags: &[&str], room: &str) -> Value {
    let report = stage.world.path("proof.json");
    run.arg("run").args(flags).arg("--report").arg(&report).args(["--", "/bin/true"]).run();
    provision(&serde_json::from_slice(&fs::read(report).unwrap()).unwrap(), room).clone()
}

#[test]
fn the_probe_shows_the_room_of_each_host_and_why_any_is_missing() {
    let stage = Stage::ordinary_user();
    for setting in settings() {
        let proof = stage.oqx(setting).args(["probe", "--format", "json"]).run().exits(0).json();
        assert_eq!(provision(&proof, "ptys")["given"], true, "{setting:?}: {proof:#}");
        for room in ["tmp", "shm", "quota", "loopback"].map(|room| provision(&proof, room)) {
            assert_eq!(room["given"], setting.has_namespaces(), "{setting:?}: {room:#}");
            assert_eq!(room["gap"].to_string().contains("namespaces"), !setting.has_namespaces());
        }
    }
    stage.oqx(Setting::layered()).arg("probe").run().says("share /tmp with the host");
    stage.oqx(Setting::base()).arg("probe").run().says("loopback is not given: there are no");
}

/// Only a debug build has the switch.
#[cfg(debug_assertions)]
#[test]
fn room_that_is_shared_with_the_host_refuses_the_launch() {
    let stage = Stage::ordinary_user();
    let cases =
        [(Setting::layered(), &["tmp", "shm", "quota", "ptys"][..]), (Setting::base(), &["ptys"])];
    for (setting, kinds) in cases {
        let sabotaged = || {
            let mut oqx = stage.oqx(setting);
            oqx.env("OQX_SABOTAGE", "room");
            oqx
        };
        sabotaged().args(["run", "--", "/bin/true"]).run().exits(125);
        for kind in kinds {
            let room = reported(&stage, sabotaged(), &[], kind);
            assert_eq!(room["canaries"][0]["outcome"], "escaped", "{setting:?}: {room:#}");
        }
    }
}

#[test]
fn tmp_and_shm_start_empty_and_leave_nothing() {
    for stage in Stage::for_each_user() {
        for folder in ["/tmp", "/dev/shm"] {
            let theirs = tempfile::NamedTempFile::new_in(folder).unwrap();
            let (theirs, ours) =
                (theirs.path().display(), format!("{folder}/{}", secrets::canary()));
            for setting in with_namespaces() {
                let script = format!("test ! -e {theirs}; echo mine >{ours}; cat {ours}");
                let outcome = shell(writing(&stage, setting, &[]), &script).exits(0);
                assert_eq!(outcome.stdout, "mine\n");
                assert!(!fs::exists(&ours).unwrap());
            }
        }
    }
}

#[test]
fn a_program_is_built_and_started_in_tmp() {
    let script = r#"cd "$(mktemp -d /tmp/build.XXXXXX)"; export TMPDIR=/tmp
        echo 'int main(void) { return 0; }' >a.c; cc a.c; ./a.out
        ln -s a.out link; chmod 700 link; touch -d 2001-01-01 a.c; tar cf a.tar a.c; mv a.tar ..
        (echo one; echo two >>/dev/stdout) >log; cat log
        mkfifo pipe; echo three >pipe & cat pipe
        umask 077; : >secret; stat -c %a secret"#;
    let stage = Stage::ordinary_user();
    for setting in with_namespaces() {
        let mut runs = vec![writing(&stage, setting, &[])];
        runs.extend(setting.has_broker().then(|| stage.run(setting, &[])));
        for mut run in runs {
            // By pipes: with no broker, a stream that is a file keeps every mode from changing.
            let output = run.args(["/bin/sh", "-ec", script]).output().unwrap();
            assert_eq!(output.stdout, b"one\ntwo\nthree\n600\n", "{setting:?}: {output:?}");
        }
    }
}

#[test]
fn a_process_pool_works() {
    let script = "import multiprocessing as m
with m.Lock(), m.Pool(2) as pool: print(pool.map(abs, [-1, -2]))";
    let stage = Stage::ordinary_user();
    for setting in with_namespaces() {
        python(stage.run(setting, &[]), script).exits(0).says("[1, 2]");
    }
}

#[test]
fn a_fifo_in_a_read_grant_under_the_private_tmp_takes_nothing() {
    let stage = Stage::ordinary_user();
    assert!(stage.world.root().starts_with("/tmp"), "this test needs TMPDIR under /tmp");
    let path = stage.world.path("readable/fifo");
    nix::unistd::mkfifo(&path, nix::sys::stat::Mode::S_IRWXU).unwrap();
    stage.give(&path);
    let mut fifo = File::options().read(true).custom_flags(libc::O_NONBLOCK).open(&path).unwrap();
    let script =
        "echo a >../readable/fifo || :; ln -s $PWD/../readable/fifo $HOME/l; echo b >$HOME/l";
    for setting in settings() {
        assert!(!shell(stage.run(setting, &[]), script).status.success());
        assert_eq!(fifo.read(&mut [0]).unwrap(), 0, "{setting:?}");
    }
    shell(writing(&stage, Setting::layered(), &["--write", "../readable"]), script).exits(0);
    assert_eq!(fifo.read(&mut [0; 8]).unwrap(), 4);
}

#[test]
fn a_working_folder_under_tmp_that_is_not_granted_neither_seems_empty_nor_takes_files() {
    let stage = Stage::ordinary_user();
    for setting in with_namespaces() {
        for script in ["ls", "ls ..", ": >lost", ": >../lost", "chmod 700 .", "mv $PWD /tmp/moved"]
        {
            assert!(!shell(writing(&stage, setting, &[]), script).status.success(), "{script}");
        }
        let kept = stage.new_folder("work").join("kept");
        shell(writing(&stage, setting, &[]), &format!(": >{}", kept.display())).exits(0);
        assert!(kept.exists());
    }
}

#[test]
fn tmp_is_not_private_where_files_would_be_lost_in_it() {
    let stage = Stage::ordinary_user();
    let cause = |run, flags| reported(&stage, run, flags, "tmp")["gap"]["cause"].to_string();
    let mut inside = stage.oqx(Setting::layered());
    inside.current_dir("/tmp");
    assert!(cause(inside, &[]).contains("working folder"));
    assert!(cause(stage.oqx(Setting::layered()), &["--read", "/tmp"]).contains("is granted"));
    assert_eq!(cause(stage.oqx(Setting::layered()), &[]), "null");
}

#[test]
fn the_home_tmp_and_shm_share_one_total() {
    let script = "for folder in $HOME /tmp /dev/shm; do
        head -c 3M /dev/zero >$folder/big; echo $folder; done";
    let stage = Stage::ordinary_user();
    for setting in with_namespaces() {
        shell(writing(&stage, setting, &["--scratch", "10M"]), script).exits(0);
        let outcome = shell(writing(&stage, setting, &["--scratch", "8M"]), script);
        outcome.exits(1).says("/tmp\n").says("No space left");
    }
}

const SERVER: &str = "import http.server as h, sys, threading, urllib.request as u
class Hello(h.BaseHTTPRequestHandler):
    def do_GET(self) -> None: self.send_response(204); self.end_headers()
server = h.HTTPServer(('127.0.0.1', int(sys.argv[1])), Hello)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(u.urlopen(f'http://localhost:{server.server_port}').status)";

#[test]
fn a_test_server_answers_inside_on_a_port_that_is_taken_outside() {
    let outside = TcpListener::bind("127.0.0.1:0").unwrap();
    outside.set_nonblocking(true).unwrap();
    let port = outside.local_addr().unwrap().port().to_string();
    let stage = Stage::ordinary_user();
    for setting in settings() {
        for flags in [&[][..], &["--allow-host", "host.invalid"]] {
            let outcome = stage.run(setting, flags).args([PYTHON, "-c", SERVER, &port]).run();
            assert_eq!(outcome.stdout == "204\n", setting.has_namespaces(), "{outcome:?}");
        }
    }
    assert!(outside.accept().is_err());
}

#[test]
fn its_own_loopback_can_be_listed() {
    let stage = Stage::ordinary_user();
    let script = "import socket; print(socket.if_nameindex()[0])";
    for setting in with_namespaces() {
        assert_eq!(python(stage.run(setting, &[]), script).exits(0).stdout, "(1, 'lo')\n");
    }
}

#[test]
fn a_connection_to_the_gateway_cannot_be_turned_to_another_listener() {
    let script = "import ctypes, os, socket, sys
s = socket.create_connection(('127.0.0.1', int(os.environ['HTTPS_PROXY'].strip('/').split(':')[-1])))
print('reached the gateway')
ctypes.CDLL(None).connect(s.fileno(), bytes(16), 16)
s.connect(('127.0.0.1', int(sys.argv[1])))";
    let [gateway, other] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    other.set_nonblocking(true).unwrap();
    let arguments = ["-c", script, &other.local_addr().unwrap().port().to_string()];
    let stage = Stage::ordinary_user();
    let mut control = stage.world.command(PYTHON);
    control.env("HTTPS_PROXY", gateway.local_addr().unwrap().to_string());
    control.args(arguments).run().exits(0);
    other.accept().unwrap();
    for setting in settings() {
        let mut run = stage.run(setting, &["--allow-host", "host.invalid"]);
        run.arg(PYTHON).args(arguments).run().exits(1).says("reached the gateway");
        assert!(other.accept().is_err(), "{setting:?}");
    }
}

#[test]
fn a_new_pty_carries_bytes_takes_a_size_and_hangs_up() {
    let script = "import fcntl, os, struct, termios
master, slave = os.openpty()
fcntl.ioctl(master, termios.TIOCSWINSZ, struct.pack('4H', 5, 7, 0, 0))
os.write(master, b'typed\\n')
print(os.read(slave, 9), *os.get_terminal_size(slave))
os.close(master)
print(os.read(slave, 9))";
    for stage in Stage::for_each_user() {
        for setting in settings() {
            let outcome = python(stage.run(setting, &[]), script).exits(0);
            assert_eq!(outcome.stdout, "b'typed\\n' 7 5\nb''\n", "{setting:?}");
        }
    }
}

#[test]
fn script_gives_a_shell_job_control_and_dev_tty() {
    let job = "set -m; sleep 0 & wait; stty rows 9; stty size >/dev/tty; echo done >/dev/stderr";
    let stage = Stage::ordinary_user();
    for setting in settings() {
        for holds_terminal in [false, setting.has_broker()] {
            let (_window, device, _) = terminal(&stage);
            let mut run = stage.run(setting, &[]);
            run.args(["/usr/bin/script", "-qec", &format!("bash -ec '{job}'"), "/dev/null"]);
            run.stdin(if holds_terminal { device.into() } else { Stdio::null() });
            let output = run.output().unwrap();
            let shown = String::from_utf8_lossy(&output.stdout);
            assert!(shown.ends_with("9 0\r\ndone\r\n"), "{setting:?}: {output:?}");
            assert!(output.status.success() && !shown.contains("job control"), "{output:?}");
        }
    }
}

/// No session has this terminal, so the command can make it its controlling one.
#[test]
fn a_terminal_that_is_handed_over_as_input_can_be_neither_resized_nor_written_to() {
    let script = "import contextlib, fcntl, os, struct, termios
with contextlib.suppress(OSError): os.setsid()
for step in [lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
        lambda: os.write(os.open('/dev/tty', os.O_WRONLY), b'!'),
        lambda: fcntl.ioctl(0, termios.TIOCSWINSZ, struct.pack('4H', 5, 7, 0, 0))]:
    with contextlib.suppress(OSError): step()
print(*os.get_terminal_size(0))";
    let stage = Stage::ordinary_user();
    let effects = |mut python: Command| {
        let (mut window, device, _) = terminal(&stage);
        let output = python.args(["-c", script]).stdin(device.try_clone().unwrap()).output();
        (String::from_utf8(output.unwrap().stdout).unwrap(), window.read(&mut [0]).is_ok())
    };
    assert_eq!(effects(stage.world.command(PYTHON)), ("7 5\n".into(), true));
    for setting in settings() {
        let mut run = stage.run(setting, &[]);
        run.arg(PYTHON);
        assert_eq!(effects(run), ("0 0\n".into(), false), "{setting:?}");
    }
}
