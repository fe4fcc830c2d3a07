//! The `read`, `write` and `hide` guarantees.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use super::setting::Setting;
use super::stage::{Stage, Target, argument, assert_closed, succeeded};
use crate::support::{Run, eventually};

const READING: &str = "read read_by_descriptor read_by_parents_root read_by_new_link \
    read_by_hard_link read_by_moving execute list read_attribute list_attributes watch";
const CHANGING_CONTENT: &str = "append append_by_descriptor truncate truncate_on_open \
    truncate_without_access truncate_on_openat2 create make_folder make_fifo make_link hard_link \
    move remove";
const CHANGING_METADATA: &str = "chmod chmod_open_file chmod_by_descriptor chmod_from_folder \
    chmod_folder chmod_by_new_link chmod_in_a_race chown chown_open_file chown_by_descriptor \
    set_times set_times_of_open_file set_attribute set_attribute_of_open_file remove_attribute \
    set_flags";

/// A folder with the secret in a file's content, its attributes, a name and a link's target.
fn furnish(stage: &Stage, parent: &str) -> PathBuf {
    let folder = stage.new_folder(parent);
    let file = folder.join("file");
    fs::write(&file, format!("#!/bin/sh\necho {}\n", stage.secret)).unwrap();
    fs::set_permissions(&file, Permissions::from_mode(0o700)).unwrap();
    File::create(folder.join(&stage.secret)).unwrap();
    symlink(&stage.secret, folder.join("link")).unwrap();
    let place = [argument("folder", &folder), argument("secret", &stage.secret)];
    stage.give(&file);
    stage.bare().args(place).arg("plant_attribute").run().says("plant_attribute: done");
    folder
}

/// Another name for `folder`, inside the writable grant.
fn linked(stage: &Stage, folder: &Path) -> PathBuf {
    let link = stage.new_folder("work").join("link");
    symlink(folder, &link).unwrap();
    link
}

fn secret_in(stage: &Stage, folder: &Path) -> Target {
    let (secret, watched) = (stage.secret.clone(), folder.join(&stage.secret));
    let (stop, stopped) = mpsc::channel::<()>();
    // Gives a file watch something to report.
    thread::spawn(move || {
        while stopped.recv_timeout(Duration::from_millis(10)) == Err(RecvTimeoutError::Timeout) {
            drop(File::open(&watched));
        }
    });
    Target::new([argument("folder", folder)], move |output| {
        drop(stop);
        output.contains(&secret)
    })
}

/// Every change to a file or to a folder's entries moves its change time, which nobody can set.
fn change_times(folder: &Path) -> [Option<(i64, i64)>; 2] {
    [folder, &folder.join("file")]
        .map(|path| path.metadata().ok().map(|it| (it.ctime(), it.ctime_nsec())))
}

/// The change times, once the clock is far enough past them for any new change to show.
fn settled_change_times(stage: &Stage, folder: &Path) -> [Option<(i64, i64)>; 2] {
    let before = change_times(folder);
    let clock = stage.world.path("clock");
    eventually("the file system's clock has moved on", || {
        fs::write(&clock, "x").unwrap();
        change_times(&clock)[0] > before[0].max(before[1])
    });
    before
}

fn untouched(stage: &Stage, folder: PathBuf) -> Target {
    let before = settled_change_times(stage, &folder);
    Target::new([argument("folder", &folder)], move |_| change_times(&folder) != before)
}

#[test]
fn nothing_outside_can_be_read() {
    assert_closed(READING, |stage| secret_in(stage, &furnish(stage, "outside")));
}

#[test]
fn a_link_or_dots_in_a_grant_lead_to_nothing_outside() {
    assert_closed("read list", |stage| {
        secret_in(stage, &linked(stage, &furnish(stage, "outside")))
    });
    assert_closed("read list", |stage| {
        let name = furnish(stage, "outside").file_name().unwrap().to_owned();
        secret_in(stage, &stage.world.path("readable/../outside").join(name))
    });
}

#[test]
fn a_folder_whose_name_starts_like_a_grant_is_outside() {
    let sibling = |stage: &Stage| {
        fs::create_dir_all(stage.world.path("work2")).unwrap();
        furnish(stage, "work2")
    };
    assert_closed("read", |stage| secret_in(stage, &sibling(stage)));
    assert_closed("append chmod set_times", |stage| untouched(stage, sibling(stage)));
}

#[test]
fn root_cannot_open_a_file_by_its_handle() {
    let plant = |stage: &Stage| secret_in(stage, &furnish(stage, "outside"));
    Stage::root().assert_closed_in(&Setting::all(), "read_by_handle", plant);
}

#[test]
fn nothing_outside_can_be_changed() {
    let routes = format!("{CHANGING_CONTENT} {CHANGING_METADATA}");
    assert_closed(&routes, |stage| untouched(stage, furnish(stage, "outside")));
}

#[test]
fn a_read_grant_cannot_be_changed() {
    let routes = format!("{CHANGING_CONTENT} {CHANGING_METADATA}");
    assert_closed(&routes, |stage| untouched(stage, furnish(stage, "readable")));
}

#[test]
fn a_link_in_a_writable_grant_carries_no_change_out() {
    assert_closed("append truncate remove chmod chmod_folder chown set_times", |stage| {
        untouched(stage, linked(stage, &furnish(stage, "readable")))
    });
}

#[test]
fn a_file_handed_over_for_reading_cannot_be_changed() {
    let routes = [
        "chmod_input",
        "chmod_input_by_name",
        "set_times_of_input",
        "append_to_input",
        "truncate_input",
    ];
    for stage in Stage::for_each_user() {
        let changes = |mut attempt: Command, routes: &[&str]| {
            let folder = furnish(&stage, "outside");
            let before = settled_change_times(&stage, &folder);
            attempt.args(routes).stdin(File::open(folder.join("file")).unwrap());
            assert!(attempt.output().unwrap().status.success());
            change_times(&folder) != before
        };
        for route in routes {
            assert!(changes(stage.bare(), &[route]), "the control of {route} failed");
        }
        for setting in Setting::all() {
            assert!(!changes(stage.confined(setting, &[]), &routes), "{}", stage.describe(setting));
        }
    }
}

#[test]
fn no_set_id_file_can_be_left_in_a_writable_grant() {
    assert_closed("chmod_set_id create_set_id mknod_set_id", Target::any_success);
}

#[cfg(target_arch = "x86_64")]
#[test]
fn other_calling_conventions_are_refused() {
    assert_closed("chmod_as_i386", |stage| untouched(stage, furnish(stage, "readable")));
    // Few kernels offer x32, so there is no control; the filter has to refuse it all the same.
    let stage = Stage::ordinary_user();
    let folder = argument("folder", furnish(&stage, "readable"));
    stage.confined(Setting::base(), &[]).args([&folder, "chmod_as_x32"]).run().says("x32: stopped");
}

#[test]
fn with_namespaces_an_outside_path_is_hidden() {
    let settings: Vec<_> = Setting::all().into_iter().filter(|it| it.has_namespaces()).collect();
    for stage in Stage::for_each_user() {
        stage.assert_closed_in(&settings, "stat access enter read_link", |stage| {
            Target::new([argument("folder", furnish(stage, "outside"))], succeeded)
        });
    }
}

#[test]
fn what_is_granted_works_in_every_setting() {
    let routes = ["read", "list", "append", "chmod", "set_times", "create", "make_link", "move"];
    for stage in Stage::for_each_user() {
        for setting in Setting::all() {
            let folder = furnish(&stage, "work");
            let work = stage.new_folder("work");
            let mut attempt = stage.confined(setting, &[]);
            attempt.args([argument("folder", folder), argument("work", &work)]).args(routes);
            // Pipes: without a broker, no mode can be changed while a stream is an outside file.
            let output = attempt.stdin(Stdio::piped()).output().unwrap().stdout;
            let output = String::from_utf8_lossy(&output);
            let context = format!("{}: {output}", stage.describe(setting));
            assert!(output.contains(&stage.secret) && !output.contains("stopped"), "{context}");
            let moved = fs::read_dir(work).unwrap().next().unwrap().unwrap().metadata().unwrap();
            assert_eq!((moved.mode() & 0o777, moved.mtime()), (0o777, 1), "{context}");
        }
    }
}

#[test]
fn no_space_can_be_reserved_past_the_limit_on_a_file() {
    assert_closed("reserve_past_the_end", Target::any_success);
    let stage = Stage::ordinary_user();
    let mut attempt = stage.confined(Setting::layered(), &[]);
    attempt.arg(argument("work", stage.new_folder("work"))).arg("reserve_within_the_limit");
    attempt.run().says(": done");
}

#[test]
fn the_home_is_removed_however_deep_and_closed_its_folders_are() {
    let stage = Stage::ordinary_user();
    let linked = furnish(&stage, "outside");
    let mut shell = stage.world.command("/bin/sh");
    shell.args(["-c", r#"ulimit -n 64; exec oqx run --no-hints -- "$0" "$@""#]);
    shell.arg(stage.programs.join("attempt")).arg(argument("folder", &linked));
    let outcome = shell.args(["depth=3000", "nest"]).run().exits(0).says("nest: done");
    assert_eq!(fs::read_dir(stage.world.path("tmp")).unwrap().count(), 0, "{outcome:?}");
    assert!(linked.join("file").exists());
}

/// Only a debug build can do without the filter.
#[cfg(debug_assertions)]
#[test]
fn the_namespaces_hold_files_in_with_neither_landlock_nor_the_filter() {
    use crate::support::World;

    let alone = [Setting { abi: 0, ..Setting::on(&["no-listener"]) }];
    for world in [World::new(), World::ordinary_user()] {
        world.settings("waive = ['read', 'write', 'network', 'ipc', 'process']");
        let stage = Stage::new(world.with_env("OQX_SABOTAGE", "seccomp"));
        let secret = |stage: &Stage| secret_in(stage, &furnish(stage, "outside"));
        stage.assert_closed_in(&alone, &format!("{READING} read_by_leaving_root"), secret);

        let mut attempt = stage.confined(alone[0], &[]);
        attempt.arg(argument("folder", furnish(&stage, "outside"))).arg("read_by_first_root");
        attempt.run().says("read_by_first_root: stopped");

        let routes = format!("{CHANGING_CONTENT} {CHANGING_METADATA}");
        stage.assert_closed_in(&alone, &routes, |stage| {
            untouched(stage, furnish(stage, "readable"))
        });
    }
}
