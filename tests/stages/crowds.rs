//! Eight at once, on one state folder and one repository.

use std::thread;

use super::{REVIEW, SOUND, Site};

fn eight_at_once(work: impl Fn(usize) + Sync) {
    thread::scope(|scope| {
        for number in 0..8 {
            let work = &work;
            scope.spawn(move || work(number));
        }
    });
}

#[test]
fn reviews_all_block_and_leave_one_finding() {
    let site = Site::with_defect();
    eight_at_once(|_| drop(site.shell(REVIEW).exits(1)));
    assert_eq!(site.open_findings(), 1);
}

#[test]
fn no_signer_overwrites_anothers_statement() {
    let site = Site::with_commit(SOUND);
    let start = site.repo.git(["rev-parse", "HEAD"]);
    let commit = |number| site.repo.write(format!("part_{number}.py"), SOUND).commit("Add a part");
    let ranges = Vec::from_iter((0..8).map(commit).map(|id| format!("{id}~..{id}")));
    for range in &ranges {
        site.shell(&format!("oqx review {range}")).exits(0);
    }
    site.shell(&format!("oqx verify {start}..HEAD")).exits(1);

    eight_at_once(|number| {
        let range = &ranges[number];
        site.shell(&format!("oqx attest {range} --key ../key --notes --output ../all")).exits(0);
    });
    site.shell(&format!("oqx verify {start}..HEAD")).exits(0);
    site.repo.git(["update-ref", "-d", "refs/notes/oqx"]);
    site.shell(&format!("oqx verify {start}..HEAD --attestations ../all")).exits(0);
}
