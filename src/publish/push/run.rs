//! Takes the steps of a push in order.

use super::contents::{CONFIGS_PATH, Contents};
use super::error::Error;
use super::manifests::{CATALOG_SOURCE_FILE, ManifestOptions, Manifests};
use super::target::Target;
use super::{base, layers};
use crate::load;
use crate::oci::build::{BlobFolder, BuiltImage, PlatformImage};
use crate::oci::{INDEX_FILE, Transfer};
use crate::publish::target::source_that_would_read;
use crate::source::SourceSpec;
use crate::source::fetch::CONFIGS_LABEL;
use crate::staging::LockedTempDir;
use crate::store::Snapshot;

/// What to push, and where to.
#[derive(Debug)]
pub struct Request {
    /// Their settings for registries apply to the base and to the target too.
    pub sources: load::Request,
    pub target: Target,
    /// The catalog is put on this image of opshelf. Without one, the image holds only files.
    pub base: Option<SourceSpec>,
    pub manifests: Option<ManifestOptions>,
}

/// An image that the target's tag now names.
pub struct Pushed {
    pub catalog: Snapshot,
    pub digest: String,
    pub transfer: Transfer,
}

/// Builds the image of a valid catalog and pushes it, and then writes its manifests.
pub fn run(request: &Request) -> Result<Pushed, Error> {
    let Request {
        sources, target, ..
    } = request;
    check_outside_sources(request)?;
    let manifests = request.manifests.as_ref();
    let manifests = manifests
        .map(|options| Manifests::check(options, target))
        .transpose()?;

    let folder = std::env::temp_dir();
    let scratch =
        LockedTempDir::private(&folder).map_err(|cause| Error::Scratch { folder, cause })?;
    let blobs = BlobFolder::create(&scratch.work_path().join("image")).map_err(Error::Build)?;
    let contents = Contents::write(sources, &scratch.work_path())?;
    let image = build(request, &contents, &blobs)?;

    let transfer = target.push(&image, &sources.remote.registry);
    let transfer = transfer.map_err(|cause| Error::Push {
        target: target.to_string(),
        cause,
    })?;
    if let Some(manifests) = manifests {
        let image = target.pinned(image.digest());
        let written = manifests.write(&image, request.base.is_some());
        written.map_err(|cause| Error::ManifestsAfterPush { image, cause })?;
    }
    Ok(Pushed {
        catalog: contents.source,
        digest: image.digest().to_owned(),
        transfer,
    })
}

/// Fails if the layout or the manifests would be read as a part of the catalog from then on.
fn check_outside_sources(request: &Request) -> Result<(), Error> {
    let mut outputs = Vec::new();
    if let Target::Layout { folder, .. } = &request.target {
        outputs.push((folder, INDEX_FILE));
    }
    if let Some(manifests) = &request.manifests {
        outputs.push((&manifests.folder, CATALOG_SOURCE_FILE));
    }
    for (folder, file) in outputs {
        if let Some(catalog) = source_that_would_read(&folder.join(file), &request.sources.sources)
        {
            return Err(Error::InsideSource {
                folder: folder.clone(),
                catalog: catalog.to_owned(),
            });
        }
    }
    Ok(())
}

/// Puts the same layers and the catalog's label on each platform of the base, or on nothing.
fn build<'a>(
    request: &Request,
    contents: &Contents,
    blobs: &'a BlobFolder,
) -> Result<BuiltImage<'a>, Error> {
    let mut images = match &request.base {
        Some(base) => {
            base::fetch(base, &request.sources.remote.registry, blobs).map_err(|cause| {
                Error::Base {
                    base: base.to_string(),
                    cause,
                }
            })?
        }
        None => vec![PlatformImage::empty()],
    };
    let layers = layers::pack(contents, request.base.is_some(), blobs).map_err(Error::Build)?;
    for image in &mut images {
        image.configuration.set_label(CONFIGS_LABEL, CONFIGS_PATH);
        for layer in &layers {
            image.add_layer(layer);
        }
    }
    BuiltImage::new(images, blobs).map_err(Error::Build)
}
