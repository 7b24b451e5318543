//! An open snapshot, which any thread may query.

use std::fmt::Write;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

use rusqlite::{Connection, OpenFlags};

use super::error::{Error, QueryError, Result};
use super::integrity::IntegrityCheck;
use super::pool::{POOL_SIZE, Pool};
use super::reader::{self, Reader};
use super::schema::FORMAT;
use super::seal::{self, PartialChecksum};

const TOTALS: &str = "
    SELECT (SELECT user_version FROM pragma_user_version), digest, built_by, warnings,
        (SELECT count(*) FROM package),
        (SELECT count(*) FROM bundle),
        (SELECT page_count * page_size FROM pragma_page_count, pragma_page_size)
    FROM catalog";

/// A finished catalog in SQLite, with a pool of read-only connections to it.
pub struct Snapshot {
    /// These are all opened at once, because the file's name may soon belong to the next snapshot.
    pool: Pool,
    /// A snapshot in memory has none, nor has one that a command reads once and throws away.
    pub(super) integrity: Option<IntegrityCheck>,
    /// This is set once a blob has failed its checksum.
    has_bad_blob: AtomicBool,
    /// Only `any_format` ever sees a format that is not the current one.
    pub(super) format: u32,
    /// The digest covers the names and bytes of the source files.
    pub digest: String,
    /// This is the [`BUILT_BY`](super::BUILT_BY) of the opshelf that wrote the snapshot.
    pub built_by: String,
    pub warnings: usize,
    pub packages: usize,
    pub bundles: usize,
    /// The database has this size.
    pub bytes: u64,
}

impl Snapshot {
    /// Opens a file, unless it is not a whole snapshot of the current format. It never writes to it.
    /// [`SnapshotFile`](super::SnapshotFile) also opens the older formats.
    pub fn open(path: &Path) -> Result<Self> {
        let snapshot = Self::open_any_format(path)?;
        match snapshot.format {
            FORMAT => Ok(snapshot),
            older => Err(Error::Older(older)),
        }
    }

    pub(super) fn open_any_format(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let verified_inode = file.metadata()?.ino();
        let integrity = IntegrityCheck::verify(file)?;
        let mut snapshot = Self::connect(&immutable_uri(path)?)?;
        if path.metadata()?.ino() != verified_inode {
            return Err(Error::Replaced);
        }
        snapshot.integrity = Some(integrity);
        Ok(snapshot)
    }

    /// Checks that writing a snapshot to this path would lose nothing but an earlier snapshot.
    pub fn check_replaceable(path: &Path) -> Result<()> {
        let Ok(metadata) = path.metadata() else {
            return Ok(());
        };
        if !metadata.is_file() {
            return Err(Error::Foreign);
        }
        if metadata.len() == 0 {
            return Ok(());
        }
        seal::check_header(&File::open(path)?)
    }

    pub(super) fn connect(uri: &str) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let mut connections = Vec::new();
        for _ in 0..POOL_SIZE {
            let connection = Connection::open_with_flags(uri, flags)?;
            reader::configure(&connection)?;
            connections.push(connection);
        }
        let mut snapshot = Reader(&connections[0]).required_row(TOTALS, [], |row| {
            Ok(Self {
                pool: Pool::default(),
                integrity: None,
                has_bad_blob: AtomicBool::new(false),
                format: row.read()?,
                digest: row.read()?,
                built_by: row.read()?,
                warnings: row.usize()?,
                packages: row.usize()?,
                bundles: row.usize()?,
                bytes: row.usize()? as u64,
            })
        })?;
        snapshot.pool = Pool::new(connections);
        Ok(snapshot)
    }

    /// Tells whether damage has been found since the snapshot was opened. If so, every read fails.
    pub fn is_damaged(&self) -> bool {
        let check = self.integrity.as_ref();
        self.has_bad_blob.load(Ordering::Relaxed) || check.is_some_and(|check| !check.is_intact())
    }

    /// Reads the whole file, and tells whether it is sound.
    pub fn verify(&self) -> bool {
        self.verify_part(&mut PartialChecksum::default(), u64::MAX);
        !self.is_damaged()
    }

    /// Verifies at most this many more bytes of the file, and tells whether any are left. Damage
    /// then shows in [`Self::is_damaged`].
    pub fn verify_part(&self, progress: &mut PartialChecksum, max_bytes: u64) -> bool {
        let check = self.integrity.as_ref();
        check.is_some_and(|check| check.verify_part(progress, max_bytes))
    }

    /// Lends a connection for one short job.
    pub fn read<T, E: QueryError>(
        &self,
        job: impl FnOnce(Reader<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let connection = self.pool.lend();
        let outcome = job(Reader(&connection));
        if outcome.as_ref().is_err_and(E::is_checksum_failure) {
            self.has_bad_blob.store(true, Ordering::Relaxed);
        }
        // The check comes after the job, so that it covers a write that happened meanwhile.
        if self.is_damaged() {
            return Err(Error::Damaged.into());
        }
        outcome
    }
}

/// Makes a URI that tells SQLite to take no locks and to write nothing, not even a journal beside
/// the file.
pub fn immutable_uri(path: &Path) -> std::io::Result<String> {
    let mut uri = String::from("file:");
    for byte in std::path::absolute(path)?.as_os_str().as_encoded_bytes() {
        write!(uri, "%{byte:02x}").expect("a string takes any write");
    }
    Ok(uri + "?immutable=1")
}
