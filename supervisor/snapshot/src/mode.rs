//! Git's kinds of file.

use serde::{Deserialize, Serialize};

/// What kind of thing a path is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Mode {
    /// A plain file.
    File,
    /// A file that can be run.
    Executable,
    /// A symbolic link. Its content is its target.
    Link,
    /// Another repository.
    Submodule,
}

impl Mode {
    /// Reads the number that git writes. `None` for a folder, and for a side that lacks the path.
    pub(crate) fn from_octal(octal: &[u8]) -> Option<Self> {
        match octal {
            b"000000" | b"040000" => None,
            b"100755" => Some(Self::Executable),
            b"120000" => Some(Self::Link),
            b"160000" => Some(Self::Submodule),
            _ => Some(Self::File),
        }
    }

    /// The number that git writes.
    pub fn octal(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Link => "120000",
            Self::Submodule => "160000",
        }
    }
}
