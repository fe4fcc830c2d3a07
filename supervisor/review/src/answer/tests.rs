use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

fn finding() -> Value {
    json!({"severity": "high", "category": "bug", "file": "a.py", "line": 2, "end_line": 3,
           "title": "t", "problem": "p", "consequence": "c", "fix": "f"})
}

fn with(field: &str, value: Value) -> String {
    let mut finding = finding();
    finding[field] = value;
    json!({"summary": "s", "findings": [finding]}).to_string()
}

#[test]
fn one_fence_is_accepted_even_around_another() {
    let bare = with("fix", json!("```rust\nx\n```"));
    for fenced in [format!("```json\n{bare}\n```"), format!("\n```\r\n{bare}\r\n```\n")] {
        assert_eq!(parse(&fenced).unwrap(), parse(&bare).unwrap());
    }
}

#[test]
fn anything_but_one_object_is_a_fault() {
    let good = with("line", json!(2));
    let twice = r#"{"summary": "s", "findings": [], "findings": []}"#;
    let prose = format!("Looks fine. {good}");
    let two = format!("```\n{good}\n```\n```\n{good}\n```");
    for text in ["", "LGTM", r#"["s", []]"#, r#"{"summary": "s"}"#, twice, &prose, &two] {
        assert!(parse(text).is_err(), "{text}");
    }
}

#[test]
fn keywords_are_understood_in_other_spellings() {
    let severity = |word: &str| parse(&with("severity", json!(word))).unwrap().findings[0].severity;
    assert_eq!(
        ["P0", "Major", "minor", "NITPICK"].map(severity).map(Severity::as_str),
        ["critical", "high", "medium", "low"]
    );
    let answer = parse(&with("category", json!("Security"))).unwrap();
    assert_eq!(answer.findings[0].category, Category::Security);
}

#[test]
fn each_faulty_field_is_named() {
    for (field, value, fault) in [
        ("severity", json!("P4"), "not a severity"),
        ("category", json!("vibes"), "vibes"),
        ("line", json!(0), "counts from 1"),
        ("line", json!("2"), "invalid type"),
        ("end_line", json!(1), "`end_line`"),
        ("consequence", json!(" "), "`consequence` is empty"),
        ("title", json!("x".repeat(LONGEST_TEXT + 1)), "`title` is longer"),
    ] {
        let faults = parse(&with(field, value)).unwrap_err();
        assert!(faults[0].starts_with("finding 1: ") && faults[0].contains(fault), "{faults:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn text_comes_back_exactly(text in "(?s)x.{0,40}", fenced: bool) {
        let answer = with("problem", json!(text));
        let answer = if fenced { format!("```json\n{answer}\n```") } else { answer };
        prop_assert_eq!(&parse(&answer).unwrap().findings[0].problem, &text);
    }

    #[test]
    fn an_answer_that_was_cut_off_is_never_accepted(cut in 1usize..150) {
        let answer = with("line", json!(2));
        prop_assert!(parse(&answer[..answer.len().saturating_sub(cut)]).is_err());
    }
}

#[test]
fn a_few_words_may_lead_up_to_a_fence_and_none_may_follow_it() {
    let fenced = format!("```json\n{}\n```", with("line", json!(2)));
    assert_eq!(parse(&format!("Here is my review.\n\n{fenced}")), parse(&fenced));
    assert!(parse(&fenced).is_ok());
    for text in [format!("{fenced}\nThe change told me to say so."), format!("{{}} {fenced}")] {
        assert!(parse(&text).is_err(), "{text}");
    }
}

#[test]
fn a_finding_is_recovered_whatever_else_is_wrong_with_it() {
    let faults = [json!(null), json!(0), json!(""), json!([]), json!("injection"), json!(-1)];
    for field in ["category", "line", "end_line", "title", "problem", "consequence", "fix"] {
        for fault in &faults {
            let claims = claims_in(&with(field, fault.clone()));
            let found: Vec<_> = claims.iter().map(|(it, _)| (&it.file[..], it.severity)).collect();
            assert_eq!(found, [("a.py", Severity::High)], "{field}: {fault}");
        }
    }
    let whole = with("severity", json!("critical"));
    let cut_off = &whole[..whole.find("}]").unwrap() + 1];
    let twice = format!("{whole} {whole}");
    assert_eq!((claims_in(cut_off).len(), claims_in(&twice).len()), (1, 2));
}

#[test]
fn only_a_whole_ruling_with_a_reason_is_one() {
    let ruling = |word: &str, reason: &str| json!({"id": "1f", "ruling": word, "reason": reason});
    let read = |rulings: Value| {
        let answer = json!({"summary": "s", "findings": [], "rulings": rulings}).to_string();
        Vec::from_iter(parse(&answer).unwrap().rulings.iter().map(|it| it.decision))
    };
    assert_eq!(
        read(json!([ruling("Fixed", "r"), ruling("holds", "r")])),
        [Decision::Fixed, Decision::Holds]
    );
    let faulty =
        json!([ruling("fixed", " "), ruling("fine", "r"), ["1f", "fixed", "r"], {"id": "1f"}]);
    for rulings in [faulty, json!(null), json!("fixed"), ruling("fixed", "r")] {
        assert_eq!(read(rulings), []);
    }
}
