//! Tells the server and the log which catalog is in service, and how the last reload went.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use tokio::sync::watch;
use tracing::{info, warn};

use super::error::Error;
use super::machine::Outcome;
use crate::load::{Report, ServedCatalog};
use crate::model::names::{Plain, counted};
use crate::store::Snapshot;

/// The catalog in service, and the history of its reloads.
#[derive(Clone)]
pub struct CatalogStatus {
    pub snapshot: Arc<Snapshot>,
    pub loaded_at: SystemTime,
    /// The last reload failed for this reason.
    load_error: Option<Arc<Error>>,
    /// A remote source cannot be read for this reason. Other sources are still followed.
    poll_error: Option<Arc<Error>>,
    /// A new catalog has been swapped in this many times.
    pub reloads: u64,
    /// This many reloads have left the last good catalog in service.
    pub failures: u64,
    /// This is the snapshot again, with what is known of its load.
    pub catalog: Arc<ServedCatalog>,
}

impl CatalogStatus {
    /// Says why the sources as they are now are not what is served.
    pub fn error(&self) -> Option<&Error> {
        self.poll_error.as_deref().or(self.load_error.as_deref())
    }

    /// Returns the findings of the last change, if it was refused for them.
    pub fn refused_change(&self) -> Option<&Report> {
        let Error::Invalid(report) = self.load_error.as_deref()? else {
            return None;
        };
        Some(report)
    }

    /// Takes over the catalog and the errors of another status, and tells whether that is a swap.
    /// The history stays this one's own.
    pub(super) fn adopt(&mut self, other: &Self, load_error: Option<Arc<Error>>) -> bool {
        self.load_error = load_error.or_else(|| other.load_error.clone());
        self.poll_error.clone_from(&other.poll_error);
        if Arc::ptr_eq(&self.snapshot, &other.snapshot) {
            return false;
        }
        self.snapshot = Arc::clone(&other.snapshot);
        self.catalog = Arc::clone(&other.catalog);
        self.loaded_at = SystemTime::now();
        self.reloads += 1;
        true
    }
}

/// Says how far a catalog has come. Once it is loaded, it stays so.
#[derive(Clone, Default)]
pub enum LoadState {
    /// The first attempt has not ended.
    #[default]
    Loading,
    /// Every attempt has failed, the last for this reason.
    Failed(Arc<Error>),
    Loaded(watch::Receiver<CatalogStatus>),
}

impl PartialEq for LoadState {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Loading, Self::Loading) => true,
            (Self::Failed(one), Self::Failed(other)) => Arc::ptr_eq(one, other),
            (Self::Loaded(one), Self::Loaded(other)) => one.same_channel(other),
            _ => false,
        }
    }
}

/// The catalogs that a server is to have, by name.
#[derive(Clone, Default, PartialEq)]
pub struct CatalogSet {
    pub catalogs: BTreeMap<String, SetMember>,
    /// The file that lists the catalogs is not used as it is now, for this reason.
    pub list_error: Option<String>,
}

#[derive(Clone, PartialEq)]
pub struct SetMember {
    pub state: LoadState,
    /// The catalog has this gRPC port to itself.
    pub port: Option<u16>,
}

impl CatalogSet {
    /// Makes the set of a server that has one catalog.
    pub fn of_one(name: &str, status: watch::Receiver<CatalogStatus>) -> Self {
        let member = SetMember {
            state: LoadState::Loaded(status),
            port: None,
        };
        Self {
            catalogs: BTreeMap::from([(name.to_owned(), member)]),
            list_error: None,
        }
    }
}

/// Picks one of the errors of a status.
type ErrorField = fn(&mut CatalogStatus) -> &mut Option<Arc<Error>>;

/// Writes the outcomes of one follower's reloads to its [`CatalogStatus`].
pub(super) struct Publisher {
    status: watch::Sender<CatalogStatus>,
}

impl Publisher {
    pub fn new(first: Arc<ServedCatalog>) -> Self {
        let status = CatalogStatus {
            snapshot: Arc::clone(&first.snapshot),
            loaded_at: SystemTime::now(),
            load_error: None,
            poll_error: None,
            reloads: 0,
            failures: 0,
            catalog: first,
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

    pub fn publish(&self, outcome: Outcome<ServedCatalog>) {
        match outcome {
            Outcome::Swapped(next) => self.swap(&next),
            Outcome::Unchanged => self.clear_error(|status| &mut status.load_error),
            Outcome::Failed(error) => self.set_error(error, |status| &mut status.load_error),
            Outcome::Polled(Ok(())) => self.clear_error(|status| &mut status.poll_error),
            Outcome::Polled(Err(error)) => self.set_error(error, |status| &mut status.poll_error),
        }
    }

    fn swap(&self, catalog: &Arc<ServedCatalog>) {
        let next = &catalog.snapshot;
        // Holding the old snapshot here keeps it from being closed under the lock that every call
        // takes.
        let _previous = Arc::clone(&self.status.borrow().snapshot);
        self.status.send_modify(|status| {
            status.snapshot = Arc::clone(next);
            status.loaded_at = SystemTime::now();
            status.load_error = None;
            status.catalog = Arc::clone(catalog);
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

    fn clear_error(&self, field: ErrorField) {
        let had_error = self
            .status
            .send_if_modified(|status| field(status).take().is_some());
        if had_error && self.status.borrow().error().is_none() {
            info!("the sources match the catalog being served again");
        }
    }

    /// Every failure is counted, but one that repeats the last is not logged.
    fn set_error(&self, error: Error, field: ErrorField) {
        let before = self.status.borrow().clone();
        let message = error.to_string();
        let known = [&before.load_error, &before.poll_error];
        let mut known = known.into_iter().flatten();
        let is_repeat = known.any(|last| last.to_string() == message);
        if !is_repeat {
            let consequence = if before.snapshot.is_damaged() {
                "calls fail because the snapshot is damaged"
            } else {
                "the last good catalog is still being served"
            };
            warn!("reload failed, and {consequence}: {}", Plain(&message));
        }
        self.status.send_modify(|status| {
            *field(status) = Some(Arc::new(error));
            status.failures += 1;
        });
    }
}
