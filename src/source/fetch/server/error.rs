//! Why a running server cannot be read.

use std::io;

use tonic::Code;

use crate::model::names::{self, Quoted};
use crate::source::fetch::scratch;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Runtime(io::Error),
    #[error(
        "no connection to {address}: {cause}; check the address, and that the server or the \
         port-forward is running"
    )]
    Connect { address: String, cause: String },
    #[error("{address} does not serve api.Registry; give a catalog's port, usually 50051")]
    NotARegistry { address: String },
    #[error(
        "a call to {address} failed with {code:?} ({}); check that it is a catalog server without \
         TLS, and try again",
        names::shown(.message)
    )]
    Call {
        address: String,
        code: Code,
        message: String,
    },
    #[error(
        "its listing is over the limit of {max_messages} entries or {} GiB; split the catalog, or \
         copy its files out and give their path",
        .max_bytes >> 30
    )]
    TooLarge { max_messages: usize, max_bytes: u64 },
    #[error("its catalog changed while it was being read; try again")]
    CatalogChanged,
    #[error(
        "the {} of {} is not JSON ({cause}); correct it in the server's catalog",
        Quoted(.property_type), Quoted(.bundle)
    )]
    Property {
        property_type: String,
        bundle: String,
        cause: serde_json::Error,
    },
    #[error(transparent)]
    Scratch(#[from] scratch::Error),
}

impl Error {
    /// Tells whether the server was away or failing. tonic reports a lost connection as `Unknown`.
    pub fn is_outage(&self) -> bool {
        use Code::{Cancelled, DeadlineExceeded, Internal, Unavailable, Unknown};
        match self {
            Self::Connect { .. } => true,
            Self::Call { code, .. } => matches!(
                code,
                Unavailable | DeadlineExceeded | Cancelled | Internal | Unknown
            ),
            _ => false,
        }
    }
}
