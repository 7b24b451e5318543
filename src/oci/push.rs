//! Sends a built image to a registry or a layout, in an order that never shows half an image.

use std::path::Path;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::Mutex;

use super::build::BuiltImage;
use super::error::Error;
use super::manifest::Descriptor;
use super::progress::progress_bar;

/// An image has many small blobs, whose time goes mostly in round trips.
const CONCURRENT_BLOBS: usize = 4;

/// A place that takes one image under one name. Each call is given the file that holds the part.
pub trait ImageWriter: Sync {
    /// Stores a layer or a configuration unless it is there, and tells whether it had to.
    fn put_blob(&self, blob: &Descriptor, file: &Path) -> Result<bool, Error>;

    /// Stores a manifest that an index will name.
    fn put_manifest(&self, manifest: &Descriptor, file: &Path) -> Result<(), Error>;

    /// Stores the top manifest or index, and moves the name to it.
    fn put_root(&self, root: &Descriptor, file: &Path) -> Result<(), Error>;
}

/// The size of an image's layers and configurations.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub total_bytes: u64,
    /// The destination lacked this much.
    pub sent_bytes: u64,
}

/// Sends each part before whatever names it, so the name moves last. Progress calls the image `name`.
pub fn push(
    image: &BuiltImage<'_>,
    writer: &impl ImageWriter,
    name: &str,
) -> Result<Transfer, Error> {
    let transfer = put_blobs(image, writer, name)?;
    for manifest in &image.manifests {
        writer.put_manifest(manifest, &image.folder.path(manifest))?;
    }
    writer.put_root(&image.root, &image.folder.path(&image.root))?;
    Ok(transfer)
}

/// Sends several blobs at a time, and starts no more once one has failed.
fn put_blobs(
    image: &BuiltImage<'_>,
    writer: &impl ImageWriter,
    name: &str,
) -> Result<Transfer, Error> {
    let total_bytes = image.blobs.iter().map(|blob| blob.size).sum();
    let progress = progress_bar("pushing", name, total_bytes);
    let pending = Mutex::new(image.blobs.iter());
    let sent_bytes = AtomicU64::new(0);
    let first_error = Mutex::new(None);

    let put_until_done = || {
        while first_error.lock().is_none() {
            let Some(blob) = pending.lock().next() else {
                break;
            };
            match writer.put_blob(blob, &image.folder.path(blob)) {
                Ok(true) => _ = sent_bytes.fetch_add(blob.size, Ordering::Relaxed),
                Ok(false) => {}
                Err(error) => _ = first_error.lock().get_or_insert(error),
            }
            progress.inc(blob.size);
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..CONCURRENT_BLOBS {
            scope.spawn(put_until_done);
        }
    });

    match first_error.into_inner() {
        Some(error) => Err(error),
        None => Ok(Transfer {
            total_bytes,
            sent_bytes: sent_bytes.into_inner(),
        }),
    }
}
