//! Holds the files that have been read from layers until their names are settled.
//!
//! A later layer may hide or replace any file, so each is first written under a number. A name from
//! an archive reaches the disk only once it is normalized, and a link never does.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::mem;
use std::path::{Path, PathBuf};

use super::error::Error;
use super::limits::{self, MAX_WRITTEN_BYTES};

/// A file's position in an image.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq)]
pub struct StashId {
    pub layer: LayerIndex,
    /// The file is this entry of the layer's archive, counted from 0.
    pub entry: usize,
}

/// A layer's position in an image, counted from 0 at the base.
#[derive(Clone, Copy, Debug, Hash, PartialEq, Eq, PartialOrd, Ord)]
pub struct LayerIndex(pub usize);

/// A folder of files that are named by their [`StashId`].
pub struct Stash {
    folder: PathBuf,
    files: HashSet<StashId>,
    written_bytes: u64,
}

impl Stash {
    pub fn create(folder: PathBuf) -> Result<Self, Error> {
        fs::create_dir(&folder).map_err(Error::Write)?;
        Ok(Self {
            folder,
            files: HashSet::new(),
            written_bytes: 0,
        })
    }

    pub fn contains(&self, id: StashId) -> bool {
        self.files.contains(&id)
    }

    pub fn open(&self, id: StashId) -> io::Result<File> {
        File::open(self.path(id))
    }

    pub fn written_bytes(&self) -> u64 {
        self.written_bytes
    }

    /// Creates the file that will hold `size` bytes of an entry.
    pub fn add(&mut self, id: StashId, size: u64) -> Result<File, Error> {
        self.count(size)?;
        self.files.insert(id);
        File::create(self.path(id)).map_err(Error::Write)
    }

    /// Runs `add_files`, and forgets its files if it fails. A damaged download may have put the
    /// wrong bytes under a number, and a second attempt must not count against the limit twice.
    pub fn transaction<T, E>(
        &mut self,
        add_files: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        let earlier_files = mem::take(&mut self.files);
        let earlier_bytes = self.written_bytes;
        let outcome = add_files(self);
        let added_files = mem::replace(&mut self.files, earlier_files);
        match outcome {
            Ok(_) => self.files.extend(added_files),
            Err(_) => self.written_bytes = earlier_bytes,
        }
        outcome
    }

    /// Moves the files to their names below `root`, and removes those that a later layer hid.
    pub fn move_to(mut self, root: &Path, files: &[(PathBuf, StashId)]) -> Result<(), Error> {
        let mut moved: HashMap<StashId, PathBuf> = HashMap::new();
        for (name, id) in files {
            let path = root.join(name);
            fs::create_dir_all(path.parent().unwrap_or(root)).map_err(Error::Write)?;
            if let Some(first_path) = moved.get(id) {
                // Links have given this file several names.
                let size = fs::copy(first_path, path).map_err(Error::Write)?;
                self.count(size)?;
            } else {
                fs::rename(self.path(*id), &path).map_err(Error::Write)?;
                moved.insert(*id, path);
            }
        }
        fs::remove_dir_all(&self.folder).map_err(Error::Write)
    }

    fn path(&self, id: StashId) -> PathBuf {
        self.folder.join(format!("{}-{}", id.layer.0, id.entry))
    }

    fn count(&mut self, bytes: u64) -> Result<(), limits::Error> {
        self.written_bytes += bytes;
        if self.written_bytes > MAX_WRITTEN_BYTES {
            return Err(limits::Error::Written);
        }
        Ok(())
    }
}
