//! Copies chosen paths out of an image, and writes nothing else to disk.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use indicatif::ProgressBar;

use super::blob::VerifyingReader;
use super::error::Error;
use super::image::Image;
use super::layer::{self, LayerEntry};
use super::layer_cache::LayerCache;
use super::manifest::Descriptor;
use super::progress::progress_bar;
use super::stash::{LayerIndex, Stash, StashId};
use super::store::ImageStore;
use super::tree::FileTree;

/// Unpacks an image in two steps: [`Self::read_layers`] tells which paths it has, and
/// [`Self::export`] writes those that the caller then picks.
pub struct Unpacker<'a, S> {
    store: &'a S,
    layers: &'a [Descriptor],
    stash: Stash,
    cache: Option<LayerCache>,
    progress: ProgressBar,
}

impl<'a, S: ImageStore> Unpacker<'a, S> {
    /// Creates `work_folder`, which must be on the file system that will be exported to. The
    /// progress bar calls the image `name`, and so does the layer cache in `cache_folder`.
    pub fn new(
        store: &'a S,
        image: &'a Image,
        work_folder: PathBuf,
        cache_folder: Option<&Path>,
        name: &str,
    ) -> Result<Self, Error> {
        let total_bytes = image.layers.iter().map(|layer| layer.size).sum();
        Ok(Self {
            store,
            layers: &image.layers,
            stash: Stash::create(work_folder)?,
            cache: cache_folder.and_then(|folder| LayerCache::open(folder, name, &image.layers)),
            progress: progress_bar("pulling", name, total_bytes),
        })
    }

    /// Reads every layer. The files below `likely_roots` are kept on the way, so that exporting
    /// them needs no second download.
    pub fn read_layers(&mut self, likely_roots: &[PathBuf]) -> Result<FileTree, Error> {
        let is_likely = |_, path: &Path| likely_roots.iter().any(|root| path.starts_with(root));
        let mut tree = FileTree::new();
        for index in (0..self.layers.len()).map(LayerIndex) {
            let entries = match self.restore_layer(index) {
                Some(entries) => entries,
                None => self.download_layer(index, &is_likely)?,
            };
            tree.apply(entries)?;
        }
        Ok(tree)
    }

    /// Writes some files and folders of the image to the same paths below `destination`.
    /// Returns the paths that it left out: devices, pipes and links that lead nowhere.
    pub fn export(
        mut self,
        tree: &FileTree,
        roots: &[PathBuf],
        destination: &Path,
    ) -> Result<Vec<PathBuf>, Error> {
        let listing = tree.list(roots)?;
        self.stash_missing(&listing.files)?;
        for root in roots {
            if tree.is_folder(root) {
                fs::create_dir_all(destination.join(root)).map_err(Error::Write)?;
            }
        }
        self.stash.move_to(destination, &listing.files)?;
        if let Some(cache) = self.cache {
            cache.commit();
        }
        Ok(listing.unreadable)
    }

    /// Reads layers again for the files that were passed over, to which a link may lead.
    fn stash_missing(&mut self, files: &[(PathBuf, StashId)]) -> Result<(), Error> {
        let missing: HashSet<StashId> = files
            .iter()
            .map(|&(_, id)| id)
            .filter(|&id| !self.stash.contains(id))
            .collect();
        let layers: BTreeSet<LayerIndex> = missing.iter().map(|id| id.layer).collect();
        for index in layers {
            self.progress.inc_length(self.layers[index.0].size);
            self.download_layer(index, &|id, _| missing.contains(&id))?;
        }
        Ok(())
    }

    /// Lists a layer from the cache, and stashes the files that were kept of it.
    fn restore_layer(&mut self, index: LayerIndex) -> Option<Vec<LayerEntry>> {
        let descriptor = &self.layers[index.0];
        let cache = self.cache.as_ref()?;
        let entries = cache.restore(&descriptor.digest, index, &mut self.stash)?;
        self.progress.inc(descriptor.size);
        Some(entries)
    }

    fn download_layer(
        &mut self,
        index: LayerIndex,
        is_wanted: &dyn Fn(StashId, &Path) -> bool,
    ) -> Result<Vec<LayerEntry>, Error> {
        let descriptor = &self.layers[index.0];
        let start = self.progress.position();
        let entries = self.store.with_retries(|| {
            self.progress.set_position(start);
            let download = self.progress.wrap_read(self.store.open_blob(descriptor)?);
            let blob = VerifyingReader::new(download, descriptor);
            self.stash
                .transaction(|stash| layer::read(blob, index, is_wanted, stash))
        })?;
        if let Some(cache) = &self.cache {
            cache.save(&descriptor.digest, &entries, &self.stash);
        }
        Ok(entries)
    }
}
