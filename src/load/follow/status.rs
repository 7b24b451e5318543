//! Tells the server and the log which catalog is in service, and how the last reload went.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use tokio::sync::watch;
use tracing::{info, warn};

use super::error::Error;
use super::machine::Outcome;
use crate::load::{self, Report, Request, memory};
use crate::model::names::{Plain, counted};
use crate::store::Snapshot;

/// The catalog in service, and the history of its reloads.
#[derive(Clone)]
pub struct CatalogStatus {
    pub snapshot: Arc<Snapshot>,
    pub loaded_at: SystemTime,
    /// This says why the sources as they are now are not what is served.
    pub error: Option<Arc<Error>>,
    /// A new catalog has been swapped in this many times.
    pub reloads: u64,
    /// This many reloads have left the last good catalog in service.
    pub failures: u64,
    request: Arc<Request>,
    /// The snapshot's warnings are kept here once someone has asked for them.
    warnings: Arc<OnceLock<Report>>,
}

impl CatalogStatus {
    /// Returns the findings of a refused change, or else the warnings of the catalog in service.
    /// For those the first call parses the sources again, so it blocks.
    pub fn report(&self) -> Cow<'_, Report> {
        if let Some(Error::Invalid(report)) = self.error.as_deref() {
            return Cow::Borrowed(report);
        }
        if let Some(report) = self.warnings.get() {
            return Cow::Borrowed(report);
        }
        if self.error.is_some() || self.snapshot.warnings == 0 {
            return Cow::default();
        }
        let result = load::validate(&self.request);
        memory::after_load();
        let Ok(report) = result else {
            return Cow::default();
        };
        if report.errors > 0 && !self.request.permissive {
            // The sources have broken since the load. They may be mended with no swap, so this
            // report is not kept.
            return Cow::Owned(report);
        }
        Cow::Borrowed(self.warnings.get_or_init(|| report))
    }
}

/// This is the only writer of the [`CatalogStatus`].
pub(super) struct Publisher {
    status: watch::Sender<CatalogStatus>,
}

impl Publisher {
    pub fn new(first: Arc<Snapshot>, request: Request) -> Self {
        let status = CatalogStatus {
            snapshot: first,
            loaded_at: SystemTime::now(),
            error: None,
            reloads: 0,
            failures: 0,
            request: Arc::new(request),
            warnings: Arc::default(),
        };
        Self {
            status: watch::Sender::new(status),
        }
    }

    pub fn subscribe(&self) -> watch::Receiver<CatalogStatus> {
        self.status.subscribe()
    }

    pub fn has_subscribers(&self) -> bool {
        !self.status.is_closed()
    }

    pub fn publish(&self, outcome: Outcome<Snapshot>) {
        match outcome {
            Outcome::Swapped(next) => self.swap(&next),
            Outcome::Unchanged => self.clear_error(),
            Outcome::Failed(error) => self.set_error(error),
        }
    }

    fn swap(&self, next: &Arc<Snapshot>) {
        // Holding the old snapshot here keeps it from being closed under the lock that every call
        // takes.
        let _previous = Arc::clone(&self.status.borrow().snapshot);
        self.status.send_modify(|status| {
            status.snapshot = Arc::clone(next);
            status.loaded_at = SystemTime::now();
            status.error = None;
            status.warnings = Arc::default();
            status.reloads += 1;
        });
        info!(
            digest = %next.digest,
            packages = next.packages,
            bundles = next.bundles,
            warnings = next.warnings,
            "serving a new catalog of {}",
            counted(next.bundles, "bundle")
        );
    }

    fn clear_error(&self) {
        let had_error = self
            .status
            .send_if_modified(|status| status.error.take().is_some());
        if had_error {
            info!("the sources hold the catalog in service again");
        }
    }

    /// Every failure is counted, but one that repeats the last is not logged.
    fn set_error(&self, error: Error) {
        let before = self.status.borrow().clone();
        let message = error.to_string();
        let is_repeat = before.error.is_some_and(|last| last.to_string() == message);
        if !is_repeat {
            let consequence = if before.snapshot.is_damaged() {
                "calls fail because the snapshot is damaged"
            } else {
                "the last good catalog stays in service"
            };
            warn!("reload failed, and {consequence}: {}", Plain(&message));
        }
        self.status.send_modify(|status| {
            status.error = Some(Arc::new(error));
            status.failures += 1;
        });
    }
}
