//! The probe's TLS flags, and the client that they describe.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, ensure};
use clap::Args;
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{
    CryptoProvider, WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature,
};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio::net::TcpStream;
use tokio_rustls::TlsConnector;
use tokio_rustls::client::TlsStream;

use crate::source::pem;
use crate::source::remote::read_certificates;

#[derive(Args)]
pub struct Flags {
    /// Speak TLS
    #[arg(long = "tls")]
    pub is_on: bool,
    /// Accept any certificate
    #[arg(long)]
    tls_no_verify: bool,
    /// Trust these PEM authorities, and not the system's
    #[arg(long, value_name = "FILE")]
    tls_ca_cert: Option<PathBuf>,
    /// The name that the certificate must have [default: the host]
    #[arg(long, value_name = "NAME")]
    tls_server_name: Option<String>,
    /// Show this PEM certificate
    #[arg(long, value_name = "FILE", requires = "tls_client_key")]
    tls_client_cert: Option<PathBuf>,
    /// Its PEM key
    #[arg(long, value_name = "FILE", requires = "tls_client_cert")]
    tls_client_key: Option<PathBuf>,
}

pub struct Client {
    connector: TlsConnector,
    name: ServerName<'static>,
}

impl Client {
    pub async fn connect(&self, stream: TcpStream) -> io::Result<TlsStream<TcpStream>> {
        self.connector.connect(self.name.clone(), stream).await
    }
}

impl Flags {
    pub fn client(&self, host: &str) -> anyhow::Result<Option<Client>> {
        let verifies = self.tls_ca_cert.is_some() || self.tls_server_name.is_some();
        if !self.is_on {
            ensure!(
                !(verifies || self.tls_no_verify || self.tls_client_cert.is_some()),
                "the -tls-… flags need -tls"
            );
            return Ok(None);
        }
        ensure!(
            !(verifies && self.tls_no_verify),
            "-tls-no-verify excludes -tls-ca-cert and -tls-server-name"
        );

        let provider = CryptoProvider::get_default().context("TLS is not set up")?;
        let builder = ClientConfig::builder_with_provider(Arc::clone(provider))
            .with_safe_default_protocol_versions()?;
        let builder = if self.tls_no_verify {
            let verifier = AnyCertificate(provider.signature_verification_algorithms);
            builder
                .dangerous()
                .with_custom_certificate_verifier(Arc::new(verifier))
        } else {
            builder.with_root_certificates(roots(self.tls_ca_cert.as_deref())?)
        };
        let mut config = match self
            .tls_client_cert
            .as_ref()
            .zip(self.tls_client_key.as_ref())
        {
            None => builder.with_no_client_auth(),
            Some((certificate, key)) => {
                let key = pem::key(key).with_context(|| format!("cannot use {}", key.display()))?;
                builder.with_client_auth_cert(read_certificates(certificate)?, key)?
            }
        };
        config.alpn_protocols = vec![b"h2".to_vec()];
        let name = self
            .tls_server_name
            .as_deref()
            .unwrap_or(host)
            .to_owned()
            .try_into()?;
        Ok(Some(Client {
            connector: Arc::new(config).into(),
            name,
        }))
    }
}

fn roots(file: Option<&Path>) -> anyhow::Result<RootCertStore> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match file {
        Some(file) => read_certificates(file)?,
        None => rustls_native_certs::load_native_certs().certs,
    });
    Ok(roots)
}

/// Still checks that the server holds the key of the certificate that it shows.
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
