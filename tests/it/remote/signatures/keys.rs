//! Signatures by sigstore keys: attachments, bundles and Rekor's proofs.

use serde_json::json;

use super::fixtures::{
    Key, Registry, SIGN_PREDICATE, base64, digest_of, pull, set_storage, user_requiring,
};
use crate::remote::fixtures::{User, package_names};
use crate::remote::images::Image;
use crate::support::Outcome;

/// Reads the registry's image, which this key must have signed.
fn verify(key: &Key, registry: &Registry) -> Outcome {
    let user = User::new();
    user.home.write("key.pub", key.pem());
    pull(&user, &[&registry.image(), "--verify-key=key.pub"])
}

#[test]
fn a_refusal_names_the_image_and_the_rule_and_fetches_no_blob() {
    let image = Image::of("a");
    let registry = Registry::holding(&image);
    verify(&Key::new(), &registry).fails_with(&[
        &registry.image(),
        "--verify-key",
        &digest_of(&image),
        "found none",
    ]);
    assert_eq!(registry.mock.count("GET", "/blobs/"), 0);
}

#[test]
fn any_of_the_keys_and_any_of_the_signatures_will_do() {
    let user = User::new();
    let [old, new, stranger] = [Key::new(), Key::new(), Key::new()];
    user.home
        .write("old.pub", old.pem())
        .write("new.pub", new.pem());
    let image = Image::of("a");
    let registry = Registry::holding(&image);
    let [good, foreign] =
        [&new, &stranger].map(|key| key.attachment(&image, &registry.repository()));
    let mut huge = foreign.clone();
    huge.payload = " ".repeat(2 << 20);
    registry.attach(&image, &[foreign.clone(), good, foreign, huge]);
    pull(&user, &[&registry.image(), "--verify-key=old.pub"])
        .fails_with(&["no trusted key", "of over 1048576 bytes"]);
    let both = pull(
        &user,
        &[
            &registry.image(),
            "--verify-key=old.pub",
            "--verify-key=new.pub",
        ],
    );
    assert_eq!(package_names(both), "a");
}

#[test]
fn a_key_may_be_p384_or_ed25519() {
    let image = Image::of("a");
    let registry = Registry::holding(&image);
    for algorithm in [&rcgen::PKCS_ECDSA_P384_SHA384, &rcgen::PKCS_ED25519] {
        let key = Key::of_kind(algorithm);
        registry.attach(&image, &[key.attachment(&image, &registry.repository())]);
        verify(&key, &registry).succeeds();
        verify(&Key::of_kind(algorithm), &registry).fails_with(&["no trusted key"]);
    }
}

#[test]
fn a_payload_that_was_changed_after_signing_is_refused() {
    let key = Key::new();
    let [signed, pushed] = [Image::of("a"), Image::of("b")];
    let registry = Registry::holding(&pushed);
    let mut attachment = key.attachment(&signed, &registry.repository());
    attachment.payload = attachment
        .payload
        .replace(&digest_of(&signed), &digest_of(&pushed));
    registry.attach(&pushed, &[attachment]);
    verify(&key, &registry).fails_with(&["no trusted key"]);
}

#[test]
fn an_index_or_the_manifest_that_is_read_may_be_signed_but_no_sibling() {
    let key = Key::new();
    let [read, sibling] = [Image::of("a"), Image::of("b")];
    let index = Image::index(&[
        ("windows/amd64", sibling.clone()),
        ("linux/amd64", read.clone()),
    ]);
    let verify_with_signed = |signed: &Image| {
        let registry = Registry::holding(&index);
        registry.attach(signed, &[key.attachment(signed, &registry.repository())]);
        verify(&key, &registry)
    };
    assert_eq!(package_names(verify_with_signed(&index)), "a");
    assert_eq!(package_names(verify_with_signed(&read)), "a");
    verify_with_signed(&sibling).fails_with(&["found none"]);
}

#[test]
fn a_bundle_among_the_referrers_counts_unless_it_is_an_attestation() {
    let key = Key::new();
    let image = Image::of("a");
    let registry = Registry::holding(&image);
    registry.refer(&image, &key.bundle(&image, SIGN_PREDICATE));
    verify(&key, &registry).succeeds();
    registry.refer(&image, &key.bundle(&image, "https://spdx.dev/Document"));
    verify(&key, &registry).fails_with(&["https://spdx.dev/Document"]);
}

#[test]
fn a_policy_wants_the_tag_in_the_signature_unless_it_says_otherwise() {
    let key = Key::new();
    let image = Image::of("a");
    let registry = Registry::holding(&image);
    let pinned = format!("{}@{}", registry.repository(), digest_of(&image));
    let mut requirement = key.requirement();
    let strict = user_requiring(json!([requirement]));
    requirement["signedIdentity"] = json!({"type": "matchRepository"});
    let lax = user_requiring(json!([requirement]));
    for user in [&strict, &lax] {
        set_storage(user, &registry.host(), "use-sigstore-attachments: true");
    }

    registry.attach(
        &image,
        &[key.attachment(&image, &format!("{}:v0", registry.repository()))],
    );
    pull(&strict, &[&registry.image()]).fails_with(&["another name", "catalog:v0"]);
    pull(&strict, &[&pinned]).succeeds();
    registry.attach(&image, &[key.attachment(&image, &registry.repository())]);
    pull(&strict, &[&registry.image()]).fails_with(&["with no tag", "matchRepository"]);
    pull(&lax, &[&registry.image()]).succeeds();
}

#[test]
fn a_rekor_key_asks_for_that_logs_proof_of_that_very_signature() {
    let [key, log, stranger] = [Key::new(), Key::new(), Key::new()];
    let image = Image::of("a");
    let registry = Registry::holding(&image);
    let mut requirement = key.requirement();
    requirement["rekorPublicKeyData"] = base64(log.pem()).into();
    let user = user_requiring(json!([requirement]));
    set_storage(&user, &registry.host(), "use-sigstore-attachments: true");
    let attachment = key.attachment(&image, &registry.image());
    let pull_with = |proof: String| {
        let mut logged = attachment.clone();
        logged.annotations["dev.sigstore.cosign/bundle"] = proof.into();
        registry.attach(&image, &[logged]);
        pull(&user, &[&registry.image()])
    };

    registry.attach(&image, std::slice::from_ref(&attachment));
    pull(&user, &[&registry.image()]).fails_with(&["no proof from Rekor"]);
    pull_with(log.proof(&attachment, &key)).succeeds();
    pull_with(stranger.proof(&attachment, &key)).fails_with(&["no trusted Rekor log"]);
    // ECDSA signs the same payload differently each time.
    let signed_again = key.attachment(&image, &registry.image());
    let mut other_payload = attachment.clone();
    other_payload.payload.push(' ');
    for proof in [
        log.proof(&attachment, &stranger),
        log.proof(&signed_again, &key),
        log.proof(&other_payload, &key),
    ] {
        pull_with(proof).fails_with(&["proof of another signature"]);
    }
}

#[test]
fn a_key_that_cannot_be_used_is_named() {
    let user = User::new();
    let image = Registry::holding(&Image::of("a")).image();
    user.home.write(
        "private.key",
        rcgen::KeyPair::generate().unwrap().serialize_pem(),
    );
    pull(&user, &[&image, "--verify-key=private.key"])
        .fails_with(&["private.key", "no PEM public key"]);
    pull(&user, &[&image, "--verify-key=gone.pub"]).fails_with(&["gone.pub", "No such file"]);
}
