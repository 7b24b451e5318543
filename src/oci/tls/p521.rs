//! Signatures by P-521 keys, which ring cannot verify.

use std::sync::LazyLock;

use p521::FieldBytes;
use p521::ecdsa::signature::hazmat::PrehashVerifier;
use p521::ecdsa::{Signature, VerifyingKey};
use ring::digest::{self, SHA256, SHA384, SHA512};
use rustls::SignatureScheme;
use rustls::crypto::WebPkiSupportedAlgorithms;
use rustls::pki_types::{
    AlgorithmIdentifier, InvalidSignature, SignatureVerificationAlgorithm, alg_id,
};

use crate::oci::net::crypto_provider;

type Algorithms = [&'static dyn SignatureVerificationAlgorithm];

static WITH_SHA256: P521 = P521(&SHA256, alg_id::ECDSA_SHA256);
static WITH_SHA384: P521 = P521(&SHA384, alg_id::ECDSA_SHA384);
static WITH_SHA512: P521 = P521(&SHA512, alg_id::ECDSA_SHA512);
static FOR_CERTIFICATES: &Algorithms = &[&WITH_SHA256, &WITH_SHA384, &WITH_SHA512];
static FOR_HANDSHAKES: &Algorithms = &[&WITH_SHA512];

/// Returns ring's algorithms, and those of P-521 after them.
pub fn with_the_usual_algorithms() -> WebPkiSupportedAlgorithms {
    static ALGORITHMS: LazyLock<WebPkiSupportedAlgorithms> = LazyLock::new(|| {
        let usual = crypto_provider().signature_verification_algorithms;
        let scheme = (SignatureScheme::ECDSA_NISTP521_SHA512, FOR_HANDSHAKES);
        WebPkiSupportedAlgorithms {
            all: [usual.all, FOR_CERTIFICATES].concat().leak(),
            mapping: [usual.mapping, &[scheme]].concat().leak(),
        }
    });
    *ALGORITHMS
}

/// ECDSA on P-521 with one hash function, and the name that certificates give to that pair.
#[derive(Debug)]
struct P521(&'static digest::Algorithm, AlgorithmIdentifier);

impl SignatureVerificationAlgorithm for P521 {
    fn verify_signature(
        &self,
        public_key: &[u8],
        message: &[u8],
        signature: &[u8],
    ) -> Result<(), InvalidSignature> {
        let key = VerifyingKey::from_sec1_bytes(public_key).map_err(|_| InvalidSignature)?;
        let signature = Signature::from_der(signature).map_err(|_| InvalidSignature)?;
        // The crate refuses a hash as short as SHA-256's, and leading zeros keep its value.
        let hash = digest::digest(self.0, message);
        let mut padded = FieldBytes::default();
        let start = padded.len() - hash.as_ref().len();
        padded[start..].copy_from_slice(hash.as_ref());
        key.verify_prehash(&padded, &signature)
            .map_err(|_| InvalidSignature)
    }

    fn public_key_alg_id(&self) -> AlgorithmIdentifier {
        alg_id::ECDSA_P521
    }

    fn signature_alg_id(&self) -> AlgorithmIdentifier {
        self.1
    }
}
