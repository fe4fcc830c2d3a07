//! The settings of toolchains and version managers: whatever stands around a secret, it stays out.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use libfuzzer_sys::fuzz_target;
use oqx_sandbox::without_secrets;
use oqx_state::tool_versions::{copy_for_asdf, copy_for_mise};
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());
static HOME: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().unwrap());

fuzz_target!(|input: &[u8]| {
    let (folder, home) = (FOLDER.path(), HOME.path());
    // It is longer than the input, which therefore cannot hold it.
    let secret = "s".repeat(input.len() + 32);
    let plant = |name: &str, line: String| {
        fs::write(folder.join(name), [input, b"\n".as_slice(), line.as_bytes()].concat()).unwrap();
    };

    plant("settings.xml", format!("<password>{secret}</password>"));
    plant("go.env", format!("GOPROXY=https://proxy.test/{secret}"));
    for name in ["settings.xml", "go.env"] {
        let granted = without_secrets(folder, &[name]);
        assert!(!granted.iter().any(|path| folder.join(name).starts_with(path)), "{name}");
    }

    plant("config.toml", format!("[env]\nTOKEN = '{secret}'"));
    plant(".asdfrc", format!("post_install = curl {secret}"));
    drop(copy_for_mise(folder, home));
    drop(copy_for_asdf(folder, home));
    for name in [".config/mise/config.toml", ".asdfrc"] {
        let copy = fs::read_to_string(home.join(name)).unwrap_or_default();
        assert!(!copy.contains(&secret), "{name}");
        // It could hold the secret of a later, shorter input.
        drop(fs::remove_file(home.join(name)));
    }
});
