//! The probe's side of a TLS handshake.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::pki_types::ServerName;
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::error::Error;
use crate::oci::pem;
use crate::oci::tls::{Trusted, config_builder};

pub struct TlsSettings {
    pub trust: Trust,
    /// The server's certificate must have this name, which is by default the host.
    pub server_name: Option<String>,
    pub identity: Option<ClientIdentity>,
}

/// Which certificates of a server to accept.
pub enum Trust {
    SystemAuthorities,
    /// Only the authorities in this PEM file are trusted.
    Authorities(PathBuf),
    AnyCertificate,
}

/// The PEM files of the certificate that the probe shows.
pub struct ClientIdentity {
    pub certificate: PathBuf,
    pub key: PathBuf,
}

pub(super) struct TlsClient {
    connector: TlsConnector,
    server_name: ServerName<'static>,
}

impl TlsClient {
    pub fn new(settings: &TlsSettings, host: &str) -> Result<Self, Error> {
        let builder = config_builder(read_trusted(&settings.trust)?).map_err(Error::TlsSetup)?;
        let mut config = match &settings.identity {
            None => builder.with_no_client_auth(),
            Some(identity) => {
                let key = read_pem(&identity.key, pem::key)?;
                let chain = read_pem(&identity.certificate, pem::certificates)?;
                let config = builder.with_client_auth_cert(chain, key);
                config.map_err(Error::TlsSetup)?
            }
        };
        config.alpn_protocols = vec![b"h2".to_vec()];
        let server_name = settings.server_name.as_deref().unwrap_or(host).to_owned();
        Ok(Self {
            connector: Arc::new(config).into(),
            server_name: server_name.try_into().map_err(Error::ServerName)?,
        })
    }

    pub async fn handshake(&self, stream: TcpStream) -> io::Result<TlsStream<TcpStream>> {
        let server_name = self.server_name.clone();
        self.connector.connect(server_name, stream).await
    }
}

fn read_trusted(trust: &Trust) -> Result<Trusted, Error> {
    let authorities = match trust {
        Trust::SystemAuthorities => rustls_native_certs::load_native_certs().certs,
        Trust::Authorities(file) => read_pem(file, pem::certificates)?,
        Trust::AnyCertificate => return Ok(Trusted::AnyCertificate),
    };
    Ok(Trusted::Authorities(authorities))
}

fn read_pem<T>(path: &Path, read: fn(&Path) -> Result<T, pem::Error>) -> Result<T, Error> {
    read(path).map_err(|cause| Error::PemFile {
        path: path.to_owned(),
        cause,
    })
}
