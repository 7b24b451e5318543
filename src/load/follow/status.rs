//! What a follower tells the server and the log: the catalog in service, and how the last reload went.

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use tokio::sync::watch;
use tracing::{info, warn};

use crate::check::Severity;
use crate::load::{self, Error, Report, Request, memory};
use crate::model::names::{Plain, counted};
use crate::store::Snapshot;

#[derive(Clone)]
pub struct Status {
    pub snapshot: Arc<Snapshot>,
    pub loaded_at: SystemTime,
    /// Why the sources as they are now are not what is served.
    pub error: Option<Arc<Failure>>,
    pub reloads: u64,
    pub failures: u64,
    request: Arc<Request>,
    report: Arc<OnceLock<Report>>,
}

impl Status {
    /// The findings of a refused change, or else the warnings of the catalog in service. For those the first call
    /// parses the sources again, so it blocks.
    pub fn report(&self) -> Cow<'_, Report> {
        let refused = self
            .error
            .as_ref()
            .and_then(|failure| failure.report.as_ref());
        if let Some(report) = refused.or(self.report.get()) {
            return Cow::Borrowed(report);
        }
        if self.error.is_some() || self.snapshot.warnings == 0 {
            return Cow::default();
        }
        let outcome = load::validate(&self.request);
        memory::after_load();
        match outcome {
            Ok(report) if report.errors == 0 || self.request.permissive => {
                Cow::Borrowed(self.report.get_or_init(|| report))
            }
            // The sources have broken since the load. They may be mended with no swap, so this is not kept.
            outcome => Cow::Owned(outcome.unwrap_or_default()),
        }
    }
}

pub struct Failure {
    /// One line.
    pub message: String,
    /// If the catalog is not valid.
    report: Option<Report>,
}

impl From<&str> for Failure {
    fn from(message: &str) -> Self {
        Self {
            message: message.to_owned(),
            report: None,
        }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let Error::Invalid(report) = error else {
            return Self {
                message: error.to_string(),
                report: None,
            };
        };
        let first = report
            .findings
            .iter()
            .find(|finding| finding.severity == Severity::Error);
        let first = first
            .map(|it| format!("{}: {} (hint: {})", it.place(), it.message, it.hint))
            .unwrap_or_default();
        let message = match report.errors {
            ..=1 => first,
            count => format!("{first}; `opshelf validate` shows all {count} errors"),
        };
        Self {
            message,
            report: Some(report),
        }
    }
}

/// The one writer of the [`Status`].
pub(super) struct Publisher(watch::Sender<Status>);

impl Publisher {
    pub fn new(first: Snapshot, request: &Request) -> Self {
        Self(watch::Sender::new(Status {
            snapshot: Arc::new(first),
            loaded_at: SystemTime::now(),
            error: None,
            reloads: 0,
            failures: 0,
            request: Arc::new(request.clone()),
            report: Arc::default(),
        }))
    }

    pub fn subscribe(&self) -> watch::Receiver<Status> {
        self.0.subscribe()
    }

    pub fn has_subscribers(&self) -> bool {
        !self.0.is_closed()
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&self.0.borrow().snapshot)
    }

    pub fn swap(&self, next: Snapshot) {
        let (digest, packages, bundles, warnings) = (
            next.digest.clone(),
            next.packages,
            next.bundles,
            next.warnings,
        );
        self.0.send_modify(|status| {
            (status.snapshot, status.loaded_at) = (Arc::new(next), SystemTime::now());
            (status.error, status.report) = (None, Arc::default());
            status.reloads += 1;
        });
        info!(%digest, packages, bundles, warnings, "serving a new catalog of {}", counted(bundles, "bundle"));
    }

    /// The sources hold the catalog in service, so any failure is over.
    pub fn confirm(&self) {
        if self
            .0
            .send_if_modified(|status| status.error.take().is_some())
        {
            info!("the sources hold the catalog in service again");
        }
    }

    pub fn fail(&self, failure: impl Into<Failure>) {
        let failure = failure.into();
        let is_news = self
            .0
            .borrow()
            .error
            .as_ref()
            .is_none_or(|last| last.message != failure.message);
        if is_news {
            let state = match self.snapshot().is_damaged() {
                true => "calls fail because the snapshot is damaged",
                false => "the last good catalog stays in service",
            };
            warn!("reload failed, and {state}: {}", Plain(&failure.message));
        }
        self.0.send_modify(|status| {
            status.error = Some(Arc::new(failure));
            status.failures += 1;
        });
    }
}
