//! Where a snapshot lives until it is whole: a locked temporary file, or memory.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};
use tempfile::NamedTempFile;

use super::{FORMAT, Result, Snapshot, seal};

const PREFIX: &str = ".opshelf-";
const SUFFIX: &str = ".tmp";

#[derive(Clone, Debug)]
pub enum Place {
    Folder(PathBuf),
    Memory,
}

/// Dropping a draft removes it.
pub struct Draft(Storage);

enum Storage {
    File(NamedTempFile),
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

/// Whether a file is a cache or a draft, and so no part of a catalog whose folder it is in.
pub fn is_own_file(name: &str) -> bool {
    is_draft(name) || (name.starts_with("opshelf-cache-v") && name.ends_with(".db"))
}

fn is_draft(name: &str) -> bool {
    name.starts_with(PREFIX) && name.ends_with(SUFFIX)
}

impl Draft {
    /// Also gives a connection for writing it.
    pub(super) fn create(place: &Place) -> Result<(Self, Connection)> {
        let Place::Folder(folder) = place else {
            static COUNT: AtomicU64 = AtomicU64::new(0);
            let uri = format!("file:/snapshot-{}?vfs=memdb", COUNT.fetch_add(1, Ordering::Relaxed));
            let (_keeper, connection) = (Connection::open(&uri)?, Connection::open(&uri)?);
            return Ok((Self(Storage::Memory { uri, _keeper }), connection));
        };
        fs::create_dir_all(folder)?;
        Self::sweep(folder);
        // Readable by all: an image is built as one user and run as another.
        let mut builder = tempfile::Builder::new();
        let file =
            builder.prefix(PREFIX).suffix(SUFFIX).permissions(Permissions::from_mode(0o644)).tempfile_in(folder)?;
        // Where there are no locks, `sweep` cannot take one either, and so removes nothing.
        let _ = file.as_file().try_lock();
        let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags_and_vfs(file.path(), flags, c"unix-none")?;
        Ok((Self(Storage::File(file)), connection))
    }

    /// Removes the drafts of processes that died. One that is alive holds a lock on its own.
    pub fn sweep(folder: &Path) {
        let is_abandoned = |path: &Path| {
            let metadata = path.symlink_metadata().ok().filter(fs::Metadata::is_file)?;
            // An empty one may have been created a moment ago, and be about to be locked.
            let has_settled = metadata.len() > 0 || metadata.modified().ok()?.elapsed().ok()? > Duration::from_secs(60);
            Some(has_settled && File::open(path).ok()?.try_lock().is_ok())
        };
        for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
            if entry.file_name().to_str().is_some_and(is_draft) && is_abandoned(&entry.path()) == Some(true) {
                let _ = fs::remove_file(entry.path());
            }
        }
    }

    /// The snapshot stays readable when the draft has been renamed or removed.
    pub fn open(&self) -> Result<Snapshot> {
        match &self.0 {
            Storage::File(file) => Snapshot::connect_to_file(file.path()),
            Storage::Memory { uri, .. } => Snapshot::connect(uri),
        }
    }

    /// Seals the file and gives it its name, which must be in the draft's folder. A cache need not be durable:
    /// one that a power cut has torn fails its checksum.
    pub fn keep_as(self, path: &Path, is_durable: bool) -> Result<()> {
        let Storage::File(file) = self.0 else {
            return Err(std::io::Error::other("the snapshot is only in memory").into());
        };
        seal::append(file.as_file())?;
        if is_durable {
            file.as_file().sync_all()?;
        }
        file.persist(path).map_err(|failure| failure.error)?;
        Ok(())
    }
}
