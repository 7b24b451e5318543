//! The probe's side of a TLS handshake.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::WantsClientCert;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, ConfigBuilder, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use super::error::Error;
use crate::oci::net::crypto_provider;
use crate::oci::pem;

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
        let builder = builder_that_trusts(&settings.trust)?;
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

fn builder_that_trusts(
    trust: &Trust,
) -> Result<ConfigBuilder<ClientConfig, WantsClientCert>, Error> {
    let builder = ClientConfig::builder_with_provider(crypto_provider().into())
        .with_safe_default_protocol_versions()
        .map_err(Error::TlsSetup)?;
    let authorities = match trust {
        Trust::SystemAuthorities => rustls_native_certs::load_native_certs().certs,
        Trust::Authorities(file) => read_pem(file, pem::certificates)?,
        Trust::AnyCertificate => {
            let algorithms = builder.crypto_provider().signature_verification_algorithms;
            let verifier = Arc::new(AnyCertificate(algorithms));
            return Ok(builder
                .dangerous()
                .with_custom_certificate_verifier(verifier));
        }
    };
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(authorities);
    Ok(builder.with_root_certificates(roots))
}

fn read_pem<T>(path: &Path, read: fn(&Path) -> Result<T, pem::Error>) -> Result<T, Error> {
    read(path).map_err(|cause| Error::PemFile {
        path: path.to_owned(),
        cause,
    })
}

/// This verifier still checks that the server holds the key of the certificate that it shows.
#[derive(Debug)]
struct AnyCertificate(WebPkiSupportedAlgorithms);

impl ServerCertVerifier for AnyCertificate {
    fn verify_server_cert(
        &self,
        _: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.0)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.0)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.0.supported_schemes()
    }
}
