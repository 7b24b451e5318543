//! Verifies, with no request, Rekor's promise that it has logged a signature.

use super::flaw::Flaw;
use super::parse::proof::Proof;
use super::parse::signature::Attachment;
use super::sigstore::Key;
use crate::oci::sha256_digest;

const PROOF_ANNOTATION: &str = "dev.sigstore.cosign/bundle";

/// Checks that one of the logs has recorded this very payload, signature and signer.
pub fn verify(attachment: &Attachment, signer: &Key, logs: &[Key]) -> Result<(), Flaw> {
    let json = attachment
        .annotations
        .get(PROOF_ANNOTATION)
        .ok_or(Flaw::NoProof)?;
    let proof = Proof::parse(json.as_bytes()).map_err(Flaw::malformed)?;
    let message = proof.signed_message().map_err(Flaw::malformed)?;
    if !logs
        .iter()
        .any(|log| log.has_signed(&message, &proof.signed_entry_timestamp.0))
    {
        return Err(Flaw::OtherLog);
    }

    let record = proof.record().map_err(Flaw::malformed)?;
    let recorded_keys = Key::parse_all(&record.public_key_pem).unwrap_or_default();
    let is_same = recorded_keys.iter().eq([signer])
        && record.signature == attachment.signature().map_err(Flaw::malformed)?
        && record.payload_digest == sha256_digest(&attachment.payload);
    is_same.then_some(()).ok_or(Flaw::OtherProof)
}
