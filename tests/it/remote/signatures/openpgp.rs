//! What containers-signature(5) asks of an OpenPGP message and of its key, with both made by gpg.

use serde_json::json;

use super::fixtures::{POLICY, base64, digest_of, pull};
use super::tools::{Publisher, lookaside_path};
use crate::remote::images::Image;
use crate::remote::mock::{Mock, Reply};
use crate::support::Outcome;

const IN_2020: &str = "--faked-system-time 20200101T000000!";
const IN_2021: &str = "--faked-system-time 20210101T000000!";

/// An image in a repository of its own, and a key from 2020 that the policy asks for.
struct Case {
    publisher: Publisher,
    image: Image,
    repository: &'static str,
    fingerprint: String,
}

impl Case {
    /// `key` holds gpg's words for the key's algorithm, usage and lifetime.
    fn new(repository: &'static str, key: &str) -> Self {
        let publisher = Publisher::new();
        let image = Image::of("a");
        publisher.push(&image, repository, "");
        publisher.require_openpgp("keys.asc");
        publisher.gpg(&format!(
            "{IN_2020} --quick-generate-key a@example.com {key}"
        ));
        let listing = publisher.gpg("--with-colons --list-keys");
        let line = listing.lines().find_map(|line| line.strip_prefix("fpr"));
        let fingerprint = line.unwrap().trim_matches(':').to_owned();
        let case = Self {
            publisher,
            image,
            repository,
            fingerprint,
        };
        case.trust(&case.export());
        case
    }

    fn export(&self) -> String {
        self.publisher.gpg("--armor --export a@example.com")
    }

    fn trust(&self, keys: &str) {
        self.publisher.user.home.write("keys.asc", keys);
    }

    /// Signs the image in 2021, and reads it today.
    fn sign_and_pull(&self, flags: &str) -> Outcome {
        let flags = format!("{IN_2021} --local-user a@example.com {flags}");
        self.publisher
            .gpg_sign(&self.image, self.repository, &flags);
        self.pull()
    }

    fn pull(&self) -> Outcome {
        pull(
            &self.publisher.user,
            &[&self.publisher.image(self.repository)],
        )
    }
}

#[test]
#[ignore = "needs docker-registry and gpg"]
fn a_message_must_have_one_strong_signature_that_is_in_force() {
    let case = Case::new("openpgp/messages", "rsa2048 sign never");
    case.publisher.gpg(&format!(
        "{IN_2020} --quick-generate-key b@example.com ed25519 sign never"
    ));
    for compression in ["none", "zip", "zlib"] {
        case.sign_and_pull(&format!("--sign --compress-algo {compression}"))
            .succeeds();
    }
    for (flags, found) in [
        ("--store", "with one signature"),
        ("--detach-sign", "with one signature"),
        ("--clearsign", "not an OpenPGP message"),
        ("--local-user b@example.com --sign", "with one signature"),
        ("--digest-algo SHA1 --sign", "weaker than SHA-2"),
        (
            "--default-sig-expire 1d --sign",
            "a signature that has expired",
        ),
    ] {
        case.sign_and_pull(flags).fails_with(&[found]);
    }
}

#[test]
#[ignore = "needs docker-registry and gpg"]
fn a_key_that_has_expired_counts_once_it_is_extended() {
    let case = Case::new("openpgp/expiry", "ed25519 sign 2y");
    case.sign_and_pull("--sign")
        .fails_with(&["whose key has expired"]);
    case.publisher
        .gpg(&format!("--quick-set-expire {} never", case.fingerprint));
    case.trust(&case.export());
    case.pull().succeeds();
}

#[test]
#[ignore = "needs docker-registry and gpg"]
fn a_subkey_signs_until_it_is_revoked() {
    let case = Case::new("openpgp/subkey", "ed25519 cert never");
    let Case {
        publisher,
        fingerprint,
        ..
    } = &case;
    publisher.gpg(&format!(
        "{IN_2020} --quick-add-key {fingerprint} nistp256/ecdsa sign never"
    ));
    case.trust(&format!("\u{feff}The release key\n\n{}", case.export()).replace('\n', "\r\n"));
    case.sign_and_pull("--sign").succeeds();

    publisher
        .user
        .home
        .write("answers", "key 1\nrevkey\ny\n0\n\ny\nsave\n");
    publisher.gpg(&format!(
        "--no-tty --command-file answers --edit-key {fingerprint}"
    ));
    case.trust(&case.export());
    case.pull().fails_with(&["whose key is revoked"]);
}

#[test]
#[ignore = "needs docker-registry and gpg"]
fn an_old_copy_of_a_key_does_not_hide_its_revocation() {
    let case = Case::new("openpgp/revocation", "ed25519 sign never");
    let home = &case.publisher.user.home;
    let in_force = case.export();
    case.sign_and_pull("--sign").succeeds();

    // gpg guards its ready-made revocation with a colon.
    let path = home.join(&format!(".gnupg/openpgp-revocs.d/{}.rev", case.fingerprint));
    let revocation = std::fs::read_to_string(path)
        .unwrap()
        .replace(":-----BEGIN", "-----BEGIN");
    case.trust(&format!("{in_force}{revocation}"));
    case.pull()
        .fails_with(&["keys.asc", "not what `gpg --export` writes"]);

    home.write("revocation.asc", revocation);
    case.publisher.gpg("--import revocation.asc");
    case.trust(&format!("{in_force}{}", case.export()));
    case.pull().fails_with(&["whose key is revoked"]);
}

#[test]
#[ignore = "needs docker-registry and gpg"]
fn a_keyring_may_hold_gpgs_notes_on_trust() {
    let case = Case::new("openpgp/keyring", "ed25519 sign never");
    case.publisher
        .gpg("--export-options backup --output keyring.gpg --export");
    assert!(
        case.publisher
            .gpg("--list-packets keyring.gpg")
            .contains(":trust packet:")
    );
    case.publisher.require_openpgp("keyring.gpg");
    case.sign_and_pull("--sign").succeeds();
}

#[test]
#[ignore = "needs docker-registry and gpg"]
fn a_copy_in_openshifts_registry_is_verified_under_its_original_name() {
    let case = Case::new("openpgp/copied", "ed25519 sign never");
    case.sign_and_pull("--sign").succeeds();
    let user = &case.publisher.user;
    let message = std::fs::read(
        user.home
            .join(&lookaside_path(&case.image, case.repository)),
    )
    .unwrap();
    let list = json!({"signatures": [{"type": "atomic", "content": base64(message)}]});
    let list_path = format!(
        "/extensions/v2/copied/signatures/{}",
        digest_of(&case.image)
    );
    let image = case.image.clone();
    let openshift = Mock::start(move |request| {
        if request.path == list_path {
            return Reply::new(200, list.to_string());
        }
        image
            .answer(request)
            .with("x-registry-supports-signatures", "1")
    });
    let copy = format!("{}/copied:v1", openshift.address);
    pull(user, &[&copy]).fails_with(&["a signature for another name"]);

    let original = case.publisher.image(case.repository);
    let identity = json!({
        "type": "remapIdentity",
        "prefix": openshift.address.to_string(),
        "signedPrefix": original.trim_end_matches("/copied:v1"),
    });
    let requirement = json!({"type": "signedBy", "keyType": "GPGKeys", "keyPath": "keys.asc", "signedIdentity": identity});
    user.home
        .write(POLICY, json!({"default": [requirement]}).to_string());
    pull(user, &[&copy]).succeeds();
}
