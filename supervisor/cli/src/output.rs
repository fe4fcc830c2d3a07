//! Where a report goes, and in which formats.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::error::ErrorKind;
use oqx_review::render::{Format, printable, render};
use oqx_review::report::Outcome;

const FAILED: u8 = 2;

#[derive(clap::Args)]
#[command(next_help_heading = "Output")]
pub(crate) struct OutputArgs {
    /// The report's format. The first goes with the first --output, and so on
    #[arg(long, ignore_case = true, value_parser = format_parser())]
    format: Vec<Format>,
    /// Write a report to this file, in the format of its extension if none is given. Repeatable
    #[arg(long, short, value_name = "FILE")]
    output: Vec<PathBuf>,
}

fn format_parser() -> impl TypedValueParser<Value = Format> {
    let names = PossibleValuesParser::new(Format::ALL.iter().map(|format| format.name()));
    names.try_map(|name| name.to_lowercase().parse::<Format>())
}

impl OutputArgs {
    /// Exits on a mistake that would otherwise show only after the review was paid for.
    pub(crate) fn check(&self) {
        let unwritable = |file: &&PathBuf| {
            file.is_dir() || !Path::new(".").join(file).parent().is_some_and(Path::is_dir)
        };
        let mistake = match self.output.iter().find(unwritable) {
            Some(file) => format!("--output {file:?} is not a file in a folder that exists\n"),
            None if self.format.len() > self.output.len() + 1 => {
                "only one format can go to standard output; give each other one an --output\n"
                    .into()
            }
            None => return,
        };
        clap::Error::raw(ErrorKind::InvalidValue, mistake).exit()
    }

    /// Writes every report. If one cannot be written, the exit code is never that of a pass.
    pub(crate) fn deliver(&self, outcome: &Outcome) -> ExitCode {
        let mut code = outcome.report.verdict.exit_code();
        let mut check = |place: &str, written: io::Result<()>| {
            if let Err(error) = written {
                eprintln!("oqx: cannot write the report to {}: {error}", printable(place));
                code = FAILED;
            }
        };
        for (index, file) in self.output.iter().enumerate() {
            let format = self.format.get(index).copied().unwrap_or_else(|| format_of(file));
            let report = match (format, render(outcome, format)) {
                (Format::Terminal, styled) => anstream::adapter::strip_str(&styled).to_string(),
                (_, report) => report,
            };
            check(&file.to_string_lossy(), std::fs::write(file, report));
        }
        let format = self.format.get(self.output.len()).copied().unwrap_or(Format::Terminal);
        let report = render(outcome, format);
        check(
            "standard output",
            match format {
                Format::Terminal => anstream::stdout().write_all(report.as_bytes()),
                _ => io::stdout().write_all(report.as_bytes()),
            },
        );
        code.into()
    }
}

fn format_of(file: &Path) -> Format {
    let extension = file.extension().unwrap_or_default();
    let mut formats = Format::ALL.iter().copied();
    formats
        .find(|format| extension.eq_ignore_ascii_case(format.extension()))
        .unwrap_or(Format::Terminal)
}
