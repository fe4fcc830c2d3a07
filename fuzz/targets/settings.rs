//! The three settings files, and the patterns, hosts, templates and quoted paths in them: what is
//! accepted means the same however it is saved or written back.

#![no_main]

use libfuzzer_sys::fuzz_target;
use oqx_agents::template::{Known, Template};
use oqx_policy::Host;
use oqx_snapshot::{ContentId, Globs, RepoPath, TeamFile, parse_toml};
use oqx_state::settings::{Organisation, User};
use oqx_state::team::Team;

fuzz_target!(|input: &[u8]| {
    let path = RepoPath::new(input);
    assert_eq!(RepoPath::parse(&path.to_string()), path);

    let Ok(text) = str::from_utf8(input) else { return };
    drop(parse_toml::<User>(text));
    drop(parse_toml::<Organisation>(text));
    if let Some(digest) = team_digest(text).filter(|_| !text.contains(['\r', '\u{feff}'])) {
        let on_windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        assert_eq!(team_digest(&on_windows), Some(digest));
    }
    if let Ok(host) = text.parse::<Host>() {
        assert_eq!(host.to_string().parse(), Ok(host));
    }
    check_template(text);
    if let Ok(globs) = Globs::new(&[text.into()]) {
        let is_literal = text.chars().all(|it| it.is_alphanumeric() || "./-_".contains(it));
        let folder = text.trim_start_matches("./").trim_matches('/');
        assert!(!is_literal || globs.matches(&RepoPath::new(format!("{folder}/file"))));
    }
});

/// Only the blanks change, and a model's name can neither leave a string nor be a flag.
fn check_template(text: &str) {
    if let Ok(template) = Template::new(text, Known { model: Some("m"), has_api: true }) {
        let named = template.fill(|blank| format!("{{oqx.{blank:?}}}").to_lowercase());
        assert_eq!(named, text.replace("{oqx.model}", "m"));
    }
    if let Ok(template) = Template::new("{oqx.model}", Known { model: Some(text), has_api: false })
    {
        assert_eq!(template.fill(|_| unreachable!()), text);
        assert!(!text.starts_with('-') && !text.contains(['"', '\'', '\\', '{', '$', ' ', '\n']));
    }
}

fn team_digest(text: &str) -> Option<ContentId> {
    let file = TeamFile::parse(text.as_bytes()).ok()?;
    Some(Team::parse(&file).ok()?.digest())
}
