//! Ctrl-C, SIGTERM and SIGKILL while a stage is at work.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use nix::sys::signal::{Signal, killpg};
use nix::unistd::Pid;

use super::{CLEAN, NO_HITS, REVIEW, SOUND, Site};
use crate::review::traces::{processes, snapshots, working_in};
use crate::support::{Model, Turn, eventually};

const SIGNALS: [Signal; 3] = [Signal::SIGINT, Signal::SIGTERM, Signal::SIGKILL];
const STALL: &str = "exec sleep 100";

/// Signals the line's process group, as a terminal does, once it has got far enough.
fn interrupt(site: &Site, line: &str, signal: Signal, is_there: impl Fn() -> bool) {
    let mut shell = site.world.command("sh");
    shell.args(["-c", &format!("exec {line}")]).stdout(Stdio::null()).stderr(Stdio::null());
    let mut running = shell.process_group(0).spawn().unwrap();
    eventually("the stage is at work", is_there);
    killpg(Pid::from_raw(running.id().try_into().unwrap()), signal).unwrap();
    assert!(!running.wait().unwrap().success());
    eventually("every process has ended", || processes(&site.world) == 0);
}

fn is_stalled(site: &Site) -> bool {
    let sleeps = |name: String| name == "sleep\n";
    working_in(site.world.root()).any(|it| fs::read_to_string(it.join("comm")).is_ok_and(sleeps))
}

#[test]
fn in_a_scanner_or_a_second_opinion_they_leave_no_process_and_no_pass() {
    for signal in SIGNALS {
        for (second, scanner) in [(CLEAN, STALL), (STALL, NO_HITS)] {
            let site = Site::with_commit(SOUND);
            site.cast(CLEAN, second, scanner);
            interrupt(&site, REVIEW, signal, || is_stalled(&site));

            site.cast(CLEAN, "exit 1", NO_HITS);
            site.shell(REVIEW).exits(2);
            site.cast(CLEAN, CLEAN, NO_HITS);
            site.shell(REVIEW).exits(0);
            assert_eq!(snapshots(&site.world), 0);
        }
    }
}

#[test]
fn in_the_built_in_reviewer_they_leave_no_process_and_nothing_to_sign() {
    for signal in SIGNALS {
        let (site, model) = (Site::with_commit(SOUND), Model::start([Turn::stall()]));
        let (url, key) = (model.url(), site.world.key());
        let line = format!(
            "/usr/bin/env ANTHROPIC_BASE_URL={url} ANTHROPIC_API_KEY={key} oqx review --reviewer builtin"
        );
        interrupt(&site, &line, signal, || !model.requests().is_empty());
        site.shell("oqx attest --key ../key").exits(2);
    }
}

#[test]
fn while_signing_or_verifying_they_leave_the_statements_whole() {
    let site = Site::with_commit(SOUND);
    let sign = "oqx attest --key ../key --notes --output ../all";
    let verify = "oqx verify main..work --attestations ../all";
    site.shell(&format!("{REVIEW} && {sign}")).exits(0);
    let before = fs::read(site.world.path("all")).unwrap();

    site.world.write("slow/ssh-keygen", "#!/bin/sh\nexec /bin/sleep 100\n");
    site.shell("/bin/chmod +x ../slow/ssh-keygen").exits(0);
    let slowly = format!("/usr/bin/env PATH={}:$PATH", site.world.path("slow").display());
    for signal in SIGNALS {
        for line in [sign, verify] {
            interrupt(&site, &format!("{slowly} {line}"), signal, || is_stalled(&site));
        }
    }
    assert_eq!(fs::read(site.world.path("all")).unwrap(), before);
    site.shell(verify).exits(0);
}
