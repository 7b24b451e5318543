//! Why a probe got no answer.

use std::io;
use std::path::PathBuf;
use std::time::Duration;

use rustls::pki_types::InvalidDnsNameError;
use tonic::Code;

use super::address::Address;
use crate::model::names::{Plain, Quoted};
use crate::oci::pem;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Runtime(io::Error),
    #[error("cannot use {}: {cause}", .path.display())]
    PemFile { path: PathBuf, cause: pem::Error },
    #[error(transparent)]
    TlsSetup(rustls::Error),
    #[error(transparent)]
    ServerName(InvalidDnsNameError),
    #[error("failed to connect service at {}: {cause}", Quoted(&.address.to_string()))]
    Connect { address: Address, cause: String },
    #[error(
        "failed to connect service at {}: {}, within {timeout:?}",
        Quoted(&.address.to_string()), or_no_answer(.last_error)
    )]
    ConnectTimeout {
        address: Address,
        last_error: Option<io::Error>,
        timeout: Duration,
    },
    #[error("this server does not implement grpc.health.v1.Health")]
    Unimplemented,
    #[error("health rpc failed with {code:?}: {}", Plain(.message))]
    Rpc { code: Code, message: String },
    #[error("health rpc did not complete within {0:?}")]
    RpcTimeout(Duration),
}

fn or_no_answer(error: &Option<io::Error>) -> String {
    match error {
        Some(error) => error.to_string(),
        None => "no answer".to_owned(),
    }
}
