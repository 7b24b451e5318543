//! One demand for a signature, with its keys parsed, and whether a signature meets it.

use pgp::composed::SignedPublicKey;

use super::error::Error;
use super::flaw::Flaw;
use super::key_files::KeyFiles;
use super::parse::claim::{Claim, SIGSTORE_TYPE};
use super::parse::policy::{Identity, KeySource, KeyType, Requirement};
use super::parse::signature::{Attachment, Signature};
use super::sigstore::{self, Key};
use super::{identity, openpgp, rekor};
use crate::oci::FullReference;

/// An image meets a rule if one of its signatures does.
pub struct Rule<'a> {
    /// This is how a refusal names the rule.
    pub name: String,
    pub signers: Signers,
    identity: &'a Identity,
}

/// The keys whose signatures count.
pub enum Signers {
    /// The policy's `signedBy` names these.
    OpenPgp(Vec<SignedPublicKey>),
    /// The policy's `sigstoreSigned` names these. With no logs, no proof from Rekor is needed.
    Sigstore { keys: Vec<Key>, logs: Vec<Key> },
    /// `--verify-key` names these.
    Cosign(Vec<Key>),
}

impl<'a> Rule<'a> {
    /// Returns `None` if the requirement accepts every image, and an error if it can accept none.
    pub fn of_policy(
        requirement: &'a Requirement,
        name: &str,
        files: &KeyFiles,
    ) -> Result<Option<Self>, Error> {
        let rule = name.to_owned();
        let uncheckable = |what| {
            Err(Error::Uncheckable {
                rule: name.to_owned(),
                what,
            })
        };
        let (kind, signers, identity) = match requirement {
            Requirement::InsecureAcceptAnything {} => return Ok(None),
            Requirement::Reject {} => return Err(Error::Rejected { rule }),
            Requirement::SignedBaseLayer(_) => return uncheckable("a signed base layer"),
            Requirement::SignedBy(signed) if signed.key_type != KeyType::OpenPgp => {
                return uncheckable("a keyType other than GPGKeys");
            }
            Requirement::SigstoreSigned(signed) if signed.fulcio.is_some() => {
                return uncheckable("a keyless Fulcio identity");
            }
            Requirement::SigstoreSigned(signed) if signed.pki.is_some() => {
                return uncheckable("a certificate from a pki");
            }
            Requirement::SignedBy(signed) => {
                let keys = files.parse(&signed.keys(), openpgp::parse_keys)?;
                ("signedBy", Signers::OpenPgp(keys), &signed.signed_identity)
            }
            Requirement::SigstoreSigned(signed) => {
                let keys = files.parse(&signed.keys(), Key::parse_all)?;
                let logs = files.parse(&signed.rekor_keys(), Key::parse_all)?;
                (
                    "sigstoreSigned",
                    Signers::Sigstore { keys, logs },
                    &signed.signed_identity,
                )
            }
        };
        Ok(Some(Self {
            name: format!("{kind} in {rule}"),
            signers,
            identity: identity
                .as_ref()
                .unwrap_or(&Identity::MatchRepoDigestOrExact {}),
        }))
    }

    /// Returns the rule of `--verify-key`. cosign signs a repository, and not a tag.
    pub fn of_flag(keys: &[KeySource<'_>], files: &KeyFiles) -> Result<Self, Error> {
        Ok(Self {
            name: "--verify-key".to_owned(),
            signers: Signers::Cosign(files.parse(keys, Key::parse_all)?),
            identity: &Identity::MatchRepository {},
        })
    }

    /// Checks that a signature vouches for the manifest `digest` under the name `image`.
    pub fn check(
        &self,
        signature: &Signature,
        image: &FullReference,
        digest: &str,
    ) -> Result<(), Flaw> {
        let claim = self.signers.verify(signature)?;
        if claim.digest != digest {
            return Err(Flaw::OtherImage(claim.digest));
        }
        // Only a bundle can lack a name, and only `--verify-key` takes bundles.
        claim.reference.map_or(Ok(()), |signed| {
            identity::check(self.identity, image, &signed)
        })
    }
}

impl Signers {
    fn verify(&self, signature: &Signature) -> Result<Claim, Flaw> {
        match (self, signature) {
            (Self::OpenPgp(keys), Signature::OpenPgp(message)) => openpgp::verify(message, keys),
            (Self::Sigstore { keys, logs }, Signature::Attachment(attachment)) => {
                verify_attachment(attachment, keys, logs)
            }
            (Self::Cosign(keys), Signature::Attachment(attachment)) => {
                verify_attachment(attachment, keys, &[])
            }
            (Self::Cosign(keys), Signature::Bundle(json)) => sigstore::verify_bundle(json, keys),
            _ => Err(Flaw::OtherKind),
        }
    }
}

fn verify_attachment(attachment: &Attachment, keys: &[Key], logs: &[Key]) -> Result<Claim, Flaw> {
    let signer = sigstore::signer(attachment, keys)?;
    if !logs.is_empty() {
        rekor::verify(attachment, signer, logs)?;
    }
    Claim::from_payload(&attachment.payload, SIGSTORE_TYPE).map_err(Flaw::malformed)
}
