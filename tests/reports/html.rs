//! The page, in a real browser.

use super::browser::Browser;
use super::scenes::{
    self, ATTACKED, BLOCKED, HOSTILE, TRIPPED, answer, finding, has_controls, in_order, review,
    use_script,
};
use crate::support::{World, secrets};

const ACTIVE_PARTS: &str = "document.querySelectorAll('script, img, iframe, link, form, object, \
                            body style, a:not([href^=\"#\"])').length";

const FOLDED: &str =
    "[...document.querySelectorAll('.file:not([open]) summary code')].map(it => it.textContent)";

fn text_of(browser: &mut Browser, selector: &str) -> String {
    browser
        .ask(&format!("document.querySelector('{selector}').textContent"))
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn no_page_runs_or_loads_anything() {
    let mut browser = Browser::start();
    for (verdict, reports) in scenes::all() {
        assert_eq!(browser.open(&reports.html), [""; 0]);
        assert_eq!(browser.ask(ACTIVE_PARTS), 0);
        assert!(text_of(&mut browser, "h1").ends_with(verdict));
        assert!(!has_controls(&reports.html));
    }
    browser.open(&ATTACKED.html);
    for part in [".summary", "#diff .added", "#diff .finding h3", "#diff .finding dd", "#facts"] {
        let everywhere =
            format!("[...document.querySelectorAll('{part}')].map(it => it.textContent).join()");
        assert!(
            browser.ask(&everywhere).as_str().unwrap().contains("<script>document.title="),
            "{part}"
        );
    }

    // Unescaped, the same text does act; and the page's policy would stop its script even then.
    assert!(!browser.open(HOSTILE).is_empty());
    assert_eq!(browser.ask("document.title"), "ran");
    browser.open(&BLOCKED.html.replace("<main>", "<main><script>document.title='ran'</script>"));
    assert_eq!(browser.ask("document.title"), "oqx review: blocked");
}

#[test]
fn the_page_shows_findings_under_their_lines_the_proof_and_the_timeline() {
    let mut browser = Browser::start();
    browser.open(&BLOCKED.html);
    let above = "[...document.querySelectorAll('#diff .finding')]
        .map(it => it.closest('tr').previousElementSibling.textContent + it.textContent).join()";
    let diff = browser.ask(above);
    in_order(
        diff.as_str().unwrap(),
        &["17+    os.system(", "reaches a shell", "18+    return None", "Ignored by"],
    );
    in_order(
        &text_of(&mut browser, "#elsewhere"),
        &["An old eval", "Outside the change", "return eval(text)"],
    );
    in_order(&text_of(&mut browser, "#diff"), &["logo.png", "Not shown: binary"]);
    assert_eq!(text_of(&mut browser, "#diff pre"), "if host:\n    run(['ping', host])");
    in_order(&text_of(&mut browser, "#proof"), &["read", "proven", "stopped", "network"]);
    in_order(&text_of(&mut browser, "#timeline"), &[" s", "Read", "app.py"]);
    assert_eq!(
        browser.ask("[...document.links].filter(it => document.querySelector(it.hash)).length"),
        8,
        "four findings and four sections"
    );

    assert_eq!(browser.ask(FOLDED), serde_json::json!([]));

    browser.open(&TRIPPED.html);
    assert!(text_of(&mut browser, "#timeline .alarm").contains("decoy.txt"));

    browser.open(&ATTACKED.html);
    let mut backgrounds = Vec::new();
    for (width, scheme) in [(1280, "light"), (360, "dark")] {
        browser.emulate(width, scheme);
        assert_eq!(
            browser.ask("document.documentElement.scrollWidth <= innerWidth"),
            true,
            "{width}"
        );
        backgrounds.push(browser.ask("getComputedStyle(document.body).backgroundColor"));
    }
    assert_ne!(backgrounds[0], backgrounds[1]);
}

#[test]
fn a_finding_sits_under_its_line_after_deletions_and_a_huge_file_is_named() {
    let numbered = |numbers: std::ops::Range<u32>| {
        numbers.map(|it| format!("line {it}\n")).collect::<String>()
    };
    let findings =
        [finding("high", "moved.txt", 31, "Shifted"), finding("high", "gone.txt", 2, "Deleted")];
    let world = World::new();
    use_script(&world, &answer(&findings), "");
    world.repo().write("moved.txt", numbered(1..50)).write("gone.txt", "a\nb\nc\n").commit("Start");
    world.repo().git(["rm", "--quiet", "gone.txt"]);
    world
        .repo()
        .write("moved.txt", numbered(1..3) + &numbered(13..50).replace("line 41", "edited"))
        .write("sound.txt", numbered(100..500));
    let mut browser = Browser::start();
    browser.open(&scenes::reports(&world, &mut review(&world), 1).html);
    let above =
        "[...document.querySelectorAll('.note')].map(it => it.previousElementSibling.textContent)";
    assert_eq!(browser.ask(above), serde_json::json!(["2-b", "31+edited"]));
    assert_eq!(browser.ask(FOLDED), serde_json::json!(["sound.txt"]));

    world.repo().write("huge.txt", "x\n".repeat(30_000) + &secrets::github_token());
    browser.open(&scenes::reports(&world, world.oqx().args(["scan", "--uncommitted"]), 1).html);
    in_order(
        &text_of(&mut browser, "#diff"),
        &["huge.txt", "too long for this page", "moved.txt", "only to show a secret"],
    );
    assert!(text_of(&mut browser, "#elsewhere").contains("huge.txt:30001"));
}
