//! An agent's shell command: nothing before or after a commit or a push hides it from the gate.

#![no_main]

use libfuzzer_sys::fuzz_target;
use oqx_gates::ToolCall;
use serde_json::json;

fuzz_target!(init: spare_the_parsers_panics(), |input: &[u8]| {
    let Ok(code) = str::from_utf8(input) else { return };
    // The input may also be taken for the event itself.
    drop(ToolCall::read(code));

    let act = if input.len().is_multiple_of(2) { "git commit -m x" } else { "git push" };
    assert!(is_noticed(&format!("{act}\n{code}")), "hidden by what follows it");
    // In a here-document, or after a backslash, the next line is no command.
    let joined = code.replace("\\\n", "");
    if !joined.contains("<<") && !joined.ends_with('\\') {
        assert!(is_noticed(&format!("{code}\n{act}")), "hidden by what comes before it");
    }
});

/// The gate catches those. Any other still ends the run.
fn spare_the_parsers_panics() {
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|it| it.file().contains("/brush-parser-")) {
            abort(panic);
        }
    }));
}

fn is_noticed(command: &str) -> bool {
    let event = json!({"cwd": "/nonexistent", "tool_input": {"command": command}});
    ToolCall::read(&event.to_string()).unwrap().is_some()
}
