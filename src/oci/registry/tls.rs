//! Builds the HTTP client for a registry, with the authorities that it trusts.

use std::path::PathBuf;
use std::time::Duration;

use oci_client::Client;
use oci_client::client::{Certificate, CertificateEncoding, ClientConfig, ClientProtocol};

use super::error::Error;
use super::transport::Transport;
use crate::oci::net::root_cause;
use crate::oci::{pem, settings};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const READ_TIMEOUT: Duration = Duration::from_secs(60);

/// Builds a client, which by itself heeds `HTTPS_PROXY`, `HTTP_PROXY`, `NO_PROXY`, `SSL_CERT_FILE`
/// and `SSL_CERT_DIR`.
pub fn http_client(
    host: &str,
    transport: Transport,
    ca_files: &[PathBuf],
) -> Result<Client, Error> {
    let protocol = match transport {
        Transport::Tls | Transport::UnverifiedTls => ClientProtocol::Https,
        Transport::PlainHttp => ClientProtocol::Http,
    };
    let config = ClientConfig {
        protocol,
        accept_invalid_certificates: transport == Transport::UnverifiedTls,
        extra_root_certificates: private_cas(host, ca_files)?,
        connect_timeout: Some(CONNECT_TIMEOUT),
        read_timeout: Some(READ_TIMEOUT),
        user_agent: concat!("opshelf/", env!("CARGO_PKG_VERSION")),
        ..ClientConfig::default()
    };
    // Whatever its settings, the client cannot be made without these: it would panic.
    if rustls_native_certs::load_native_certs().certs.is_empty() {
        return Err(Error::NoSystemCas);
    }
    Client::try_from(config).map_err(|error| Error::TlsSetup {
        cause: root_cause(&error),
    })
}

/// Reads the authorities that were named, and those that Docker and Podman would trust for a host.
fn private_cas(host: &str, ca_files: &[PathBuf]) -> Result<Vec<Certificate>, Error> {
    let folders = [
        settings::user_folder(),
        Some(settings::SYSTEM_FOLDER.into()),
        Some("/etc/docker".into()),
    ];
    let mut files = ca_files.to_vec();
    for folder in folders.into_iter().flatten() {
        let for_host = folder.join("certs.d").join(host);
        files.extend(settings::files_with_extension(&for_host, "crt"));
    }
    let mut certificates = Vec::new();
    for path in files {
        let in_file = pem::certificates(&path).map_err(|cause| Error::CaFile { path, cause })?;
        for certificate in in_file {
            certificates.push(Certificate {
                encoding: CertificateEncoding::Der,
                data: certificate.to_vec(),
            });
        }
    }
    Ok(certificates)
}
