//! Certificates and keys from PEM files, however an editor has saved them.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::format::utf8;

/// Why a PEM file cannot be used. The caller names the file. The parser's own message is left out,
/// since it may quote a key.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Open(io::Error),
    #[error("it contains no complete PEM certificate")]
    NoCertificate,
    #[error("it contains no complete, unencrypted PEM key")]
    NoKey,
}

/// Reads the certificates of a file, of which there must be at least one.
pub fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, Error> {
    let certificates: Vec<_> = CertificateDer::pem_reader_iter(open(path)?)
        .collect::<Result<_, _>>()
        .map_err(|_| Error::NoCertificate)?;
    if certificates.is_empty() {
        return Err(Error::NoCertificate);
    }
    Ok(certificates)
}

/// Reads the first private key of a file.
pub fn key(path: &Path) -> Result<PrivateKeyDer<'static>, Error> {
    PrivateKeyDer::from_pem_reader(open(path)?).map_err(|_| Error::NoKey)
}

fn open(path: &Path) -> Result<impl Read, Error> {
    File::open(path).map(utf8).map_err(Error::Open)
}
