//! The base image of a push is held to the policy, for each of its platforms.

use serde_json::json;

use super::fixtures::{Key, Registry, SIGN_PREDICATE, user_requiring};
use crate::remote::fixtures::{User, catalog};
use crate::remote::images::{Image, layout};
use crate::remote::push::base::two_platforms;
use crate::support::Outcome;

fn push(user: &User, flags: &[&str]) -> Outcome {
    user.home.write("a.json", catalog("a"));
    user.run(&[&["push", "a.json", "--to=oci:image", "--use-http"], flags].concat())
}

#[test]
fn a_rejected_base_is_not_read() {
    let user = user_requiring(json!([{"type": "reject"}]));
    let registry = Registry::holding(&two_platforms());
    let folder = layout(&[("v1", &two_platforms())]);
    for base in [&registry.image(), folder.arg()] {
        push(&user, &["--base", base]).fails_with(&["cannot build on", "rejects it"]);
    }
    assert_eq!(registry.mock.requests().len(), 0);
    assert!(!user.home.join("image").exists());
}

#[test]
fn a_signature_must_cover_every_platform_of_the_base() {
    let user = User::new();
    let key = Key::new();
    user.home.write("key.pub", key.pem());
    let index = two_platforms();
    let registry = Registry::holding(&index);
    let flags = ["--base", &registry.image(), "--verify-key=key.pub"];

    // Its layer, its configuration and its manifest come first.
    let first_platform = Image {
        blobs: index.blobs[..3].to_vec(),
    };
    registry.refer(
        &first_platform,
        &key.bundle(&first_platform, SIGN_PREDICATE),
    );
    push(&user, &flags).fails_with(&["cannot build on", "--verify-key"]);
    assert_eq!(registry.mock.count("GET", &index.layer()), 0);

    registry.refer(&index, &key.bundle(&index, SIGN_PREDICATE));
    push(&user, &flags).succeeds();
}
