//! Grants, guarantees and the proof that they hold.

mod grant;
mod guarantee;
mod policy;
mod proof;
#[cfg(target_os = "linux")]
#[doc(hidden)]
pub mod syscalls;
mod system;

pub use grant::{Access, Grant};
pub use guarantee::{Guarantee, UnknownGuarantee};
pub use policy::{Limits, Policy, Reach, Watch};
pub use proof::{Canary, Enforcement, Evidence, Gap, Layer, Outcome, Proof, State};

#[doc(hidden)]
pub mod raw_path {
    //! Serialises a path as bytes: serde's own form refuses a name that is not UTF-8.

    use std::ffi::OsString;
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, to: S) -> Result<S::Ok, S::Error> {
        path.as_os_str().serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<PathBuf, D::Error> {
        OsString::deserialize(from).map(PathBuf::from)
    }
}
