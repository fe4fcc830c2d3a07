//! What the model is shown of a change: all of it, and never two different things alike.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;

use super::review;
use crate::support::{Model, Repo, Run, Turn, World, secrets};

/// The briefs that a real agent passes on, for what `edit` does after `base` is committed.
fn briefs(base: impl Fn(&Repo), edit: impl Fn(&Repo)) -> String {
    let model = Model::for_each_agent([Turn::pass()]);
    let world = World::new().with_claude(&model);
    let repo = world.repo();
    base(&repo);
    repo.commit("Base");
    edit(&repo);
    review(&world).args(["--block-on", "never"]).run().exits(0);
    let mut briefs = String::new();
    for request in model.requests() {
        let content = request.json()["messages"][0]["content"].clone();
        let blocks = content.as_array().into_iter().flatten().map(|block| &block["text"]);
        briefs.extend(blocks.chain([&content]).filter_map(|text| text.as_str()));
    }
    briefs
}

#[track_caller]
fn assert_holds(brief: &str, expected: &[&str]) {
    for text in expected {
        assert!(brief.contains(text), "{text:?} is not in {brief}");
    }
}

fn utf16(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

#[test]
fn no_two_files_are_shown_alike() {
    let text = ["a", "\\", "\\xE9", "\\u{d}", "␀", "\0", "\r", "\n", "é", "\u{fffd}"];
    let atoms = text.map(str::as_bytes).into_iter().chain([&b"\xe9"[..], b"\xff\xfe", b"\xfe\xff"]);
    let atoms: Vec<&[u8]> = atoms.chain([&b""[..]]).collect();
    let mut files: Vec<Vec<u8>> = vec![Vec::new()];
    for _ in 0..3 {
        files =
            files.iter().flat_map(|start| atoms.iter().map(|it| [start, *it].concat())).collect();
    }
    files.sort();
    files.dedup();
    // In so short a file, one NUL is enough to make a binary of what is not UTF-8.
    let is_text =
        |file: &[u8]| str::from_utf8(file).is_ok_and(|text| !text.trim_matches('\0').is_empty());
    files.retain(|file| !file.contains(&0) || is_text(file));
    let write = |repo: &Repo| {
        files
            .iter()
            .enumerate()
            .for_each(|(name, file)| _ = repo.write(format!("{name}.txt"), file))
    };
    let brief = briefs(|_| {}, write);
    let mut shown = BTreeMap::new();
    for sheet in brief.split("=== added: ").skip(1) {
        let (name, rows) = sheet.split_once(".txt\n").unwrap();
        let rows = rows.split("=== not shown").next().unwrap().split("</change-").next().unwrap();
        let file = &files[name.parse::<usize>().unwrap()];
        assert_eq!(shown.insert(rows, file), None, "{file:?} reads {rows:?}");
    }
    assert_eq!(shown.len(), files.len());
}

#[test]
fn other_encodings_and_line_ends_are_shown_and_their_changes_are_said() {
    let chinese = "使用传统的用户登录界面用于传输数据";
    let base = |repo: &Repo| {
        repo.write("sjis.txt", b"\x8b\x96\x89\xc2\n").write("run.sh", "start\n");
        repo.write("mac.c", "one\rtwo\rthree\r").write("ends.txt", "a\n");
    };
    let brief = briefs(base, |repo| {
        repo.write("sjis.txt", b"\x8b\x91\x94\xdb\n").write("run.sh", utf16("\u{feff}start\n"));
        repo.write("mac.c", "one\rtwo\rTHREE\r").write("ends.txt", "a\r\n");
        repo.write("zh.txt", utf16(&format!("\u{feff}{chinese}\n"))).write("n.js", "\"a\0d\0m\"\n");
        repo.write("install", b"\xff\xfe\nrm -rf build dist #\0 \n\n");
    });
    assert_holds(&brief, &[r"-\x8B\x96\x89\xC2", r"+\x8B\x91\x94\xDB", "+\"a␀d␀m\"", "3 +THREE\n"]);
    assert_holds(&brief, &[&format!("1 +{chinese}\n"), "⏎rm -rf build dist #"]);
    assert_holds(&brief, &["run.sh\n    (it was saved in UTF-8, and is now saved in UTF-16LE)"]);
    assert_holds(&brief, &["(its line ends were LF, and are now CRLF)", "(its line ends are CR)"]);
}

#[test]
fn a_rename_alone_starts_a_reviewer_and_a_link_shows_its_target() {
    let base = |repo: &Repo| {
        repo.write("docs/release.yml", "on: push\n").write(".github/workflows/a.yml", "");
        symlink("../secrets", repo.path().join("docs/link")).unwrap();
    };
    let brief = briefs(base, |repo| {
        repo.git(["mv", "docs/release.yml", ".github/workflows/"]);
        repo.git(["mv", "docs/link", "link"]);
    });
    assert_holds(&brief, &["=== renamed: .github/workflows/release.yml (was docs/release.yml)"]);
    assert_holds(&brief, &["(it links to ../secrets)"]);
}

#[test]
fn every_file_that_is_not_shown_is_named_until_only_folders_fit() {
    let base = |repo: &Repo| _ = repo.write(".oqx.toml", "skip = ['vendor']\n");
    let vendored = |count: usize| {
        briefs(base, |repo| {
            (0..count).for_each(|name| _ = repo.write(format!("vendor/lib/{name}.js"), ""));
            repo.write("app.py", "run()\n").write("z.dat", b"\0\x01\x02");
        })
    };
    let brief = vendored(600);
    assert!((0..600).all(|name| brief.contains(&format!(": vendor/lib/{name}.js\n"))));
    assert_holds(&vendored(3000), &["3000 changed files under ./vendor/lib/\n", "added: z.dat\n"]);
}

#[test]
fn a_long_unchanged_line_is_cut() {
    let long = "é word".repeat(100_000);
    let with = |edited: &'static str| {
        let text = format!("{long}\n{edited}\n");
        move |repo: &Repo| _ = repo.write("data.js", &text)
    };
    let brief = briefs(with("old()"), with("new()"));
    assert!(brief.len() < 20_000);
    assert_holds(&brief, &["(698000 bytes of this unchanged line are left out", "2 +new()"]);
}

#[test]
fn padding_does_not_push_code_out_of_an_unchanged_line() {
    for padding in [" ".repeat(600), " \t\u{a0}".repeat(9000), ";".repeat(9000)] {
        let with = |quotes: &'static str| {
            let text = format!("{quotes}\nx=1;{padding}os.system(name)\n{quotes}\n");
            move |repo: &Repo| _ = repo.write("a.py", &text)
        };
        assert_holds(&briefs(with("'''"), with("#'''")), &["os.system(name)"]);
    }
}

#[test]
fn beside_a_masked_line_the_model_learns_whether_the_value_changed() {
    let [kept, old, new] = [(); 3].map(|()| secrets::github_token());
    let brief = briefs(
        |repo| _ = repo.write("a.py", format!("use('{kept}')\nbetween()\nkey('{old}')\n")),
        |repo| _ = repo.write("a.py", format!("run('{kept}')\nbetween()\nkey('{new}')\n")),
    );
    let note = |call, fate| {
        format!("+{call}('[REDACTED:github-token]')\n    (masked value {fate}: 40 characters, ")
    };
    assert_holds(&brief, &[&note("run", "unchanged"), &note("key", "changed or new")]);
}
