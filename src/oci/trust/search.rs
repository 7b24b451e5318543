//! Looks through the places that hold signatures until one meets a rule.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::Path;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::error::Error as TrustError;
use super::flaw::Flaw;
use super::parse::json::Base64;
use super::parse::signature::{Attachment, Signature};
use super::rule::{Rule, Signers};
use super::storage::{Lookaside, Storage};
use crate::oci::error::{Error, Recovery};
use crate::oci::manifest::Descriptor;
use crate::oci::{FullReference, ImageStore, Registry};

/// This many entries of any one list or store are examined.
const MAX_SIGNATURES: usize = 128;
const MAX_SIGNATURE_BYTES: u64 = 1 << 20;

const PAYLOAD_MEDIA_TYPE: &str = "application/vnd.dev.cosign.simplesigning.v1+json";
/// A version follows this.
const BUNDLE_MEDIA_TYPE: &str = "application/vnd.dev.sigstore.bundle";
/// Where a registry has no referrers API, cosign lists its bundles as being of this type.
const EMPTY_MEDIA_TYPE: &str = "application/vnd.oci.empty.v1+json";

/// A place that may hold signatures.
enum Place {
    /// This is the tag `sha256-HEX.sig`.
    Attachments,
    /// These are the manifest's referrers, and the tag `sha256-HEX` that stands in for them.
    Bundles,
    /// This is OpenShift's signature API if the registry has it, and else the lookaside store.
    Store(Lookaside),
}

/// A search for a signature of one manifest. Each `in_` method tells whether it found a good one.
struct Search<'a> {
    rule: &'a Rule<'a>,
    image: &'a FullReference,
    digest: &'a str,
    registry: &'a Registry,
    /// This gains the reason for each signature that does not count.
    flaws: &'a mut Vec<Flaw>,
}

/// An index of referrers, or a manifest whose layers are signatures.
#[derive(Default, Deserialize)]
struct Listing {
    manifests: Option<Vec<Entry>>,
    layers: Option<Vec<Entry>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    #[serde(default)]
    media_type: String,
    artifact_type: Option<String>,
    annotations: Option<BTreeMap<String, String>>,
    #[serde(flatten)]
    descriptor: Descriptor,
}

/// The answer of OpenShift's signature API.
#[derive(Default, Deserialize)]
struct ExtensionList {
    signatures: Option<Vec<ExtensionSignature>>,
}

#[derive(Deserialize)]
struct ExtensionSignature {
    content: Base64,
}

/// Checks that a signature of one of `digests` meets the rule.
pub fn require_signature(
    rule: &Rule<'_>,
    image: &FullReference,
    registry: &Registry,
    digests: &[String],
) -> Result<(), Error> {
    let (places, hint) = places(&rule.signers, registry)?;
    let mut flaws = Vec::new();
    for digest in digests {
        let mut search = Search {
            rule,
            image,
            digest,
            registry,
            flaws: &mut flaws,
        };
        for place in &places {
            if search.in_place(place)? {
                return Ok(());
            }
        }
    }
    let refusal = TrustError::Unsigned {
        rule: rule.name.clone(),
        digest: digests.first().cloned().unwrap_or_default(),
        hint: flaws.iter().find_map(Flaw::hint).unwrap_or(hint),
        flaws,
    };
    Err(refusal.into())
}

/// Returns the places to search, and the advice to give if they hold no good signature.
fn places(
    signers: &Signers,
    registry: &Registry,
) -> Result<(Vec<Place>, &'static str), TrustError> {
    if let Signers::Cosign(_) = signers {
        let hint = "sign it with cosign, or give the key that signed it";
        return Ok((vec![Place::Attachments, Place::Bundles], hint));
    }
    let storage = Storage::of(registry.reference())?;
    let store = Place::Store(storage.lookaside);
    Ok(match signers {
        Signers::Sigstore { .. } if storage.uses_attachments => (
            vec![Place::Attachments, store],
            "sign it with skopeo or cosign 2, or use --verify-key for a bundle from cosign 3",
        ),
        Signers::Sigstore { .. } => (
            vec![store],
            "set use-sigstore-attachments in registries.d, or the registry is not searched",
        ),
        _ => (
            vec![store],
            "sign it, and check that registries.d names its lookaside store",
        ),
    })
}

impl Search<'_> {
    fn in_place(&mut self, place: &Place) -> Result<bool, Error> {
        match place {
            Place::Attachments => self.in_attachments(),
            Place::Bundles => self.in_bundles(),
            Place::Store(lookaside) => {
                let answer = self.registry.extension_signatures(self.digest);
                match self.tolerate("the registry's signature API", answer)? {
                    Some(json) => Ok(self.in_extension_list(json)),
                    None => self.in_lookaside(lookaside),
                }
            }
        }
    }

    fn in_extension_list(&mut self, json: Vec<u8>) -> bool {
        let list: ExtensionList = self.parse(Some(json));
        let signatures = self.newest(list.signatures.into_iter().flatten());
        signatures
            .into_iter()
            .any(|found| self.accepts(&Signature::OpenPgp(found.content.0)))
    }

    fn in_lookaside(&mut self, lookaside: &Lookaside) -> Result<bool, Error> {
        let repository = self.registry.reference().repository();
        let folder = format!("{repository}@{}", self.digest.replace(':', "="));
        for number in 1..=MAX_SIGNATURES {
            let found = self.lookaside_file(lookaside, &format!("{folder}/signature-{number}"))?;
            // Some web servers answer with a page where they should say 404.
            let Some(file) = found.filter(|file| !file.trim_ascii_start().starts_with(b"<")) else {
                return Ok(false);
            };
            if !self.is_small(file.len() as u64) {
                continue;
            }
            match Signature::from_lookaside(&file) {
                Ok(signature) if self.accepts(&signature) => return Ok(true),
                Ok(_) => {}
                Err(cause) => self.flaws.push(Flaw::malformed(cause)),
            }
        }
        self.flaws.push(Flaw::TooMany(MAX_SIGNATURES));
        Ok(false)
    }

    fn in_attachments(&mut self) -> Result<bool, Error> {
        let listing = self.listing(&format!("{}.sig", self.digest.replace(':', "-")))?;
        let layers = listing.layers.into_iter().flatten();
        for layer in self.newest(layers.filter(|layer| layer.media_type == PAYLOAD_MEDIA_TYPE)) {
            let annotations = layer.annotations.unwrap_or_default();
            if let Some(payload) = self.blob(&layer.descriptor)?
                && self.accepts(&Signature::Attachment(Attachment {
                    payload,
                    annotations,
                }))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn in_bundles(&mut self) -> Result<bool, Error> {
        let json = self.tolerate(
            "the list of referrers",
            self.registry.referrers(self.digest),
        )?;
        let referrers = self.parse(json);
        if self.in_referrers(referrers)? {
            return Ok(true);
        }
        // The tag may date from before the registry had the referrers API.
        let tagged = self.listing(&self.digest.replace(':', "-"))?;
        self.in_referrers(tagged)
    }

    fn in_referrers(&mut self, index: Listing) -> Result<bool, Error> {
        let referrers = index.manifests.into_iter().flatten().filter(|referrer| {
            let kind = referrer.artifact_type.as_deref();
            kind.is_none_or(|kind| kind == EMPTY_MEDIA_TYPE || kind.starts_with(BUNDLE_MEDIA_TYPE))
        });
        for referrer in self.newest(referrers) {
            let mut layers = self
                .listing(&referrer.descriptor.digest)?
                .layers
                .into_iter()
                .flatten();
            if let Some(layer) =
                layers.find(|layer| layer.media_type.starts_with(BUNDLE_MEDIA_TYPE))
                && let Some(json) = self.blob(&layer.descriptor)?
                && self.accepts(&Signature::Bundle(json))
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn accepts(&mut self, signature: &Signature) -> bool {
        let checked = self.rule.check(signature, self.image, self.digest);
        checked.map_err(|flaw| self.flaws.push(flaw)).is_ok()
    }

    fn lookaside_file(
        &mut self,
        lookaside: &Lookaside,
        name: &str,
    ) -> Result<Option<Vec<u8>>, Error> {
        match lookaside {
            Lookaside::Web(base) => {
                let mut url = base.clone();
                url.set_path(&format!("{}/{name}", base.path().trim_end_matches('/')));
                self.tolerate("the lookaside store", self.registry.get_url(url.as_str()))
            }
            Lookaside::Folder(base) => {
                let path = base.join(name);
                Ok(read_file(&path).unwrap_or_else(|cause| {
                    self.flaws.push(Flaw::unreadable(path.display(), cause));
                    None
                }))
            }
        }
    }

    fn listing(&mut self, tag_or_digest: &str) -> Result<Listing, Error> {
        let json = self.tolerate(
            "a list of signatures",
            self.registry.find_manifest(tag_or_digest),
        )?;
        Ok(self.parse(json))
    }

    fn blob(&mut self, descriptor: &Descriptor) -> Result<Option<Vec<u8>>, Error> {
        if !self.is_small(descriptor.size) {
            return Ok(None);
        }
        self.tolerate(
            "a listed signature",
            self.registry.json_blob(descriptor).map(Some),
        )
    }

    fn is_small(&mut self, size: u64) -> bool {
        if size > MAX_SIGNATURE_BYTES {
            self.flaws.push(Flaw::TooLarge(MAX_SIGNATURE_BYTES));
        }
        size <= MAX_SIGNATURE_BYTES
    }

    /// Notes a lasting failure and goes on, since another place may have a good signature: a bucket
    /// answers 403 for a file that it lacks. An outage ends the search, for it is no verdict.
    fn tolerate(
        &mut self,
        place: &str,
        answer: Result<Option<Vec<u8>>, Error>,
    ) -> Result<Option<Vec<u8>>, Error> {
        match answer {
            Err(cause) if cause.recovery() != Recovery::Retry => {
                self.flaws.push(Flaw::unreadable(place, cause));
                Ok(None)
            }
            answer => answer,
        }
    }

    /// Parses a list. One that is missing or malformed is empty.
    fn parse<T: DeserializeOwned + Default>(&mut self, json: Option<Vec<u8>>) -> T {
        let Some(json) = json else {
            return T::default();
        };
        serde_json::from_slice(&json).unwrap_or_else(|cause| {
            self.flaws
                .push(Flaw::unreadable("a list of signatures", cause));
            T::default()
        })
    }

    /// Keeps the last entries of a list, since signers append to it.
    fn newest<T>(&mut self, entries: impl DoubleEndedIterator<Item = T>) -> Vec<T> {
        let mut entries: Vec<_> = entries.rev().collect();
        if entries.len() > MAX_SIGNATURES {
            self.flaws.push(Flaw::TooMany(MAX_SIGNATURES));
            entries.truncate(MAX_SIGNATURES);
        }
        entries
    }
}

fn read_file(path: &Path) -> io::Result<Option<Vec<u8>>> {
    let file = match File::open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        opened => opened?,
    };
    let mut bytes = Vec::new();
    file.take(MAX_SIGNATURE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}
