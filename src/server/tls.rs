//! TLS from PEM files, which are read again when they rotate.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use rustls::crypto::CryptoProvider;
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::{RootCertStore, ServerConfig};
use tokio_rustls::TlsAcceptor;
use tracing::{info, warn};

use crate::oci::{net, pem};
use crate::source::watch::Stamp;

/// A file can be rejected by the PEM reader, by rustls or by its verifier, each with its own type.
type BoxError = Box<dyn std::error::Error + Send + Sync>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use {} as the TLS certificate: {cause}", .path.display())]
    Certificate { path: PathBuf, cause: BoxError },
    #[error("cannot use {} as the certificate's key: {cause}", .path.display())]
    Key { path: PathBuf, cause: BoxError },
    #[error("cannot use {} as the clients' CA: {cause}", .path.display())]
    ClientCa { path: PathBuf, cause: BoxError },
}

#[derive(Clone, Debug)]
pub struct TlsFiles {
    pub certificate: PathBuf,
    pub key: PathBuf,
    /// If this is set, every client must show a certificate that one of these authorities signed.
    pub client_ca: Option<PathBuf>,
}

/// A server's TLS configuration, which follows its files.
pub struct Tls {
    files: TlsFiles,
    cached: Mutex<CachedConfig>,
}

struct CachedConfig {
    /// The files were like this when they were last read, whether or not that went well.
    stamp: Stamp,
    last_good: ServerConfig,
}

impl Tls {
    pub fn load(files: TlsFiles) -> Result<Self, Error> {
        let cached = CachedConfig {
            stamp: files.stamp(),
            last_good: files.read_config()?,
        };
        Ok(Self {
            files,
            cached: Mutex::new(cached),
        })
    }

    /// Returns an acceptor that offers this ALPN protocol. Each call looks at the files, which
    /// costs far less than the handshake that follows.
    pub(super) fn acceptor(&self, protocol: &[u8]) -> TlsAcceptor {
        let mut cached = self.cached.lock();
        let stamp = self.files.stamp();
        if stamp != cached.stamp {
            cached.stamp = stamp;
            match self.files.read_config() {
                Ok(rotated) => {
                    info!("using the new TLS files");
                    cached.last_good = rotated;
                }
                Err(error) => warn!("keeping the last good TLS files: {error}"),
            }
        }
        let mut config = cached.last_good.clone();
        config.alpn_protocols = vec![protocol.to_vec()];
        TlsAcceptor::from(Arc::new(config))
    }
}

impl TlsFiles {
    fn stamp(&self) -> Stamp {
        let mut paths = vec![self.certificate.clone(), self.key.clone()];
        if let Some(client_ca) = &self.client_ca {
            paths.push(client_ca.clone());
        }
        Stamp::of(&paths, |_| false)
    }

    fn read_config(&self) -> Result<ServerConfig, Error> {
        let provider = Arc::new(net::crypto_provider());
        let verifier = match &self.client_ca {
            None => WebPkiClientVerifier::no_client_auth(),
            Some(path) => client_verifier(path, &provider).map_err(|cause| Error::ClientCa {
                path: path.clone(),
                cause,
            })?,
        };
        let chain = pem::certificates(&self.certificate).map_err(|cause| Error::Certificate {
            path: self.certificate.clone(),
            cause: cause.into(),
        })?;
        let key = pem::key(&self.key).map_err(|cause| self.key_error(cause))?;
        ServerConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .expect("ring has the default versions")
            .with_client_cert_verifier(verifier)
            .with_single_cert(chain, key)
            .map_err(|cause| self.key_error(cause))
    }

    fn key_error(&self, cause: impl Into<BoxError>) -> Error {
        Error::Key {
            path: self.key.clone(),
            cause: cause.into(),
        }
    }
}

fn client_verifier(
    authorities: &Path,
    provider: &Arc<CryptoProvider>,
) -> Result<Arc<dyn ClientCertVerifier>, BoxError> {
    let mut roots = RootCertStore::empty();
    for certificate in pem::certificates(authorities)? {
        roots.add(certificate)?;
    }
    let builder = WebPkiClientVerifier::builder_with_provider(roots.into(), Arc::clone(provider));
    Ok(builder.build()?)
}
