//! Where a snapshot lives until it is whole: a file in a stage, or memory.

use std::fs::{self, File};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};

use rusqlite::{Connection, OpenFlags};

use super::guard::Guard;
use super::{FORMAT, Result, Snapshot, seal};
use crate::staging::{self, Stage};

#[derive(Clone, Debug)]
pub enum Storage {
    Folder(PathBuf),
    Memory,
}

impl std::fmt::Display for Storage {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Folder(folder) => folder.display().fmt(f),
            Self::Memory => f.write_str("memory"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Durability {
    Synced,
    Unsynced,
}

/// Dropping a draft removes it.
pub struct UnsealedSnapshot(Backing);

enum Backing {
    File(File, Stage),
    /// The database lasts as long as some connection to it.
    Memory {
        uri: String,
        _keeper: Connection,
    },
}

/// Each format has its own name, so that two releases of opshelf can share a cache folder.
pub fn cache_file_name() -> String {
    format!("opshelf-cache-v{FORMAT}.db")
}

/// Whether a file is a cache or a stage, and so no part of a catalog whose folder it is in.
pub fn is_own_file(name: &str) -> bool {
    staging::is_stage(name) || (name.starts_with("opshelf-cache-v") && name.ends_with(".db"))
}

impl UnsealedSnapshot {
    /// Also gives a connection for writing it.
    pub(super) fn create(place: &Storage) -> Result<(Self, Connection)> {
        let Storage::Folder(folder) = place else {
            static COUNT: AtomicU64 = AtomicU64::new(0);
            let uri = format!(
                "file:/snapshot-{}?vfs=memdb",
                COUNT.fetch_add(1, Ordering::Relaxed)
            );
            let (_keeper, connection) = (Connection::open(&uri)?, Connection::open(&uri)?);
            return Ok((Self(Backing::Memory { uri, _keeper }), connection));
        };
        fs::create_dir_all(folder)?;
        let stage = Stage::new(folder)?;
        // Readable by all: an image is built as one user and run as another.
        let file = File::options()
            .read(true)
            .write(true)
            .create_new(true)
            .mode(0o644)
            .open(stage.draft())?;
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags_and_vfs(stage.draft(), flags, c"unix-none")?;
        Ok((Self(Backing::File(file, stage)), connection))
    }

    /// The snapshot stays readable when the draft has been renamed or removed.
    pub fn open(&self) -> Result<Snapshot> {
        match &self.0 {
            Backing::File(_, stage) => Snapshot::connect_to_file(&stage.draft()),
            Backing::Memory { uri, .. } => Snapshot::connect(uri),
        }
    }

    /// Seals the file and gives it its name, which must be in the draft's folder. `opened` is what [`Self::open`] gave.
    /// A cache need not be durable: one that a power cut has torn fails its checksum.
    pub fn seal_as(self, path: &Path, durability: Durability, opened: &mut Snapshot) -> Result<()> {
        let Backing::File(file, stage) = self.0 else {
            return Err(std::io::Error::other("the snapshot is only in memory").into());
        };
        let checksum = seal::append(&file)?;
        if durability == Durability::Synced {
            file.sync_all()?;
        }
        // A descriptor for writing would keep the volume from being remounted read-only.
        opened.guard = Some(Guard::new(File::open(stage.draft())?, |_| Ok(checksum))?);
        Ok(fs::rename(stage.draft(), path)?)
    }
}
