//! `--help` and the shell completions, for every command.

use crate::support::{Run, World};

/// The first word of each entry under a heading of a help page.
fn entries<'a>(help: &'a str, heading: &str) -> impl Iterator<Item = &'a str> {
    let section = help.split_once(heading).map_or("", |(_, rest)| rest);
    let lines = section.lines().take_while(|line| !line.is_empty());
    lines.filter_map(|line| line.strip_prefix("  ")?.split(' ').next().filter(|it| !it.is_empty()))
}

fn commands(world: &World) -> Vec<String> {
    let help = world.oqx().arg("--help").run().exits(0).stdout;
    let names = entries(&help, "Commands:\n").filter(|name| *name != "help");
    let names: Vec<String> = names.map(String::from).collect();
    assert!(names.len() >= 14, "{help}");
    names
}

#[test]
fn every_command_is_in_the_manual_and_review_has_all_of_its_flags_there() {
    let (world, manual) = (World::new(), include_str!("../../docs/commands.md"));
    for command in commands(&world) {
        world
            .oqx()
            .args([&command, "--help"])
            .run()
            .exits(0)
            .says(&format!("Usage: oqx {command}"));
        assert!(manual.contains(&format!("`oqx {command}")), "{command}");
    }
    let help = world.oqx().args(["review", "-h"]).run().exits(0).stdout;
    let words = help.split(|one: char| one != '-' && !one.is_ascii_lowercase());
    for flag in words.filter(|word| word.starts_with("--")) {
        assert!(manual.contains(flag), "{flag}");
    }
}

#[test]
fn each_shell_is_told_of_every_command() {
    let world = World::new();
    let commands = commands(&world);
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let script =
            world.oqx().args(["completions", shell]).run().exits(0).says("block-on").stdout;
        assert!(commands.iter().all(|command| script.contains(command)), "{shell}");
    }
}

#[test]
fn bash_completes_commands_flags_and_values() {
    let world = World::new().with_tools(&["bash"]);
    let press_tab = r#"eval "$(oqx completions bash)"
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _oqx oqx "${COMP_WORDS[COMP_CWORD]}" "${COMP_WORDS[COMP_CWORD - 1]}"
        echo "${COMPREPLY[@]}""#;
    for (typed, offered) in [
        ("oqx rev", "review reviewers"),
        ("oqx review --unc", "--uncommitted"),
        ("oqx review --format s", "sarif"),
        ("oqx runs e", "export"),
        ("oqx runs show --format h", "html"),
    ] {
        let bash =
            world.command("bash").args(["-c", press_tab, "bash"]).args(typed.split(' ')).run();
        assert_eq!(bash.exits(0).stdout.trim(), offered, "{typed}");
    }
}
