//! Lets a server start from its cached snapshot while a remote source is away.
//!
//! A file beside the snapshot says where it came from. Without that file, or with one that names
//! other sources, other trust settings or another snapshot, the cache is no stand-in.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use tracing::{info, warn};

use super::cache::open_older;
use super::request::Request;
use super::served::ServedCatalog;
use crate::oci;
use crate::source::fetch::{self, PulledImage};
use crate::staging::LockedTempDir;
use crate::store::{self, FORMAT, SnapshotFile};

/// Says what the cached snapshot was made from.
#[derive(PartialEq, Serialize, Deserialize)]
struct CacheOrigin {
    /// This is a hash of the sources, and of the settings for reading them.
    request: String,
    snapshot_digest: String,
    images: Vec<PulledImage>,
}

/// Records where the catalog in service came from, if any of it came from elsewhere.
pub fn record(request: &Request, folder: &Path, catalog: &ServedCatalog) {
    let images = catalog.images();
    let is_all_local = request.sources.iter().all(|s| s.local_path().is_some());
    if is_all_local && images.is_empty() {
        return;
    }
    let Ok(request) = request_hash(request) else {
        return;
    };
    let origin = CacheOrigin {
        request,
        snapshot_digest: catalog.snapshot.digest.clone(),
        images,
    };
    if CacheOrigin::read(folder, FORMAT).as_ref() != Some(&origin)
        && let Err(error) = origin.write(folder)
    {
        warn!(
            "cannot write in {}, so the next start needs every source to be reachable: {error}",
            folder.display()
        );
    }
}

/// Opens the cached snapshot, if it came from the same sources under the same trust settings.
/// Until this release has written a cache, that of an earlier release will do.
pub fn open(request: &Request, folder: &Path) -> Option<ServedCatalog> {
    let mut newest_first = (1..=FORMAT).rev();
    let (format, origin) =
        newest_first.find_map(|format| Some((format, CacheOrigin::read(folder, format)?)))?;
    let shown = folder.display();
    if origin.request != request_hash(request).ok()? || !origin.is_still_trusted(request) {
        info!("the cache in {shown} is from other sources or trust settings, and is not served");
        return None;
    }
    let cached = SnapshotFile::open(&folder.join(store::cache_file_name(format))).ok()?;
    if cached.digest() != origin.snapshot_digest {
        return None;
    }
    let snapshot = match cached {
        SnapshotFile::Current(snapshot) => snapshot,
        SnapshotFile::Older(older) => open_older(&older, Some(folder)).ok()?,
    };
    Some(ServedCatalog::fallback(snapshot, origin.images))
}

impl CacheOrigin {
    /// A file that is missing or damaged gives `None`.
    fn read(folder: &Path, format: u32) -> Option<Self> {
        serde_json::from_slice(&fs::read(origin_path(folder, format)).ok()?).ok()
    }

    fn write(&self, folder: &Path) -> io::Result<()> {
        let staged = LockedTempDir::new(folder)?;
        fs::write(staged.work_path(), serde_json::to_vec_pretty(self)?)?;
        fs::rename(staged.work_path(), origin_path(folder, FORMAT))
    }

    /// Tells whether the policy and the keys are those that accepted each image.
    fn is_still_trusted(&self, request: &Request) -> bool {
        if self.images.is_empty() {
            return true;
        }
        let Ok(trust) = oci::Trust::read(&request.remote.registry) else {
            return false;
        };
        let fingerprint = trust.fingerprint();
        self.images.iter().all(|image| image.trust == fingerprint)
    }
}

fn origin_path(folder: &Path, format: u32) -> PathBuf {
    folder.join(store::cache_origin_file_name(format))
}

fn request_hash(request: &Request) -> Result<String, fetch::Error> {
    let mut identities = Vec::new();
    for source in &request.sources {
        identities.push(fetch::identity(source, &request.remote)?);
    }
    let registry = &request.remote.registry;
    let tls = (
        registry.use_http,
        registry.skip_tls_verify,
        registry.is_insecure,
        &registry.ca_files,
    );
    let reading = (&request.mode, &request.image_template);
    let text = format!("{identities:?} {tls:?} {reading:?}");
    Ok(oci::sha256_digest(text.as_bytes()))
}
