//! Follows indexes down to the one image that this machine reads.

use std::collections::BTreeMap;

use super::error::{ContentError, Error};
use super::limits::{self, MAX_LAYER_BYTES, MAX_LAYERS, MAX_NESTED_INDEXES};
use super::manifest::{self, Configuration, Descriptor, Manifest};
use super::store::{ImageStore, RootManifest};

/// An image for one platform, whose layers have not been read yet.
pub struct Image {
    pub labels: BTreeMap<String, String>,
    pub(super) layers: Vec<Descriptor>,
}

/// The manifest of the image for one platform. Reading it reads no blob.
pub struct PlatformManifest {
    /// These are the digests of each index on the way, and last that of the manifest itself.
    pub digests: Vec<String>,
    manifest: Manifest,
}

impl PlatformManifest {
    /// Descends from the root to the first manifest that is not an index.
    pub fn read(store: &impl ImageStore, root: RootManifest) -> Result<Self, Error> {
        let RootManifest { mut json, digest } = root;
        let mut digests = vec![digest];
        for _ in 0..=MAX_NESTED_INDEXES {
            let manifest: Manifest = manifest::parse("manifest", &json)?;
            let Some(images) = &manifest.manifests else {
                return Ok(Self { digests, manifest });
            };
            let image = manifest::for_this_platform(images)?;
            json = store.manifest(image)?;
            digests.push(image.digest.clone());
        }
        Err(limits::Error::NestedIndexes.into())
    }

    /// Returns the digest that the image's reference stands for.
    pub fn root_digest(&self) -> &str {
        &self.digests[0]
    }
}

impl Image {
    pub fn read(store: &impl ImageStore, platform: PlatformManifest) -> Result<Self, Error> {
        let manifest = platform.manifest;
        let configuration = manifest.config.ok_or(ContentError::ManifestFormat)?;
        let layers = manifest.layers.unwrap_or_default();
        check_limits(&layers)?;
        let json = store.json_blob(&configuration)?;
        let configuration: Configuration = manifest::parse("configuration", &json)?;
        Ok(Self {
            labels: configuration.into_labels(),
            layers,
        })
    }
}

pub fn check_limits(layers: &[Descriptor]) -> Result<(), limits::Error> {
    if layers.len() > MAX_LAYERS {
        return Err(limits::Error::Layers);
    }
    if let Some(layer) = layers.iter().find(|layer| layer.size > MAX_LAYER_BYTES) {
        let digest = layer.digest.clone();
        return Err(limits::Error::Layer { digest });
    }
    Ok(())
}
