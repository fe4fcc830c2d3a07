//! The `hooks` section that Claude Code and Codex share. Edits keep the rest of the text as it is.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstObject, CstRootNode};
use serde_json::{Value, json};

use super::{Agent, command, program_in};
use crate::gates::USUAL_SECONDS;

/// A hook that the host times out lets the command through. Both agents also default to this.
const HOST_TIMEOUT: u64 = USUAL_SECONDS as u64 + 60;
/// What a gate may need beyond its own limit.
const MARGIN: u64 = 30;

/// A gate's entry, as a settings file has it.
pub(super) struct Entry<'a> {
    pub(super) program: String,
    /// Which group of the event it is in, and where in that group.
    pub(super) position: (usize, usize),
    pub(super) group: &'a Value,
    pub(super) handler: &'a Value,
}

impl Entry<'_> {
    /// How the user's edits keep the entry from stopping anything, with the cure.
    pub(super) fn flaw(&self, gate: &str) -> Option<String> {
        let mut words = self.command().split([' ', '=']).skip_while(|word| *word != "--timeout");
        let own = words.nth(1).and_then(|it| it.parse().ok()).unwrap_or(USUAL_SECONDS);
        let needed = u64::from(own) + MARGIN;
        let matcher = self.group["matcher"].as_str().unwrap_or_default();
        let sees_shell = ["", "*", ".*"].contains(&matcher) || matcher.contains("Bash");
        if self.handler["async"] == true {
            Some("is async, so nothing waits for it; remove `async`".into())
        } else if self.handler["timeout"].as_f64().unwrap_or(HOST_TIMEOUT as f64) < needed as f64 {
            Some(format!("may time out, which lets the work by; set `timeout` to {needed} or more"))
        } else {
            (gate == "pre-tool-use" && !sees_shell)
                .then(|| "does not see shell commands; set `matcher` to \"Bash\"".into())
        }
    }

    fn command(&self) -> &str {
        self.handler["command"].as_str().unwrap_or_default()
    }
}

pub(super) fn event(gate: &str) -> &'static str {
    match gate {
        "pre-tool-use" => "PreToolUse",
        "stop" => "Stop",
        _ => "TaskCompleted",
    }
}

pub(super) fn entries<'a>(settings: &'a Value, gate: &str) -> Vec<Entry<'a>> {
    let items = |list: &'a Value| list.as_array().into_iter().flatten().enumerate();
    let mut entries = Vec::new();
    for (outer, group) in items(&settings["hooks"][event(gate)]) {
        for (inner, handler) in items(&group["hooks"]) {
            let program = handler["command"].as_str().and_then(|line| program_in(line, gate));
            entries.extend(program.map(|program| Entry {
                program,
                position: (outer, inner),
                group,
                handler,
            }));
        }
    }
    entries
}

pub(super) fn group(agent: Agent, program: &str, gate: &str) -> Value {
    let line = format!("{} --agent {}", command(program, gate), agent.name());
    let mut group =
        json!({"hooks": [{"type": "command", "command": line, "timeout": HOST_TIMEOUT}]});
    if gate == "pre-tool-use" {
        // Every command, since `git -C x commit` and `cd x && git commit` match no prefix.
        group["matcher"] = "Bash".into();
    }
    group
}

/// Adds a gate that runs `program`, or with none removes it.
pub(super) fn set(
    text: Option<&str>,
    agent: Agent,
    gate: &str,
    program: Option<&str>,
) -> Result<Option<String>, String> {
    let settings = parse(text)?;
    let found = entries(&settings, gate);
    // An entry that runs this program stays as the user has tuned it.
    if found.iter().map(|entry| entry.program.as_str()).eq(program) {
        return Ok(text.map(str::to_owned));
    }
    rewrite(text, "hooks", |hooks| {
        let groups = hooks.array_value_or_create(event(gate))?;
        // Where it stands, since Codex keeps its trust in every hook by position.
        if let ([entry @ Entry { position: (outer, inner), .. }], Some(program)) =
            (&found[..], program)
        {
            let handlers = groups.elements().get(*outer)?.as_object()?.array_value("hooks")?;
            let (_, options) = entry.command().rsplit_once(gate)?;
            let line = format!("{}{options}", command(program, gate));
            handlers.elements().get(*inner)?.as_object()?.get("command")?.set_value(line.into());
            return Some(());
        }
        for Entry { position: (outer, inner), .. } in found.iter().rev() {
            let group = groups.elements().get(*outer)?.as_object()?;
            match &group.array_value("hooks")?.elements()[..] {
                [_] => group.remove(),
                handlers => handlers.get(*inner)?.clone().remove(),
            }
        }
        match program {
            Some(program) => drop(groups.append(input(&group(agent, program, gate)))),
            None if groups.elements().is_empty() => hooks.get(event(gate))?.remove(),
            None => {}
        }
        Some(())
    })
}

/// Strictly, as the agents do. An empty file is taken as no settings.
pub(super) fn parse(text: Option<&str>) -> Result<Value, String> {
    let text = text.filter(|text| !text.trim().is_empty()).unwrap_or("{}");
    serde_json::from_str(text).map_err(|error| {
        format!("it is not valid JSON, which has no comments and no trailing commas: {error}")
    })
}

/// Changes one section of a JSON file. A section or a file that is left empty goes.
pub(super) fn rewrite(
    text: Option<&str>,
    section: &str,
    change: impl FnOnce(&CstObject) -> Option<()>,
) -> Result<Option<String>, String> {
    let text = text.filter(|text| !text.trim().is_empty()).unwrap_or("{}\n");
    let root = CstRootNode::parse(text, &ParseOptions::default()).map_err(|it| it.to_string())?;
    let edit = || {
        let settings = root.object_value()?;
        let entries = settings.object_value_or_create(section)?;
        change(&entries)?;
        if entries.properties().is_empty() {
            settings.get(section)?.remove();
        }
        Some((!settings.properties().is_empty()).then(|| root.to_string()))
    };
    edit().ok_or_else(|| format!("its {section:?} section does not have the usual shape"))
}

pub(super) fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => CstInputValue::Object(
            fields.iter().map(|(name, it)| (name.clone(), input(it))).collect(),
        ),
    }
}
