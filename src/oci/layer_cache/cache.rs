//! The layer cache as one pull sees it.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use tracing::warn;

use super::claims::{self, Claim};
use super::layer_file;
use crate::oci::layer::LayerEntry;
use crate::oci::limits::MIB;
use crate::oci::manifest::Descriptor;
use crate::oci::stash::{LayerIndex, Stash};
use crate::staging::{IGNORE_FILE, LockedTempDir};

const FOLDER_PREFIX: &str = "opshelf-layers-v";
/// Each format has its own folder, so that two releases can share a cache folder.
const FORMAT: u32 = 1;
/// The cache leaves this much of its disk free, besides the room that the catalog needs.
const RESERVED_BYTES: u64 = 32 * MIB;

/// Tells whether a name is that of the layer cache's folder, in any release.
pub fn is_layer_cache_name(name: &str) -> bool {
    name.strip_prefix(FOLDER_PREFIX)
        .is_some_and(|format| format.parse::<u32>().is_ok())
}

/// The cached layers, and one source's claim on some of them.
pub struct LayerCache {
    folder: PathBuf,
    /// A cache that cannot be written has no claim, and is only read.
    claim: Option<Claim>,
}

impl LayerCache {
    /// Opens the cache in `parent` for a pull of these layers, unless there can be none.
    pub fn open(parent: &Path, source: &str, layers: &[Descriptor]) -> Option<Self> {
        let folder = parent.join(format!("{FOLDER_PREFIX}{FORMAT}"));
        let claim = create_folder(&folder)
            .and_then(|()| Claim::new(&folder, source, layers))
            .inspect_err(|error| warn_unwritable(&folder, error))
            .ok();
        folder.is_dir().then_some(Self { folder, claim })
    }

    /// Lists a layer and stashes the files that were kept of it, if the cache has it intact.
    pub fn restore(
        &self,
        digest: &str,
        index: LayerIndex,
        stash: &mut Stash,
    ) -> Option<Vec<LayerEntry>> {
        let path = self.folder.join(claims::layer_file_name(digest));
        let restored = match File::open(&path) {
            Ok(file) => stash.transaction(|stash| layer_file::read(file, digest, index, stash)),
            Err(error) if error.kind() == ErrorKind::NotFound => return None,
            Err(error) => Err(error.into()),
        };
        restored
            .inspect_err(|error| {
                warn!(
                    "fetching a layer again: cannot use {}: {error}",
                    path.display()
                );
            })
            .ok()
    }

    /// Keeps a verified layer's entries, and those of its files that are in the stash.
    pub fn save(&self, digest: &str, entries: &[LayerEntry], stash: &Stash) {
        if self.claim.is_some()
            && let Err(error) = self.write(digest, entries, stash)
        {
            warn_unwritable(&self.folder, &error);
        }
    }

    /// Records that the pull is whole, and removes the layers that only the source's earlier image
    /// used.
    pub fn commit(self) {
        if let Some(claim) = self.claim
            && let Err(error) = claim.commit()
        {
            warn_unwritable(&self.folder, &error);
        }
    }

    fn write(&self, digest: &str, entries: &[LayerEntry], stash: &Stash) -> io::Result<()> {
        let staged = LockedTempDir::new(&self.folder)?;
        layer_file::write(&staged.work_path(), digest, entries, stash)?;
        // The rest of the pull and the snapshot may need this disk, and they matter more.
        let disk = rustix::fs::statvfs(&self.folder)?;
        let free_bytes = disk.f_bavail.saturating_mul(disk.f_frsize);
        if free_bytes < RESERVED_BYTES + stash.written_bytes() {
            return Err(ErrorKind::StorageFull.into());
        }
        let path = self.folder.join(claims::layer_file_name(digest));
        fs::rename(staged.work_path(), path)
    }
}

/// Creates the folder, and hides it from an opm that serves a folder above it.
fn create_folder(folder: &Path) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let ignore_file = folder.join(IGNORE_FILE);
    if ignore_file.metadata().is_ok_and(|file| file.len() > 0) {
        return Ok(());
    }
    fs::write(ignore_file, "*\n")
}

fn warn_unwritable(folder: &Path, error: &io::Error) {
    warn!(
        "cannot keep layers in {}: {error}; they will be fetched again until --cache-dir is \
         writable and has room",
        folder.display()
    );
}
