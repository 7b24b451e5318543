//! Decides whether to accept a server's certificate.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{
    WantsClientCert, verify_server_cert_signed_by_trust_anchor, verify_server_name,
};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{
    CertificateError, ClientConfig, ConfigBuilder, DigitallySignedStruct, RootCertStore,
    SignatureScheme,
};

use super::p521;
use crate::oci::net::crypto_provider;

/// Which certificates of a server to accept.
#[derive(Debug)]
pub enum Trusted {
    /// These are accepted, and so is whatever they have signed.
    Authorities(Vec<CertificateDer<'static>>),
    /// The server must still hold the key of the certificate that it shows.
    AnyCertificate,
}

/// Starts the configuration of a client, which then needs to be told its own certificate.
pub fn config_builder(
    trusted: Trusted,
) -> Result<ConfigBuilder<ClientConfig, WantsClientCert>, rustls::Error> {
    let mut roots = RootCertStore::empty();
    if let Trusted::Authorities(authorities) = &trusted {
        roots.add_parsable_certificates(authorities.iter().cloned());
    }
    let verifier = Verifier {
        trusted,
        roots,
        algorithms: p521::with_the_usual_algorithms(),
    };
    let builder = ClientConfig::builder_with_provider(crypto_provider().into())
        .with_safe_default_protocol_versions()?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(verifier));
    Ok(builder)
}

#[derive(Debug)]
struct Verifier {
    trusted: Trusted,
    roots: RootCertStore,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        server_name: &ServerName<'_>,
        _ocsp_response: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let Trusted::Authorities(authorities) = &self.trusted else {
            return Ok(ServerCertVerified::assertion());
        };
        let parsed = ParsedCertificate::try_from(certificate)?;
        let chain = verify_server_cert_signed_by_trust_anchor(
            &parsed,
            &self.roots,
            intermediates,
            now,
            self.algorithms.all,
        );
        match chain {
            // `openssl req -x509` marks a self-signed certificate as an authority's. webpki has
            // checked its dates by the time that it objects to that.
            Err(error) if is_about_authority_as_server(&error) => {
                if !authorities.contains(certificate) {
                    return Err(CertificateError::UnknownIssuer.into());
                }
            }
            outcome => outcome?,
        }
        verify_server_name(&parsed, server_name)?;
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

fn is_about_authority_as_server(error: &rustls::Error) -> bool {
    let rustls::Error::InvalidCertificate(CertificateError::Other(other)) = error else {
        return false;
    };
    matches!(
        other.0.downcast_ref(),
        Some(webpki::Error::CaUsedAsEndEntity)
    )
}

#[cfg(test)]
mod tests {
    use rcgen::{BasicConstraints, CertificateParams, IsCa, KeyPair, date_time_ymd};

    use super::*;

    fn self_signed_authority(last_year: i32) -> CertificateDer<'static> {
        let mut params = CertificateParams::new(["registry.example".to_owned()]).unwrap();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.not_after = date_time_ymd(last_year, 1, 1);
        let key = KeyPair::generate().unwrap();
        params.self_signed(&key).unwrap().der().clone()
    }

    fn accepts(trusted: &CertificateDer<'static>, shown: &CertificateDer<'_>, name: &str) -> bool {
        let mut roots = RootCertStore::empty();
        roots.add(trusted.clone()).unwrap();
        let verifier = Verifier {
            trusted: Trusted::Authorities(vec![trusted.clone()]),
            roots,
            algorithms: p521::with_the_usual_algorithms(),
        };
        let name = name.try_into().unwrap();
        let outcome = verifier.verify_server_cert(shown, &[], &name, &[], UnixTime::now());
        outcome.is_ok()
    }

    #[test]
    fn a_trusted_authority_may_be_the_server_under_its_own_name_and_dates() {
        let current = self_signed_authority(2999);
        assert!(accepts(&current, &current, "registry.example"));
        assert!(!accepts(&current, &current, "other.example"));

        let lookalike = self_signed_authority(2999);
        assert!(!accepts(&current, &lookalike, "registry.example"));

        let expired = self_signed_authority(2001);
        assert!(!accepts(&expired, &expired, "registry.example"));
    }
}
