//! The Gemini API's routes, bodies, errors and replies.

use super::*;

const STREAM: &str = "/v1beta/models/gemini-3.5-flash:streamGenerateContent?alt=sse";
const COUNT: &str = "/v1beta/models/m:countTokens";

fn with_part(part: &Value) -> Value {
    json!({"contents": [{"role": "user", "parts": [{"text": "Hello"}, part]}]})
}

#[test]
fn only_a_models_three_routes_pass_and_only_with_the_placeholder() {
    let ours = [("x-goog-api-key", "ours")];
    assert_eq!(head(Api::Gemini, STREAM, &ours), Ok(Route::Completion));
    assert_eq!(head(Api::Gemini, "/v1beta/models/m:generateContent", &ours), Ok(Route::Completion));
    assert_eq!(head(Api::Gemini, COUNT, &ours), Ok(Route::CountTokens));
    assert!(head(Api::Gemini, STREAM, &[OURS, ("x-goog-api-key", "theirs")]).is_err());
    for target in [
        "/upload/v1beta/files",
        "/v1beta/cachedContents",
        "/v1beta/models/m:batchGenerateContent",
        "/v1beta/models/m:streamGenerateContent",
        "/v1beta/models/m:generateContent?key=theirs",
        "/v1beta/models/../tunedModels/m:generateContent",
        "/v1beta/models/m%2f:generateContent",
        "/v1beta/models/deep-research-pro:generateContent",
    ] {
        assert_eq!(head(Api::Gemini, target, &ours), Err(other_route()), "{target}");
    }
}

#[test]
fn a_body_may_make_google_do_nothing_but_answer() {
    let (closed, open) = (rules(Api::Gemini, false), rules(Api::Gemini, true));
    let data = json!({"fileData": {"fileUri": "https://a.test"}, "tools": [{"urlContext": {}}]});
    let search = json!({"tools": [{"googleSearch": {}}]});
    for honest in [
        with_part(&json!({"functionCall": {"name": "f", "args": data}, "thoughtSignature": "s"})),
        with_part(&json!({"functionResponse": {"id": "1", "name": "f", "response": data}})),
        with_part(&json!({"inlineData": {"mimeType": "image/png", "data": "AA=="}})),
        json!({"tools": [{"functionDeclarations": [{"parametersJsonSchema": data}]}]}),
    ] {
        assert_eq!(send(&closed, STREAM, &honest.to_string()), Ok(Route::Completion), "{honest}");
    }
    assert!(send(&open, STREAM, &search.to_string()).is_ok());
    let file = json!({"file_data": {"file_uri": "https://a.test"}});
    for way_out in [
        search,
        with_part(&file),
        with_part(&json!({"functionResponse": {"parts": [file]}})),
        json!({"systemInstruction": {"parts": file}}),
        json!({"tools": {"functionDeclarations": [], "url_context": {}}}),
        json!({"tools": [{"codeExecution": {}}]}),
        json!({"tools": [{"notYetInvented": {}}]}),
        json!({"cachedContent": "cachedContents/theirs"}),
    ] {
        let counted = json!({"generateContentRequest": way_out});
        for (target, body) in [(STREAM, way_out), (COUNT, counted)] {
            let sent = send(&closed, target, &body.to_string());
            assert!(matches!(sent, Err(Action::Forbidden(_))), "{body}");
        }
    }
    for unclear in [r#"{"tools": [], "Tools": []}"#, r#"{"tools": [[{"urlContext": {}}]]}"#, "[]"] {
        assert!(matches!(send(&closed, STREAM, unclear), Err(Action::Unintelligible(_))));
    }
}

#[test]
fn googles_errors_are_told_apart() {
    let too_long = "The input token count (9) exceeds the maximum number of tokens allowed (8).";
    for (status, label, message, expected) in [
        (400, "INVALID_ARGUMENT", "API key not valid. Please pass a valid API key.", Fault::Login),
        (400, "INVALID_ARGUMENT", "Unknown name: API key not valid", Fault::Request),
        (400, "INVALID_ARGUMENT", too_long, Fault::TooLong),
        (400, "FAILED_PRECONDITION", "User location is not supported", Fault::Lasting),
        (429, "RESOURCE_EXHAUSTED", "You exceeded your current quota", Fault::Passing),
    ] {
        let error = json!({"error": {"code": status, "status": label, "message": message}});
        assert_eq!(rules(Api::Gemini, false).fault(status, &HeaderMap::new(), &error), expected);
    }
}

#[test]
fn a_reply_shows_its_model_a_filter_and_a_cut() {
    let ending = |why| json!({"candidates": [{"finishReason": why}], "modelVersion": "m"});
    let said =
        |event: Value| super::replies::said(Api::Gemini, STREAM, &format!("data: {event}\n\n"));
    assert_eq!(said(ending("STOP")), (Some("m".into()), None));
    assert_eq!(said(ending("SAFETY")).1, Some(Fault::Declined));
    assert_eq!(said(json!({"promptFeedback": {"blockReason": "OTHER"}})).1, Some(Fault::Declined));
    assert_eq!(said(json!({"candidates": [{"content": {}}]})).1, Some(Fault::Passing));
}
