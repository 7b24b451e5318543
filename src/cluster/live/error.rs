//! Why a cluster gives no state to work with.

use super::omission::{Cause, Omission};
use crate::cluster::api;
use crate::plan::Kind;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Api(#[from] api::Error),
    #[error(
        "the cluster at {server} has no OLM: it serves neither operators.coreos.com nor \
         olm.operatorframework.io; check the context"
    )]
    NoOlm { server: String },
    #[error(
        "cannot answer without the {kind}s: {omission}; choose another namespace with -n, or ask \
         for the role `opshelf-status`"
    )]
    Forbidden { kind: Kind, omission: String },
    #[error("cannot answer without the {kind}s: {omission}")]
    Incomplete { kind: Kind, omission: String },
}

/// Fails if objects of a kind may be missing from a namespace, or without one from any.
pub fn require(omissions: &[Omission], kind: Kind, namespace: Option<&str>) -> Result<(), Error> {
    let Some(found) = omissions.iter().find(|it| it.concerns(kind, namespace)) else {
        return Ok(());
    };
    let omission = found.to_string();
    Err(match found.cause {
        Cause::Forbidden => Error::Forbidden { kind, omission },
        Cause::Failed(_) | Cause::Invalid(_) => Error::Incomplete { kind, omission },
    })
}
