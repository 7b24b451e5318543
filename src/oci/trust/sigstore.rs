//! Verifies the two forms of signature that a sigstore key makes.

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{SignatureVerificationAlgorithm, SubjectPublicKeyInfoDer};
use webpki::RawPublicKeyEntity;

use super::error::KeyError;
use super::flaw::Flaw;
use super::parse::claim::Claim;
use super::parse::signature::{Attachment, Envelope};
use crate::format::utf8;

/// Podman hashes with SHA-256 whatever the key, and cosign 3 takes SHA-384 for a P-384 key.
static ALGORITHMS: [&dyn SignatureVerificationAlgorithm; 5] = [
    webpki::ring::ECDSA_P256_SHA256,
    webpki::ring::ECDSA_P384_SHA256,
    webpki::ring::ECDSA_P384_SHA384,
    webpki::ring::RSA_PKCS1_2048_8192_SHA256,
    webpki::ring::ED25519,
];

/// A public key of a kind that can be used.
#[derive(PartialEq)]
pub struct Key(SubjectPublicKeyInfoDer<'static>);

impl Key {
    /// Parses the public keys of a PEM file, of which there must be at least one.
    pub fn parse_all(pem: &[u8]) -> Result<Vec<Self>, KeyError> {
        let keys: Result<Vec<_>, _> = SubjectPublicKeyInfoDer::pem_reader_iter(utf8(pem))
            .map(|key| key.map(Self))
            .collect();
        match keys {
            Ok(keys) if !keys.iter().all(Self::is_supported) => Err(KeyError::Algorithm),
            Ok(keys) if !keys.is_empty() => Ok(keys),
            _ => Err(KeyError::NotPem),
        }
    }

    pub fn has_signed(&self, message: &[u8], signature: &[u8]) -> bool {
        self.outcomes(message, signature)
            .any(|outcome| outcome.is_ok())
    }

    /// Only an algorithm that fits the key gets as far as to find a signature wrong.
    fn is_supported(&self) -> bool {
        self.outcomes(b"", b"")
            .any(|outcome| outcome == Err(webpki::Error::InvalidSignatureForPublicKey))
    }

    fn outcomes(
        &self,
        message: &[u8],
        signature: &[u8],
    ) -> impl Iterator<Item = Result<(), webpki::Error>> {
        ALGORITHMS.iter().map(move |algorithm| {
            RawPublicKeyEntity::try_from(&self.0)?.verify_signature(*algorithm, message, signature)
        })
    }
}

/// Returns the key that signed the payload of an attachment.
pub fn signer<'a>(attachment: &Attachment, keys: &'a [Key]) -> Result<&'a Key, Flaw> {
    let signature = attachment.signature().map_err(Flaw::malformed)?;
    let signer = keys
        .iter()
        .find(|key| key.has_signed(&attachment.payload, &signature));
    signer.ok_or(Flaw::OtherKey)
}

/// Returns what a Sigstore bundle claims, if one of the keys signed it.
pub fn verify_bundle(json: &[u8], keys: &[Key]) -> Result<Claim, Flaw> {
    let envelope = Envelope::from_bundle(json).map_err(Flaw::malformed)?;
    let message = envelope.signed_message();
    if !keys
        .iter()
        .any(|key| key.has_signed(&message, &envelope.signature))
    {
        return Err(Flaw::OtherKey);
    }
    Claim::from_statement(&envelope.statement).map_err(Flaw::malformed)
}
