//! Spreads a catalog's files over layers, so that a change to one package changes one layer.

use std::collections::BTreeMap;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64;

use super::contents::{CONFIGS_PATH, Contents, SNAPSHOT_PATH};
use crate::load::{self, queue};
use crate::oci::build::{BlobFolder, Layer, LayerFile};
use crate::oci::path::normalize;
use crate::oci::{self, progress_bar};

/// Docker runs no image of over 125 layers, and a base needs some. Another number would move nearly
/// every package, so that every registry and node had to take the whole catalog again.
const MAX_CATALOG_LAYERS: u64 = 64;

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

/// Groups the files by a hash of their package's name, which no other package and no size affects.
fn catalog_groups(contents: &Contents) -> Vec<Vec<LayerFile>> {
    let mut groups: BTreeMap<u64, Vec<LayerFile>> = BTreeMap::new();
    for file in contents.configs.files() {
        let package = file.parent().unwrap_or(Path::new(""));
        let number = xxh3_64(package.as_os_str().as_bytes()) % MAX_CATALOG_LAYERS;
        groups.entry(number).or_default().push(LayerFile {
            in_image: normalize(&Path::new(CONFIGS_PATH).join(file)),
            on_disk: contents.configs.path().join(file),
        });
    }
    groups.into_values().collect()
}

/// Adds up the sizes of some files, for the progress bar alone.
fn size(files: &[LayerFile]) -> u64 {
    let known = files.iter().filter_map(|file| file.on_disk.metadata().ok());
    known.map(|metadata| metadata.len()).sum()
}
