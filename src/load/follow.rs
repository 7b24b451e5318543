//! Follows the sources of a served catalog, and publishes each new snapshot once it is whole and valid.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant, SystemTime};

use tokio::sync::watch;
use tracing::{debug, info, warn};

use super::remote::Remote;
use super::{Error, Report, Request};
use crate::check::{Code, Severity};
use crate::model::names::{Plain, counted};
use crate::source::watch::{Events, Stamp};
use crate::store::{self, Snapshot};

/// How long the files must stay the same before a swap. Loading runs during this time, not after it.
const SETTLE: Duration = Duration::from_millis(500);
/// How long they must stay the same before loading is worth a try.
const PAUSE: Duration = Duration::from_millis(40);
/// How long to wait for files that keep changing, before saying so.
const PATIENCE: Duration = Duration::from_secs(10);
/// For files, whose system may send no events.
const LOCAL_POLL: Duration = Duration::from_secs(2);
/// For the other sources, and for retries.
const REMOTE_POLL: Duration = Duration::from_secs(30);

/// What is in service, and how the last reload went.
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

pub struct Failure {
    /// One line.
    pub message: String,
    /// If the catalog is not valid.
    pub report: Option<Report>,
}

impl Status {
    /// The warnings of the catalog in service. The first call may parse the whole catalog again, so it blocks.
    /// While the sources are broken it gives `None`, unless it was called before.
    pub fn report(&self) -> Option<&Report> {
        if self.error.is_some() {
            return self.report.get();
        }
        Some(self.report.get_or_init(|| match self.snapshot.warnings {
            0 => Report::default(),
            _ => super::validate(&self.request).unwrap_or_default(),
        }))
    }
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub request: Request,
    pub cache_dir: Option<PathBuf>,
    /// If false, only a [`Prompt`] reloads.
    pub watches: bool,
    /// Replaces both default intervals.
    pub poll: Option<Duration>,
}

pub struct Follower {
    settings: Settings,
    sources: Sources,
    status: watch::Sender<Status>,
    /// The files and the remote revisions as of the last attempt.
    stamp: Stamp,
    revisions: Vec<String>,
    /// Whether the last attempt failed for a reason that may pass by itself, such as a full disk.
    should_retry: bool,
    prompt: Prompt,
    wakeups: Receiver<()>,
}

/// Asks for a reload whether or not anything seems to have changed.
#[derive(Clone)]
pub struct Prompt {
    is_forced: Arc<AtomicBool>,
    wake: SyncSender<()>,
}

impl Prompt {
    pub fn reload(&self) {
        self.is_forced.store(true, Ordering::SeqCst);
        // If the queue is full, the follower is about to wake anyway.
        let _ = self.wake.try_send(());
    }
}

impl Follower {
    /// Loads the first snapshot.
    pub fn open(mut settings: Settings) -> Result<Self, Error> {
        settings.request.remote.scratch = settings.cache_dir.clone();
        let sources = Sources::of(&settings.request)?;
        let revisions = if settings.watches { sources.revisions(&settings.request)? } else { Vec::new() };
        let started = Instant::now();
        // Files that change under the load may give half a catalog, or an error that is gone a moment later.
        let (snapshot, stamp) = loop {
            let stamp = sources.stamp();
            let outcome = super::open(&settings.request, settings.cache_dir.as_deref());
            let mut latest = sources.stamp();
            if latest == stamp || started.elapsed() > PATIENCE {
                break (Arc::new(outcome?), stamp);
            }
            while started.elapsed() < PATIENCE {
                std::thread::sleep(SETTLE);
                if std::mem::replace(&mut latest, sources.stamp()) == latest {
                    break;
                }
            }
        };
        release_freed_memory();
        let (request, loaded_at) = (Arc::new(settings.request.clone()), SystemTime::now());
        let status =
            Status { snapshot, loaded_at, error: None, reloads: 0, failures: 0, request, report: Arc::default() };
        let (wake, wakeups) = mpsc::sync_channel(1);
        let prompt = Prompt { is_forced: Arc::default(), wake };
        Ok(Self {
            settings,
            sources,
            status: watch::Sender::new(status),
            stamp,
            revisions,
            should_retry: false,
            prompt,
            wakeups,
        })
    }

    pub fn subscribe(&self) -> watch::Receiver<Status> {
        self.status.subscribe()
    }

    pub fn prompt(&self) -> Prompt {
        self.prompt.clone()
    }

    /// Runs for as long as anyone is subscribed.
    pub fn run(mut self) {
        let Settings { watches, poll, .. } = self.settings;
        let mut events = self.events();
        let mut polled_at = Instant::now();
        while !self.status.is_closed() {
            let _ = self.wakeups.recv_timeout(poll.unwrap_or(LOCAL_POLL));
            let is_forced = self.prompt.is_forced.swap(false, Ordering::SeqCst);
            let mut is_due = is_forced || (watches && self.sources.stamp() != self.stamp);
            if watches && (is_forced || polled_at.elapsed() >= poll.unwrap_or(REMOTE_POLL)) {
                is_due |= self.poll_remotes();
                polled_at = Instant::now();
            }
            if is_due {
                self.reload(if is_forced { Duration::ZERO } else { SETTLE });
                release_freed_memory();
                // A folder that was swapped for another has taken its watches with it.
                drop(events);
                events = self.events();
            }
            if !is_forced {
                // Bounds what a stream of events can cost.
                std::thread::sleep(PAUSE);
            }
        }
    }

    fn events(&self) -> Option<Events> {
        let wake = self.prompt.wake.clone();
        let events = self.settings.watches.then(|| Events::watch(&self.sources.local, wake))?;
        // Catches up with whatever happened while nothing was watching.
        let _ = self.prompt.wake.try_send(());
        events.inspect_err(|error| debug!("file events are not available, so polling has to do: {error}")).ok()
    }

    /// Whether there is reason to load again.
    fn poll_remotes(&mut self) -> bool {
        match self.sources.revisions(&self.settings.request) {
            Ok(revisions) => std::mem::replace(&mut self.revisions, revisions) != self.revisions || self.should_retry,
            Err(error) => {
                self.should_retry = true;
                self.fail(error.into());
                false
            }
        }
    }

    /// A load counts only if the files stay the same from before it until they have settled.
    /// Whoever sends SIGHUP has finished writing, so that need not be waited for.
    fn reload(&mut self, mut settle: Duration) {
        let request = &self.settings.request;
        let previous = Arc::clone(&self.status.borrow().snapshot);
        let mut quiet_for = settle.min(PAUSE);
        let started = Instant::now();
        let outcome = loop {
            if started.elapsed() > PATIENCE {
                self.should_retry = true;
                let message = "the files keep changing; list any that is no part of the catalog in `.indexignore`";
                return self.fail(Failure { message: message.to_owned(), report: None });
            }
            let (before, since) = (self.sources.stamp(), Instant::now());
            let is_unchanged_after = |time: Duration| {
                if before != self.stamp {
                    std::thread::sleep(time.saturating_sub(since.elapsed()));
                }
                self.sources.stamp() == before
            };
            if !is_unchanged_after(quiet_for) {
                (quiet_for, settle) = (quiet_for.max(PAUSE), SETTLE);
                continue;
            }
            let outcome = super::reopen(request, self.settings.cache_dir.as_deref(), &previous);
            if is_unchanged_after(settle) {
                self.stamp = before;
                break outcome;
            }
            // This is a long burst. Wait for its end, and waste no more loads on it.
            (quiet_for, settle) = (SETTLE, SETTLE);
        };
        self.should_retry = outcome.as_ref().is_err_and(|error| match error {
            Error::Invalid(report) => {
                report.findings.iter().any(|finding| finding.code == Code::UnreadableFile.as_str())
            }
            _ => true,
        });
        match outcome {
            Ok(Some(next)) if next.packages == 0 && previous.packages > 0 => {
                let message = "the catalog is suddenly empty; restart the server if that is meant".to_owned();
                self.fail(Failure { message, report: None });
            }
            Ok(Some(next)) => self.publish(next),
            Ok(None) => {
                if self.status.send_if_modified(|status| status.error.take().is_some()) {
                    info!("the sources hold the catalog in service again");
                }
            }
            Err(error) => self.fail(Failure::from(error)),
        }
    }

    fn publish(&self, next: Snapshot) {
        let (digest, packages, bundles, warnings) = (next.digest.clone(), next.packages, next.bundles, next.warnings);
        self.status.send_modify(|status| {
            (status.snapshot, status.loaded_at) = (Arc::new(next), SystemTime::now());
            (status.error, status.report) = (None, Arc::default());
            status.reloads += 1;
        });
        info!(%digest, packages, bundles, warnings, "serving a new catalog of {}", counted(bundles, "bundle"));
    }

    fn fail(&self, failure: Failure) {
        let is_news = self.status.borrow().error.as_ref().is_none_or(|last| last.message != failure.message);
        if is_news {
            warn!("reload failed, and the last good catalog stays in service: {}", Plain(&failure.message));
        }
        self.status.send_modify(|status| {
            status.error = Some(Arc::new(failure));
            status.failures += 1;
        });
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let Error::Invalid(report) = error else { return Self { message: error.to_string(), report: None } };
        let first = report.findings.iter().find(|finding| finding.severity == Severity::Error).map(|finding| {
            let line = finding.line.map(|line| format!(":{line}")).unwrap_or_default();
            format!("{}{line}: {} (hint: {})", finding.file, finding.message, finding.hint)
        });
        let message = match report.errors {
            ..=1 => first.unwrap_or_default(),
            count => format!("{}; `opshelf validate` shows all {count} errors", first.unwrap_or_default()),
        };
        Self { message, report: Some(report) }
    }
}

/// glibc keeps what the parser threads have freed, which would double the memory of a server at rest.
fn release_freed_memory() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code, reason = "there is no safe way to ask")]
    // SAFETY: it takes no pointer, and any thread may call it at any time.
    unsafe {
        libc::malloc_trim(0);
    }
}

/// A request's sources, sorted once by how a change in them shows.
struct Sources {
    local: Vec<PathBuf>,
    remote: Vec<Remote>,
}

impl Sources {
    fn of(request: &Request) -> Result<Self, Error> {
        let mut sources = Self { local: Vec::new(), remote: Vec::new() };
        for source in &request.sources {
            match Remote::recognise(source)? {
                Some(remote) => sources.remote.push(remote),
                None => sources.local.push(source.clone()),
            }
        }
        Ok(sources)
    }

    fn stamp(&self) -> Stamp {
        Stamp::of(&self.local, store::is_own_file)
    }

    fn revisions(&self, request: &Request) -> Result<Vec<String>, Error> {
        Ok(self.remote.iter().map(|remote| remote.revision(&request.remote)).collect::<Result<_, _>>()?)
    }
}
