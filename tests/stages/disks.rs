//! A disk that fills at each point in turn.

use std::fs;

use super::{REVIEW, SOUND, STATE, Site};
use crate::support::{Outcome, Run};

const PAGE: usize = 4096;

/// Runs a script while `folder` is an empty disk of 2 MiB. In it, `fill` leaves `free` bytes of
/// that, and `free` gives the rest back.
fn on_small_disk(site: &Site, folder: &str, free: usize, script: &str) -> Outcome {
    let folder = site.world.path(folder);
    fs::create_dir_all(&folder).unwrap();
    let filler = folder.join("filler");
    let script = format!(
        "fill() {{ /bin/cat /dev/zero >{filler:?} 2>/dev/null || /usr/bin/truncate -s -{free} {filler:?}; }}
         free() {{ /bin/rm {filler:?}; }}
         {script}"
    );
    let mut bwrap = site.world.command("bwrap");
    bwrap.args(["--dev-bind", "/", "/", "--size", "2097152", "--perms", "0700", "--tmpfs"]);
    bwrap.arg(folder).args(["sh", "-c", &script]).run()
}

#[test]
fn a_blocked_change_never_passes_while_the_disk_is_full_or_afterwards() {
    let site = Site::with_defect();
    let mut endings = Vec::new();
    for pages in (0..60).step_by(3).chain([400]) {
        let script =
            format!("fill; {REVIEW} >&2; echo $?; free; {REVIEW} >/dev/null 2>&1; echo $?");
        let outcome = on_small_disk(&site, STATE, pages * PAGE, &script);
        let is_named = outcome.mentions("disk is full") || outcome.mentions("No space left");
        assert!(
            outcome.stdout == "1\n1\n" || (outcome.stdout == "2\n1\n" && is_named),
            "with {pages} pages: {outcome:?}"
        );
        endings.push(outcome.stdout);
    }
    assert_ne!(endings.first(), endings.last(), "the disk made no difference");
}

#[test]
fn a_statement_that_does_not_fit_spoils_no_other() {
    let site = Site::with_commit(SOUND);
    let sign = "oqx attest --key ../key --output ../disk/all";
    site.shell(REVIEW).exits(0);
    // Blank lines take the file to within a few bytes of its page's end.
    let script = format!(
        "set -e; {sign}; /usr/bin/yes '' | /usr/bin/head -c $((8100 - $(/usr/bin/wc -c <../disk/all))) >>../disk/all
         /bin/cp ../disk/all ../before; echo 'more = 1' >> app.py; git commit -qam More; oqx review
         fill; if {sign}; then exit 9; fi; free
         /usr/bin/cmp -n 8100 ../before ../disk/all; {sign}
         oqx verify main..work --attestations ../disk/all"
    );
    on_small_disk(&site, "disk", 0, &script).exits(0).says("No space left");
}
