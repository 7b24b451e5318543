//! Packs the files of a catalog image into its layers.

use std::path::{Path, PathBuf};

use super::contents::{CONFIGS_PATH, Contents, SNAPSHOT_PATH};
use crate::load::{self, queue};
use crate::oci::build::{BlobFolder, Layer, LayerFile};
use crate::oci::path::normalize;
use crate::oci::{self, progress_bar};

/// Packs the file-based catalog, and then its snapshot if that is wanted, on several threads.
pub fn pack(
    contents: &Contents,
    has_snapshot: bool,
    blobs: &BlobFolder,
) -> Result<Vec<Layer>, oci::Error> {
    let mut groups = catalog_groups(contents);
    if has_snapshot {
        groups.push(vec![LayerFile {
            in_image: normalize(Path::new(SNAPSHOT_PATH)),
            on_disk: contents.snapshot_file.clone(),
        }]);
    }

    let progress = progress_bar(
        "packing",
        "the catalog",
        groups.iter().map(|files| size(files)).sum(),
    );
    let mut layers = Vec::new();
    queue::in_order(
        load::threads(),
        // A job holds only paths, and streams its files, so it counts for no bytes.
        |queue| _ = groups.iter().try_for_each(|files| queue.push(files, 0)),
        |files| Layer::pack(files, blobs).inspect(|_| progress.inc(size(files))),
        |layer| layer.map(|layer| layers.push(layer)),
    )?;
    Ok(layers)
}

/// Lists the files of each layer of the file-based catalog.
fn catalog_groups(contents: &Contents) -> Vec<Vec<LayerFile>> {
    let locate = |file: &PathBuf| LayerFile {
        in_image: normalize(&Path::new(CONFIGS_PATH).join(file)),
        on_disk: contents.configs.path().join(file),
    };
    let layers = contents.files_by_layer.values();
    layers
        .map(|files| files.iter().map(locate).collect())
        .collect()
}

/// Adds up the sizes of some files, for the progress bar alone.
fn size(files: &[LayerFile]) -> u64 {
    let known = files.iter().filter_map(|file| file.on_disk.metadata().ok());
    known.map(|metadata| metadata.len()).sum()
}
