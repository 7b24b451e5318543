//! Where a snapshot lives until it is sealed: in a file in a temporary folder, or in memory.

use std::fmt;
use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use rusqlite::{Connection, OpenFlags};

use super::error::{Error, Result};
use super::integrity::IntegrityCheck;
use super::seal;
use super::snapshot::{Snapshot, immutable_uri};
use crate::oci;
use crate::staging::{self, LockedTempDir};

const CACHE_PREFIX: &str = "opshelf-cache-v";
/// Everyone may read a snapshot, because an image is built as one user and run as another.
const FILE_MODE: u32 = 0o644;

/// Names the cache's file. Each format has its own, so that two releases can share a cache folder.
pub fn cache_file_name(format: u32) -> String {
    format!("{CACHE_PREFIX}{format}.db")
}

/// Names the file that says which sources the cache of this format was made from.
pub fn cache_origin_file_name(format: u32) -> String {
    format!("{CACHE_PREFIX}{format}.origin")
}

/// Tells whether a name is that of a cache or of a temporary folder. Those are no part of a catalog
/// whose folder they are in.
pub fn is_own_file(name: &str) -> bool {
    staging::is_temp_dir_name(name)
        || oci::is_layer_cache_name(name)
        || (name.starts_with(CACHE_PREFIX) && (name.ends_with(".db") || name.ends_with(".origin")))
}

/// Where to write a snapshot.
#[derive(Clone, Debug)]
pub enum Storage {
    Folder(PathBuf),
    Memory,
}

impl fmt::Display for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(folder) => folder.display().fmt(f),
            Self::Memory => f.write_str("memory"),
        }
    }
}

/// A snapshot that has neither its checksum nor its name yet. Dropping it removes it.
pub struct UnsealedSnapshot(Backing);

enum Backing {
    File {
        file: File,
        temp_dir: LockedTempDir,
    },
    Memory {
        uri: String,
        /// A database in memory lasts as long as some connection to it.
        _keep_alive: Connection,
    },
}

impl UnsealedSnapshot {
    /// Creates an empty database, and a connection for writing it.
    pub(super) fn create(storage: &Storage) -> Result<(Self, Connection)> {
        match storage {
            Storage::Folder(folder) => Self::create_in_folder(folder),
            Storage::Memory => Self::create_in_memory(),
        }
    }

    fn create_in_folder(folder: &Path) -> Result<(Self, Connection)> {
        fs::create_dir_all(folder)?;
        let temp_dir = LockedTempDir::new(folder)?;
        let path = temp_dir.work_path();
        let file = File::options()
            .read(true)
            .write(true)
            .create_new(true)
            .mode(FILE_MODE)
            .open(&path)?;
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        // Nothing else uses the file, so SQLite need take no locks on it.
        let connection = Connection::open_with_flags_and_vfs(&path, flags, c"unix-none")?;
        Ok((Self(Backing::File { file, temp_dir }), connection))
    }

    fn create_in_memory() -> Result<(Self, Connection)> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let number = COUNT.fetch_add(1, Ordering::Relaxed);
        let uri = format!("file:/snapshot-{number}?vfs=memdb");
        let _keep_alive = Connection::open(&uri)?;
        let connection = Connection::open(&uri)?;
        Ok((Self(Backing::Memory { uri, _keep_alive }), connection))
    }

    /// Opens it for queries. The result stays readable when this is sealed or dropped.
    pub fn open(&self) -> Result<Snapshot> {
        match &self.0 {
            Backing::File { temp_dir, .. } => {
                Snapshot::connect(&immutable_uri(&temp_dir.work_path())?)
            }
            Backing::Memory { uri, .. } => Snapshot::connect(uri),
        }
    }

    /// Returns the file, unless it is in memory.
    pub(super) fn file(&self) -> Option<&File> {
        match &self.0 {
            Backing::File { file, .. } => Some(file),
            Backing::Memory { .. } => None,
        }
    }

    /// Appends the checksum. `opened` is what [`Self::open`] gave, which from now on notices damage
    /// to the file. It is then renamed over whatever is at `cache`, if that is given, which must be in
    /// the folder that it was written in.
    ///
    /// The file is not flushed: a cache that a power cut has torn fails its checksum.
    pub fn seal_for_serving(self, opened: &mut Snapshot, cache: Option<&Path>) -> Result<()> {
        let Backing::File { file, temp_dir } = self.0 else {
            return Err(Error::InMemory);
        };
        let checksum = seal::append(&file)?;
        // A descriptor for writing would keep the volume from being remounted read-only.
        let read_only = File::open(temp_dir.work_path())?;
        opened.integrity = Some(IntegrityCheck::trust(read_only, checksum)?);
        if let Some(cache) = cache {
            fs::rename(temp_dir.work_path(), cache)?;
        }
        Ok(())
    }

    /// Appends the checksum, flushes the file and renames it to `path`, which must be in the folder
    /// that it was written in. It replaces only an earlier snapshot, and keeps its owner and mode.
    pub fn seal_as(self, path: &Path) -> Result<()> {
        let Backing::File { file, temp_dir } = self.0 else {
            return Err(Error::InMemory);
        };
        seal::append(&file)?;
        // An empty file is a placeholder from `mktemp`, whose mode nobody has chosen.
        if path.metadata().is_ok_and(|earlier| earlier.len() > 0) {
            staging::copy_owner_and_mode(path, &file)?;
        }
        file.sync_all()?;
        Snapshot::check_replaceable(path)?;
        Ok(fs::rename(temp_dir.work_path(), path)?)
    }
}
