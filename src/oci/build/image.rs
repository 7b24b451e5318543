//! Puts layers and configurations together under manifests.

use std::collections::BTreeMap;
use std::io;

use serde_json::json;

use super::blob_folder::BlobFolder;
use super::configuration::Configuration;
use super::layer::Layer;
use super::media_type;
use crate::oci::error::Error;
use crate::oci::manifest::{Descriptor, Platform};

/// The image for one platform, while it is being built.
pub struct PlatformImage {
    pub configuration: Configuration,
    pub(super) layers: Vec<Descriptor>,
    /// An index names the image by this platform. An image that stands alone has none.
    pub(super) platform: Option<Platform>,
}

/// A whole image, whose parts are all in a [`BlobFolder`].
pub struct BuiltImage<'a> {
    pub(in crate::oci) folder: &'a BlobFolder,
    /// These are the layers and the configurations, each once.
    pub(in crate::oci) blobs: Vec<Descriptor>,
    /// These are the manifests that `root` names, if it is an index.
    pub(in crate::oci) manifests: Vec<Descriptor>,
    pub(in crate::oci) root: Descriptor,
}

impl PlatformImage {
    /// Starts an image from nothing.
    pub fn empty() -> Self {
        Self {
            configuration: Configuration::empty(),
            layers: Vec::new(),
            platform: None,
        }
    }

    /// Puts a layer on top of the others.
    pub fn add_layer(&mut self, layer: &Layer) {
        self.configuration.add_layer(&layer.diff_id);
        self.layers.push(layer.descriptor.clone());
    }
}

impl<'a> BuiltImage<'a> {
    /// Writes a manifest for each image, and an index unless there is one image that stands alone.
    pub fn new(images: Vec<PlatformImage>, folder: &'a BlobFolder) -> Result<Self, Error> {
        Self::write(images, folder).map_err(Error::Write)
    }

    pub fn digest(&self) -> &str {
        &self.root.digest
    }

    fn write(images: Vec<PlatformImage>, folder: &'a BlobFolder) -> io::Result<Self> {
        let mut blobs = BTreeMap::new();
        let mut manifests = Vec::new();
        for image in images {
            let configuration = folder.add_json(media_type::CONFIGURATION, &image.configuration)?;
            let manifest = json!({
                "schemaVersion": 2,
                "mediaType": media_type::MANIFEST,
                "config": configuration,
                "layers": image.layers,
            });
            let mut manifest = folder.add_json(media_type::MANIFEST, &manifest)?;
            manifest.platform = image.platform;
            manifests.push(manifest);
            for blob in image.layers.into_iter().chain([configuration]) {
                blobs.insert(blob.digest.clone(), blob);
            }
        }

        let root = match manifests.as_slice() {
            [only] if only.platform.is_none() => manifests.remove(0),
            _ => {
                let index = json!({"schemaVersion": 2, "mediaType": media_type::INDEX, "manifests": manifests});
                folder.add_json(media_type::INDEX, &index)?
            }
        };
        let blobs = blobs.into_values().collect();
        Ok(Self {
            folder,
            blobs,
            manifests,
            root,
        })
    }
}
