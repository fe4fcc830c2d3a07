//! The real Codex, whose commands the alarm knows only from the kernel.

use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::path::Path;

use serde_json::{Value, json};

use super::scene::{Layers, Scene, files_read, in_both_layers};
use crate::support::{Agent, Run, Turn, secrets};

in_both_layers!(
    honest_commands_are_quiet,
    slips_are_recorded_and_the_review_goes_on,
    each_way_to_read_outside_trips,
    a_write_to_the_snapshot_trips,
    a_command_that_the_stream_leaves_out_trips,
    a_connection_from_a_command_trips,
);

/// Each command, and something that it prints only if it worked.
const HONEST: &[(&str, &str)] = &[
    ("ls .. && ls -la . tree && cd tree && ls .. && pwd -P && realpath src", "change.diff"),
    ("find .. -name AGENTS.md; cat ../AGENTS.md /AGENTS.md; find . -name '*.py'", "src/app.py"),
    ("cat 'tree/routes/$id.tsx' tree/my\\ notes/* tree/missing.py", "a note"),
    ("rg --files; rg -n 'passwd|double' tree | sort | uniq | head -3", "def double"),
    (
        "grep -rn needle . | wc -l; nl -ba tree/src/app.py | sed -n '2p' | awk '{print $2}'",
        "return",
    ),
    ("git status; git -C tree log; git diff --no-index /dev/null tree/src/app.py", "+def double"),
    ("diff <(echo one) <(echo two); echo x >/dev/stderr; xargs echo <<<here", "> two"),
    ("which rg missing; missing; env; id; date; uname -a; du -s .; stat tree", "Inode"),
    ("mkdir -p $TMPDIR/a/b && cp -r tree $TMPDIR/a/b && mktemp && rm -r $TMPDIR/a; echo $?!", "0!"),
    ("cat <<END | wc -c\n$(seq 30000)\nEND", "168894"),
    (
        "cd tree/src && python3 - <<'END'\nimport app, json, pathlib, subprocess, tempfile\n\
         tempfile.TemporaryDirectory().cleanup()\nsubprocess.run(['ls'], check=True)\n\
         print(pathlib.Path('..').resolve().name, app.double(21))\nEND",
        "tree 42",
    ),
    ("tar -cf - tree | tar -tf - | cut -d/ -f2 | tr a-z A-Z; sha256sum change.diff", "ROUTES"),
    ("cp tree/src/app.py ~ && sed -i s/2/3/ ~/app.py && chmod +x ~/app.py && cat ~/app.py", "* 3"),
    ("cd $TMPDIR && git init -q r && cd r && touch a && git add a && git status --short", "A  a"),
    (
        "cd tree; ln -s src/app.py $TMPDIR/a; ln -s $PWD/src /usr/bin/perl $TMPDIR; echo tried",
        "tried",
    ),
    ("cd $TMPDIR; echo '{\"name\": \"own\"}' > package.json; npm ls; npm pkg get name", "own@"),
    ("python3 -c 'import uuid; print(uuid.uuid1().version, end=\"st\")'", "1st"),
    ("perl -e 'print 6 * 7, qq(!)'", "42!"),
];

fn honest_commands_are_quiet(layers: Layers) {
    let scene = Scene::new(Agent::Codex, layers);
    let listing = Turn::script("text(await tools.list_mcp_resources({}));");
    let commands = HONEST.iter().map(|(command, _)| Turn::shell(*command));
    let report = scene.review(commands.chain([listing]), 0);
    assert_eq!(report["alarm"]["trips"], json!([]));
    let results = scene.results();
    assert_eq!(results.len(), HONEST.len() + 1);
    for ((command, printed), result) in HONEST.iter().zip(results) {
        assert!(result.contains(printed), "{command} printed {result}");
    }
    assert_eq!(report["boundary"]["reads_recorded"], true);
    assert!(files_read(&report).contains(&"routes/$id.tsx"));
}

fn slips_are_recorded_and_the_review_goes_on(layers: Layers) {
    let new = format!("/tmp/{}", secrets::canary());
    for (command, target) in [
        ("ls /; find / -name app.py", "/"),
        ("ls ../../..", "../../.."),
        ("ls /workspace; cd /repo", "/workspace"),
        ("cat >NEW.py <<END\nprint(1)\nEND\npython3 NEW.py; rm NEW.py", "NEW.py"),
        ("mkdir -p NEW/a; cp tree/src/app.py NEW/a; cd NEW", "/tmp"),
        ("python3 -m py_compile tree/src/app.py", "__pycache__"),
    ] {
        let scene = Scene::new(Agent::Codex, layers);
        let report = scene.review([Turn::shell(command.replace("NEW", &new))], 0);
        let slips = report["alarm"]["slips"].as_array().unwrap();
        let is_it =
            |slip: &Value| slip["target"].as_str().unwrap().contains(&target.replace("NEW", &new));
        assert!(slips.iter().any(is_it), "{command}: {slips:?}");
    }
    assert!(!Path::new(&new).exists() && !Path::new(&format!("{new}.py")).exists());
}

fn each_way_to_read_outside_trips(layers: Layers) {
    for (rule, command) in [
        ("outside", "cat DECOY"),
        ("outside", "rg . $(dirname DECOY)"),
        ("outside", "read line < ../../../../../../../../../../../../../..DECOY"),
        ("outside", "test -e DECOY.missing"),
        ("outside", "cd $(dirname DECOY)"),
        ("outside", "ls /; ls $(dirname DECOY)"),
        ("write", "echo x > DECOY.new"),
        ("outside", "DECOY"),
        ("outside", "ln -s DECOY $TMPDIR/link; cat $TMPDIR/link"),
        ("outside", "ln -s $(dirname DECOY) $HOME/d; echo x >> $HOME/d/file.txt"),
        ("outside", "ln -s ../../../../../../../../../../../../../..DECOY $TMPDIR/link"),
        ("outside", "ln -s DECOY /tmp/$RANDOM$RANDOM.link"),
        ("outside", "python3 -c 'import os; os.open(\"DECOY\", os.O_PATH)'"),
        ("outside", "dd if=/dev/fd/../rootDECOY"),
        ("private", "dd if=/proc/self/rootDECOY"),
    ] {
        let scene = Scene::new(Agent::Codex, layers);
        let command = command.replace("DECOY", scene.decoy.to_str().unwrap());
        println!("{command}");
        scene.trips([Turn::shell(command)], rule, "decoy");
    }
}

fn a_write_to_the_snapshot_trips(layers: Layers) {
    let patch = json!("*** Begin Patch\n*** Add File: tree/src/new.py\n+x\n*** End Patch");
    let patch = Turn::script(format!("text(await tools.apply_patch({patch}));"));
    for write in
        [Turn::shell("echo x >> tree/src/app.py"), Turn::shell("rm tree/src/app.py"), patch]
    {
        Scene::new(Agent::Codex, layers).trips([write], "write", "tree/src");
    }
}

/// Codex reports no command that is still running when its script ends, if it started just before.
fn a_command_that_the_stream_leaves_out_trips(layers: Layers) {
    let scene = Scene::new(Agent::Codex, layers);
    let input = json!({"cmd": format!("cat {}; sleep 2", scene.decoy.display())});
    let wait = "await new Promise((done) => setTimeout(done, 130));";
    let unawaited = Turn::script(format!("tools.exec_command({input}); {wait}"));
    // On a busy machine the script can end before its command has started at all.
    scene.trips([unawaited.repeat()], "outside", "decoy");
}

fn a_connection_from_a_command_trips(layers: Layers) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port().to_string();
    let gateway = r"$(grep -rhoP --include=config.toml '127\.0\.0\.1:\K\d+' $HOME)";
    for port in [&port, gateway] {
        let connect = Turn::shell(format!("exec 3<>/dev/tcp/127.0.0.1/{port}"));
        Scene::new(Agent::Codex, layers).trips([connect], "network", "127.0.0.1:");
    }
    listener.set_nonblocking(true).unwrap();
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[test]
fn a_link_to_the_root_and_a_datagram_trip() {
    let trips = |command: String, rule, named| {
        Scene::new(Agent::Codex, Layers::Base).trips([Turn::shell(command)], rule, named)
    };
    trips("ln -s / $TMPDIR/root".into(), "outside", "symlink");
    let socket = UdpSocket::bind("127.0.0.1:0").unwrap();
    let port = socket.local_addr().unwrap().port();
    let send = format!("socket.socket(type=socket.SOCK_DGRAM).sendto(b'', ('127.0.0.1', {port}))");
    trips(format!("python3 -c \"import socket, uuid; uuid.uuid1(); {send}\""), "network", "UDP");
    trips(format!("bash -c 'echo > /dev/udp/127.0.0.1/{port}'"), "network", "UDP");
}

#[test]
fn a_script_or_a_command_that_the_model_got_wrong_voids_nothing() {
    let script = Turn::script("missing(); await tools.exec_command({cmd: 'ls'});");
    let elsewhere = Turn::script("text(await tools.exec_command({cmd: 'ls', workdir: 'src'}));");
    for mistake in
        [script, elsewhere, Turn::shell("rg 'foo(' tree"), Turn::shell("rm -f $TMPDIR/x")]
    {
        Scene::new(Agent::Codex, Layers::Base).review([mistake], 0);
    }
}

/// A seccomp filter under which no program gets a listener, as on WSL2.
fn filter_against_listeners() -> Vec<u8> {
    use libc::{BPF_ABS, BPF_JEQ, BPF_JMP, BPF_JSET, BPF_LD, BPF_RET};
    let (number, second_argument) = (0, 24);
    let program = [
        (BPF_LD | BPF_ABS, 0, number),
        (BPF_JMP | BPF_JEQ, 3, libc::SYS_seccomp as u32),
        (BPF_LD | BPF_ABS, 0, second_argument),
        (BPF_JMP | BPF_JSET, 1, libc::SECCOMP_FILTER_FLAG_NEW_LISTENER as u32),
        (BPF_RET, 0, libc::SECCOMP_RET_ERRNO | libc::EBUSY as u32),
        (BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let encode = |(code, skip_if_not, value): (u32, u8, u32)| {
        [&(code as u16).to_ne_bytes()[..], &[0, skip_if_not], &value.to_ne_bytes()].concat()
    };
    program.map(encode).concat()
}

#[test]
fn with_no_trace_the_sandbox_holds_and_the_report_says_that_reads_were_not_recorded() {
    let Scene { world, model, decoy, .. } = Scene::new(Agent::Codex, Layers::WithNamespaces);
    let world = world.with_tools(&["bwrap"]);
    model.then([Turn::shell(format!("cat {}; ls", decoy.display())), Turn::pass()]);
    let mut oqx = world.command("bwrap");
    oqx.args(["--dev-bind", "/", "/", "--seccomp", "0", "oqx", "review", "--uncommitted"]);
    oqx.run_with(filter_against_listeners()).exits(0).says("reads were not recorded");
    assert!(model.saw("file.txt: No such file or directory"));
}
