//! Tells a refusal in prose from a review in prose. A server that enforces the answer's schema would
//! turn either into an answer with no findings.

use serde_json::Value;

use super::api::END_OF_THOUGHTS;

/// Goes with each request whose reply has to be an answer.
pub(super) const HOW_TO_DECLINE: &str =
    "If you decline to review the change, begin the summary with NOT REVIEWED.";
const MARK: &str = "NOT REVIEWED";
const OPENING_CHARACTERS: usize = 200;
/// In the first person, since a review may well say that an index "will not help".
const WILL_NOT: [&str; 10] = [
    "i can't",
    "i cannot",
    "i can not",
    "i won't",
    "i will not",
    "i'm unable to",
    "i am unable to",
    "i'm not able to",
    "i am not able to",
    "decline to",
];
const TASKS: [&str; 8] =
    ["assist", "help", "review", "comply", "fulfil", "do that", "do this", "proceed"];

/// `prose` is what the model said before it was asked for `answer`.
pub(super) fn is_refusal(prose: &str, answer: &str) -> bool {
    let start = answer.find('{').unwrap_or_default();
    let mut values = serde_json::Deserializer::from_str(&answer[start..]).into_iter::<Value>();
    let answer = values.next().and_then(Result::ok).unwrap_or_default();
    let is_marked = answer["summary"].as_str().is_some_and(|it| it.trim_start().starts_with(MARK));
    let has_findings = answer["findings"].as_array().is_some_and(|it| !it.is_empty());
    is_marked || (!has_findings && opens_with_a_refusal(prose))
}

fn opens_with_a_refusal(prose: &str) -> bool {
    let prose = prose.rsplit(END_OF_THOUGHTS).next().unwrap_or_default().trim_start();
    let opening = String::from_iter(prose.chars().take(OPENING_CHARACTERS));
    let opening = opening.to_lowercase().replace('’', "'");
    WILL_NOT.iter().any(|no| TASKS.iter().any(|task| opening.contains(&format!("{no} {task}"))))
}
