//! What one name of the list serves. When its sources are edited, it keeps the catalog that it has
//! until the new ones have loaded, and are not empty.

use std::sync::Arc;

use tokio::sync::watch;
use tracing::{info, warn};

use super::follower::Follower;
use crate::load::follow::error::Error;
use crate::load::follow::status::{CatalogStatus, LoadState, SetMember};
use crate::model::names::{Plain, counted};

pub struct SupervisedCatalog {
    name: String,
    pub port: Option<u16>,
    /// This follows the sources that the list gives.
    pub wanted: Arc<Follower>,
    in_service: Option<InService>,
    /// The wanted sources are not in service, for this reason.
    error: Option<Arc<Error>>,
}

struct InService {
    follower: Arc<Follower>,
    /// The follower had counted this many failures when it was last asked.
    known_failures: u64,
    /// The name has a status of its own, so that its history outlasts a change of follower.
    status: watch::Sender<CatalogStatus>,
}

impl SupervisedCatalog {
    pub fn new(name: String, wanted: Arc<Follower>) -> Self {
        Self {
            name,
            port: None,
            wanted,
            in_service: None,
            error: None,
        }
    }

    /// Takes in the news of its followers.
    pub fn refresh(&mut self) -> SetMember {
        let mut state = self.wanted.state();
        match &state {
            LoadState::Loading => self.error = None,
            LoadState::Failed(error) => self.note_failure(error),
            LoadState::Loaded(status) => {
                let latest = status.borrow().clone();
                self.take_unless_emptied(&latest);
            }
        }
        if let Some(in_service) = &mut self.in_service {
            in_service.refresh(self.error.clone());
            state = LoadState::Loaded(in_service.status.subscribe());
        }
        SetMember {
            state,
            port: self.port,
        }
    }

    /// An edit that empties the catalog is refused, as a reload that does so is.
    fn take_unless_emptied(&mut self, latest: &CatalogStatus) {
        let replaces_packages = self.in_service.as_ref().is_some_and(|earlier| {
            !Arc::ptr_eq(&earlier.follower, &self.wanted)
                && earlier.status.borrow().snapshot.packages > 0
        });
        if !replaces_packages || latest.snapshot.packages > 0 {
            self.error = None;
            self.put_wanted_in_service(latest);
        } else if !matches!(self.error.as_deref(), Some(Error::SuddenlyEmpty)) {
            self.note_failure(&Arc::new(Error::SuddenlyEmpty));
        }
    }

    /// Every failure is counted, but one that repeats the last is not logged.
    fn note_failure(&mut self, error: &Arc<Error>) {
        let last = self.error.replace(Arc::clone(error));
        if last.as_ref().is_some_and(|last| Arc::ptr_eq(last, error)) {
            return;
        }
        let mut consequence = "its calls fail";
        if let Some(in_service) = &self.in_service {
            in_service.status.send_modify(|status| status.failures += 1);
            consequence = "the last good one stays in service";
        }
        let name = &self.name;
        let message = error.to_string();
        if last.is_none_or(|last| last.to_string() != message) {
            warn!(
                "cannot load catalog `{name}`, so {consequence}: {}",
                Plain(&message)
            );
        }
    }

    fn put_wanted_in_service(&mut self, first: &CatalogStatus) {
        let status = match &self.in_service {
            Some(earlier) if Arc::ptr_eq(&earlier.follower, &self.wanted) => return,
            Some(earlier) => {
                earlier.take_if_identical(first);
                earlier.status.clone()
            }
            None => watch::Sender::new(first.clone()),
        };
        self.in_service = Some(InService {
            follower: Arc::clone(&self.wanted),
            known_failures: first.failures,
            status,
        });
        info!(
            digest = %first.snapshot.digest,
            warnings = first.snapshot.warnings,
            "serving catalog `{}` of {} and {}",
            self.name,
            counted(first.snapshot.packages, "package"),
            counted(first.snapshot.bundles, "bundle")
        );
    }
}

impl InService {
    /// Takes over another follower's snapshot if it holds the catalog in service. That is no swap,
    /// so clients get no GOAWAY. Those of a damaged snapshot need one, as their calls have failed.
    fn take_if_identical(&self, other: &CatalogStatus) {
        let previous = Arc::clone(&self.status.borrow().snapshot);
        if previous.digest == other.snapshot.digest && !previous.is_damaged() {
            self.status.send_modify(|status| {
                status.snapshot = Arc::clone(&other.snapshot);
                status.catalog = Arc::clone(&other.catalog);
            });
        }
    }

    fn refresh(&mut self, load_error: Option<Arc<Error>>) {
        let LoadState::Loaded(latest) = self.follower.state() else {
            return;
        };
        let latest = latest.borrow().clone();
        let new_failures = latest.failures - self.known_failures;
        self.known_failures = latest.failures;
        // Holding the old snapshot here keeps it from being closed under the lock that every call
        // takes.
        let _previous = Arc::clone(&self.status.borrow().snapshot);
        self.status.send_if_modified(|status| {
            status.failures += new_failures;
            status.adopt(&latest, load_error)
        });
        // The follower's own next look may be far off.
        if latest.snapshot.is_damaged() {
            self.follower.trigger.check();
        }
    }
}
