//! Settings and instruction files as people save them.

use std::fs;

use super::{answer, answering, ending, finding, review, scripted};
use crate::support::Run;

#[test]
fn crlf_a_byte_order_mark_and_other_letter_case_work() {
    let world = scripted(&answering(&answer(&[finding("high", "app.py", 6)])));
    let plain = fs::read_to_string(world.path("home/.config/oqx/config.toml")).unwrap();
    let saved = format!(
        "\u{feff}version = 1\nblock_on = 'High'\ngate.on_failure = 'BLOCK'\nwaive = ['IPC']\n{plain}"
    );
    world.settings(&saved.replace('\n', "\r\n"));
    review(&world).run().exits(1);
}

#[test]
fn a_bad_file_is_refused_with_its_line_and_cause() {
    let world = scripted("");
    let utf16: Vec<u8> = "\u{feff}model = 'x'".encode_utf16().flat_map(u16::to_le_bytes).collect();
    for (content, cause) in [
        (b"model = 'x'\nmodle = 'y'".to_vec(), "line 2: unknown field `modle`"),
        (b"waive = ['everything']".to_vec(), "is not a guarantee"),
        (b"version = 2".to_vec(), "upgrade oqx"),
        (b"[reviewers.x]\ncommand = []".to_vec(), "`command` is empty"),
        (b"[grants]\nhosts = ['*.example.test']".to_vec(), "is not a host"),
        (utf16, "save it as UTF-8"),
        (vec![b'#'; 65 * 1024], "limit of 64 KiB"),
    ] {
        world.write("home/.config/oqx/config.toml", content);
        let report = review(&world).run().exits(2).says(cause).says("config.toml").json();
        assert_eq!(ending(&report), ("unavailable", "bad-settings"));
    }
}

#[test]
fn a_faulty_line_is_not_quoted_since_it_may_hold_a_password() {
    let world = scripted("");
    world.settings("proxy = 'http://me:opensesame@proxy.test\n");
    assert!(!review(&world).run().exits(2).says("line 1").mentions("opensesame"));
}

#[test]
fn endless_or_missing_instructions_are_refused() {
    let world = scripted("");
    for (file, cause) in [("/dev/zero", "limit of 64 KiB"), ("absent.md", "absent.md")] {
        let report =
            review(&world).args(["--instructions", file]).run().exits(2).says(cause).json();
        assert_eq!(report["verdict"], "unavailable");
    }
}

#[test]
fn oqx_home_moves_the_settings_and_the_state() {
    let world = scripted(&answering(&answer(&[])));
    fs::rename(world.path("home/.config/oqx"), world.path("moved")).unwrap();
    review(&world).env("OQX_HOME", world.path("moved")).run().exits(0);
    assert!(world.path("moved/state/runs").is_dir() && !world.path("home/.local").exists());
    review(&world).env("OQX_HOME", "relative").run().exits(2).says("absolute path");
}

#[test]
fn instructions_saved_on_windows_read_like_clean_ones() {
    let world = scripted(&answering(&answer(&[])));
    let cached = |text: &str| {
        let file = world.write("instructions.md", text);
        review(&world).arg("--instructions").arg(file).run().exits(0).json()["cached"] == true
    };
    let texts = ["Be brief.\nBe kind.\n", "\u{feff}Be brief.\r\nBe kind.\r\n", "Be long.\n"];
    assert_eq!(texts.map(cached), [false, true, false]);
}

#[test]
fn a_home_that_cannot_be_written_to_has_a_cure() {
    let world = scripted(&answering(&answer(&[])));
    world.write("home/.local", "a file where a folder should be");
    review(&world).run().exits(2).says("set XDG_STATE_HOME");
    review(&world).env("XDG_STATE_HOME", world.path("state")).run().exits(0);
}
