//! An open snapshot, which any thread may query.

use std::fmt::Write;
use std::fs::File;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::guard::Guard;
use super::{Error, Reader, Result, seal};

/// As many as the server has gRPC threads at most, so that one of those never waits for another.
const CONNECTIONS: usize = 4;

pub struct Snapshot {
    /// All opened at once, because the file's name may soon belong to the next snapshot.
    connections: Vec<Mutex<Connection>>,
    /// Of a file that has a name, by which another program could write to it.
    pub(super) guard: Option<Guard>,
    pub digest: String,
    pub built_by: String,
    pub warnings: usize,
    pub packages: usize,
    pub bundles: usize,
    pub bytes: u64,
}

impl Snapshot {
    /// Refuses a file that is not a whole snapshot of a known format. Never writes to it.
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path)?;
        let inode = file.metadata()?.ino();
        let guard = Some(Guard::new(file, seal::verify)?);
        let snapshot = Self {
            guard,
            ..Self::connect_to_file(path)?
        };
        if inode == path.metadata()?.ino() {
            Ok(snapshot)
        } else {
            Err(Error::Replaced)
        }
    }

    /// Whether writing a snapshot there would lose nothing but an earlier one.
    pub fn check_replaceable(path: &Path) -> Result<()> {
        match path.metadata() {
            Ok(metadata) if !metadata.is_file() => Err(Error::Foreign),
            Ok(metadata) if metadata.len() > 0 => seal::check_header(&File::open(path)?),
            _ => Ok(()),
        }
    }

    pub(super) fn connect_to_file(path: &Path) -> Result<Self> {
        Self::connect(&immutable_uri(path)?)
    }

    pub(super) fn connect(uri: &str) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connect = || {
            let connection = Connection::open_with_flags(uri, flags)?;
            // Without this, binding a parameter can make SQLite plan the statement again.
            connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
            connection.set_prepared_statement_cache_capacity(48);
            Ok(connection)
        };
        let connections = (0..CONNECTIONS)
            .map(|_| connect())
            .collect::<Result<Vec<_>>>()?;
        let sql = "SELECT digest, built_by, warnings, (SELECT count(*) FROM package), (SELECT count(*) FROM bundle),
                          (SELECT page_count * page_size FROM pragma_page_count, pragma_page_size)
                   FROM catalog";
        let (digest, built_by, warnings, packages, bundles, bytes): (_, _, u32, u32, u32, i64) =
            connections[0].query_row(sql, [], |row| row.try_into())?;
        Ok(Self {
            connections: connections.into_iter().map(Mutex::new).collect(),
            guard: None,
            digest,
            built_by,
            warnings: warnings as usize,
            packages: packages as usize,
            bundles: bundles as usize,
            bytes: bytes as u64,
        })
    }

    /// Whether its file has been written to since it was opened. If so, every read fails.
    pub fn is_damaged(&self) -> bool {
        self.guard.as_ref().is_some_and(|guard| !guard.is_sound())
    }

    /// Lends a connection for one short job. The first free one, so that light use keeps one page cache warm.
    pub fn read<T, E: From<Error>>(
        &self,
        job: impl FnOnce(Reader<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        static TURN: AtomicUsize = AtomicUsize::new(0);
        let connection = self
            .connections
            .iter()
            .find_map(|connection| connection.try_lock().ok())
            .unwrap_or_else(|| {
                let next = &self.connections[TURN.fetch_add(1, Ordering::Relaxed) % CONNECTIONS];
                next.lock().unwrap_or_else(PoisonError::into_inner)
            });
        let outcome = job(Reader(&connection));
        if self.is_damaged() {
            Err(Error::Damaged.into())
        } else {
            outcome
        }
    }
}

/// Tells SQLite to take no locks and to write nothing, not even a journal beside the file.
pub fn immutable_uri(path: &Path) -> std::io::Result<String> {
    let mut uri = String::from("file:");
    for byte in std::path::absolute(path)?.as_os_str().as_encoded_bytes() {
        write!(uri, "%{byte:02x}").expect("a string takes any write");
    }
    Ok(uri + "?immutable=1")
}
