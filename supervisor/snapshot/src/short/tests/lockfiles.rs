use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::samples::{ALL, BERRY, BUNDLER, CARGO, GO, NPM, NPM_1, PNPM, POETRY, Sample, UV, YARN};
use super::{check_every_change_shows, edited, line_of, short};

/// The short form of the sample's bump, with one more edit to its new side.
#[track_caller]
fn bump_with(sample: &Sample, from: &str, to: &str) -> Option<String> {
    short(sample.name, &sample.text("1.0.0"), &edited(&sample.text("2.0.0"), from, to))
}

#[test]
fn a_bump_is_one_row_on_the_line_of_the_new_version() {
    for sample in ALL {
        let (old, new) = (sample.text("1.0.0"), sample.text("2.0.0"));
        let form = short(sample.name, &old, &new).unwrap();
        let (line, row) = form.split_once(" +").unwrap();
        let expected = ["bumped 1.0.0 → 2.0.0\n", "bumped v1.0.0 → v2.0.0\n"];
        assert!(form.lines().count() == 1 && expected.iter().any(|it| row.ends_with(it)), "{form}");
        let line = new.lines().nth(line.parse::<usize>().unwrap() - 1).unwrap();
        assert!(line.contains("2.0.0"), "{}: {line}", sample.name);
    }
}

#[test]
fn a_change_to_any_field_that_matters_gives_a_form_of_its_own() {
    for sample in ALL {
        let share =
            check_every_change_shows(sample.name, &sample.text("1.0.0"), &sample.marked("2.0.0"));
        assert!(share > 0.5, "{}: only {share} of the changes had a short form", sample.name);
    }
}

#[test]
fn a_line_that_is_taken_out_shows() {
    for sample in ALL {
        let (old, marked) = (sample.text("1.0.0"), sample.marked("2.0.0"));
        let plain = short(sample.name, &old, &sample.text("2.0.0"));
        let lines: Vec<_> = marked.split_inclusive('\n').collect();
        let without_numbers =
            |form: Option<String>| form.map(|it| it.replace(char::is_numeric, ""));
        for (index, line) in lines.iter().enumerate() {
            if line.contains(char::is_alphabetic) && !line.contains('«') {
                let new = [&lines[..index], &lines[index + 1..]].concat().concat();
                let form = short(sample.name, &old, &new.replace(['«', '»'], ""));
                // Berry's defaults go without saying in a new version, there or not.
                let is_default = ["languageName", "linkType"].iter().any(|it| line.contains(it));
                let is_shown = without_numbers(form) != without_numbers(plain.clone());
                assert!(is_shown || (is_default && index < 15), "{}: {line}", sample.name);
            }
        }
    }
}

#[test]
fn sources_scripts_and_unknown_fields_are_spelled_out() {
    let crates = "registry+https://github.com/rust-lang/crates.io-index";
    let cases = [
        (
            &NPM,
            "registry.npmjs.org/bumped",
            "evil.example/bumped",
            "registry +https://evil.example",
        ),
        (&NPM, "bumped/-/bumped-2", "other/-/other-2", "from https://registry.npmjs.org/other/-/"),
        (&NPM, "\"dev\"", "\"hasInstallScript\": true, \"dev\"", "; hasInstallScript"),
        (&NPM, "\"dev\"", "\"novel\": [1], \"dev\"", "\"novel\" [1]"),
        (&NPM, "^3.0.0", "github:evil/kept", "+@scope/kept@github:evil/kept"),
        (&NPM, "^3.0.0", "npm:evil", "+@scope/kept@npm:evil"),
        (&NPM, "\"integrity\"", "\"funding2\"", "without +integrity"),
        (&PNPM, "{integrity", "{tarball: 'https://evil.example/a', integrity", "evil.example/a"),
        (&PNPM, "      bumped: 2.0.0", "      bumped: evil@2.0.0", "+bumped@evil@2.0.0"),
        (&YARN, "bumped@*,", "lodash@*,", "new lodash 2.0.0; for * \"bumped@>= 1\"; from "),
        (&YARN, "  integrity", "  # run this\n  integrity", ""),
        (&BERRY, "\"bumped@npm:2.0.0\"", "\"evil@npm:2.0.0\"", "resolution evil@npm:2.0.0"),
        (&BERRY, "linkType: hard", "linkType: hard # run this", "+  linkType: hard # run this"),
        (&CARGO, crates, "git+https://evil.example/a", "source +git+https://evil.example/a"),
        (&UV, "/bumped-2.0.0-py3", "/evil-2.0.0-py3", "evil-2.0.0-py3-none-any.whl"),
        (
            &UV,
            "files.pythonhosted.org",
            "evil.example",
            "sdist from +https://evil.example/packages",
        ),
        (
            &POETRY,
            "{version = \">=3\"",
            "{git = \"https://evil.example\"",
            "{git: https://evil.example",
        ),
        (&BUNDLER, "rubygems.org", "evil.example", "kept 3.1.0 (same version); from +"),
    ];
    for (sample, from, to, expected) in cases {
        match bump_with(sample, from, to) {
            Some(form) => assert!(form.contains(expected) && !expected.is_empty(), "{to}: {form}"),
            None => assert_eq!(expected, "", "{to}"),
        }
    }
}

#[test]
fn a_range_is_shown_if_no_locked_version_meets_it() {
    let is_shown = |sample: &Sample, range: &str| {
        let form = bump_with(sample, "^3.0.0", range).unwrap();
        form.contains("; unmet +") && form.contains(&format!("kept@{range}"))
    };
    for sample in [&NPM, &NPM_1, &YARN, &BERRY] {
        for range in ["0.0.1", "3.0.0", "3.0", "~3.0.0", ">=1 <3", "^2 || ^4", "next"] {
            assert!(is_shown(sample, range), "{}: {range}", sample.name);
        }
    }
    for range in ["3.1.0", "3", "3.x", "*", "~3.1.0", ">= 1.2 < 4", "^2 || ^3"] {
        assert!(!is_shown(&NPM, range) && !is_shown(&NPM_1, range), "{range}");
    }
}

#[test]
fn a_gem_s_range_is_shown_if_the_locked_version_is_outside_it() {
    let is_shown = |range| bump_with(&BUNDLER, "~> 3.0", range).unwrap().contains("unmet");
    assert_eq!(
        ["= 0.0.1", "~> 3.0.0", "~> 2", ">= 1, < 3.1", "!= 3.1", "> 3.a"].map(is_shown),
        [true; 6]
    );
    assert_eq!(["= 3.1.0", "~> 3.0", "~> 3", ">= 1, <= 3.1", "> 3"].map(is_shown), [false; 5]);
}

#[test]
fn a_range_is_met_only_by_a_package_that_node_would_find() {
    let moved = |to| bump_with(&NPM, "node_modules/bumped/node_modules/", to).unwrap();
    assert!(!moved("node_modules/").contains("unmet"));
    assert!(moved("node_modules/other/node_modules/").contains("unmet +@scope/kept@^3.0.0"));
    let with_peer = |meta| {
        let peer =
            format!(r#""peerDependencies": {{"a": "1"}}, "peerDependenciesMeta": {meta}, "dev""#);
        bump_with(&NPM, "\"dev\"", &peer).unwrap()
    };
    assert!(with_peer("{}").contains("unmet +a@1"));
    assert!(!with_peer(r#"{"a": {"optional": true}}"#).contains("unmet"));
}

#[test]
fn an_install_script_is_told_with_each_new_version() {
    let [old, new] =
        ["1.0.0", "2.0.0"].map(|it| edited(&NPM.text(it), "\"dev\"", "\"hasInstallScript\""));
    let line = line_of(&new, "hasInstallScript");
    let expected = format!("{line} +bumped 1.0.0 → 2.0.0; hasInstallScript\n");
    assert_eq!(short(NPM.name, &old, &new), Some(expected));
}

#[test]
fn a_release_with_no_wheel_is_said_to_run_its_build_script() {
    let new = UV.text("2.0.0");
    let wheel = new.lines().find(|line| line.contains("bumped-2.0.0-py3")).unwrap();
    assert!(bump_with(&UV, wheel, "").unwrap().contains("no wheel, so its build script runs"));
}

#[test]
fn a_hash_is_shown_where_it_changes_under_the_same_version() {
    let (old, new) = (CARGO.text("1.0.0"), CARGO.text("2.0.0"));
    let (before, after) = (&new[new.len() - 66..new.len() - 2], "0".repeat(64));
    let form = short(CARGO.name, &old, &edited(&new, before, &after)).unwrap();
    let line = new.lines().count();
    let row = format!("{line} +kept 3.1.0 (same version); hash -{before} +{after}\n");
    assert!(form.ends_with(&row), "{form}");
}

#[test]
fn moving_a_package_does_not_hide_its_new_hash() {
    let moved = edited(&NPM.text("2.0.0"), "node_modules/bumped/node_modules/", "node_modules/");
    let hash = |index| &moved.split("sha512-").nth(index).unwrap()[..86];
    let form = |new: &str| short(NPM.name, &NPM.text("1.0.0"), new).unwrap();
    assert!(!form(&moved).contains("sha512"));
    let other = "A".repeat(86);
    assert!(form(&edited(&moved, hash(2), &other)).contains(&format!("+sha512-{other}")));
    assert!(form(&edited(&moved, hash(1), hash(2))).contains("hash that another package has too"));
}

#[test]
fn what_parsers_could_read_in_two_ways_goes_as_text() {
    let cases = [
        (&NPM, "\"dev\": true", "\"dev\": true, \"d\\u0065v\": false"),
        (&NPM, "\"dev\": true,", "\"dev\": true, // why"),
        (&NPM, "\"dev\": true,", "\"dev\": true,\r "),
        (&PNPM, "hasBin: true", "hasBin: &yes true"),
        (&PNPM, "hasBin: true", "hasBin: !!bool true"),
        (&PNPM, "hasBin: true", "<<: {hasBin: true}"),
        (&PNPM, "hasBin: true", "hasBin: true\n    hasBin: true"),
        (&PNPM, "hasBin: true", "hasBin: true # a\u{2028}b"),
        (&YARN, "\"@scope/kept@^3.0.0\":", "bumped@*:"),
        (&YARN, "  integrity", "<<<<<<< ours\n  integrity"),
        (&CARGO, "version = 4", "version = 4\nversion = 4"),
        (&GO, "kept v3.1.0/go.mod", "kept v3.1.0"),
        (&BUNDLER, "PLATFORMS", "PLUGIN SOURCE"),
    ];
    for (sample, from, to) in cases {
        assert!(bump_with(sample, from, from).is_some());
        assert_eq!(bump_with(sample, from, to), None, "{to}");
    }
}

#[test]
fn a_value_cannot_pose_as_a_row_or_as_another_fact() {
    let form = bump_with(&NPM, "\"MIT\"", r#""x; dev\n12 +safe 1.0.0""#).unwrap();
    assert_eq!(form, "11 +bumped 1.0.0 → 2.0.0; license -MIT +\"x; dev\\n12 +safe 1.0.0\"\n");
}

#[test]
fn windows_line_ends_and_a_byte_order_mark_change_nothing() {
    for sample in ALL {
        let form = |save: fn(String) -> String| {
            short(sample.name, &save(sample.text("1.0.0")), &save(sample.text("2.0.0")))
        };
        assert_eq!(form(|text| text.replace('\n', "\r\n")), form(|text| text));
        assert_eq!(form(|text| format!("\u{feff}{text}")), form(|text| text));
    }
}

#[test]
fn whole_files_and_bare_removals_have_lines_to_cite() {
    let text = GO.text("1.0.0");
    let (bumped, kept) = ("example.com/bumped v1.0.0", "example.com/kept v3.1.0");
    assert_eq!(short(GO.name, "", &text), Some(format!("1 +new {bumped}\n3 +new {kept}\n")));
    assert_eq!(short(GO.name, &text, ""), Some(format!("1 -{bumped}\n3 -{kept}\n")));
    let half = &text[..text.find(kept).unwrap()];
    assert_eq!(short(GO.name, &text, half), Some(format!("2 -{kept}\n")));
}

#[test]
fn input_that_would_multiply_or_nest_without_end_goes_as_text() {
    let children: Vec<_> = (0..2000).map(|index| format!("\"{index}\":{{}}")).collect();
    let (long, children) = ("a".repeat(50_000), children.join(","));
    let wide = format!(r#"{{"dependencies":{{"{long}":{{"dependencies":{{{children}}}}}}}}}"#);
    assert_eq!(short(NPM.name, "", &wide), None);
    for name in [NPM.name, PNPM.name, CARGO.name, "a.ipynb"] {
        for opening in ["[", "{\"a\":", "- ", "a.", "a = ["] {
            assert_eq!(short(name, "", &opening.repeat(50_000)), None);
        }
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 1500,
        rng_seed: RngSeed::Fixed(13),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn a_word_with_a_path_in_it_is_never_lost(
        sample in 0..ALL.len(),
        place: prop::sample::Index,
        around in prop::sample::select(vec![
            ("", ""), (" ", " "), (" # ", "\n"), ("\n", ": 1\n"), ("\"", "\": 1,"), ("\n\"", "\" = 1\n"),
        ]),
    ) {
        let sample = ALL[sample];
        let marked = sample.marked("2.0.0");
        let mut is_free = false;
        let places: Vec<_> = marked.char_indices().filter(|(_, character)| {
            let was_free = is_free;
            is_free = (is_free || *character == '«') && *character != '»';
            !was_free && !is_free
        }).collect();
        let (before, after) = marked.split_at(place.get(&places).0);
        let new = format!("{before}{}../evil{}{after}", around.0, around.1).replace(['«', '»'], "");
        let form = short(sample.name, &sample.text("1.0.0"), &new);
        let is_prose = before.ends_with(['»']) || before.rsplit('\n').next().unwrap().contains("funding");
        prop_assert!(is_prose || form.as_ref().is_none_or(|it| it.contains("evil")), "{new}\n{form:?}");
    }
}
