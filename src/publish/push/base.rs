//! Fetches the image that a catalog is put on, and makes each of its platforms a catalog pod.

use std::path::Path;

use tracing::warn;

use super::contents::{CONFIGS_PATH, SNAPSHOT_PATH};
use super::error::BaseError;
use crate::oci::build::{Base, BaseManifests, BlobFolder, PlatformImage};
use crate::oci::path::normalize;
use crate::oci::{self, try_each_mirror};
use crate::source::SourceSpec;
use crate::source::fetch::DATABASE_LABEL;

const PROGRAM: &str = "/bin/opshelf";
/// OLM probes every catalog pod with this program.
const PROBE: &str = "/bin/grpc_health_probe";

/// Returns an image for each platform of the base, which serves the snapshot once it has one.
pub fn fetch(
    base: &SourceSpec,
    options: &oci::Options,
    blobs: &BlobFolder,
) -> Result<Vec<PlatformImage>, BaseError> {
    let platforms = match base {
        SourceSpec::Image { written, reference } => {
            try_each_mirror(reference, options, |registry| {
                BaseManifests::read(registry)?.copy(registry, written, blobs)
            })?
        }
        SourceSpec::OciLayout { written, layout } => {
            BaseManifests::read(layout)?.copy(layout, written, blobs)?
        }
        SourceSpec::Path(_) | SourceSpec::ConfigMap { .. } | SourceSpec::Server { .. } => {
            return Err(BaseError::NotAnImage);
        }
    };
    if !platforms.iter().all(|platform| has_file(platform, PROBE)) {
        warn!("{base} has no {PROBE}; OLM's probes fail unless that program is on its PATH");
    }
    platforms.into_iter().map(into_catalog_pod).collect()
}

fn into_catalog_pod(base: Base) -> Result<PlatformImage, BaseError> {
    if !has_file(&base, PROGRAM) {
        return Err(BaseError::NoProgram(PROGRAM));
    }
    // Layers add to a folder that is there, and readers prefer the database's label to ours.
    let has_configs = base.files.is_folder(&normalize(Path::new(CONFIGS_PATH)));
    if has_configs || base.image.configuration.has_label(DATABASE_LABEL) {
        return Err(BaseError::HasCatalog);
    }
    let mut image = base.image;
    image
        .configuration
        .set_command(PROGRAM, &["serve", SNAPSHOT_PATH]);
    Ok(image)
}

fn has_file(base: &Base, path: &str) -> bool {
    base.files.is_file(&normalize(Path::new(path)))
}
