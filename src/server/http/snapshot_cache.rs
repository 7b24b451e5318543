//! Caches what is worked out once for each snapshot, when the first request needs it.

use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use parking_lot::Mutex;
use tokio::sync::OnceCell;

use super::blocking;
use crate::curate::SearchIndex;
use crate::model::CatalogError;
use crate::server::catalog::LiveCatalog;
use crate::store::{self, ByteOffsetIndex, Snapshot};

/// Holds the derived data of the latest snapshot that a request has seen.
pub struct SnapshotCache {
    catalog: LiveCatalog,
    latest: Mutex<Arc<Derived>>,
}

/// One snapshot with its derived data. A request keeps it to its end.
pub struct CachedSnapshot {
    pub snapshot: Arc<Snapshot>,
    derived: Arc<Derived>,
}

#[derive(Default)]
struct Derived {
    /// This is weak, so that a replaced snapshot closes whether or not another request comes.
    snapshot: Weak<Snapshot>,
    /// This is in seconds since the Unix epoch.
    last_modified: u64,
    offset_index: OnceCell<Arc<ByteOffsetIndex>>,
    search_index: OnceCell<Arc<SearchIndex>>,
}

impl SnapshotCache {
    pub fn new(catalog: LiveCatalog) -> Self {
        Self {
            catalog,
            latest: Mutex::default(),
        }
    }

    /// Returns the snapshot in service.
    pub fn current(&self) -> CachedSnapshot {
        // The status is read under the lock, so that an older snapshot never displaces a newer.
        let mut latest = self.latest.lock();
        let status = self.catalog.status();
        let snapshot = Arc::downgrade(&status.snapshot);
        if !latest.snapshot.ptr_eq(&snapshot) {
            let loaded_at = status.loaded_at.duration_since(UNIX_EPOCH);
            let loaded_at = loaded_at.unwrap_or_default().as_secs();
            *latest = Arc::new(Derived {
                snapshot,
                // HTTP dates count whole seconds. Two catalogs with one date would give a client a
                // wrong 304.
                last_modified: loaded_at.max(latest.last_modified + 1),
                ..Derived::default()
            });
        }
        CachedSnapshot {
            snapshot: status.snapshot,
            derived: Arc::clone(&latest),
        }
    }
}

impl CachedSnapshot {
    /// Returns a whole second, which is later than that of any earlier snapshot.
    pub fn last_modified(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_secs(self.derived.last_modified)
    }

    /// Returns the index that tells which document is at a byte offset of catalogd's `all`.
    pub async fn offset_index(&self) -> Result<Arc<ByteOffsetIndex>, store::Error> {
        let snapshot = Arc::clone(&self.snapshot);
        let build = move || snapshot.byte_offset_index().map(Arc::new);
        let cell = &self.derived.offset_index;
        let index = cell.get_or_try_init(|| blocking::scan(build)).await?;
        Ok(Arc::clone(index))
    }

    pub async fn search_index(&self) -> Result<Arc<SearchIndex>, CatalogError> {
        let snapshot = Arc::clone(&self.snapshot);
        let build = move || SearchIndex::build(&*snapshot).map(Arc::new);
        let cell = &self.derived.search_index;
        let index = cell.get_or_try_init(|| blocking::scan(build)).await?;
        Ok(Arc::clone(index))
    }
}
