//! Any bytes as a policy, a file of `registries.d` or a part of a signature: no parser panics, and
//! what one accepts is what a second reader of the JSON finds there.

#![no_main]

use opshelf_fuzz::trust::claim::{Claim, OPENPGP_TYPE, SIGSTORE_TYPE};
use opshelf_fuzz::trust::policy::{Policy, Requirement};
use opshelf_fuzz::trust::proof::Proof;
use opshelf_fuzz::trust::registries_d;
use opshelf_fuzz::trust::signature::{Envelope, Signature};
use serde_json::Value;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(policy) = Policy::parse(bytes) {
        check_policy(&policy);
    }
    if let Ok(text) = str::from_utf8(bytes) {
        let _ = registries_d::File::parse(text);
    }
    for kind in [OPENPGP_TYPE, SIGSTORE_TYPE] {
        if let Ok(claim) = Claim::from_payload(bytes, kind) {
            let json: Value = serde_json::from_slice(bytes).expect("a payload is JSON");
            let critical = &json["critical"];
            assert_eq!(critical["type"], kind);
            assert_eq!(critical["image"]["docker-manifest-digest"], claim.digest);
            assert_eq!(
                critical["identity"]["docker-reference"].as_str(),
                claim.reference.as_deref()
            );
        }
    }
    let _ = Claim::from_statement(bytes);
    if let Ok(envelope) = Envelope::from_bundle(bytes) {
        assert!(envelope.signed_message().ends_with(&envelope.statement));
    }
    if let Ok(Signature::Attachment(attachment)) = Signature::from_lookaside(bytes) {
        let _ = attachment.signature();
    }
    if let Ok(proof) = Proof::parse(bytes) {
        proof.signed_message().expect("an entry can be written");
        let _ = proof.record();
    }
});

/// No list may be empty, since that would accept every image, and no demand may lack its keys.
fn check_policy(policy: &Policy) {
    let scoped = policy
        .transports
        .values()
        .flat_map(|scopes| scopes.values());
    for requirements in scoped.chain([&policy.default]) {
        assert!(!requirements.is_empty());
        for requirement in requirements {
            match requirement {
                Requirement::SignedBy(rule) => assert!(!rule.keys().is_empty()),
                Requirement::SigstoreSigned(rule) => {
                    assert_ne!(
                        rule.keys().is_empty(),
                        rule.fulcio.is_none() && rule.pki.is_none()
                    );
                }
                _ => {}
            }
        }
    }
}
