//! `oqx guide`.

use std::io::{self, Write};
use std::process::ExitCode;

use oqx_report::text::printable;

use crate::manual::PAGES;

/// Print a page of this version's manual, as Markdown
#[derive(clap::Args)]
pub(crate) struct Args {
    /// The page, such as `settings`. With none, this lists them
    topic: Option<String>,
}

pub(crate) fn run(args: Args) -> ExitCode {
    let Some(topic) = args.topic else { return print(&contents()) };
    // Pages link to each other as `settings.md#the-teams`.
    let name = topic.split(['.', '#']).next().unwrap_or_default();
    match PAGES.iter().find(|page| page.topic.eq_ignore_ascii_case(name)) {
        Some(page) => print(page.text),
        None => {
            complain!("oqx guide: there is no page \"{}\".\n\n{}", printable(&topic), contents());
            ExitCode::from(2)
        }
    }
}

fn contents() -> String {
    let width = PAGES.iter().map(|page| page.topic.len()).max().unwrap_or_default();
    let mut text =
        "`oqx guide TOPIC` prints one of these pages. Start with `guide`.\n\n".to_owned();
    for page in PAGES {
        text += &format!("  {:width$}  {}\n", page.topic, page.title());
    }
    text
}

fn print(text: &str) -> ExitCode {
    match io::stdout().write_all(text.as_bytes()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            complain!("oqx guide: cannot print: {error}");
            ExitCode::from(2)
        }
        Ok(()) | Err(_) => ExitCode::SUCCESS,
    }
}
