//! The folder that holds a local copy. It is locked while in use, so that one left by a killed process can be told
//! and removed: a pod's `/tmp` outlives its container, and a catalog is large.

use std::fs::{self, File, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::Duration;

use tempfile::TempDir;

use super::{Cause, Options};

const PREFIX: &str = ".opshelf-source-";
/// A younger folder may be one whose maker has yet to lock it.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub struct Scratch {
    folder: TempDir,
    _lock: File,
}

impl Scratch {
    /// A new folder that only this user can enter.
    pub fn new(options: &Options) -> Result<Self, Cause> {
        let made = Self::inside(&std::env::temp_dir()).or_else(|error| match &options.scratch {
            Some(parent) => fs::create_dir_all(parent).and_then(|()| Self::inside(parent)),
            None => Err(error),
        });
        made.map_err(Cause::Scratch)
    }

    fn inside(parent: &Path) -> io::Result<Self> {
        let entries = parent.read_dir().into_iter().flatten().flatten();
        for entry in entries.filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX)) {
            // Another user's, or one that has just gone, is no concern.
            let _ = remove_if_abandoned(&entry);
        }
        let folder =
            tempfile::Builder::new().prefix(PREFIX).permissions(Permissions::from_mode(0o700)).tempdir_in(parent)?;
        let lock = File::open(folder.path())?;
        // Where locks do not work, they do not work for whoever would sweep this either.
        let _ = lock.try_lock();
        Ok(Self { folder, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

fn remove_if_abandoned(entry: &fs::DirEntry) -> io::Result<()> {
    let metadata = entry.metadata()?;
    if metadata.is_dir() && metadata.modified()?.elapsed().is_ok_and(|age| age > GRACE) {
        File::open(entry.path())?.try_lock()?;
        fs::remove_dir_all(entry.path())?;
    }
    Ok(())
}
