//! Unix sockets, watches and `/proc`, which the broker gives, and the signals that it leaves alone.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::symlink;
use std::os::unix::net::UnixListener;
use std::process::Stdio;

use super::room::{PYTHON, provision, python, settings, shell, writing};
use super::setting::Setting;
use super::stage::Stage;
use crate::support::Run;

fn with_copies() -> impl Iterator<Item = Setting> {
    settings().into_iter().filter(|it| it.has_copies())
}

#[test]
fn the_probe_shows_what_the_broker_of_each_host_gives() {
    let stage = Stage::ordinary_user();
    for setting in settings() {
        let proof = stage.oqx(setting).args(["probe", "--format", "json"]).run().exits(0).json();
        let given =
            ["sockets", "watches", "proc"].map(|room| provision(&proof, room)["given"] == true);
        let expected = [setting.has_copies(), setting.has_copies(), setting.has_broker()];
        assert_eq!(given, expected, "{setting:?}: {:#}", proof["room"]);
    }
}

/// Only a debug build has the switch.
#[cfg(debug_assertions)]
#[test]
fn a_broker_that_lets_all_through_fails_the_canaries_of_its_room() {
    let stage = Stage::ordinary_user();
    let (mut oqx, report) =
        (stage.oqx(Setting { abi: 2, ..Setting::base() }), stage.world.path("proof"));
    oqx.env("OQX_SABOTAGE", "broker").args(["run", "--report"]).arg(&report).arg("/bin/true");
    oqx.run().exits(125);
    let proof = serde_json::from_slice(&fs::read(report).unwrap()).unwrap();
    for room in ["sockets", "watches"] {
        assert_eq!(provision(&proof, room)["canaries"][0]["outcome"], "escaped", "{room}");
    }
}

const LISTENER: &str = "import os, threading
from multiprocessing.connection import Client, Listener
os.chdir(os.environ['TMPDIR'])
for name in [None, 'relative']:
    with Listener(name, 'AF_UNIX') as server:
        threading.Thread(target=lambda: Client(server.address).send('heard')).start()
        print(server.accept().recv())";

#[test]
fn a_unix_socket_in_the_temporary_folder_answers_or_the_hint_says_why_not() {
    for stage in Stage::for_each_user() {
        for setting in with_copies() {
            assert_eq!(python(stage.run(setting, &[]), LISTENER).exits(0).stdout, "heard\nheard\n");
        }
    }
    let stage = Stage::ordinary_user();
    let refused = python(stage.run(Setting::on(&["container"]), &[]), LISTENER).exits(1);
    refused.says("refused Unix sockets in its scratch folders").says("pidfd_getfd");
    let elsewhere = "import socket; socket.socket(socket.AF_UNIX).bind('../work/socket')";
    for setting in with_copies() {
        python(stage.run(setting, &[]), elsewhere).exits(1).says("not in its temporary folder");
    }
}

#[test]
fn an_outside_socket_stays_closed_however_it_is_brought_into_the_temporary_folder() {
    let script = "import contextlib, os, socket, sys
theirs, home = sys.argv[1], os.environ['TMPDIR']
def link() -> str: os.link(theirs + '/socket', home + '/hard'); return home + '/hard'
def point() -> str: os.symlink(theirs + '/socket', home + '/soft'); return home + '/soft'
def move() -> str: os.rename(theirs, home + '/moved'); return home + '/moved/socket'
for way in [lambda: theirs + '/socket', link, point, move]:
    with contextlib.suppress(OSError): socket.socket(socket.AF_UNIX).connect(way())";
    let stage = Stage::ordinary_user();
    let connections = |mut python: std::process::Command| {
        let folder = stage.new_folder("work");
        let listener = UnixListener::bind(folder.join("socket")).unwrap();
        listener.set_nonblocking(true).unwrap();
        stage.give(&folder.join("socket"));
        python.args(["-c", script]).arg(folder).run().exits(0);
        listener.incoming().map_while(Result::ok).count()
    };
    assert_eq!(connections(stage.world.command(PYTHON)), 4);
    for setting in settings() {
        let mut run = stage.run(setting, &[]);
        run.arg(PYTHON);
        assert_eq!(connections(run), 0, "{setting:?}");
    }
}

#[test]
fn a_refused_outside_socket_is_named() {
    let stage = Stage::ordinary_user();
    let path = stage.world.path("outside/socket");
    let _listener = UnixListener::bind(&path).unwrap();
    let script = format!("import socket; socket.socket(socket.AF_UNIX).connect({path:?})");
    for setting in with_copies() {
        python(stage.run(setting, &[]), &script).exits(1).says("it is an outside Unix socket");
    }
}

#[test]
fn a_connection_that_waits_holds_up_no_other_call() {
    let script = "import os, socket, threading, time
path, server = os.environ['TMPDIR'] + '/full', socket.socket(socket.AF_UNIX)
server.bind(path); server.listen(0)
clients = [socket.socket(socket.AF_UNIX) for _ in range(3)]
for client in clients: threading.Thread(target=client.connect, args=[path], daemon=True).start()
time.sleep(0.2); open('/etc/passwd'); print('went on')";
    let stage = Stage::ordinary_user();
    for setting in Setting::both_layers() {
        python(stage.run(setting, &["--timeout", "60"]), script).exits(0).says("went on");
    }
}

#[test]
fn a_socket_that_is_made_to_wait_behind_the_brokers_back_holds_up_no_other_call() {
    // A second process flips the flag, so some connections wait that were seen not to.
    let script = "import os, socket, time
path, server = os.environ['TMPDIR'] + '/full', socket.socket(socket.AF_UNIX)
server.bind(path); server.listen(0)
filler, client = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
filler.connect(path)
end = time.time() + 1
def meanwhile(work):
    if not os.fork():
        while time.time() < end: work()
        os._exit(0)
meanwhile(lambda: [os.set_blocking(client.fileno(), it) for it in (True, False)])
for _ in range(30): meanwhile(lambda: client.connect_ex(path))
time.sleep(1.1); open('/etc/passwd'); print('went on')";
    let stage = Stage::ordinary_user();
    for setting in Setting::both_layers() {
        python(stage.run(setting, &["--timeout", "60"]), script).exits(0).says("went on");
    }
}

#[test]
fn each_launch_has_a_boot_id_of_its_own() {
    const FILE: &str = "/proc/sys/kernel/random/boot_id";
    let hosts = std::fs::read_to_string(FILE).unwrap();
    let stage = Stage::ordinary_user();
    let mut seen = vec![hosts.trim().to_owned()];
    for setting in Setting::both_layers() {
        let read = stage.run(setting, &[]).args(["/bin/cat", FILE, FILE]).run().exits(0).stdout;
        let (first, again) = read.trim().split_once('\n').unwrap();
        assert_eq!((first.len(), first), (seen[0].len(), again));
        assert!(!seen.iter().any(|other| other == first), "{first}");
        seen.push(first.into());
    }
}

/// Watches each argument for all events, waits for a line, and prints what each has heard.
const WATCHER: &str = "import ctypes, os, struct, sys
libc = ctypes.CDLL(None)
instance = libc.inotify_init1(os.O_NONBLOCK)
watches = [libc.inotify_add_watch(instance, path.encode(), 0xfff) for path in sys.argv[1:]]
print(flush=True); input()
events, heard = os.read(instance, 1 << 16), dict.fromkeys(watches, 0)
while events:
    watch, mask, _, length = struct.unpack_from('iIII', events)
    heard[watch] |= mask; events = events[16 + length:]
print(*['refused' if it < 0 else 'change' * bool(heard[it] & 2) + '+read' * (heard[it] & 1) for it in watches])";

#[test]
fn a_watch_hears_changes_in_a_grant_and_nothing_else_of_the_host() {
    let stage = Stage::ordinary_user();
    symlink("../outside", stage.world.path("work/link")).unwrap();
    let heard = |mut python: std::process::Command| {
        python.args(["-c", WATCHER, "../work", "../readable", "../outside", "../work/link"]);
        let mut child = python.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
        lines.next().unwrap();
        for folder in ["work", "readable", "outside"] {
            fs::read(stage.world.write(format!("{folder}/file"), "text")).unwrap();
        }
        writeln!(child.stdin.take().unwrap()).unwrap();
        assert!(child.wait().unwrap().success());
        lines.next().unwrap()
    };
    assert_eq!(heard(stage.world.command(PYTHON)), ["change+read"; 4].join(" "));
    for setting in with_copies() {
        let mut run = stage.run(setting, &[]);
        run.arg(PYTHON);
        assert_eq!(heard(run), "change+read change refused refused", "{setting:?}");
    }
}

#[test]
fn a_watch_that_the_host_cannot_give_is_named() {
    let script = "import ctypes
libc = ctypes.CDLL(None)
exit(libc.inotify_add_watch(libc.inotify_init(), b'../work', 2) < 0)";
    let stage = Stage::ordinary_user();
    python(stage.run(Setting::base(), &[]), script).exits(0);
    python(stage.run(Setting::on(&["container"]), &[]), script).exits(1).says("refused watches on");
}

#[test]
fn a_grandchild_reads_its_own_part_of_proc_and_no_other() {
    let own = "sh -c 'read number rest </proc/self/stat; test $number = $$
        grep -cm 1 heap /proc/self/maps; cat /proc/thread-self/comm; ls /proc/self/fd; :' >$HOME/own
        head -n 3 $HOME/own; grep -q MemTotal /proc/meminfo; grep -q ^processor /proc/cpuinfo
        grep -q ^cpu0 /proc/stat";
    let others = "for file in $$/mem $$/environ $$/maps $$/cmdline self/mountinfo self/cgroup \
        self/net/unix self/../1/net/unix self/task/../../$$/maps; do
        if (exec 3</proc/$file) 2>/dev/null; then echo $file; fi; done
        grep -o ^intr /proc/stat || :";
    for stage in Stage::for_each_user() {
        let mut control = stage.world.command("/usr/bin/env");
        control.env("PATH", "/usr/bin:/bin");
        let open = shell(control, others).exits(0).says("self/mountinfo").says("intr");
        assert!(open.stdout.lines().count() >= 9, "{open:?}");
        for setting in settings().into_iter().filter(|it| it.has_broker()) {
            for flags in [&[][..], &["--no-hints"]] {
                let outcome = shell(writing(&stage, setting, flags), own).exits(0);
                assert_eq!(outcome.stdout, "1\ncat\n0\n", "{setting:?}");
                assert_eq!(shell(writing(&stage, setting, flags), others).exits(0).stdout, "");
            }
        }
    }
}

#[test]
fn a_handler_for_sigchld_interrupts_a_read_as_it_does_outside() {
    let script = "import os, signal, time
def leave(*_: object) -> None: exit('interrupted')
signal.signal(signal.SIGCHLD, leave)
reader, writer = os.pipe()
if not os.fork(): time.sleep(0.3); os._exit(0)
os.read(reader, 1)";
    let stage = Stage::ordinary_user();
    for setting in Setting::both_layers() {
        python(stage.run(setting, &["--timeout", "30"]), script).exits(1).says("interrupted");
    }
}

/// `dash` handles `SIGCHLD` without `SA_RESTART`, and tries neither a fork nor a test again.
#[test]
fn children_that_exit_fail_no_call_of_a_shell() {
    let script = "for _ in $(seq 300); do
        : & : & : | :; test -e /bin/sh; test -r /bin/sh; cd /usr; true </dev/null; done; wait";
    let stage = Stage::ordinary_user();
    for setting in Setting::both_layers() {
        stage.run(setting, &[]).args(["/bin/dash", "-ec", script]).run().exits(0);
    }
}
