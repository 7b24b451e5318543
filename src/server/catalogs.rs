//! The catalogs that a server has, by name. Every request looks its catalog up here.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::RwLock;

use super::catalog::LiveCatalog;
use super::grpc::BoxedService;
use super::http::SnapshotCache;
use crate::load::follow;
use crate::model::names::{Plain, Quoted};

/// A catalog that has not loaded after this long no longer holds up the others. It is what the
/// startup probe in `deploy/` allows one catalog, and less than `progressDeadlineSeconds` there.
const STARTUP_GRACE: Duration = Duration::from_secs(600);

pub struct Catalogs {
    /// A plain `serve SOURCE` has one catalog, which is what every request means by default.
    sole_name: Option<String>,
    /// This is `None` until the server has been told its catalogs.
    table: RwLock<Option<Table>>,
    created_at: Instant,
    has_started: AtomicBool,
}

#[derive(Clone, Default)]
pub struct Table {
    pub entries: BTreeMap<String, Entry>,
    /// The file that lists the catalogs is not used as it is now, for this reason.
    pub list_error: Option<String>,
}

#[derive(Clone)]
pub enum Entry {
    Loading,
    Failed(Arc<follow::Error>),
    Served(Arc<Served>),
}

/// A loaded catalog, with what answers for it.
pub struct Served {
    pub catalog: LiveCatalog,
    pub grpc: BoxedService,
    pub cache: Arc<SnapshotCache>,
    /// The routes of the JSON API are put together when the first request needs them.
    pub api: OnceLock<axum::Router>,
}

/// Says why a request has no catalog to answer from.
#[derive(Debug, thiserror::Error)]
pub enum LookupError {
    #[error("this server has no catalog named {}", Quoted(.0))]
    Unknown(String),
    #[error("catalog `{0}` is still loading")]
    Loading(String),
    #[error("catalog `{name}` could not be loaded: {}", Plain(&.cause.to_string()))]
    Failed {
        name: String,
        cause: Arc<follow::Error>,
    },
}

impl Catalogs {
    pub fn new(sole_name: Option<String>) -> Self {
        Self {
            sole_name,
            table: RwLock::default(),
            created_at: Instant::now(),
            has_started: AtomicBool::new(false),
        }
    }

    pub fn sole_name(&self) -> Option<&str> {
        self.sole_name.as_deref()
    }

    pub fn get(&self, name: &str) -> Result<Arc<Served>, LookupError> {
        let table = self.table.read();
        let Some(table) = &*table else {
            return Err(LookupError::Loading(name.to_owned()));
        };
        match table.entries.get(name) {
            Some(Entry::Served(served)) => Ok(Arc::clone(served)),
            Some(Entry::Loading) => Err(LookupError::Loading(name.to_owned())),
            Some(Entry::Failed(cause)) => Err(LookupError::Failed {
                name: name.to_owned(),
                cause: Arc::clone(cause),
            }),
            None => Err(LookupError::Unknown(name.to_owned())),
        }
    }

    pub fn table(&self) -> Table {
        self.table.read().clone().unwrap_or_default()
    }

    /// Replaces the table, and calls `announce` before any request can see the new one.
    pub fn replace(&self, table: Table, announce: impl FnOnce()) {
        let mut current = self.table.write();
        let old = current.replace(table);
        announce();
        // A snapshot that goes with the old table is closed after the lock is released.
        drop(current);
        drop(old);
    }

    /// Tells whether the server may take another's place: it has something to serve, and no
    /// catalog is worth waiting for. Once that is so it stays so, or one new catalog would take
    /// every replica out of service.
    pub fn has_started(&self) -> bool {
        if let Some(table) = &*self.table.read() {
            let entries = || table.entries.values();
            let is_waiting =
                entries().any(Entry::may_load_soon) && self.created_at.elapsed() < STARTUP_GRACE;
            let has_loaded_one = entries().any(|entry| matches!(entry, Entry::Served(_)));
            if !is_waiting && (has_loaded_one || table.entries.is_empty()) {
                self.has_started.store(true, Ordering::Relaxed);
            }
        }
        self.has_started.load(Ordering::Relaxed)
    }
}

impl Entry {
    /// Returns the status of a catalog that has been loaded.
    pub fn status(&self) -> Option<follow::CatalogStatus> {
        match self {
            Self::Served(served) => Some(served.catalog.status()),
            Self::Loading | Self::Failed(_) => None,
        }
    }

    /// Tells whether the catalog can answer calls.
    pub fn is_ready(&self) -> bool {
        self.status()
            .is_some_and(|status| !status.snapshot.is_damaged())
    }

    /// Tells whether the catalog has yet to load, and may do so with no change to its sources.
    fn may_load_soon(&self) -> bool {
        match self {
            Self::Loading => true,
            Self::Failed(error) => error.is_transient(),
            Self::Served(_) => false,
        }
    }

    /// Says why the last load failed, if it did.
    pub fn error(&self) -> Option<String> {
        match self {
            Self::Loading => None,
            Self::Failed(error) => Some(error.to_string()),
            Self::Served(served) => served.catalog.status().error().map(ToString::to_string),
        }
    }
}
