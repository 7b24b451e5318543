//! Work that is written aside until it is whole. Knows nothing of catalogs, but for the name of `.indexignore`.
//!
//! Every temporary file is in a [`Stage`]: a folder that no load reads, and that is locked while in use, so that one
//! left by a killed process can be told and removed.

mod folder;
mod moves;

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind};
use std::os::unix::fs::{MetadataExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU32, Ordering};

pub use folder::{NewFolder, contents};
pub use moves::{Move, commit};

const PREFIX: &str = ".opshelf-";
const SUFFIX: &str = ".tmp";
/// Hides a stage from opm, which does not know it by its name. It is the first to come and the last to go.
const SCREEN: &str = ".indexignore";

/// Dropping it removes it.
#[derive(Debug)]
pub struct Stage {
    path: PathBuf,
    spares: AtomicU32,
    _lock: File,
}

impl Stage {
    /// Also sweeps `parent`.
    pub fn new(parent: &Path) -> io::Result<Self> {
        Self::with_mode(parent, 0o777)
    }

    /// One that only this user can enter.
    pub fn private(parent: &Path) -> io::Result<Self> {
        Self::with_mode(parent, 0o700)
    }

    /// On the file system of a path that need not exist, and whose folders need not either.
    pub fn near(path: &Path) -> io::Result<Self> {
        Self::new(
            path.ancestors()
                .find(|folder| folder.is_dir())
                .unwrap_or(path),
        )
    }

    fn with_mode(parent: &Path, mode: u32) -> io::Result<Self> {
        sweep(parent);
        let mut builder = tempfile::Builder::new();
        builder
            .prefix(PREFIX)
            .suffix(SUFFIX)
            .permissions(Permissions::from_mode(mode));
        loop {
            let path = builder.tempdir_in(parent)?.keep();
            match lock(&path) {
                // Another process has swept it before it could be locked.
                Err(error) if error.kind() == ErrorKind::NotFound => {}
                lock => {
                    let _lock = lock.inspect_err(|_| drop(fs::remove_dir(&path)))?;
                    let stage = Self {
                        path,
                        spares: AtomicU32::new(0),
                        _lock,
                    };
                    return fs::write(stage.path.join(SCREEN), "*\n").map(|()| stage);
                }
            }
        }
    }

    /// Where to make the file or the folder that is being worked on.
    pub fn draft(&self) -> PathBuf {
        self.path.join("draft")
    }

    /// Another name at each call.
    pub fn spare(&self) -> PathBuf {
        self.path
            .join(self.spares.fetch_add(1, Ordering::Relaxed).to_string())
    }
}

impl Drop for Stage {
    fn drop(&mut self) {
        let _ = remove_stage(&self.path);
    }
}

pub fn is_stage(name: &str) -> bool {
    name.starts_with(PREFIX) && name.ends_with(SUFFIX)
}

/// Removes what killed processes have left in a folder. Another user's, or what has just gone, is no concern.
pub fn sweep(folder: &Path) {
    let remove_if_abandoned = |entry: fs::DirEntry| {
        let kind = entry.file_type()?;
        if kind.is_dir() || kind.is_file() {
            let lock = File::open(entry.path())?;
            lock.try_lock()?;
            // Earlier releases wrote a snapshot's draft as a file of such a name.
            if kind.is_dir() {
                remove_stage(&entry.path())?
            } else {
                fs::remove_file(entry.path())?
            }
        }
        io::Result::Ok(())
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(is_stage_entry)
        .for_each(|entry| drop(remove_if_abandoned(entry)));
}

/// Waits for the lock of what the path names, even if that is exchanged meanwhile.
/// Some network file systems have no locks. Work goes on there, and nothing is swept.
pub fn lock(path: &Path) -> io::Result<File> {
    loop {
        let file = File::open(path)?;
        if file.lock().is_err() || file.metadata()?.ino() == path.metadata()?.ino() {
            return Ok(file);
        }
    }
}

fn is_stage_entry(entry: &fs::DirEntry) -> bool {
    entry.file_name().to_str().is_some_and(is_stage)
}

fn remove_stage(path: &Path) -> io::Result<()> {
    for entry in fs::read_dir(path)? {
        let entry = entry?;
        if entry.file_type()?.is_dir() {
            fs::remove_dir_all(entry.path())?;
        } else if entry.file_name() != SCREEN {
            fs::remove_file(entry.path())?;
        }
    }
    fs::remove_dir_all(path)
}
