//! What is worked out once for each snapshot, when the first request needs it.

use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tokio::sync::OnceCell;

use super::threads::scan;
use crate::curate::Summary;
use crate::server::Current;
use crate::store::metas::Ruler;
use crate::store::{Error, Snapshot};

pub struct Editions {
    current: Current,
    /// Weak, so that a replaced snapshot closes whether or not another request comes.
    latest: Mutex<(Weak<Snapshot>, Arc<Derived>)>,
}

/// One snapshot, which a request keeps to its end.
pub struct Edition {
    pub snapshot: Arc<Snapshot>,
    derived: Arc<Derived>,
}

#[derive(Default)]
struct Derived {
    /// In seconds since the epoch.
    modified: u64,
    ruler: OnceCell<Arc<Ruler>>,
    summaries: OnceCell<Arc<[Summary]>>,
}

impl Editions {
    pub fn new(current: Current) -> Self {
        Self {
            current,
            latest: Mutex::default(),
        }
    }

    pub fn get(&self) -> Edition {
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        let status = self.current.status();
        let status = status.borrow();
        let snapshot = Arc::clone(&status.snapshot);
        if !latest.0.ptr_eq(&Arc::downgrade(&snapshot)) {
            // HTTP dates count whole seconds. Two catalogs with one date would give a client a wrong 304.
            let loaded = status
                .loaded_at
                .duration_since(UNIX_EPOCH)
                .unwrap_or_default()
                .as_secs();
            let derived = Derived {
                modified: loaded.max(latest.1.modified + 1),
                ..Derived::default()
            };
            *latest = (Arc::downgrade(&snapshot), Arc::new(derived));
        }
        Edition {
            snapshot,
            derived: Arc::clone(&latest.1),
        }
    }
}

impl Edition {
    /// A whole second, and later than that of any earlier edition.
    pub fn modified(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_secs(self.derived.modified)
    }

    pub async fn ruler(&self) -> Result<Arc<Ruler>, Error> {
        let snapshot = Arc::clone(&self.snapshot);
        self.derived
            .ruler
            .get_or_try_init(|| scan(move || snapshot.ruler().map(Arc::new)))
            .await
            .cloned()
    }

    pub async fn summaries(&self) -> Result<Arc<[Summary]>, Error> {
        let snapshot = Arc::clone(&self.snapshot);
        let read = move || snapshot.read(|reader| reader.summaries()).map(Arc::from);
        self.derived
            .summaries
            .get_or_try_init(|| scan(read))
            .await
            .cloned()
    }
}
