//! Gathers the certificates for one registry: the authorities to trust, and the client's own.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use rustls::ClientConfig;
use rustls::pki_types::CertificateDer;

use super::error::Error;
use super::transport::Transport;
use crate::oci::tls::{Trusted, config_builder};
use crate::oci::{pem, settings};

/// Reading the system's authorities is most of what a poll of an image costs, and a server may poll
/// a hundred images. So they are read again only after this long.
const SYSTEM_AUTHORITIES_LIFETIME: Duration = Duration::from_secs(60);

/// Reads the files that Docker and Podman would use for a host, as well as `ca_files`. The system's
/// authorities are those of `SSL_CERT_FILE` and `SSL_CERT_DIR`, if these are set.
pub fn client_config(
    host: &str,
    transport: Transport,
    ca_files: &[PathBuf],
) -> Result<ClientConfig, Error> {
    let mut authorities = private_authorities(host, ca_files)?;
    let trusted = match transport {
        Transport::UnverifiedTls | Transport::Insecure => Trusted::AnyCertificate,
        // A registry that speaks plain HTTP may redirect to storage that speaks TLS.
        Transport::Tls | Transport::PlainHttp => {
            authorities.extend(system_authorities());
            if authorities.is_empty() && transport == Transport::Tls {
                return Err(Error::NoSystemCas);
            }
            Trusted::Authorities(authorities)
        }
    };
    let builder = config_builder(trusted).map_err(|cause| Error::Setup {
        cause: cause.to_string(),
    })?;

    let Some(path) = in_certs_folders(host, "cert").into_iter().next() else {
        return Ok(builder.with_no_client_auth());
    };
    let chain = read_pem(&path, pem::certificates)?;
    let key = read_pem(&path.with_extension("key"), pem::key)?;
    builder
        .with_client_auth_cert(chain, key)
        .map_err(|cause| Error::ClientCertificate { path, cause })
}

fn system_authorities() -> Vec<CertificateDer<'static>> {
    static LAST_READ: Mutex<Option<(Instant, Vec<CertificateDer<'static>>)>> = Mutex::new(None);
    let mut last_read = LAST_READ.lock();
    last_read.take_if(|(read_at, _)| read_at.elapsed() > SYSTEM_AUTHORITIES_LIFETIME);
    let read = || {
        (
            Instant::now(),
            rustls_native_certs::load_native_certs().certs,
        )
    };
    last_read.get_or_insert_with(read).1.clone()
}

fn private_authorities(
    host: &str,
    ca_files: &[PathBuf],
) -> Result<Vec<CertificateDer<'static>>, Error> {
    let mut authorities = Vec::new();
    for path in ca_files.iter().chain(&in_certs_folders(host, "crt")) {
        authorities.extend(read_pem(path, pem::certificates)?);
    }
    Ok(authorities)
}

/// Lists a host's files that have an extension, in each `certs.d` of Podman and Docker.
fn in_certs_folders(host: &str, extension: &str) -> Vec<PathBuf> {
    let folders = [
        settings::user_folder(),
        Some(settings::SYSTEM_FOLDER.into()),
        Some(settings::VENDOR_FOLDER.into()),
        Some("/etc/docker".into()),
    ];
    let for_host = |folder: PathBuf| folder.join("certs.d").join(host);
    let folders = folders.into_iter().flatten().map(for_host);
    folders
        .flat_map(|folder| settings::files_with_extension(&folder, extension))
        .collect()
}

fn read_pem<T>(path: &Path, read: fn(&Path) -> Result<T, pem::Error>) -> Result<T, Error> {
    read(path).map_err(|cause| Error::PemFile {
        path: path.to_owned(),
        cause,
    })
}
