//! `--memory`, and who is killed when the host has none left.

use std::fs;

use super::room::{python, shell, writing};
use super::setting::Setting;
use super::stage::Stage;

/// Fills 40 MiB of a memory file in each of some processes, which no limit on one process counts.
fn filling(processes: u8) -> String {
    format!(
        "import os
files = []
for _ in range({processes}):
    files.append(os.memfd_create(''))
    if not os.fork():
        for _ in range(40): os.write(files[-1], bytes(1 << 20))
        os._exit(0)
    assert os.wait()[1] == 0"
    )
}

#[test]
fn the_cap_counts_the_whole_tree_and_its_memory_files() {
    let stage = Stage::root();
    for setting in Setting::both_layers() {
        let capped = || writing(&stage, setting, &["--memory", "100M"]);
        assert_eq!(python(capped(), &filling(1)).exits(0).stderr, "");
        let ended = python(capped(), &filling(4)).says("refused more than 100 MiB of memory");
        assert!(!ended.status.success());
    }
}

#[test]
fn the_cgroup_is_gone_afterwards() {
    let stage = Stage::root();
    let run =
        writing(&stage, Setting::base(), &["--memory", "1G", "--read", "/proc", "--read", "/sys"]);
    let script =
        "name=$(grep -o 'oqx-[0-9a-f]*$' /proc/self/cgroup); find /sys/fs/cgroup -name $name || :";
    let folder = shell(run, script).exits(0).stdout;
    assert!(folder.contains("/oqx-") && !fs::exists(folder.trim()).unwrap(), "{folder}");
}

#[test]
fn with_no_cgroup_it_says_so_and_caps_each_process() {
    let stage = Stage::ordinary_user();
    let capped = || writing(&stage, Setting::layered(), &["--memory", "100M"]);
    python(capped(), "bytearray(40 << 20)").exits(0).says("caps each process").says("systemd-run");
    python(capped(), "bytearray(200 << 20)").exits(1).says("MemoryError");
}

#[test]
fn a_size_that_cannot_be_meant_is_refused() {
    let stage = Stage::ordinary_user();
    for (size, complaint) in [("much", "such as 512M"), ("512", "16 MiB or more")] {
        shell(writing(&stage, Setting::base(), &["--memory", size]), ":")
            .exits(125)
            .says(complaint);
    }
}

#[test]
fn the_kernel_kills_inside_first_and_the_program_cannot_change_that() {
    let script = "echo 0 >/proc/self/oom_score_adj || :; cat /proc/self/oom_score_adj";
    for stage in Stage::for_each_user() {
        for setting in Setting::both_layers() {
            let run = writing(&stage, setting, &["--read", "/proc"]);
            assert_eq!(shell(run, script).exits(0).stdout, "1000\n");
        }
    }
}
