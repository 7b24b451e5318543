//! Copies every Linux platform of an image, so that layers can be put on top of each.

use std::collections::BTreeMap;

use super::blob_folder::BlobFolder;
use super::image::PlatformImage;
use super::media_type;
use crate::oci::error::{ContentError, Error};
use crate::oci::image::{Image, check_limits};
use crate::oci::limits::{self, MAX_BASE_MANIFESTS};
use crate::oci::manifest::{self, Descriptor, Manifest, Platform};
use crate::oci::progress::progress_bar;
use crate::oci::store::ImageStore;
use crate::oci::tree::FileTree;
use crate::oci::unpack::Unpacker;

/// The manifest of each Linux platform of an image. Reading them reads no blob.
pub struct BaseManifests {
    platforms: Vec<Found>,
}

/// A manifest or an index, and the way to it.
struct Found {
    /// These are the digests of each index on the way, and last that of the manifest itself.
    digests: Vec<String>,
    platform: Option<Platform>,
    manifest: Manifest,
}

/// One platform of a base image, whose layers have been copied.
pub struct Base {
    pub image: PlatformImage,
    pub files: FileTree,
}

impl BaseManifests {
    /// Follows every index, in order. Attestations and images for other systems are left out.
    pub fn read(store: &impl ImageStore) -> Result<Self, Error> {
        let root = store.root_manifest()?;
        let mut pending = vec![Found {
            digests: vec![root.digest],
            platform: None,
            manifest: manifest::parse("manifest", &root.json)?,
        }];
        let mut platforms = Vec::new();
        let mut count = 0;
        while let Some(found) = pending.pop() {
            let Some(entries) = &found.manifest.manifests else {
                platforms.push(found);
                continue;
            };
            // The last to be put on the stack is the first to be taken.
            for entry in entries
                .iter()
                .rev()
                .filter(|entry| entry.may_be_for_linux())
            {
                count += 1;
                if count > MAX_BASE_MANIFESTS {
                    return Err(limits::Error::BaseManifests.into());
                }
                pending.push(Found {
                    digests: [
                        found.digests.as_slice(),
                        std::slice::from_ref(&entry.digest),
                    ]
                    .concat(),
                    platform: entry.platform.clone(),
                    manifest: manifest::parse("manifest", &store.manifest(entry)?)?,
                });
            }
        }
        if platforms.is_empty() {
            return Err(ContentError::NoLinuxImage.into());
        }
        Ok(Self { platforms })
    }

    /// Downloads the configuration and the layers of each platform. Progress calls the image `name`.
    pub fn copy(
        self,
        store: &impl ImageStore,
        name: &str,
        blobs: &BlobFolder,
    ) -> Result<Vec<Base>, Error> {
        let copy = |found: Found| {
            let configuration = found.manifest.config.ok_or(ContentError::ManifestFormat)?;
            let configuration =
                manifest::parse("configuration", &store.json_blob(&configuration)?)?;
            let layers = copy_layers(
                store,
                &found.manifest.layers.unwrap_or_default(),
                name,
                blobs,
            )?;
            let files = list_files(&layers, name, blobs)?;
            let image = PlatformImage {
                configuration,
                layers,
                platform: found.platform,
            };
            Ok(Base { image, files })
        };
        self.platforms.into_iter().map(copy).collect()
    }
}

fn copy_layers(
    store: &impl ImageStore,
    layers: &[Descriptor],
    name: &str,
    blobs: &BlobFolder,
) -> Result<Vec<Descriptor>, Error> {
    check_limits(layers)?;
    let progress = progress_bar("pulling", name, layers.iter().map(|layer| layer.size).sum());
    let mut copies = Vec::new();
    for layer in layers {
        let stated_type = layer.media_type.as_deref().unwrap_or_default();
        let media_type =
            media_type::of_layer(stated_type).ok_or_else(|| ContentError::LayerType {
                digest: layer.digest.clone(),
                media_type: stated_type.to_owned(),
            })?;
        copies.push(blobs.copy_from(store, layer, media_type)?);
        progress.inc(layer.size);
    }
    Ok(copies)
}

/// Reads which paths some copied layers add up to.
fn list_files(layers: &[Descriptor], name: &str, blobs: &BlobFolder) -> Result<FileTree, Error> {
    let image = Image {
        labels: BTreeMap::new(),
        layers: layers.to_vec(),
    };
    let store = blobs.as_store();
    let work_folder = tempfile::tempdir_in(blobs.root()).map_err(Error::Write)?;
    let stash = work_folder.path().join("stash");
    Unpacker::new(&store, &image, stash, None, name)?.read_layers(&[])
}
