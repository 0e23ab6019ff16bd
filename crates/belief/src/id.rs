//! Ids that come from content, so that two workers that find the same thing make one node.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

/// Text or bytes that are not an id of the expected kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("expected an id of {bytes} bytes ({} hexadecimal digits)", bytes * 2)]
pub struct InvalidId {
    bytes: usize,
}

/// Hashes fields with their lengths, so that no two lists of fields give the same input.
pub(crate) struct Content(blake3::Hasher);

impl Content {
    pub(crate) fn new(kind: &str) -> Self {
        let mut content = Self(blake3::Hasher::new());
        content.field(kind);
        content
    }

    pub(crate) fn field(&mut self, bytes: impl AsRef<[u8]>) -> &mut Self {
        let bytes = bytes.as_ref();
        self.number(bytes.len() as u64);
        self.0.update(bytes);
        self
    }

    pub(crate) fn number(&mut self, number: u64) -> &mut Self {
        self.0.update(&number.to_le_bytes());
        self
    }

    pub(crate) fn list(&mut self, items: impl IntoIterator<Item: AsRef<[u8]>>) -> &mut Self {
        let count = items.into_iter().fold(0, |count, item| {
            self.field(item);
            count + 1
        });
        self.number(count)
    }

    pub(crate) fn finish<const N: usize>(&self) -> [u8; N] {
        let hash = self.0.finalize();
        std::array::from_fn(|i| hash.as_bytes()[i])
    }
}

macro_rules! content_id {
    ($(#[$doc:meta])* $name:ident, $bytes:literal) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub struct $name(#[serde(with = "hex")] pub [u8; $bytes]);

        impl AsRef<[u8]> for $name {
            fn as_ref(&self) -> &[u8] {
                &self.0
            }
        }

        impl TryFrom<&[u8]> for $name {
            type Error = InvalidId;

            fn try_from(bytes: &[u8]) -> Result<Self, InvalidId> {
                bytes.try_into().map(Self).map_err(|_| InvalidId { bytes: $bytes })
            }
        }

        impl FromStr for $name {
            type Err = InvalidId;

            fn from_str(text: &str) -> Result<Self, InvalidId> {
                hex::FromHex::from_hex(text).map(Self).map_err(|_| InvalidId { bytes: $bytes })
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&hex::encode(self.0))
            }
        }

        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                write!(f, "{}({self:.8})", stringify!($name))
            }
        }
    };
}

content_id!(
    /// A hypothesis, by its parent, object and normalised name.
    HypothesisId, 16
);
content_id!(
    /// An observation, by its call and output.
    ObservationId, 16
);
content_id!(
    /// A piece of evidence, by its observation and span.
    EvidenceId, 16
);
content_id!(
    /// A quoted line, by its text: however often it is quoted, and from whichever output, it counts once.
    LineId, 16
);
content_id!(
    /// A link, by everything that it says.
    LinkId, 16
);
content_id!(
    /// A version, by its hypothesis and the job or merge that wrote it.
    VersionId, 16
);
content_id!(
    /// The BLAKE3 hash of an output, a file or a sorted state.
    Digest, 32
);

impl Digest {
    /// The digest of some bytes.
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(blake3::hash(bytes.as_ref()).into())
    }
}
