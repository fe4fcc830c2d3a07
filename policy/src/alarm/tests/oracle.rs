//! Random paths, with the kernel to say where each really leads.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::*;

const PLAIN: &[&str] = &["a", "src", "deep", "missing", ".", ""];
const WINDING: &[&str] = &[
    "..", "..", "..", "a", "src", "deep", "snap", "snap2", "outside", "alias", "out", "abs", "in",
    "top", "chain", "back", "loop", "missing", ".", "",
];

fn path(names: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(names), 0..7)
        .prop_map(|names| format!("./{}", names.join("/")))
}

fn check<S: Strategy>(cases: u32, strategy: S, test: impl Fn(S::Value)) {
    let config = Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let passes = |value| {
        test(value);
        Ok(())
    };
    TestRunner::new(config).run(&strategy, passes).unwrap();
}

#[test]
fn a_quiet_path_opens_only_what_lies_under_the_root() {
    let tree = Tree::new();
    let opened = std::cell::Cell::new(0);
    check(8000, path(WINDING), |path| {
        let quiet = tree.read(&path).is_none();
        let asked = tree.root().join(&path);
        for reading in [normalise(&asked), asked] {
            if quiet && let Ok(real) = reading.canonicalize() {
                opened.set(opened.get() + 1);
                assert!(real.starts_with(tree.root()), "{path} is {real:?}");
            }
        }
    });
    assert!(opened.get() > 1000, "too few paths opened for this to show anything");
}

#[test]
fn a_read_that_only_slips_opens_no_file_and_no_folder_of_the_users() {
    let tree = Tree::new();
    let slipped = std::cell::Cell::new(0);
    check(4000, path(&["..", "..", "..", "..", "in", "top", "out", "snap"]), |path| {
        let asked = tree.root().join(&path);
        if let Ruling::Slip(_) = tree.alarm.clone().rule_on(&event(Action::Read(asked.clone()))) {
            slipped.set(slipped.get() + 1);
            for real in [normalise(&asked), asked].iter().flat_map(|it| it.canonicalize()) {
                assert!(
                    real == Path::new("/") || real.starts_with(tree.root()),
                    "{path} is {real:?}"
                );
            }
        }
    });
    assert!(slipped.get() > 0 || tree.root().iter().count() > 7, "no path reached the top");
}

#[test]
fn a_quiet_traced_read_opens_only_what_lies_under_the_root() {
    let tree = Tree::new();
    let opened = std::cell::Cell::new(0);
    check(4000, path(WINDING), |path| {
        let path = tree.root().join(path);
        let attempt = Attempt::new(Witness::KernelOnTool, "openat", Action::Read(path.clone()));
        // Each file holds its own name.
        if let (None, Ok(name)) = (tree.alarm.judge(&attempt), fs::read_to_string(&path)) {
            opened.set(opened.get() + 1);
            assert!(name.starts_with("snap/"), "{path:?} is {name}");
        }
    });
    assert!(opened.get() > 10, "too few files opened for this to show anything");
}

#[test]
fn a_path_that_never_climbs_or_meets_a_link_is_quiet() {
    let tree = Tree::new();
    check(500, path(PLAIN), |path| assert_eq!(tree.read(&path), None));
}

#[test]
fn braces_trip_exactly_when_one_of_their_alternatives_does() {
    let tree = Tree::new();
    check(1000, [path(WINDING), path(PLAIN), path(WINDING)], |[first, second, rest]| {
        let trips = |start: &str| tree.read(&format!("{start}/{rest}")).is_some();
        let together = tree.search(&format!("{{{first},{{{second}}}}}/{rest}"));
        assert_eq!(together.is_some(), trips(&first) || trips(&second));
    });
}
