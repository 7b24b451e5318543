//! Temporary folders that are locked while in use, so that one left by a killed process can be
//! recognised and removed.

use std::fs::{self, DirEntry, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};

const PREFIX: &str = ".opshelf-";
const SUFFIX: &str = ".tmp";

/// This file hides a temporary folder from opm, which does not know one by its name. It is written
/// first and removed last, so that opm never reads a partial file.
pub const IGNORE_FILE: &str = ".indexignore";

/// The umask narrows this mode, as it does for any new folder.
const DEFAULT_MODE: u32 = 0o777;
const OWNER_ONLY_MODE: u32 = 0o700;

/// A temporary folder that no load reads. Dropping it removes it.
#[derive(Debug)]
pub struct LockedTempDir {
    path: PathBuf,
    _lock: File,
}

impl LockedTempDir {
    /// Creates one in `parent`, after removing the abandoned ones there.
    pub fn new(parent: &Path) -> io::Result<Self> {
        Self::with_mode(parent, DEFAULT_MODE)
    }

    /// Creates one in `parent` that only this user can enter.
    pub fn private(parent: &Path) -> io::Result<Self> {
        Self::with_mode(parent, OWNER_ONLY_MODE)
    }

    /// Creates one on the file system of an absolute path, so that its contents can be renamed to
    /// that path. Neither the path nor the folders above it need exist.
    pub fn near(path: &Path) -> io::Result<Self> {
        let nearest_folder = path.ancestors().find(|folder| folder.is_dir());
        Self::new(nearest_folder.unwrap_or(path))
    }

    fn with_mode(parent: &Path, mode: u32) -> io::Result<Self> {
        remove_abandoned(parent);
        let mut builder = tempfile::Builder::new();
        builder
            .prefix(PREFIX)
            .suffix(SUFFIX)
            .permissions(Permissions::from_mode(mode));
        loop {
            let path = builder.tempdir_in(parent)?.keep();
            match lock(&path) {
                Ok(lock) => {
                    let temp_dir = Self { path, _lock: lock };
                    fs::write(temp_dir.path.join(IGNORE_FILE), "*\n")?;
                    return Ok(temp_dir);
                }
                // Another process took it for abandoned before it could be locked.
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                Err(error) => {
                    let _ = fs::remove_dir(&path);
                    return Err(error);
                }
            }
        }
    }

    /// Returns the path at which to create the file or folder that is being worked on.
    pub fn work_path(&self) -> PathBuf {
        self.path.join("work")
    }
}

impl Drop for LockedTempDir {
    fn drop(&mut self) {
        let _ = remove_temp_dir(&self.path);
    }
}

/// Tells whether a file name is that of a [`LockedTempDir`].
pub fn is_temp_dir_name(name: &str) -> bool {
    name.starts_with(PREFIX) && name.ends_with(SUFFIX)
}

/// Removes the temporary folders that killed processes have left in a folder.
///
/// Failures are ignored: such a folder may be another user's, or may have just gone.
pub fn remove_abandoned(folder: &Path) {
    let Ok(entries) = fs::read_dir(folder) else {
        return;
    };
    for entry in entries.flatten() {
        if entry.file_name().to_str().is_some_and(is_temp_dir_name) {
            let _ = remove_unless_locked(&entry);
        }
    }
}

/// Waits for the exclusive lock of whatever the path names, even if that is replaced meanwhile.
///
/// Some network file systems have no locks. Work goes on there without one, and no temporary
/// folder counts as abandoned.
pub fn lock(path: &Path) -> io::Result<File> {
    loop {
        let file = File::open(path)?;
        if file.lock().is_err() || file.metadata()?.ino() == path.metadata()?.ino() {
            return Ok(file);
        }
    }
}

fn remove_unless_locked(entry: &DirEntry) -> io::Result<()> {
    let file_type = entry.file_type()?;
    if !file_type.is_dir() && !file_type.is_file() {
        return Ok(());
    }
    let path = entry.path();
    let lock = File::open(&path)?;
    lock.try_lock()?;
    if file_type.is_dir() {
        remove_temp_dir(&path)
    } else {
        // Earlier releases wrote an unfinished snapshot as a file of such a name.
        fs::remove_file(&path)
    }
}

fn remove_temp_dir(path: &Path) -> io::Result<()> {
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            fs::remove_dir_all(entry.path())?;
        } else if entry.file_name() != IGNORE_FILE {
            fs::remove_file(entry.path())?;
        }
    }
    fs::remove_dir_all(path)
}
