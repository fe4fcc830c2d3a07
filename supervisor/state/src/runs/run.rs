//! One stored run, as it is read back.

use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use oqx_report::Report;
use oqx_report::render::{Format, render, styled};
use oqx_report::text::printable;
use serde::{Deserialize, Serialize};

use crate::text_file::{self, LARGEST_RECORD};

pub(super) const FORMAT_VERSION: u32 = 1;

/// What `run.json` holds.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub(super) version: u32,
    pub id: String,
    pub ended: Timestamp,
    /// The version of oqx that made it.
    pub(super) oqx: String,
    pub(super) platform: String,
    pub(super) kernel: Option<String>,
    /// The top of the work tree. The first release kept it in the report.
    pub(super) repository: Option<String>,
}

/// A stored run.
pub struct Run {
    pub record: Record,
    pub report: Report,
    pub folder: PathBuf,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("no run is stored yet; `oqx review` makes one")]
    NoRuns,
    #[error("no stored run's id starts or ends with \"{}\"; `oqx runs list` shows them", printable(.0))]
    Unknown(String),
    #[error("\"{}\" matches several runs; give more of the id", printable(.0))]
    Ambiguous(String),
    #[error("run {0} has format version {1}, and this oqx reads {FORMAT_VERSION}; upgrade oqx")]
    Newer(String, u32),
    #[error("cannot read {0:?}: {1}")]
    Unreadable(PathBuf, io::Error),
}

impl Run {
    pub(super) fn read(id: &str, folder: PathBuf) -> Result<Self, Error> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        let Versioned { version } = read_json(&folder.join("run.json"))?;
        if version > FORMAT_VERSION {
            return Err(Error::Newer(id.to_owned(), version));
        }
        let record = Record { id: id.to_owned(), ..read_json(&folder.join("run.json"))? };
        let mut report: Report = read_json(&folder.join(report_name(Format::Json)))?;
        if record.repository.is_some() {
            report.change.repository.clone_from(&record.repository);
        }
        Ok(Self { record, report, folder })
    }

    /// The report as it was written at the time. For a terminal it is laid out afresh.
    pub fn report_as(&self, format: Format) -> Result<String, Error> {
        if format == Format::Terminal {
            return Ok(styled(&self.report));
        }
        let path = self.folder.join(report_name(format));
        // The first runs were stored without these.
        let is_later = [Format::Github, Format::Gitlab].contains(&format);
        match text_file::read(&path, LARGEST_RECORD) {
            Err(_) if is_later && !path.exists() => Ok(render(&self.report.clone().into(), format)),
            read => read.map_err(|error| Error::Unreadable(path, error)),
        }
    }

    /// Says so if the stored verdict is not the one that the rest of the stored report earns.
    pub fn contradiction(&self) -> Option<String> {
        let (stored, earned) = (self.report.verdict, self.report.judge());
        (stored.exit_code() < earned.exit_code()).then(|| {
            format!(
                "run {} has been edited: its verdict is {stored}, and the rest of its report \
                 earns {earned}",
                self.record.id
            )
        })
    }
}

pub(super) fn report_name(format: Format) -> String {
    format!("report.{}", format.extension())
}

fn read_json<T: serde::de::DeserializeOwned>(path: &Path) -> Result<T, Error> {
    let read = text_file::read_bytes(path, LARGEST_RECORD)
        .and_then(|bytes| Ok(serde_json::from_slice(&bytes)?));
    read.map_err(|error| Error::Unreadable(path.to_owned(), error))
}
