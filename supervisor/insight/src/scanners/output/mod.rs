//! What a scanner printed. An exit status alone never tells clean from broken.

mod others;
mod sarif;

use bstr::ByteSlice;
use oqx_policy::text::excerpt;
use oqx_runner::Output;

const LONGEST_COMPLAINT: usize = 300;
/// osv-scanner's status for a lockfile that lists nothing.
const NO_PACKAGES: i32 = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    Sarif,
    Shellcheck,
    Actionlint,
    Trivy,
    Osv,
}

#[derive(Default)]
pub(super) struct Said {
    pub(super) remarks: Vec<Remark>,
    /// What it could not do, and in which file if it says.
    pub(super) complaints: Vec<(Option<String>, String)>,
    /// The files that it has read, if it lists them.
    pub(super) read: Option<Vec<String>>,
}

/// A name and a version.
pub(super) type Package = (String, String);

/// One thing that a scanner has against a file.
#[derive(Clone)]
pub(super) struct Remark {
    /// The file, as the scanner names it.
    pub(super) place: String,
    pub(super) rule: String,
    pub(super) message: String,
    pub(super) level: Level,
    /// The first and the last. They need not exist.
    pub(super) lines: Option<(u32, u32)>,
    /// What an advisory is about.
    pub(super) package: Option<Package>,
}

impl Remark {
    /// Its message, fit to stand in a warning.
    pub(super) fn brief(&self) -> String {
        excerpt(&self.message, LONGEST_COMPLAINT)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Level {
    Note,
    Warning,
    Error,
}

impl Dialect {
    /// What a scanner said, or how it broke.
    pub(super) fn hear(self, output: &Output) -> Result<Said, String> {
        let status = output.exit.status;
        let broke = |how: String| {
            let mut lines =
                output.stderr.lines().rev().map(<[u8]>::trim).filter(|it| !it.is_empty());
            let last = lines.clone().find(|line| line.to_ascii_lowercase().contains_str("error"));
            match last.or_else(|| lines.next()) {
                Some(line) => {
                    format!("{how}: {}", excerpt(&line.to_str_lossy(), LONGEST_COMPLAINT))
                }
                None => how,
            }
        };
        let ended = || broke(format!("it ended with {status}"));
        match status.code() {
            Some(NO_PACKAGES) if self == Self::Osv => return Ok(Said::default()),
            Some(0 | 1) => {}
            Some(_) | None => return Err(ended()),
        }
        match self.read(&output.stdout, &output.stderr) {
            Ok(said) if status.success() || !said.remarks.is_empty() => Ok(said),
            Err(fault) if status.success() || !output.stdout.is_empty() => {
                Err(broke(format!("its output cannot be used ({fault})")))
            }
            Ok(_) | Err(_) => Err(ended()),
        }
    }

    fn read(self, stdout: &[u8], stderr: &[u8]) -> Result<Said, String> {
        let said = match self {
            Self::Sarif => sarif::read(stdout),
            Self::Shellcheck => others::shellcheck(stdout),
            Self::Actionlint => others::actionlint(stdout),
            Self::Trivy => others::trivy(stdout, stderr),
            Self::Osv => others::osv(stdout),
        };
        let mut said = said.map_err(|fault| excerpt(&fault.to_string(), LONGEST_COMPLAINT))?;
        said.complaints.iter_mut().for_each(|(_, it)| *it = excerpt(it, LONGEST_COMPLAINT));
        Ok(said)
    }
}

/// How many remarks each reader finds in these bytes, if it takes them. For the fuzzer.
pub fn read_every_way(bytes: &[u8]) -> [Option<usize>; 5] {
    [Dialect::Sarif, Dialect::Shellcheck, Dialect::Actionlint, Dialect::Trivy, Dialect::Osv]
        .map(|dialect| dialect.read(bytes, bytes).ok().map(|said| said.remarks.len()))
}
