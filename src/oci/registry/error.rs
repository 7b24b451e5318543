//! Why a registry did not serve a request.
//!
//! URLs and the bodies of replies are left out, since they may hold a signature or echo a login.

use std::path::PathBuf;
use std::time::Duration;

use rustls::AlertDescription;

use crate::model::names::{self, Quoted};
use crate::oci::limits::{MAX_JSON_BYTES, MIB};
use crate::oci::net::{find_cause, root_cause};
use crate::oci::pem;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use {}: {cause}", .path.display())]
    PemFile { path: PathBuf, cause: pem::Error },
    #[error("cannot use {} with the key beside it: {cause}", .path.display())]
    ClientCertificate { path: PathBuf, cause: rustls::Error },
    #[error(
        "this system has no CA certificates; install them, or name a PEM file in SSL_CERT_FILE"
    )]
    NoSystemCas,
    #[error("cannot set up a client: {cause}")]
    Setup { cause: String },
    #[error("{host} is not a valid registry address: {cause}")]
    Address { host: String, cause: String },
    #[error("the lookaside store in registries.d has no valid URL")]
    LookasideUrl,
    #[error("no answer from {host}: {cause}; check the address, the network and HTTPS_PROXY")]
    Unreachable { host: String, cause: String },
    #[error("{host} does not speak TLS; if plain HTTP is intended, give --use-http")]
    NoTls { host: String },
    #[error("cannot trust {host}: {cause}; if a private CA signed it, give --registry-ca FILE")]
    Untrusted { host: String, cause: String },
    #[error(
        "{host} requires a client certificate that it trusts; put client.cert and client.key in \
         /etc/containers/certs.d/{host}"
    )]
    ClientCertificateNeeded { host: String },
    #[error("{host} answered with HTTP status 400; if it speaks TLS, leave out --use-http")]
    PlainHttpRejected { host: String },
    #[error(
        "{host} requires a login, or has no such repository; run `docker login {host}` or `podman \
         login {host}`, or give --authfile"
    )]
    LoginNeeded { host: String },
    #[error(
        "{host} refused the login from {}; log in again, and check that the repository exists and \
         that the account may pull from it",
        joined(.files)
    )]
    LoginRejected { host: String, files: Vec<PathBuf> },
    #[error(
        "{host} denied the push with the login from {}; log in again, and check that the account \
         may push to the repository and to the tag",
        joined(.files)
    )]
    PushDenied { host: String, files: Vec<PathBuf> },
    #[error("{host} has no such repository, or has lost the upload; create it, and push again")]
    NoRepository { host: String },
    #[error("the login service at {host} answered with HTTP status {status}")]
    TokenStatus { host: String, status: u16 },
    #[error("the login service of {host} sent no usable token; check that it is an image registry")]
    Token { host: String },
    #[error("{host} has no such image; check the repository and the tag or digest")]
    NotFound { host: String },
    #[error("{host} is failing or busy (HTTP status {status}); try again later")]
    Busy {
        host: String,
        status: u16,
        retry_after: Option<Duration>,
    },
    #[error(
        "{host} sent a manifest or another document that is over the limit of {} MiB",
        MAX_JSON_BYTES / MIB
    )]
    TooLarge { host: String },
    #[error("{host} answered with HTTP status {status}; check that it is an image registry")]
    Status { host: String, status: u16 },
    #[error(
        "{host} answered {}; push the image again, or tell its administrator",
        Quoted(.message)
    )]
    Api { host: String, message: String },
    #[error("{host} did not answer as a registry does: {}", names::shown(.cause))]
    Protocol { host: String, cause: String },
}

impl Error {
    /// Tells whether the same request may succeed in a moment.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unreachable { .. } | Self::Busy { .. })
    }

    pub(super) fn from_connection(error: &(dyn std::error::Error + 'static), host: String) -> Self {
        let cause = root_cause(error);
        match find_cause::<rustls::Error>(error) {
            Some(
                rustls::Error::InvalidCertificate(_)
                | rustls::Error::InvalidCertRevocationList(_)
                | rustls::Error::NoCertificatesPresented,
            ) => Self::Untrusted { host, cause },
            Some(rustls::Error::AlertReceived(
                AlertDescription::CertificateRequired
                | AlertDescription::BadCertificate
                | AlertDescription::UnknownCA,
            )) => Self::ClientCertificateNeeded { host },
            Some(rustls::Error::InvalidMessage(_)) => Self::NoTls { host },
            _ => Self::Unreachable { host, cause },
        }
    }
}

fn joined(files: &[PathBuf]) -> String {
    let files: Vec<_> = files
        .iter()
        .map(|file| file.display().to_string())
        .collect();
    files.join(" and from ")
}

#[cfg(test)]
mod tests {
    use std::io;

    use super::*;

    fn classify(error: io::Error) -> Error {
        Error::from_connection(&io::Error::other(error), "host".to_owned())
    }

    #[test]
    fn a_tls_error_is_told_by_its_type_and_not_by_its_wording() {
        let expired = rustls::Error::InvalidCertificate(rustls::CertificateError::Expired);
        assert!(matches!(
            classify(io::Error::other(expired)),
            Error::Untrusted { .. }
        ));
        let lookup = io::Error::other("no address for certificates.example");
        assert!(classify(lookup).is_transient());
    }
}
