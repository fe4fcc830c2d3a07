//! A failed command's hints name the refusal that mattered, and nothing else.

use std::fs::File;
use std::io::{Read, Seek};
use std::net::TcpListener;

use crate::support::{Run, World};

fn worlds() -> [World; 2] {
    [World::new(), World::new().with_env("OQX_NAMESPACES", "off")].map(|it| it.with_tools(&["sh"]))
}

fn hints(world: &World, script: &str) -> Vec<String> {
    let outcome = world.oqx().args(["run", "--write", ".", "--", "sh", "-c", script]).run();
    outcome.stderr.lines().filter(|line| line.starts_with("oqx:")).map(String::from).collect()
}

#[test]
fn programs_that_fail_by_themselves_get_no_hint() {
    let script = "git init -q; git status; ls -l; id; date; bash -c true; zsh -c true; perl -e 1
        python3 -c 'import getpass, platform, ssl, tempfile, uuid; platform.platform(); tempfile.mktemp()'
        python3 -c 'import readline, socket; socket.getservbyname(\"http\")'; ls /
        node -e 'os.cpus()'; df .; npm run; echo 'int main() {}' >a.c; cc a.c; mkdir -p $PWD/a/b; exit 1";
    for world in worlds() {
        assert_eq!(hints(&world.with_tools(&["node"]), script), [""; 0]);
    }
}

#[test]
fn a_file_that_was_needed_outweighs_those_that_were_only_looked_for() {
    for world in worlds() {
        world.write("data/optional", "");
        let needed = world.write("data/needed", "");
        let hints = hints(&world, "cat ../data/needed; test -e ../data/optional; cat /etc/fstab");
        let needed = needed.display();
        assert_eq!(
            hints,
            [format!("oqx: refused reading {needed}; to allow it, add --read {needed}")]
        );
    }
}

#[test]
fn a_path_that_is_only_examined_is_named_if_the_command_line_or_git_leads_there() {
    let world = World::new().with_tools(&["sh"]);
    let file = world.write("data/file", "");
    let [hint] = &hints(&world, "cp ../data/file .")[..] else { panic!("not one hint") };
    assert!(hint.ends_with(&format!("add --read {}", file.display())), "{hint}");
    world.repo();
    let repository = format!("add --read {}", world.path("repo").display());
    world.oqx().args(["run", "--", "git", "status"]).run().exits(128).says(&repository);
}

#[test]
fn a_port_of_this_machine_is_named_only_if_something_listens_there() {
    // Other tests take their ports at another address.
    let listener = TcpListener::bind("127.0.0.7:0").unwrap();
    let address = listener.local_addr().unwrap();
    let fetch = format!("curl http://{address}");
    for world in worlds() {
        assert!(hints(&world, &fetch).concat().contains(&format!("--allow-host {address}")));
        assert_eq!(hints(&world, &fetch.replace(".7:", ".8:")), [""; 0]);
    }
}

#[test]
fn a_path_with_a_detour_leads_where_it_does_outside() {
    for world in worlds() {
        world.write("detour/unseen", "");
        world.write("data/file", "content");
        let [program, file] = ["detour/../bin/sh", "detour/../data/file"].map(|it| world.path(it));
        let mut oqx = world.oqx();
        oqx.args(["run", "--read"]).arg(&file).arg(program).args(["-c", "cat $0 ../detour/unseen"]);
        assert_eq!(oqx.arg(file).run().exits(1).stdout, "content");
    }
}

#[test]
fn an_output_that_has_been_unlinked_opens_by_name() {
    for world in worlds() {
        let path = world.write("output", "");
        let (writer, mut reader) = (File::create(&path).unwrap(), File::open(&path).unwrap());
        std::fs::remove_file(path).unwrap();
        let mut oqx = world.oqx();
        oqx.args(["run", "--", "sh", "-c", "echo written >/dev/stdout"]).stdout(writer);
        assert!(oqx.status().unwrap().success());
        let mut text = String::new();
        reader.rewind().and_then(|()| reader.read_to_string(&mut text)).unwrap();
        assert_eq!(text, "written\n");
    }
}
