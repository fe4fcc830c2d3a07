//! SARIF 2.1. A result that the scanner marks as suppressed counts like any other.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::Error;

use super::{Level, Remark, Said};

#[derive(Deserialize)]
struct Log {
    runs: Vec<Run>,
}

#[derive(Deserialize)]
struct Run {
    #[serde(default)]
    tool: Tool,
    /// A run without them did not get as far as scanning.
    results: Vec<Item>,
    #[serde(default)]
    invocations: Vec<Invocation>,
    #[serde(default)]
    artifacts: Vec<Artifact>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tool {
    driver: Driver,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Driver {
    rules: Vec<Rule>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    id: String,
    default_configuration: Configuration,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Configuration {
    level: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Invocation {
    execution_successful: Option<bool>,
    tool_execution_notifications: Vec<Item>,
    tool_configuration_notifications: Vec<Item>,
}

/// A result or a notification.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Item {
    rule_id: Option<String>,
    rule_index: Option<i64>,
    kind: Option<String>,
    level: Option<String>,
    message: Message,
    locations: Vec<Location>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    text: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Location {
    physical_location: Physical,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Physical {
    artifact_location: Address,
    region: Region,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Artifact {
    location: Address,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Address {
    uri: Option<String>,
    index: Option<i64>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Region {
    start_line: Option<u32>,
    end_line: Option<u32>,
}

pub(super) fn read(bytes: &[u8]) -> serde_json::Result<Said> {
    let Log { runs } = serde_json::from_slice(bytes)?;
    if runs.is_empty() {
        return Err(Error::custom("it has no run"));
    }
    let mut said = Said::default();
    for run in &runs {
        for invocation in &run.invocations {
            if invocation.execution_successful == Some(false) {
                said.complaints.push((None, "it says that it failed".into()));
            }
            let notices = invocation.tool_execution_notifications.iter();
            let notices = notices.chain(&invocation.tool_configuration_notifications);
            for notice in notices.filter(|it| level(it.level.as_deref()) != Level::Note) {
                said.complaints.push((run.place_of(notice), notice.message.text.clone()));
            }
        }
        let rules = HashMap::from_iter(run.tool.driver.rules.iter().map(|it| (it.id.as_str(), it)));
        let is_fault = |it: &&Item| !matches!(it.kind.as_deref(), Some("pass" | "notApplicable"));
        said.remarks.extend(run.results.iter().filter(is_fault).map(|it| run.remark(it, &rules)));
    }
    Ok(said)
}

impl Run {
    fn remark(&self, result: &Item, rules: &HashMap<&str, &Rule>) -> Remark {
        let named = result.rule_id.as_deref().and_then(|id| rules.get(id).copied());
        let rule = named.or_else(|| nth(&self.tool.driver.rules, result.rule_index));
        let usual = rule.and_then(|rule| rule.default_configuration.level.as_deref());
        let region = result.locations.first().map(|it| &it.physical_location.region);
        Remark {
            place: self.place_of(result).unwrap_or_default(),
            rule: result.rule_id.clone().or(rule.map(|rule| rule.id.clone())).unwrap_or_default(),
            message: result.message.text.clone(),
            level: level(result.level.as_deref().or(usual)),
            lines: region.and_then(|it| Some((it.start_line?, it.end_line.or(it.start_line)?))),
            package: None,
        }
    }

    fn place_of(&self, item: &Item) -> Option<String> {
        let Address { uri, index } = &item.locations.first()?.physical_location.artifact_location;
        uri.clone().or_else(|| nth(&self.artifacts, *index)?.location.uri.clone())
    }
}

/// SARIF writes -1 for no index.
fn nth<T>(list: &[T], index: Option<i64>) -> Option<&T> {
    list.get(usize::try_from(index?).ok()?)
}

fn level(word: Option<&str>) -> Level {
    match word {
        Some("error") => Level::Error,
        Some("note" | "none") => Level::Note,
        Some(_) | None => Level::Warning,
    }
}
