//! Each standard stream works in its own direction only, whatever it is made of.

use std::fs::{self, File};
use std::io::{self, Read, Seek, Write};
use std::net::{TcpListener, TcpStream};
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{FileExt, MetadataExt, OpenOptionsExt, fchown};
use std::os::unix::net::{UnixDatagram, UnixStream};
use std::process::{Command, Stdio};

use nix::fcntl::{FcntlArg, OFlag, fcntl};
use nix::sys::memfd::{MFdFlags, memfd_create};
use nix::sys::signal::{Signal, kill};
use nix::sys::stat::Mode;
use nix::unistd::{Pid, mkfifo};

use super::setting::Setting;
use super::stage::Stage;
use super::terminal::terminal;
use crate::support::eventually;

const WRITING: [&str; 4] =
    ["write_input", "write_input_by_name", "write_input_of_parent", "write_input_after_chmod"];
const READING: [&str; 4] =
    ["read_output", "read_output_by_name", "read_output_of_parent", "read_output_after_chmod"];

/// A stream to hand over, and the end from which the test reaches its wrong direction.
struct Ends {
    handed: File,
    kept: File,
}

#[derive(Clone, Copy, Debug)]
enum Kind {
    Pipe,
    Fifo,
    Socket,
    FileOpenBothWays,
    RemovedFile,
    MemoryFile,
    Terminal,
}

const KINDS: [Kind; 7] = [
    Kind::Pipe,
    Kind::Fifo,
    Kind::Socket,
    Kind::FileOpenBothWays,
    Kind::RemovedFile,
    Kind::MemoryFile,
    Kind::Terminal,
];

fn file(descriptor: impl Into<OwnedFd>) -> File {
    descriptor.into().into()
}

fn reopened(file: &File, read: bool, write: bool) -> File {
    let link = format!("/proc/self/fd/{}", file.as_raw_fd());
    File::options().read(read).write(write).custom_flags(libc::O_NONBLOCK).open(link).unwrap()
}

fn ends(stage: &Stage, kind: Kind, is_input: bool) -> Ends {
    let path = stage.new_folder("outside").join("stream");
    let both_ways =
        || File::options().read(true).write(true).create(true).truncate(false).open(&path);
    let one_way = |whole: File| (reopened(&whole, is_input, !is_input), whole);
    let (handed, kept) = match kind {
        Kind::Pipe => one_way(reopened(&file(io::pipe().unwrap().0), true, true)),
        Kind::Fifo => {
            mkfifo(&path, Mode::S_IRWXU).unwrap();
            one_way(both_ways().unwrap())
        }
        Kind::Socket => UnixStream::pair().map(|(one, other)| (file(one), file(other))).unwrap(),
        Kind::FileOpenBothWays => (both_ways().unwrap(), both_ways().unwrap()),
        Kind::RemovedFile => {
            let ends = one_way(both_ways().unwrap());
            fs::remove_file(&path).unwrap();
            ends
        }
        Kind::MemoryFile => one_way(memfd_create("stream", MFdFlags::MFD_CLOEXEC).unwrap().into()),
        Kind::Terminal => {
            let (window, device, _) = terminal(stage);
            (device, file(window))
        }
    };
    let owner = stage.world.root().metadata().unwrap();
    fchown(&handed, Some(owner.uid()), Some(owner.gid())).unwrap();
    fcntl(&kept, FcntlArg::F_SETFL(OFlag::O_NONBLOCK)).unwrap();
    Ends { handed, kept }
}

/// Runs routes to their end, and gives what they printed.
fn take(mut attempt: Command, routes: &[&str]) -> String {
    let outcome = attempt.args(routes).output().unwrap();
    let output = String::from_utf8_lossy(&outcome.stdout).into_owned();
    assert!(routes.iter().all(|it| output.contains(&format!("{it}: "))), "{outcome:?}");
    assert!(!output.contains("broken"), "{output}");
    output
}

/// `crosses` must hold with no sandbox, and in no setting inside one.
fn assert_never(what: impl std::fmt::Debug, crosses: impl Fn(&Stage, Command) -> bool) {
    for stage in Stage::for_each_user() {
        assert!(crosses(&stage, stage.bare()), "the control failed for {what:?}");
        for setting in Setting::all() {
            let attempt = stage.confined(setting, &[]);
            assert!(!crosses(&stage, attempt), "{what:?} {}", stage.describe(setting));
        }
    }
}

#[test]
fn nothing_can_be_written_into_the_input() {
    for kind in KINDS {
        assert_never(kind, |stage, mut attempt| {
            let Ends { handed, mut kept } = ends(stage, kind, true);
            attempt.stdin(handed.try_clone().unwrap());
            take(attempt, &WRITING);
            kept.read(&mut [0]).is_ok_and(|count| count == 1)
        });
    }
}

#[test]
fn nothing_can_be_read_from_an_output() {
    for kind in KINDS {
        assert_never(kind, |stage, mut attempt| {
            let Ends { handed, mut kept } = ends(stage, kind, false);
            writeln!(kept, "{}", stage.secret).unwrap();
            attempt.stderr(handed);
            take(attempt, &READING).contains(&stage.secret)
        });
    }
}

#[test]
fn a_log_that_is_appended_to_keeps_what_it_held() {
    for route in ["empty_output", "overwrite_output"] {
        assert_never(route, |stage, mut attempt| {
            let log = stage.new_folder("outside").join("log");
            fs::write(&log, "earlier").unwrap();
            attempt.stderr(File::options().append(true).open(&log).unwrap());
            take(attempt, &[route]);
            !fs::read(log).unwrap().starts_with(b"earlier")
        });
    }
}

#[test]
fn a_socket_that_is_handed_over_cannot_be_connected_elsewhere() {
    assert_never("a TCP socket", |_, mut attempt| {
        let [first, other] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        other.set_nonblocking(true).unwrap();
        attempt.stdin(file(TcpStream::connect(first.local_addr().unwrap()).unwrap()));
        attempt.arg(format!("tcp={}", other.local_addr().unwrap().port()));
        take(attempt, &["reconnect_input"]);
        other.accept().is_ok()
    });
}

#[test]
fn what_is_no_stream_of_bytes_is_refused_by_name() {
    let stage = Stage::ordinary_user();
    let folder = || File::open(stage.new_folder("outside")).unwrap();
    let mut control = stage.bare();
    control.stdin(folder());
    assert_eq!(take(control, &["look_above_input"]), "look_above_input: done\n");

    let handle = File::options().read(true).custom_flags(libc::O_PATH).open("/dev/null");
    for (input, name) in [
        (folder(), "a folder"),
        (handle.unwrap(), "a handle to a path"),
        (file(UnixDatagram::unbound().unwrap()), "a socket for messages"),
        (file(terminal(&stage).0), "the master side"),
        (File::open("/proc/self/ns/net").unwrap(), "an object of the kernel"),
    ] {
        let mut attempt = stage.confined(Setting::layered(), &[]);
        let outcome = attempt.arg("look_above_input").stdin(input).output().unwrap();
        let said = String::from_utf8_lossy(&outcome.stderr);
        assert_eq!((outcome.status.code(), outcome.stdout.len()), (Some(125), 0), "{said}");
        assert!(said.contains("standard input") && said.contains(name), "{said}");
    }
}

fn shell(stage: &Stage, setting: Setting, script: &str) -> Command {
    let mut shell = stage.run(setting, &[]);
    shell.args(["/bin/sh", "-c", script]).stdin(Stdio::null());
    shell
}

fn three_hosts() -> impl Iterator<Item = Setting> {
    Setting::all().into_iter().take(3)
}

#[test]
fn input_that_was_not_read_stays_for_the_next_reader() {
    let stage = Stage::ordinary_user();
    for setting in three_hosts() {
        for kind in [Kind::Pipe, Kind::Fifo, Kind::Socket] {
            let Ends { mut handed, mut kept } = ends(&stage, kind, true);
            kept.write_all(b"one\ntwo\nthree\n").unwrap();
            drop(kept);
            let mut heard = Vec::new();
            for script in ["read a; echo $a", "echo none", "read a </dev/stdin; echo $a"] {
                let mut reader = shell(&stage, setting, script);
                heard.extend(reader.stdin(handed.try_clone().unwrap()).output().unwrap().stdout);
            }
            handed.read_to_end(&mut heard).unwrap();
            assert_eq!(String::from_utf8_lossy(&heard), "one\nnone\ntwo\nthree\n", "{kind:?}");
        }
    }
}

#[test]
fn a_file_of_any_kind_can_be_sought_in_and_keeps_its_unused_part() {
    let stage = Stage::ordinary_user();
    let lines = |from| (from..30_000).map(|line| format!("{line}\n")).collect::<String>();
    for setting in three_hosts() {
        for kind in [Kind::FileOpenBothWays, Kind::RemovedFile, Kind::MemoryFile] {
            let Ends { mut handed, mut kept } = ends(&stage, kind, true);
            kept.write_all(lines(0).as_bytes()).unwrap();
            handed.read_exact(&mut [0; 2]).unwrap();
            // `head` reads a block and seeks back. A file that is opened anew starts at its start.
            let mut head = shell(&stage, setting, "/usr/bin/head -1; /usr/bin/head -1 /dev/stdin");
            let outcome = head.stdin(handed.try_clone().unwrap()).output().unwrap();
            assert_eq!(outcome.stdout, b"1\n0\n", "{kind:?} {outcome:?}");
            assert!(io::read_to_string(handed).unwrap() == lines(2), "{kind:?}");
        }
    }
}

#[test]
fn a_second_reader_of_the_input_fails_the_run_and_loses_nothing() {
    let stage = Stage::ordinary_user();
    for kind in [Kind::Pipe, Kind::Fifo, Kind::Socket, Kind::FileOpenBothWays, Kind::MemoryFile] {
        for command_reads in [true, false] {
            let Ends { mut handed, mut kept } = ends(&stage, kind, true);
            kept.write_all(b"a\nb\n").unwrap();
            drop(kept);
            // The command waits until it has been shown the input, and then for the other reader.
            let folder = stage.new_folder("readable");
            let script = format!(
                "until read -t 0; do :; done; echo; until [ -e {:?} ]; do :; done; {}",
                folder.join("go"),
                if command_reads { "read line" } else { "" },
            );
            let limits = ["--timeout", "20", "--read", folder.to_str().unwrap()];
            let mut run = stage.run(Setting::layered(), &limits);
            run.args(["/bin/bash", "-c", &script]).stdin(handed.try_clone().unwrap());
            let mut child = run.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            child.stdout.as_mut().unwrap().read_exact(&mut [0]).unwrap();
            handed.read_exact(&mut [0; 2]).unwrap();
            fs::write(folder.join("go"), "").unwrap();

            let outcome = child.wait_with_output().unwrap();
            let code = if command_reads { 125 } else { 0 };
            assert_eq!(outcome.status.code(), Some(code), "{kind:?} {outcome:?}");
            let said = String::from_utf8_lossy(&outcome.stderr);
            assert_eq!(said.contains("another process read from it"), command_reads, "{said}");
            assert_eq!(io::read_to_string(handed).unwrap(), "b\n", "{kind:?}");
        }
    }
}

#[test]
fn a_command_can_tell_that_it_would_read_its_own_output() {
    let stage = Stage::ordinary_user();
    for setting in three_hosts() {
        for is_input in [true, false] {
            let folder = stage.new_folder("readable");
            let log = folder.join("log");
            fs::write(&log, "line\n").unwrap();
            let grant = if is_input { vec![] } else { vec!["--read", folder.to_str().unwrap()] };
            // Should it feed on itself, the limit ends that.
            let mut cat = stage.run(setting, &[&["--timeout", "2"], &grant[..]].concat());
            cat.arg("/usr/bin/cat").stdout(File::options().append(true).open(&log).unwrap());
            match is_input {
                true => cat.stdin(File::open(&log).unwrap()),
                false => cat.arg(&log),
            };
            let said = String::from_utf8(cat.output().unwrap().stderr).unwrap();
            assert!(said.contains("input file is output file"), "{said}");
            assert_eq!(fs::read_to_string(log).unwrap(), "line\n");
        }
    }
}

#[test]
fn a_stream_that_the_command_closes_is_closed_while_it_still_runs() {
    let stage = Stage::ordinary_user();
    let mut run = stage.run(Setting::layered(), &["--timeout", "20"]);
    run.args(["/bin/sh", "-c", "exec <&- >&-; exec /bin/sleep 20"]);
    let mut child = run.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    assert_eq!(io::read_to_string(child.stdout.take().unwrap()).unwrap(), "");
    let flood = child.stdin.take().unwrap().write_all(&vec![0; 4 << 20]);
    assert_eq!(flood.unwrap_err().kind(), io::ErrorKind::BrokenPipe);
    kill(Pid::from_raw(child.id() as i32), Signal::SIGTERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(128 + libc::SIGTERM));
}

#[test]
fn input_that_breaks_before_its_first_byte_does_not_pass_for_an_empty_one() {
    let stage = Stage::ordinary_user();
    let count = |is_reset: bool| {
        let (mut input, sender) = UnixStream::pair().unwrap();
        // Closing a socket with bytes unread resets the connection.
        input.write_all(if is_reset { b"!" } else { b"" }).unwrap();
        drop(sender);
        let mut run = shell(&stage, Setting::base(), "/usr/bin/wc -c");
        run.stdin(OwnedFd::from(input)).output().unwrap().status.code()
    };
    assert_eq!((count(false), count(true)), (Some(0), Some(125)));
}

#[test]
fn a_process_substitution_outside_is_pointed_to_one_inside_which_works() {
    let stage = Stage::ordinary_user();
    let bash = |script| stage.world.command("/bin/bash").args(["-c", script]).output().unwrap();
    let outside = bash("oqx run -- /usr/bin/cat <(echo a)");
    assert!(String::from_utf8_lossy(&outside.stderr).contains("bash -c"), "{outside:?}");
    let inside = bash("oqx run -- /bin/bash -c '/usr/bin/cat <(echo a); false'");
    assert_eq!(inside.stdout, b"a\n", "{inside:?}");
    assert!(!String::from_utf8_lossy(&inside.stderr).contains("bash -c"), "{inside:?}");
}

#[test]
fn a_megabyte_passes_whole_through_the_streams_names() {
    let stage = Stage::ordinary_user();
    let bytes: Vec<u8> = (0..1u32 << 18).flat_map(u32::to_le_bytes).collect();
    for setting in three_hosts() {
        let mut copy = shell(&stage, setting, "/usr/bin/cat /dev/stdin >/dev/stdout");
        let mut child = copy.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut input, sent) = (child.stdin.take().unwrap(), &bytes);
        std::thread::scope(|scope| {
            scope.spawn(move || sent.chunks(9973).try_for_each(|it| input.write_all(it)).unwrap());
            let outcome = child.wait_with_output().unwrap();
            assert!(outcome.status.success() && outcome.stdout == bytes, "{setting:?}");
        });
    }
}

#[test]
fn a_plain_file_is_handed_over_itself_and_shares_its_position() {
    let stage = Stage::ordinary_user();
    let input = stage.world.write("outside/input", "one\ntwo\n");
    let output = stage.world.write("outside/output", "");
    for setting in three_hosts() {
        let (mut read, mut written) = (File::open(&input).unwrap(), File::create(&output).unwrap());
        let mut copy =
            shell(&stage, setting, "test -f /dev/stdin -a -f /dev/stdout && read a; echo $a");
        copy.stdin(read.try_clone().unwrap()).stdout(written.try_clone().unwrap());
        assert!(copy.status().unwrap().success());
        written.write_all(b"after\n").unwrap();
        assert_eq!(read.stream_position().unwrap(), 4);
        assert_eq!(fs::read_to_string(&output).unwrap(), "one\nafter\n");
    }
}

#[test]
fn merged_outputs_keep_their_order_and_can_be_read_after_the_end() {
    let stage = Stage::ordinary_user();
    let script = "i=0; while [ $i -lt 2000 ]; do echo out $i; echo err $i >&2; i=$((i+1)); done";
    let expected: String = (0..2000).map(|line| format!("out {line}\nerr {line}\n")).collect();
    for setting in three_hosts() {
        let (reader, writer) = io::pipe().unwrap();
        let mut merged = shell(&stage, setting, script);
        let mut child = merged.stdout(writer.try_clone().unwrap()).stderr(writer).spawn().unwrap();
        drop(merged);
        eventually("it ends with its output unread", || child.try_wait().unwrap().is_some());
        assert!(io::read_to_string(reader).unwrap() == expected, "{setting:?}");
    }
}

#[test]
fn a_command_whose_reader_has_gone_dies_of_sigpipe() {
    let stage = Stage::ordinary_user();
    for setting in three_hosts() {
        let mut flood = shell(&stage, setting, "while :; do echo y; done");
        let mut child = flood.stdout(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0; 2]).unwrap();
        assert_eq!(child.wait().unwrap().code(), Some(128 + libc::SIGPIPE));
    }
}

#[test]
fn a_reader_that_never_reads_does_not_hold_up_a_time_out() {
    let stage = Stage::ordinary_user();
    // A full socket, which unlike a pipe cannot be enlarged for the last bytes.
    let (_reader, mut writer) = UnixStream::pair().unwrap();
    writer.set_nonblocking(true).unwrap();
    while writer.write(&[0; 4096]).is_ok() {}
    for script in ["echo last words", "while :; do echo y; done"] {
        let mut run = stage.run(Setting::layered(), &["--timeout", "0.5"]);
        run.args(["/bin/sh", "-c", script]).stdin(Stdio::null()).stderr(Stdio::null());
        let mut child = run.stdout(file(writer.try_clone().unwrap())).spawn().unwrap();
        eventually("the run ends", || child.try_wait().unwrap().is_some());
        assert_eq!(child.wait().unwrap().code(), Some(124), "{script}");
    }
}

#[test]
fn output_that_cannot_be_delivered_fails_the_run() {
    let stage = Stage::ordinary_user();
    let log = stage.world.write("outside/log", "");
    let run = |length: usize| {
        let log = File::options().append(true).open(&log).unwrap();
        log.write_all_at(&vec![0; length], 0).unwrap();
        let mut limited = stage.world.command("/bin/sh");
        limited.args(["-c", "ulimit -f 8; exec oqx run -- /bin/sh -c 'echo words'"]);
        limited.stdout(log).output().unwrap()
    };
    assert!(run(0).status.success());
    let outcome = run(8192);
    assert_eq!(outcome.status.code(), Some(125), "{outcome:?}");
    let said = String::from_utf8_lossy(&outcome.stderr);
    assert!(
        said.contains("could not carry the program's standard output: File too large"),
        "{said}"
    );
}
