//! Follows indexes down to the one image that this machine reads.

use std::collections::BTreeMap;

use super::error::{ContentError, Error};
use super::limits::{self, MAX_JSON_BYTES, MAX_LAYER_BYTES, MAX_LAYERS, MAX_NESTED_INDEXES};
use super::manifest::{self, Configuration, Descriptor, Manifest};
use super::store::ImageStore;

/// An image for one platform, whose layers have not been read yet.
pub struct Image {
    pub labels: BTreeMap<String, String>,
    pub(super) layers: Vec<Descriptor>,
}

impl Image {
    pub fn read(store: &impl ImageStore) -> Result<Self, Error> {
        let manifest = platform_manifest(store)?;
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

/// Descends from the root to the first manifest that is not an index.
fn platform_manifest(store: &impl ImageStore) -> Result<Manifest, Error> {
    let mut json = store.root_manifest()?.json;
    for _ in 0..=MAX_NESTED_INDEXES {
        if json.len() as u64 > MAX_JSON_BYTES {
            return Err(limits::Error::Manifest.into());
        }
        let manifest: Manifest = manifest::parse("manifest", &json)?;
        let Some(images) = &manifest.manifests else {
            return Ok(manifest);
        };
        json = store.manifest(manifest::for_this_platform(images)?)?;
    }
    Err(limits::Error::NestedIndexes.into())
}

fn check_limits(layers: &[Descriptor]) -> Result<(), limits::Error> {
    if layers.len() > MAX_LAYERS {
        return Err(limits::Error::Layers);
    }
    if let Some(layer) = layers.iter().find(|layer| layer.size > MAX_LAYER_BYTES) {
        let digest = layer.digest.clone();
        return Err(limits::Error::Layer { digest });
    }
    Ok(())
}
