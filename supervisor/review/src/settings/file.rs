//! Reads the small text files that people write for oqx.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::de::{DeserializeOwned, IntoDeserializer};
use serde::{Deserialize, Deserializer};

use crate::report::{Code, Reason};

const LARGEST_FILE: u64 = 64 * 1024;

/// Reads a settings or instructions file, which must be UTF-8 and no larger than 64 KiB.
pub fn read_text(path: &Path) -> Result<String, Reason> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(LARGEST_FILE + 1).read_to_end(&mut bytes))
        .map_err(|error| fault(path, error))?;
    if bytes.len() as u64 > LARGEST_FILE {
        return Err(fault(path, format!("larger than the limit of {} KiB", LARGEST_FILE / 1024)));
    }
    String::from_utf8(bytes).map_err(|_| fault(path, "not UTF-8 text; save it as UTF-8"))
}

/// A file that does not exist holds the defaults. One that cannot be read is an error.
pub(super) fn read_toml<T: DeserializeOwned + Default>(path: &Path) -> Result<T, Reason> {
    if path.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound) {
        return Ok(T::default());
    }
    let text = read_text(path)?;
    toml::from_str(&text).map_err(|error: toml::de::Error| {
        // The error's own display quotes the line, which may hold a proxy's password.
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        fault(path, format!("line {}: {}", before.split('\n').count(), error.message()))
    })
}

pub(super) fn fault(path: &Path, cause: impl std::fmt::Display) -> Reason {
    Reason::new(Code::BadSettings, format!("{}: {cause}", path.display()))
}

/// Reads a keyword in any letter case.
pub(crate) fn keyword<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<T, D::Error> {
    T::deserialize(String::deserialize(from)?.to_lowercase().into_deserializer())
}

/// A keyword, for where [`keyword`] cannot be named: inside a list or an option.
#[derive(Deserialize)]
#[serde(bound = "T: Deserialize<'de>")]
struct Keyword<T>(#[serde(deserialize_with = "keyword")] T);

pub(super) fn some_keyword<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Option<T>, D::Error> {
    keyword(from).map(Some)
}

pub(super) fn keywords<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    from: D,
) -> Result<Vec<T>, D::Error> {
    Ok(Vec::<Keyword<T>>::deserialize(from)?.into_iter().map(|word| word.0).collect())
}

/// The `version` of a settings file, which may be left out.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(try_from = "u32")]
pub(super) struct FormatVersion;

impl TryFrom<u32> for FormatVersion {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        match version {
            1 => Ok(Self),
            _ => Err(format!("this oqx reads version 1, not {version}; upgrade oqx")),
        }
    }
}
