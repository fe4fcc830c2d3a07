//! `oqx init`: shows the edits that install or remove the gates, asks, and makes them.

use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use oqx_gates::install::{Agent, Reach, Site, Wishes};
use oqx_report::text::printable;
use oqx_state::settings::{Env, Settings};

use super::person::{self, Ending, confirm};

/// Install the gates for git, Claude Code and Codex, or remove them
///
/// It acts on this repository, unless --global is given. With none of --git, --claude and --codex, it
/// takes those that it finds here. It shows what it will write and who will review, and asks first.
/// Other settings and other people's hooks are left as they are.
#[derive(clap::Args)]
pub(crate) struct Args {
    /// This repository's push gate
    #[arg(long)]
    git: bool,
    /// Claude Code's commit gate, the MCP server and /oqx-review
    #[arg(long)]
    claude: bool,
    /// Codex's commit gate, the MCP server and the oqx-review skill
    #[arg(long)]
    codex: bool,
    /// Install the agents' gates for every repository, in your home folder
    #[arg(long, conflicts_with = "project")]
    global: bool,
    /// Do not have git ignore the agents' new files, so that they can be committed
    #[arg(long)]
    project: bool,
    /// Who reviews for the gates. By default the one in your settings, or else the host agent itself
    #[arg(long, value_name = "NAME", conflicts_with = "uninstall")]
    reviewer: Option<String>,
    /// Also review when an agent's turn ends
    #[arg(long)]
    stop: bool,
    /// Also review when Claude Code completes a task
    #[arg(long)]
    task_completed: bool,
    /// Also review in git's pre-commit hook
    #[arg(long)]
    pre_commit: bool,
    /// Also write a first .oqx.toml, if there is none
    #[arg(long, conflicts_with = "uninstall")]
    starter: bool,
    /// Also add a short section to the agent's CLAUDE.md or AGENTS.md
    #[arg(long)]
    instructions: bool,
    /// Do not ask
    #[arg(long, short)]
    yes: bool,
    /// Remove oqx's entries; with any of the "also" flags, only those
    #[arg(long)]
    uninstall: bool,
}

pub(crate) fn run(args: Args) -> ExitCode {
    person::exit("init", init(&args))
}

fn init(args: &Args) -> Ending {
    let env: Env = std::env::vars_os().collect();
    let site = Site::new(&env, ".".as_ref());
    let mut wishes = args.wishes(&site);
    if wishes.agents.is_empty() && (args.stop || args.task_completed || args.instructions) {
        return Err("--stop, --task-completed and --instructions need --claude or --codex".into());
    }
    if wishes.agents.is_empty() && !wishes.pre_push && !wishes.pre_commit && !wishes.starter {
        return Err(
            "found no repository and no agent here; name one with --claude or --codex".into()
        );
    }
    if let Some(error) = site.root().err().filter(|_| !args.global && !wishes.agents.is_empty()) {
        return Err(
            format!("{error}. Run it in a repository, or for all of them add --global").into()
        );
    }
    let (mut reviewers, mut offers) = (Vec::new(), Vec::new());
    if !args.uninstall {
        reviewers = crate::block_on(wishes.name_reviewers(&Settings::load()?, ".".as_ref()));
        offers = offer(&site, &mut wishes, args.yes)?;
    }
    let plan = site.plan(&wishes)?;
    let mut out = io::stdout();
    write!(out, "{}", plan.describe(args.uninstall))?;
    reviewers.iter().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
    if plan.is_empty() {
        writeln!(out, "No file needs to change.")?;
    } else {
        match if args.yes { Some(true) } else { confirm("\nMake these changes?")? } {
            // Planned anew, since a running agent rewrites its settings while a person reads.
            Some(true) => site.plan(&wishes)?.apply()?,
            Some(false) => {
                writeln!(out, "Nothing was written.")?;
                return Ok(ExitCode::FAILURE);
            }
            None => return Err("no answer, so nothing was written; --yes does not ask".into()),
        }
        writeln!(out, "Done. `oqx doctor` shows whether each gate is live.")?;
    }
    for note in plan.notes.iter().chain(&offers) {
        writeln!(out)?;
        note.lines().try_for_each(|line| writeln!(out, "{}", printable(line)))?;
    }
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn wishes(&self, site: &Site) -> Wishes {
        let any_named = self.git || self.claude || self.codex;
        let git = self.git || !any_named && site.root().is_ok();
        let agents = [(Agent::Claude, self.claude), (Agent::Codex, self.codex)].into_iter();
        let found = |agent| !any_named && (self.uninstall || site.has(agent));
        let any_extra = self.stop || self.task_completed || self.pre_commit || self.instructions;
        let essentials = !(self.uninstall && any_extra);
        let everything = self.uninstall && essentials;
        Wishes {
            uninstall: self.uninstall,
            reach: match (self.global, self.project) {
                (true, _) => Reach::Global,
                (false, true) => Reach::Team,
                (false, false) => Reach::Here,
            },
            reviewer: self.reviewer.clone(),
            pre_commit_agent: None,
            pre_push: git && essentials,
            pre_commit: self.pre_commit || git && everything,
            agents: agents.filter(|it| it.1 || found(it.0)).map(|it| it.0).collect(),
            essentials,
            stop: self.stop || everything,
            task_completed: self.task_completed || everything,
            starter: self.starter,
            instructions: self.instructions || everything,
        }
    }
}

/// Offers the two files that other people read too. Where it cannot ask, it returns the offers.
fn offer(site: &Site, wishes: &mut Wishes, yes: bool) -> io::Result<Vec<String>> {
    let edits = |wishes: &Wishes| site.plan(wishes).map(|plan| plan.describe(false)).ok();
    type Accept = fn(&mut Wishes);
    let offers: [(&str, &str, Accept); 2] = [
        ("a starter .oqx.toml, the team's settings", "--starter", |it| it.starter = true),
        ("a short section for the agent's instruction file", "--instructions", |it| {
            it.instructions = true
        }),
    ];
    let mut unasked = Vec::new();
    for (what, flag, accept) in offers {
        let mut more = wishes.clone();
        accept(&mut more);
        if edits(&more).is_none_or(|more| Some(more) == edits(wishes)) {
            continue;
        }
        if yes || !io::stdin().is_terminal() {
            unasked.push(format!("Add {flag} for {what}."));
        } else if confirm(&format!("Write {what}?"))? == Some(true) {
            *wishes = more;
        }
    }
    Ok(unasked)
}
