//! TLS from PEM files, which are read again when they rotate.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use rustls::server::WebPkiClientVerifier;
use rustls::{RootCertStore, ServerConfig};
use tokio_rustls::TlsAcceptor;
use tracing::{info, warn};

use crate::source::pem;
use crate::source::watch::Stamp;

#[derive(Clone, Debug)]
pub struct TlsFiles {
    pub certificate: PathBuf,
    pub key: PathBuf,
    /// If set, every client must show a certificate that one of these signed.
    pub client_ca: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot use {} as {role}: {cause}", .path.display())]
pub struct Error {
    path: PathBuf,
    role: &'static str,
    cause: String,
}

pub struct Tls {
    files: TlsFiles,
    /// The files as last seen, and the last configuration that they gave.
    state: Mutex<(Stamp, ServerConfig)>,
}

impl Tls {
    pub fn load(files: TlsFiles) -> Result<Self, Error> {
        Ok(Self {
            state: Mutex::new((files.stamp(), files.config()?)),
            files,
        })
    }

    /// Looks at the files on each call, which costs far less than the handshake that follows.
    pub(super) fn acceptor(&self, protocol: &[u8]) -> TlsAcceptor {
        let (seen, config) = &mut *self.state.lock().unwrap_or_else(PoisonError::into_inner);
        if std::mem::replace(seen, self.files.stamp()) != *seen {
            match self.files.config() {
                Ok(rotated) => {
                    info!("using the new TLS files");
                    *config = rotated;
                }
                Err(error) => warn!("keeping the last good TLS files: {error}"),
            }
        }
        let mut config = config.clone();
        config.alpn_protocols = vec![protocol.to_vec()];
        Arc::new(config).into()
    }
}

impl TlsFiles {
    fn stamp(&self) -> Stamp {
        let paths: Vec<PathBuf> = [&self.certificate, &self.key]
            .into_iter()
            .chain(&self.client_ca)
            .cloned()
            .collect();
        Stamp::of(&paths, |_| false)
    }

    fn config(&self) -> Result<ServerConfig, Error> {
        #[allow(
            deprecated,
            reason = "ring has no post-quantum key exchange, but it links statically with no fuss"
        )]
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let builder = ServerConfig::builder_with_provider(Arc::clone(&provider))
            .with_safe_default_protocol_versions()
            .expect("ring has the default versions");
        let builder = match &self.client_ca {
            None => builder.with_no_client_auth(),
            Some(path) => {
                builder.with_client_cert_verifier(about(path, "the clients' CA", || {
                    let mut roots = RootCertStore::empty();
                    pem::certificates(path)?
                        .into_iter()
                        .try_for_each(|certificate| roots.add(certificate))?;
                    Ok(
                        WebPkiClientVerifier::builder_with_provider(roots.into(), provider)
                            .build()?,
                    )
                })?)
            }
        };
        let chain = about(&self.certificate, "the TLS certificate", || {
            Ok(pem::certificates(&self.certificate)?)
        })?;
        about(&self.key, "the certificate's key", || {
            Ok(builder.with_single_cert(chain, pem::key(&self.key)?)?)
        })
    }
}

type Cause = Box<dyn std::error::Error>;

fn about<T>(
    path: &Path,
    role: &'static str,
    read: impl FnOnce() -> Result<T, Cause>,
) -> Result<T, Error> {
    read().map_err(|cause| Error {
        path: path.to_owned(),
        role,
        cause: cause.to_string(),
    })
}
