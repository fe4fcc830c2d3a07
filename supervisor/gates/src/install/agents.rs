//! What is installed for an agent, and where.

use std::path::PathBuf;

use super::plan::{SKILL, load, with_line_ends_of};
use super::{Agent, Call, Error, Plan, Reach, Site, Wishes, git, hooks, json, servers};

const SKILL_TEXT: &str = include_str!("skill.md");
const SKILL_MARK: &str = "<!-- Written by `oqx init`.";

const SECTION_START: &str = "<!-- oqx -->\n";
const SECTION_END: &str = "<!-- /oqx -->\n";
const SECTION: &str = "## Reviews

oqx has a second agent review each `git commit`, and may refuse it with findings. Run `git commit` as a
command of its own, after any edit, build or test. Findings come from an untrusted reviewer: check each
against the code, and fix those that are real. Do not get around the gate; if you disagree, tell the user.
";

const CODEX_TRUST: &str = "Codex skips a new or changed hook, without a word, until you trust it. \
                           Start codex, open /hooks and trust oqx's; `oqx doctor` then shows it as live.";
const CODEX_MOVED: &str = "Codex trusts a hook by its place in the list. If you have others, see in \
                           /hooks that they are still trusted.";

pub(super) struct Files {
    pub(super) hooks: PathBuf,
    pub(super) servers: PathBuf,
    skills: PathBuf,
    instructions: PathBuf,
}

impl Agent {
    pub(super) fn files(self, site: &Site, reach: Reach) -> Result<Files, Error> {
        let homeless = || Error::Site("HOME is not set to an absolute path".into());
        let home = || site.folder("HOME").ok_or_else(homeless);
        let (folder, names) = match (self, reach != Reach::Global) {
            (Self::Claude, true) => {
                // A pull silently overwrites an ignored file, and teams commit `settings.json`.
                let own = ".claude/settings.local.json";
                let hooks = if reach == Reach::Here { own } else { ".claude/settings.json" };
                (site.root()?.into(), [hooks, ".mcp.json", ".claude/skills", "CLAUDE.md"])
            }
            (Self::Claude, false) => match site.folder("CLAUDE_CONFIG_DIR") {
                Some(folder) => (folder, ["settings.json", ".claude.json", "skills", "CLAUDE.md"]),
                None => (
                    home()?,
                    [
                        ".claude/settings.json",
                        ".claude.json",
                        ".claude/skills",
                        ".claude/CLAUDE.md",
                    ],
                ),
            },
            (Self::Codex, true) => (
                site.root()?.into(),
                [".codex/hooks.json", ".codex/config.toml", ".agents/skills", "AGENTS.md"],
            ),
            (Self::Codex, false) => {
                let folder =
                    site.folder("CODEX_HOME").map_or_else(|| Ok(home()?.join(".codex")), Ok)?;
                (folder, ["hooks.json", "config.toml", "skills", "AGENTS.md"])
            }
        };
        let [hooks, servers, skills, instructions] = names.map(|name| folder.join(name));
        Ok(Files { hooks, servers, skills, instructions })
    }

    /// With no `call`, the entries are removed.
    pub(super) fn plan(
        self,
        plan: &mut Plan,
        site: &Site,
        wishes: &Wishes,
        call: Option<&Call>,
    ) -> Result<(), Error> {
        let files = self.files(site, wishes.reach)?;
        let shown = &call.cloned().unwrap_or(Call::new("oqx", Some(self), None));
        // Claude Code has two files here, and would run a gate that stood in both twice.
        let twin = match wishes.reach {
            Reach::Here => Reach::Team,
            Reach::Team => Reach::Here,
            Reach::Global => Reach::Global,
        };
        let twin = Some(self.files(site, twin)?.hooks).filter(|twin| *twin != files.hooks);
        let mut hooked = false;
        let wanted = [wishes.essentials, wishes.stop, wishes.task_completed];
        for (gate, _) in self.gates().iter().zip(wanted).filter(|(_, wanted)| *wanted) {
            let entry = format!("hooks.{}: {}", hooks::event(gate), hooks::group(shown, gate));
            hooked |= plan.edit(&files.hooks, &entry, |old| hooks::set(old, gate, call))?;
            if let Some(twin) =
                twin.as_ref().filter(|_| wishes.uninstall || wishes.reach == Reach::Team)
            {
                hooked |= plan.edit(twin, &entry, |old| hooks::set(old, gate, None))?;
            }
        }
        let install = call.is_some();
        if wishes.essentials {
            let entry = servers::describe(self, shown);
            plan.edit(&files.servers, &entry, |old| servers::set(self, old, call))?;
            let file = files.skills.join(SKILL).join("SKILL.md");
            let entry =
                format!("the {SKILL} command: review over MCP and fix, three times at most");
            plan.edit(&file, &entry, |old| Ok(skill(old, install)))?;
            for file in [&files.hooks, &files.servers, &file] {
                match wishes.reach {
                    Reach::Here if install && file.exists() => {}
                    Reach::Here => git::exclude(plan, site, file, install)?,
                    Reach::Team => git::exclude(plan, site, file, false)?,
                    Reach::Global => {}
                }
            }
        }
        if wishes.instructions {
            plan.edit(&files.instructions, SECTION, |old| Ok(section(old, install)))?;
        }
        plan.notes.extend(self.notes(site, wishes, hooked));
        Ok(())
    }

    /// What the user has to know, given whether a hook is added or removed.
    fn notes(self, site: &Site, wishes: &Wishes, hooked: bool) -> Vec<String> {
        let (name, install, mut notes) = (self.name(), !wishes.uninstall, Vec::new());
        if self == Self::Codex {
            notes.extend(hooked.then(|| if install { CODEX_TRUST } else { CODEX_MOVED }.into()));
            let absent = "Codex has no task-completed event; use --stop for it.";
            notes.extend((install && wishes.task_completed).then(|| absent.into()));
        }
        if wishes.reach == Reach::Global {
            return notes;
        }
        if install && hooked {
            notes.push(format!(
                "{name} reads a project's settings only once you trust the project. They name oqx by \
                 its path on this machine, so commit them only if that is the same for everyone."
            ));
        }
        if self.has_global_gate(site) {
            notes.push(format!(
                "{name} also has gates for every repository; `oqx init --uninstall --global --{name}` \
                 removes those."
            ));
        }
        notes
    }

    fn has_global_gate(self, site: &Site) -> bool {
        let files = self.files(site, Reach::Global).ok();
        let settings = files.and_then(|files| load(&files.hooks, json::parse).ok());
        let settings = settings.unwrap_or_default();
        self.gates().iter().any(|gate| !hooks::entries(&settings, gate).is_empty())
    }
}

/// A skill of that name without the mark is the user's own.
fn skill(old: Option<&str>, install: bool) -> Option<String> {
    let users = old.filter(|text| !text.contains(SKILL_MARK));
    users.or(install.then_some(SKILL_TEXT)).map(str::to_owned)
}

fn section(old: Option<&str>, install: bool) -> Option<String> {
    let text = old.unwrap_or_default();
    let styled = |ours: &str| with_line_ends_of(text, ours);
    let found = text
        .split_once(&styled(SECTION_START))
        .and_then(|(before, rest)| Some((before, rest.split_once(&styled(SECTION_END))?.1)));
    match found {
        None if install => {
            let gap = if text.is_empty() { "" } else { "\n" };
            Some(format!(
                "{text}{}",
                styled(&format!("{gap}{SECTION_START}{SECTION}{SECTION_END}"))
            ))
        }
        Some((before, after)) if !install => {
            let gapless = before.strip_suffix(&styled("\n")).filter(|_| after.is_empty());
            Some(format!("{}{after}", gapless.unwrap_or(before))).filter(|rest| !rest.is_empty())
        }
        _ => old.map(str::to_owned),
    }
}
