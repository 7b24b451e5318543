//! Certificates and keys from PEM files, however an editor has saved them.

use std::fs::File;
use std::io;
use std::path::Path;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use crate::format::utf8;

/// One at least.
pub fn certificates(path: &Path) -> io::Result<Vec<CertificateDer<'static>>> {
    let found =
        CertificateDer::pem_reader_iter(utf8(File::open(path)?)).collect::<Result<Vec<_>, _>>();
    found
        .ok()
        .filter(|found| !found.is_empty())
        .ok_or_else(|| io::Error::other("it holds no whole PEM certificate"))
}

pub fn key(path: &Path) -> io::Result<PrivateKeyDer<'static>> {
    PrivateKeyDer::from_pem_reader(utf8(File::open(path)?))
        .map_err(|_| io::Error::other("it holds no whole, unencrypted PEM key"))
}
