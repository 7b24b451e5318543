//! Why a registry did not serve a request.
//!
//! URLs and the bodies of replies are left out, since they may hold a signature or echo a login.

use std::io;
use std::path::{Path, PathBuf};

use http::StatusCode;
use oci_client::errors::{OciDistributionError, OciErrorCode};

use super::transport::Transport;
use crate::model::names::{self, Quoted};
use crate::oci::net::{find_cause, root_cause};
use crate::oci::pem;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Runtime(io::Error),
    #[error("cannot use {}: {cause}", .path.display())]
    CaFile { path: PathBuf, cause: pem::Error },
    #[error(
        "this system has no CA certificates; install them, or name a PEM file in SSL_CERT_FILE"
    )]
    NoSystemCas,
    #[error("cannot set up TLS: {cause}; check --registry-ca")]
    TlsSetup { cause: String },
    #[error("no answer from {host}: {cause}; check the address, the network and HTTPS_PROXY")]
    Unreachable { host: String, cause: String },
    #[error("{host} does not speak TLS; if plain HTTP is intended, give --use-http")]
    NoTls { host: String },
    #[error("cannot trust {host}: {cause}; if a private CA signed it, give --registry-ca FILE")]
    Untrusted { host: String, cause: String },
    #[error("{host} answered with HTTP status 400; if it speaks TLS, leave out --use-http")]
    PlainHttpRejected { host: String },
    #[error(
        "{host} wants a login, or has no such repository; run `docker login {host}` or \
         `podman login {host}`, or give --authfile"
    )]
    LoginNeeded { host: String },
    #[error(
        "{host} refused the login from {}; log in again, and check that the repository exists and \
         that the account may pull from it",
        .file.display()
    )]
    LoginRejected { host: String, file: PathBuf },
    #[error("the login service of {host} sent no usable token; check that it is an image registry")]
    Token { host: String },
    #[error("{host} has no such image; check the repository and the tag or digest")]
    NotFound { host: String },
    #[error("{host} is failing or busy (HTTP status {status}); try again later")]
    Busy { host: String, status: u16 },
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

/// What is known of a request besides its error.
pub struct RequestContext<'a> {
    pub host: &'a str,
    pub transport: Transport,
    /// The login that was sent came from this file.
    pub login_file: Option<&'a Path>,
}

impl Error {
    /// Tells whether the same request may succeed in a moment.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Unreachable { .. } | Self::Busy { .. })
    }

    pub(super) fn from_client(error: &OciDistributionError, request: &RequestContext<'_>) -> Self {
        if let Some(status) = http_status(error) {
            return Self::from_status(status, request);
        }
        let host = request.host.to_owned();
        match error {
            OciDistributionError::RequestError(error) => Self::from_connection(error, host),
            OciDistributionError::RegistryTokenDecodeError(_) => Self::Token { host },
            OciDistributionError::RegistryError { envelope, .. } => {
                let message = envelope.errors.first().map(|error| error.message.clone());
                let message = message.unwrap_or_default();
                Self::Api { host, message }
            }
            other => {
                let cause = other.to_string();
                Self::Protocol { host, cause }
            }
        }
    }

    fn from_status(status: u16, request: &RequestContext<'_>) -> Self {
        let host = request.host.to_owned();
        match status {
            401 | 403 => match request.login_file {
                Some(file) => Self::LoginRejected {
                    host,
                    file: file.to_owned(),
                },
                None => Self::LoginNeeded { host },
            },
            404 => Self::NotFound { host },
            408 | 429 | 500.. => Self::Busy { host, status },
            400 if request.transport == Transport::PlainHttp => Self::PlainHttpRejected { host },
            _ => Self::Status { host, status },
        }
    }

    fn from_connection(error: &(dyn std::error::Error + 'static), host: String) -> Self {
        let cause = root_cause(error);
        match find_cause::<rustls::Error>(error) {
            Some(
                rustls::Error::InvalidCertificate(_)
                | rustls::Error::InvalidCertRevocationList(_)
                | rustls::Error::NoCertificatesPresented,
            ) => Self::Untrusted { host, cause },
            Some(rustls::Error::InvalidMessage(_)) => Self::NoTls { host },
            _ => Self::Unreachable { host, cause },
        }
    }
}

/// Returns the status that an error stands for. The client drops it when it understands the body.
fn http_status(error: &OciDistributionError) -> Option<u16> {
    let status = match error {
        OciDistributionError::ServerError { code, .. } => return Some(*code),
        OciDistributionError::UnauthorizedError { .. }
        | OciDistributionError::AuthenticationFailure(_) => StatusCode::UNAUTHORIZED,
        OciDistributionError::RegistryError { envelope, .. } => {
            match envelope.errors.first()?.code {
                OciErrorCode::Unauthorized | OciErrorCode::Denied => StatusCode::UNAUTHORIZED,
                OciErrorCode::Toomanyrequests => StatusCode::TOO_MANY_REQUESTS,
                OciErrorCode::ManifestUnknown
                | OciErrorCode::NameUnknown
                | OciErrorCode::NotFound => StatusCode::NOT_FOUND,
                _ => return None,
            }
        }
        _ => return None,
    };
    Some(status.as_u16())
}

#[cfg(test)]
mod tests {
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
