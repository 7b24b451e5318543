//! The JSON documents that describe an image: indexes, manifests and configurations.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize};

use super::error::ContentError;
use crate::model::image::Reference;
use crate::model::names::Quoted;

pub const NAME_ANNOTATION: &str = "org.opencontainers.image.ref.name";

/// An image's manifest or an index of them, in the OCI's format or in Docker's.
#[derive(Deserialize)]
pub struct Manifest {
    /// Only an index has these.
    pub manifests: Option<Vec<Descriptor>>,
    pub config: Option<Descriptor>,
    pub layers: Option<Vec<Descriptor>>,
}

/// A pointer to a blob or to another manifest.
#[derive(Clone, Deserialize, Serialize)]
pub struct Descriptor {
    #[serde(rename = "mediaType", skip_serializing_if = "Option::is_none")]
    pub media_type: Option<String>,
    /// The digest is well formed, and so it is safe in a path or a URL.
    #[serde(deserialize_with = "well_formed_digest")]
    pub digest: String,
    pub size: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub platform: Option<Platform>,
    #[serde(skip_serializing_if = "Option::is_none")]
    annotations: Option<BTreeMap<String, String>>,
}

#[derive(Clone, Deserialize, Serialize)]
pub struct Platform {
    #[serde(default)]
    os: String,
    #[serde(default)]
    architecture: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<String>,
}

/// The part of an image's configuration that holds its labels.
#[derive(Deserialize)]
pub struct Configuration {
    config: Option<Labelled>,
}

#[derive(Deserialize)]
struct Labelled {
    #[serde(rename = "Labels")]
    labels: Option<BTreeMap<String, String>>,
}

/// How well an image of an index suits this machine, from best to worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum PlatformMatch {
    Exact,
    OtherProcessor,
    Unspecified,
}

impl Descriptor {
    pub fn new(digest: &str, size: u64) -> Self {
        Self {
            media_type: None,
            digest: digest.to_owned(),
            size,
            platform: None,
            annotations: None,
        }
    }

    /// Returns the name, usually a tag, that an OCI layout gives the image.
    pub fn name(&self) -> Option<&str> {
        let annotations = self.annotations.as_ref()?;
        annotations.get(NAME_ANNOTATION).map(String::as_str)
    }

    /// Tells whether an entry of an index may be an image for Linux.
    pub fn may_be_for_linux(&self) -> bool {
        let platform = self.platform.as_ref();
        platform.is_none_or(|platform| platform.os == "linux")
    }

    /// Images are read as data and never run, so one for another processor will do. An attestation,
    /// whose system is `unknown`, will not.
    fn platform_match(&self) -> Option<PlatformMatch> {
        let Some(platform) = &self.platform else {
            return Some(PlatformMatch::Unspecified);
        };
        match platform.os.as_str() {
            "linux" if platform.architecture == architecture() => Some(PlatformMatch::Exact),
            "linux" => Some(PlatformMatch::OtherProcessor),
            "unknown" | "windows" => None,
            _ => Some(PlatformMatch::Unspecified),
        }
    }
}

impl Configuration {
    pub fn into_labels(self) -> BTreeMap<String, String> {
        let labels = self.config.and_then(|config| config.labels);
        labels.unwrap_or_default()
    }
}

/// Parses JSON that an error will call `document`.
pub fn parse<T: DeserializeOwned>(document: &'static str, json: &[u8]) -> Result<T, ContentError> {
    serde_json::from_slice(json).map_err(|cause| ContentError::Json { document, cause })
}

/// Picks the first image of an index among those that suit this machine best.
pub fn for_this_platform(images: &[Descriptor]) -> Result<&Descriptor, ContentError> {
    images
        .iter()
        .filter(|image| image.platform_match().is_some())
        .min_by_key(|image| image.platform_match())
        .ok_or(ContentError::NoLinuxImage)
}

/// Returns this machine's processor, as images and Go name it.
pub fn architecture() -> &'static str {
    match std::env::consts::ARCH {
        "x86_64" => "amd64",
        "aarch64" => "arm64",
        "powerpc64" => "ppc64le",
        other => other,
    }
}

fn well_formed_digest<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let digest = String::deserialize(deserializer)?;
    if Reference::parse(&format!("a@{digest}")).is_err() {
        let message = format!("{} is not a SHA-2 digest", Quoted(&digest));
        return Err(serde::de::Error::custom(message));
    }
    Ok(digest)
}
