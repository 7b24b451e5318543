//! Why one signature does not count.

use crate::model::names::{Quoted, shown};

/// Each message completes "found ...".
#[derive(Debug, thiserror::Error)]
pub enum Flaw {
    #[error("a signature that is not valid ({})", shown(.0))]
    Malformed(String),
    #[error("a signature of over {0} bytes")]
    TooLarge(u64),
    #[error("a signature that no trusted key made")]
    OtherKey,
    #[error("a signature of another kind")]
    OtherKind,
    #[error("a signature whose key is revoked")]
    KeyRevoked,
    #[error("a signature whose key has expired")]
    KeyExpired,
    #[error("a signature whose key is not certified for signing")]
    KeyNotForSigning,
    #[error("a signature whose hash is weaker than SHA-2")]
    WeakHash,
    #[error("a signature that has expired")]
    Expired,
    #[error("a signature of another image, {}", Quoted(.0))]
    OtherImage(String),
    #[error("a signature for another name, {}", Quoted(.0))]
    OtherName(String),
    #[error("a signature for {} with no tag", Quoted(.0))]
    NoTag(String),
    #[error("a signature with no proof from Rekor")]
    NoProof,
    #[error("a signature whose proof no trusted Rekor log made")]
    OtherLog,
    #[error("a signature with the Rekor proof of another signature")]
    OtherProof,
    #[error("more signatures than the {0} that are examined")]
    TooMany(usize),
    #[error("that {place} cannot be read ({})", shown(.cause))]
    Unreadable { place: String, cause: String },
}

impl Flaw {
    pub fn malformed(cause: impl ToString) -> Self {
        Self::Malformed(cause.to_string())
    }

    pub fn unreadable(place: impl ToString, cause: impl ToString) -> Self {
        Self::Unreadable {
            place: place.to_string(),
            cause: cause.to_string(),
        }
    }

    /// Returns advice for a signature that is sound but for its name.
    pub fn hint(&self) -> Option<&'static str> {
        match self {
            Self::OtherName(_) => {
                Some("sign it under this name, or accept that one with a policy's signedIdentity")
            }
            Self::NoTag(_) => {
                Some("cosign signs no tag, so set the signedIdentity to matchRepository")
            }
            _ => None,
        }
    }
}
