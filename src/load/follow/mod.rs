//! Follows the sources of a served catalog, and publishes each new snapshot once it is whole and valid.

mod sources;
mod status;

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::time::{Duration, Instant};

pub use status::Status;
use tokio::sync::watch;
use tracing::debug;

use self::sources::Sources;
use self::status::Publisher;
use super::{Error, Request, memory};
use crate::check::Code;
use crate::source::watch::{Events, Stamp};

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
    status: Publisher,
    /// The files as of the last attempt.
    stamp: Stamp,
    /// Whether the last attempt failed for a reason that may pass.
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
        let mut sources = Sources::of(&settings.request)?;
        if settings.watches {
            sources.poll(&settings.request, false)?;
        }
        let started = Instant::now();
        // Files that change under the load may give half a catalog, or an error that is gone a moment later.
        let (snapshot, stamp) = loop {
            let stamp = sources.stamp();
            let outcome = super::open(&settings.request, settings.cache_dir.as_deref());
            let mut latest = sources.stamp();
            if latest == stamp || started.elapsed() > PATIENCE {
                break (outcome?, stamp);
            }
            while started.elapsed() < PATIENCE {
                std::thread::sleep(SETTLE);
                if std::mem::replace(&mut latest, sources.stamp()) == latest {
                    break;
                }
            }
        };
        memory::after_load();
        let status = Publisher::new(snapshot, &settings.request);
        let (wake, wakeups) = mpsc::sync_channel(1);
        let prompt = Prompt {
            is_forced: Arc::default(),
            wake,
        };
        Ok(Self {
            settings,
            sources,
            status,
            stamp,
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
        let (mut polled_at, mut reloaded_at) = (Instant::now(), Instant::now());
        while self.status.has_subscribers() {
            let _ = self.wakeups.recv_timeout(poll.unwrap_or(LOCAL_POLL));
            let is_forced = self.prompt.is_forced.swap(false, Ordering::SeqCst);
            let mut is_due = is_forced || (watches && self.sources.stamp() != self.stamp);
            if watches && (is_forced || polled_at.elapsed() >= poll.unwrap_or(REMOTE_POLL)) {
                is_due |= self.poll(is_forced);
                polled_at = Instant::now();
            }
            is_due |= reloaded_at.elapsed() >= poll.unwrap_or(LOCAL_POLL)
                && self.status.snapshot().is_damaged();
            if is_due {
                self.reload(if is_forced { Duration::ZERO } else { SETTLE });
                reloaded_at = Instant::now();
                memory::after_load();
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
        let events = self
            .settings
            .watches
            .then(|| Events::watch(&self.sources.local, wake))?;
        // Catches up with whatever happened while nothing was watching.
        let _ = self.prompt.wake.try_send(());
        events
            .inspect_err(|error| {
                debug!("file events are not available, so polling has to do: {error}")
            })
            .ok()
    }

    /// Whether there is reason to load again, the files aside.
    fn poll(&mut self, is_forced: bool) -> bool {
        match self.sources.poll(&self.settings.request, is_forced) {
            Ok(has_changed) => has_changed || self.should_retry,
            Err(error) => {
                self.should_retry = true;
                self.status.fail(error);
                false
            }
        }
    }

    /// A load counts only if the files stay the same from before it until they have settled.
    /// Whoever sends SIGHUP has finished writing, so that need not be waited for.
    fn reload(&mut self, mut settle: Duration) {
        let request = &self.settings.request;
        let previous = self.status.snapshot();
        let mut quiet_for = settle.min(PAUSE);
        let started = Instant::now();
        let outcome = loop {
            if started.elapsed() > PATIENCE {
                self.should_retry = true;
                let message = "the files keep changing; list any that is no part of the catalog in `.indexignore`";
                return self.status.fail(message);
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
        self.should_retry = outcome.as_ref().is_err_and(may_pass);
        match outcome {
            Ok(Some(next)) if next.packages == 0 && previous.packages > 0 => {
                self.status
                    .fail("the catalog is suddenly empty; restart the server if that is meant");
            }
            Ok(Some(next)) => self.status.swap(next),
            Ok(None) => self.status.confirm(),
            Err(error) => self.status.fail(error),
        }
    }
}

/// Whether the cause may go away with no change to the sources, as a full disk may.
fn may_pass(error: &Error) -> bool {
    let Error::Invalid(report) = error else {
        return true;
    };
    report
        .findings
        .iter()
        .any(|finding| finding.code == Code::UnreadableFile.as_str())
}
