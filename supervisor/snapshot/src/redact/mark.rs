//! What is recorded of a masked value.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::shape::Shape;

/// The rule that a [`Mark`] names when one of the caller's own patterns made it.
pub(super) const CUSTOM_RULE: &str = "team-pattern";
/// The rule that it names when the value only looks random.
pub(super) const RANDOM_RULE: &str = "random";

/// Where one secret was.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mark {
    /// Its first line, counted from 1.
    pub line: usize,
    /// Its last line.
    pub end_line: usize,
    /// From its first byte to its last, in the unredacted text.
    pub span: Range<usize>,
    /// The name shown in its place.
    pub rule: &'static str,
    /// How it was recognised.
    pub certainty: Certainty,
    /// Tells its value from others.
    pub fingerprint: Fingerprint,
    /// What may be said of its value.
    pub shape: Shape,
}

impl Mark {
    /// Whether a person may have chosen its value, which could then be guessed from a hash.
    pub(crate) fn may_be_weak(&self) -> bool {
        self.rule != RANDOM_RULE
    }
}

/// A hash of a secret's value. A weak password could be guessed from it, so no model gets one.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fingerprint(pub [u8; 16]);

impl Fingerprint {
    pub(super) fn of(value: &[u8]) -> Self {
        let hash = Sha256::digest(value);
        Self(std::array::from_fn(|index| hash[index]))
    }
}

/// How a secret was recognised.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Certainty {
    /// Only as a precaution: it looks random, is a dotenv file's value, or repeats a secret.
    Silent,
    /// By where it stands, such as after `password =`, or by a format that is often public.
    Guess,
    /// By a place and a look that leave no doubt, such as a random password in a database's URL.
    Sure,
    /// By its own shape: a vendor's format, a private key, or one of the caller's patterns.
    Known,
}

impl Certainty {
    /// Whether it is taken for a secret, and not only masked as a precaution.
    pub fn is_secret(self) -> bool {
        match self {
            Self::Silent => false,
            Self::Guess | Self::Sure | Self::Known => true,
        }
    }
}
