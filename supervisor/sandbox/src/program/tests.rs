use std::os::unix::fs::{PermissionsExt, symlink};

use super::*;

/// A throwaway home folder to install programs in.
struct Home {
    root: PathBuf,
    _folder: tempfile::TempDir,
}

impl Home {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        Self { root: folder.path().canonicalize().unwrap(), _folder: folder }
    }

    fn at(&self, name: &str) -> PathBuf {
        let path = self.root.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        path
    }

    fn file(&self, name: &str, mode: u32, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.at(name);
        fs::write(&path, content).unwrap();
        fs::set_permissions(&path, fs::Permissions::from_mode(mode)).unwrap();
        path
    }

    fn locate(&self, name: impl AsRef<Path>, search: &str) -> Result<Program, LocateError> {
        let folders = self.root.join(search);
        Search { folders: folders.as_os_str(), home: Some(self.root.clone()), project: None }
            .locate(name.as_ref())
    }

    fn grants(&self, program: &Program, name: &str) -> bool {
        let path = self.root.join(name);
        program.needs().iter().any(|need| path.starts_with(need.canonicalize().unwrap()))
    }
}

#[test]
fn an_npm_package_under_nvm_gets_its_interpreter_and_siblings_but_not_the_home() {
    let home = Home::new();
    home.file(".nvm/v20/bin/node", 0o755, "binary");
    let script = home.file(".nvm/v20/lib/node_modules/a/cli.js", 0o755, "#!/usr/bin/env node\n");
    symlink(&script, home.at(".nvm/v20/bin/agent")).unwrap();

    let program = home.locate("agent", ".nvm/v20/bin").unwrap();

    assert_eq!(program.path(), home.at(".nvm/v20/bin/agent"));
    assert!(program.needs().contains(&script));
    assert_eq!(program.search_folders(), [home.at(".nvm/v20/bin")]);
    assert!(home.grants(&program, ".nvm/v20/bin/node"));
    assert!(home.grants(&program, ".nvm/v20/lib/node_modules/a-linux-x64/helper"));
    assert!(!home.grants(&program, ".ssh"));
}

#[test]
fn a_prefix_gives_its_code_and_keeps_its_data() {
    let home = Home::new();
    home.file(".cargo/lib/x.so", 0o644, "");
    let program = home.locate(home.file(".cargo/bin/tool", 0o755, ""), "").unwrap();
    assert!(home.grants(&program, ".cargo/lib/x.so"));
    assert!(!home.grants(&program, ".cargo/credentials.toml"));
}

#[test]
fn the_home_and_a_work_tree_are_no_prefix() {
    let home = Home::new();
    home.file("project/.git/HEAD", 0o644, "");
    for prefix in [".", "project"] {
        home.file(&format!("{prefix}/lib/own.rb"), 0o644, "");
        let tool = home.file(&format!("{prefix}/bin/tool"), 0o755, "");
        let program = home.locate(&tool, "").unwrap();
        assert_eq!(program.needs(), [tool]);
    }
}

#[test]
fn a_linked_part_of_a_prefix_grants_nothing() {
    let home = Home::new();
    home.file(".ssh/id", 0o600, "");
    symlink(home.at(".ssh"), home.at("unpacked/lib")).unwrap();
    let program = home.locate(home.file("unpacked/bin/tool", 0o755, ""), "").unwrap();
    assert!(!home.grants(&program, ".ssh/id"));
}

#[test]
fn homebrew_gives_its_packages_and_keeps_its_databases() {
    let home = Home::new();
    home.file("brew/opt/icu/x", 0o644, "");
    let program = home.locate(home.file("brew/Cellar/node/22/bin/node", 0o755, ""), "").unwrap();
    assert!(home.grants(&program, "brew/opt/icu/x"));
    assert!(!home.grants(&program, "brew/var/postgres"));
}

#[test]
fn a_version_managers_shim_gets_the_versions_that_it_picks_from() {
    let home = Home::new();
    home.file(".pyenv/versions/3.12/bin/python", 0o755, "");
    let program = home.locate(home.file(".pyenv/shims/python", 0o755, ""), "").unwrap();
    assert!(home.grants(&program, ".pyenv/versions/3.12/bin/python"));
}

#[test]
fn a_python_environment_is_found_from_its_link() {
    let home = Home::new();
    home.file("venv/pyvenv.cfg", 0o644, "");
    home.file("venv/lib/site.py", 0o644, "");
    symlink(home.file("python", 0o755, ""), home.at("venv/bin/python")).unwrap();
    let program = home.locate("python", "venv/bin").unwrap();
    assert!(home.grants(&program, "venv/lib/site.py") && home.grants(&program, "venv/pyvenv.cfg"));
}

fn binary_with(loader: &Path) -> Vec<u8> {
    let name = [loader.as_os_str().as_encoded_bytes(), b"\0"].concat();
    let mut binary = vec![0; 120];
    binary[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
    // Where the one program header is, its size and count; then its type, offset and length.
    for (offset, value) in [(32, 64), (54, 56), (56, 1), (64, 3), (72, 120), (96, name.len())] {
        binary[offset] = u8::try_from(value).unwrap();
    }
    [binary, name].concat()
}

#[test]
fn a_loader_outside_the_system_folders_is_needed() {
    let home = Home::new();
    let loader = home.file("store/ld.so", 0o755, "");
    let program = home.locate(home.file("tool", 0o755, binary_with(&loader)), "").unwrap();
    assert!(program.needs().contains(&loader));
}

#[test]
fn a_loader_is_found_without_reading_the_sections_that_a_file_claims() {
    let home = Home::new();
    let loader = home.file("store/ld.so", 0o755, "");
    let mut binary = binary_with(&loader);
    // Where the sections are, which is past the end, and the size and count of their headers.
    (binary[44], binary[58], binary[61]) = (1, 64, 1);
    let program = home.locate(home.file("tool", 0o755, binary), "").unwrap();
    assert!(program.needs().contains(&loader));
}

#[test]
fn settings_are_granted_only_while_they_hold_nothing_of_the_users() {
    let home = Home::new();
    let is_granted = || without_secrets(&home.at("conf"), &["settings.xml"]) == [home.at("conf")];
    let example = "<servers><!-- <server><password>repopwd</password></server> --></servers>";
    for (own, granted) in [
        ("", true),
        ("<!-- <server><passphrase>mine</passphrase></server> -->", false),
        ("<!-- <mirror><url>https://me:mine@a.test</url></mirror> -->", false),
        ("<!-- <properties><a.token>mine</a.token></properties> -->", false),
        ("<password><![CDATA[mine]]></password>", false),
        (" ".repeat(64 << 10).as_str(), false),
    ] {
        home.file("conf/settings.xml", 0o644, format!("<settings>{example}{own}</settings>"));
        assert_eq!(is_granted(), granted, "{own:.80}");
    }
    fs::remove_file(home.at("conf/settings.xml")).unwrap();
    nix::unistd::mkfifo(&home.at("conf/settings.xml"), nix::sys::stat::Mode::S_IRWXU).unwrap();
    assert!(!is_granted());
}

#[test]
fn options_and_assignments_of_env_are_passed_over() {
    let home = Home::new();
    let node = home.file("tools/node", 0o755, "");
    for arguments in ["-S node --flag", "-Snode", "-S -u NAME A=b node"] {
        let script = home.file("script", 0o755, format!("#! /usr/bin/env {arguments}\n"));
        assert!(home.locate(script, "tools").unwrap().needs().contains(&node), "{arguments}");
    }
}

#[test]
fn only_a_wrapper_that_does_nothing_else_is_followed() {
    let home = Home::new();
    let inner = home.file("my tools/inner", 0o755, "");
    let exec = format!("exec {inner:?} \"$@\"");
    for (body, followed) in [(format!("# note\n{exec}"), true), (format!("cat x\n{exec}"), false)] {
        let wrapper = home.file("wrapper", 0o755, format!("#!/bin/sh\n{body}\n"));
        assert_eq!(home.locate(wrapper, "").unwrap().needs().contains(&inner), followed);
    }
}

#[test]
fn each_failure_names_its_cause() {
    let home = Home::new();
    let secret = home.file("secret", 0o600, "");
    for (content, mode, cause) in [
        (String::new(), 0o644, "is not an executable file"),
        (format!("#!{}\n", secret.display()), 0o755, "secret\" is not an executable file"),
        ("#!/usr/bin/env absent\n".into(), 0o755, "\"absent\" was not found"),
        ("#!/bin/sh\r\n".into(), 0o755, "Windows line endings"),
        (format!("#!{}\n", home.at("script").display()), 0o755, "too many interpreters"),
    ] {
        let error = home.locate(home.file("script", mode, content), "").unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn relative_search_entries_are_passed_over() {
    let to_root = "../".repeat(env::current_dir().unwrap().components().count());
    assert!(Path::new(&format!("{to_root}bin/sh")).exists());
    assert!(matches!(Program::locate("sh", to_root + "bin"), Err(LocateError::NotFound(_))));
    assert!(Program::locate("sh", "/bin").is_ok());
}
