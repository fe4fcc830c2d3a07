//! Git's object ids.

use std::fmt;
use std::io::{self, Read};

use sha1::Sha1;
use sha2::{Digest, Sha256};

/// An object's id, of either length.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Oid {
    Sha1([u8; 20]),
    Sha256([u8; 32]),
}

impl Oid {
    pub(crate) fn parse(hex: &[u8]) -> Option<Self> {
        use hex::FromHex;
        match hex.len() {
            40 => FromHex::from_hex(hex).ok().map(Self::Sha1),
            _ => FromHex::from_hex(hex).ok().map(Self::Sha256),
        }
    }

    /// An id for content that cannot be hashed. No blob has it.
    pub(crate) fn stand_in(description: &str) -> Self {
        Self::Sha256(Sha256::digest(description).into())
    }

    pub(crate) fn as_bytes(&self) -> &[u8] {
        match self {
            Self::Sha1(bytes) => bytes,
            Self::Sha256(bytes) => bytes,
        }
    }

    /// Whether these bytes are the blob with this id.
    pub(crate) fn names(&self, bytes: &[u8]) -> bool {
        let algorithm = match self {
            Self::Sha1(_) => Algorithm::Sha1,
            Self::Sha256(_) => Algorithm::Sha256,
        };
        algorithm.blob(bytes) == *self
    }
}

impl fmt::Display for Oid {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&hex::encode(self.as_bytes()))
    }
}

/// The hash that a repository uses.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Algorithm {
    Sha1,
    Sha256,
}

impl Algorithm {
    /// The id that git would give these bytes.
    pub(crate) fn blob(self, bytes: &[u8]) -> Oid {
        self.streamed_blob(bytes.len() as u64, bytes).expect("a slice is always readable")
    }

    pub(crate) fn streamed_blob(self, size: u64, content: impl io::BufRead) -> io::Result<Oid> {
        let header = format!("blob {size}\0");
        let object = header.as_bytes().chain(content.take(size));
        Ok(match self {
            Self::Sha1 => Oid::Sha1(digest::<Sha1>(object)?.into()),
            Self::Sha256 => Oid::Sha256(digest::<Sha256>(object)?.into()),
        })
    }
}

pub(crate) fn digest<D: Digest>(
    mut input: impl io::BufRead,
) -> io::Result<sha2::digest::Output<D>> {
    let mut hasher = D::new();
    loop {
        let piece = input.fill_buf()?;
        if piece.is_empty() {
            return Ok(hasher.finalize());
        }
        hasher.update(piece);
        let length = piece.len();
        input.consume(length);
    }
}
