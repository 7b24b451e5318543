//! Why an image is not trusted. The caller names the image.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use super::flaw::Flaw;
use super::parse::{policy, registries_d};
use crate::model::names::{Quoted, shown};

/// A refusal lists this many different flaws at most.
const MAX_FLAWS_SHOWN: usize = 5;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", .path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error(
        "the signature policy {} is not valid: {}; correct it, or name another with \
         --signature-policy",
        .path.display(), shown(&.cause.to_string())
    )]
    Policy {
        path: PathBuf,
        cause: Box<policy::Error>,
    },
    #[error(
        "{} is not valid: {}; correct it as containers-registries.d(5) says",
        .path.display(), shown(&.cause.to_string())
    )]
    RegistriesD {
        path: PathBuf,
        cause: registries_d::Error,
    },
    #[error(
        "both {} and {} have a section for {}; remove one",
        .first.display(), .second.display(), Quoted(.scope)
    )]
    RepeatedSection {
        scope: String,
        first: PathBuf,
        second: PathBuf,
    },
    #[error(
        "the lookaside of {} in {} is not an http, https or file URL; correct it",
        Quoted(.scope), .path.display()
    )]
    Lookaside { scope: String, path: PathBuf },
    #[error("cannot use the key {name}: {cause}; give the signer's public key")]
    Key { name: String, cause: KeyError },
    #[error("{rule} rejects it; change that rule, or name another policy with --signature-policy")]
    Rejected { rule: String },
    #[error(
        "{rule} asks for {what}, which opshelf cannot check; require a signature by a key instead"
    )]
    Uncheckable { rule: String, what: &'static str },
    #[error(
        "{rule} asks for a signature, and none is read from an OCI layout; read the image from a \
         registry, or drop that rule for the layout"
    )]
    Layout { rule: String },
    #[error("{rule} asks for a signature of {digest}, and found {}; {hint}", found(.flaws))]
    Unsigned {
        rule: String,
        digest: String,
        flaws: Vec<Flaw>,
        hint: &'static str,
    },
}

/// Why a key cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
pub enum KeyError {
    #[error("{0}")]
    Read(Arc<io::Error>),
    #[error("it is over {0} bytes long")]
    TooLarge(u64),
    #[error("it is not what `gpg --export` writes")]
    NotOpenPgp,
    #[error("it holds no PEM public key")]
    NotPem,
    #[error("it is not a P-256, P-384, RSA or Ed25519 key")]
    Algorithm,
}

impl Error {
    /// Tells whether the image lacks a signature, which another mirror or a later try may have.
    pub fn is_unsigned(&self) -> bool {
        matches!(self, Self::Unsigned { .. })
    }
}

fn found(flaws: &[Flaw]) -> String {
    let mut messages: Vec<_> = flaws.iter().map(Flaw::to_string).collect();
    messages.sort();
    messages.dedup();
    messages.truncate(MAX_FLAWS_SHOWN);
    if messages.is_empty() {
        return "none".to_owned();
    }
    messages.join(", and ")
}
