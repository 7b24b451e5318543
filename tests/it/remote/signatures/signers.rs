//! Signatures that skopeo, cosign and gpg made, in a real registry.

use serde_json::json;

use super::fixtures::{POLICY, digest_of, pull};
use super::tools::{Publisher, lookaside_path};
use crate::remote::fixtures::package_names;
use crate::remote::images::Image;
use crate::support::Outcome;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Signer {
    Skopeo,
    Cosign2,
    Cosign3,
    Gpg,
}

/// An image, and the repository that holds it.
type Pushed<'a> = (&'a Image, &'a str);

impl Signer {
    /// Makes a key, whose public half is the file `NAME.pub`.
    fn generate(self, publisher: &Publisher, name: &str) {
        let cosign = format!("generate-key-pair --output-key-prefix {name}");
        match self {
            Self::Skopeo => publisher.run(
                "SKOPEO",
                &format!(
                    "generate-sigstore-key --output-prefix {name} --passphrase-file passphrase"
                ),
            ),
            Self::Cosign2 => publisher.run("COSIGN2", &cosign),
            Self::Cosign3 => publisher.run("COSIGN3", &cosign),
            Self::Gpg => {
                publisher.gpg(&format!("--quick-generate-key {name}@example.com rsa2048"));
                publisher.gpg(&format!("--output {name}.pub --export {name}@example.com"))
            }
        };
    }

    fn sign(self, publisher: &Publisher, key: &str, (image, repository): Pushed<'_>) {
        let pinned = format!("{}@{}", publisher.image(repository), digest_of(image));
        let cosign = format!("sign --key {key}.key --tlog-upload=false {pinned}");
        match self {
            Self::Skopeo => {
                let flags = format!(
                    "--sign-by-sigstore-private-key {key}.private --sign-passphrase-file passphrase"
                );
                publisher.push(image, repository, &flags);
            }
            Self::Cosign2 => drop(publisher.run("COSIGN2", &cosign)),
            Self::Cosign3 => {
                drop(publisher.run("COSIGN3", &format!("{cosign} --use-signing-config=false")))
            }
            Self::Gpg => publisher.gpg_sign(
                image,
                repository,
                &format!("--local-user {key}@example.com --sign"),
            ),
        }
    }

    /// Puts the signatures of one image where those of another belong, as anyone who may push can.
    fn transplant(self, publisher: &Publisher, from: Pushed<'_>, to: Pushed<'_>) {
        let tag = |(image, repository): Pushed<'_>| {
            format!("{repository}:{}", digest_of(image).replace(':', "-"))
        };
        match self {
            Self::Skopeo | Self::Cosign2 => {
                publisher.copy(&(tag(from) + ".sig"), &(tag(to) + ".sig"))
            }
            Self::Cosign3 => publisher.copy(&tag(from), &tag(to)),
            Self::Gpg => {
                let home = &publisher.user.home;
                let signature = std::fs::read(home.join(&lookaside_path(from.0, from.1))).unwrap();
                home.write(&lookaside_path(to.0, to.1), signature);
            }
        }
    }

    /// Reads an image that the key `trusted` must have signed, in each way that can ask for that.
    fn verify(self, publisher: &Publisher, repository: &str) -> Vec<Outcome> {
        let user = &publisher.user;
        let image = publisher.image(repository);
        let by_flag = || {
            user.home.write(
                POLICY,
                r#"{"default": [{"type": "insecureAcceptAnything"}]}"#,
            );
            pull(user, &[&image, "--verify-key=trusted.pub"])
        };
        let by_policy = |identity: &str| {
            let requirement = json!({"type": "sigstoreSigned", "keyPath": "trusted.pub", "signedIdentity": {"type": identity}});
            user.home
                .write(POLICY, json!({"default": [requirement]}).to_string());
            pull(user, &[&image])
        };
        match self {
            Self::Skopeo => vec![by_flag(), by_policy("matchExact")],
            Self::Cosign2 => vec![by_flag(), by_policy("matchRepository")],
            Self::Cosign3 => vec![by_flag()],
            Self::Gpg => {
                publisher.require_openpgp("trusted.pub");
                vec![pull(user, &[&image])]
            }
        }
    }
}

fn only_the_right_signature_counts(signer: Signer) {
    let publisher = Publisher::new();
    signer.generate(&publisher, "trusted");
    signer.generate(&publisher, "stranger");
    let [good, other] = [Image::of("a"), Image::of("b")];
    let [home, elsewhere] =
        ["home", "elsewhere"].map(|name| format!("{signer:?}/{name}").to_lowercase());
    let accepts = |repository: &str| {
        for outcome in signer.verify(&publisher, repository) {
            assert_eq!(package_names(outcome), "a");
        }
    };
    let refuses = |repository: &str, found: &str| {
        for outcome in signer.verify(&publisher, repository) {
            outcome.fails_with(&[&publisher.image(repository), found]);
        }
    };

    publisher.push(&good, &home, "");
    refuses(&home, "found none");
    signer.sign(&publisher, "stranger", (&good, &home));
    refuses(&home, "found a signature that no trusted key made");
    signer.sign(&publisher, "trusted", (&good, &home));
    accepts(&home);

    publisher.push(&good, &elsewhere, "");
    refuses(&elsewhere, "found none");
    signer.transplant(&publisher, (&good, &home), (&good, &elsewhere));
    if signer == Signer::Cosign3 {
        // A bundle names no repository, so it vouches for its image wherever both are copied.
        accepts(&elsewhere);
    } else {
        refuses(&elsewhere, "a signature for another name");
    }

    publisher.push(&other, &home, "");
    signer.transplant(&publisher, (&good, &home), (&other, &home));
    refuses(&home, "a signature of another image");
}

#[test]
#[ignore = "needs docker-registry and skopeo"]
fn only_the_right_signature_by_skopeo_counts() {
    only_the_right_signature_counts(Signer::Skopeo);
}

#[test]
#[ignore = "needs docker-registry and cosign 2"]
fn only_the_right_signature_by_cosign_2_counts() {
    only_the_right_signature_counts(Signer::Cosign2);
}

#[test]
#[ignore = "needs docker-registry and cosign 3"]
fn only_the_right_signature_by_cosign_3_counts() {
    only_the_right_signature_counts(Signer::Cosign3);
}

#[test]
#[ignore = "needs docker-registry and gpg"]
fn only_the_right_signature_by_gpg_counts() {
    only_the_right_signature_counts(Signer::Gpg);
}
