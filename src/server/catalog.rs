//! The server's view of the catalog in service.

use std::sync::Arc;

use futures_util::{Stream, stream};
use tokio::sync::watch;

use crate::load::follow::CatalogStatus;
use crate::store::Snapshot;

/// A handle on whichever catalog is in service at the moment.
#[derive(Clone)]
pub struct LiveCatalog(watch::Receiver<CatalogStatus>);

impl LiveCatalog {
    pub fn new(status: watch::Receiver<CatalogStatus>) -> Self {
        Self(status)
    }

    /// Returns the snapshot in service. A call takes it once and keeps it to its end, so that no
    /// answer mixes two catalogs.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&self.0.borrow().snapshot)
    }

    pub fn status(&self) -> CatalogStatus {
        self.0.borrow().clone()
    }

    /// Yields an item for each new catalog from now on. A failed reload yields none.
    pub fn swaps(&self) -> impl Stream<Item = ()> + use<> {
        let reloads = self.0.borrow().reloads;
        stream::unfold((self.0.clone(), reloads), |(mut status, seen)| async move {
            let swapped = status.wait_for(|status| status.reloads != seen).await;
            let reloads = swapped.ok()?.reloads;
            Some(((), (status, reloads)))
        })
    }
}
