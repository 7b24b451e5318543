//! Polls and fetches each remote source on a thread of its own, so that one that hangs holds up
//! neither the others nor the follower.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::thread::JoinHandle;
use std::time::Duration;

use super::fetch_slots;
use super::settings::Schedule;
use super::trigger::ReloadTrigger;
use crate::load::Request;
use crate::source::fetch::{self, Fault, FollowedSource};

/// The threads of a request's remote sources. They end when this is dropped.
pub struct Pollers {
    pollers: Vec<Poller>,
    /// Some source has failed or recovered since the follower last asked.
    has_result: Arc<AtomicBool>,
    /// Until the sources have been loaded once, they are polled even if they are not watched.
    is_periodic: Arc<AtomicBool>,
    is_watched: bool,
    /// Each thread drops its sender when its first attempt has ended.
    first_attempts: Receiver<Infallible>,
}

struct Poller {
    source: Arc<FollowedSource>,
    poll_now: SyncSender<()>,
    thread: JoinHandle<()>,
}

/// What one thread works with.
struct PollLoop {
    source: Arc<FollowedSource>,
    interval: Duration,
    is_periodic: Arc<AtomicBool>,
    poll_now: Receiver<()>,
    has_result: Arc<AtomicBool>,
    follower: ReloadTrigger,
}

impl Pollers {
    /// Starts to fetch every remote source at once.
    pub fn start(request: &Request, schedule: Schedule, follower: &ReloadTrigger) -> Self {
        let has_result = Arc::<AtomicBool>::default();
        let is_periodic = Arc::new(AtomicBool::new(true));
        let (first_attempt, first_attempts) = mpsc::channel();
        let remote = request.sources.iter().filter(|s| s.local_path().is_none());
        let sources = remote.filter_map(|spec| request.copies.follow(spec, &request.remote));
        let start_poller = |source: Arc<FollowedSource>| {
            let (poll_now, receiver) = mpsc::sync_channel(1);
            let poll_loop = PollLoop {
                source: Arc::clone(&source),
                interval: schedule.remote_interval,
                is_periodic: Arc::clone(&is_periodic),
                poll_now: receiver,
                has_result: Arc::clone(&has_result),
                follower: follower.clone(),
            };
            let first_attempt = first_attempt.clone();
            let span = tracing::Span::current();
            Poller {
                source,
                poll_now,
                thread: std::thread::spawn(move || span.in_scope(|| poll_loop.run(first_attempt))),
            }
        };
        Self {
            pollers: sources.map(start_poller).collect(),
            has_result,
            is_periodic,
            is_watched: schedule.watch,
            first_attempts,
        }
    }

    /// Tells whether all the sources are local.
    pub fn is_empty(&self) -> bool {
        self.pollers.is_empty()
    }

    /// Blocks until each source has been tried once, and returns false if `timeout` came first.
    pub fn await_first_attempts(&self, timeout: Duration) -> bool {
        self.first_attempts.recv_timeout(timeout) == Err(RecvTimeoutError::Disconnected)
    }

    /// Returns the error of a source that has answered, and said no.
    pub fn refusal(&self) -> Option<fetch::Error> {
        let mut errors = self
            .pollers
            .iter()
            .filter_map(|poller| poller.source.error());
        errors.find(|error| error.fault() != Fault::Outage)
    }

    /// Records that the sources have been loaded, which ends the polls unless they are watched.
    pub fn note_loaded(&self) {
        self.is_periodic.store(self.is_watched, Ordering::SeqCst);
    }

    /// Has every source fetched again, whether or not it seems to have changed.
    pub fn fetch_all(&self) {
        for poller in &self.pollers {
            poller.source.forget_revisions();
            // If the queue is full, the thread is about to poll anyway.
            let _ = poller.poll_now.try_send(());
        }
    }

    /// Tells whether a source has got a new copy since the last call.
    ///
    /// # Panics
    ///
    /// If a thread has died, since the catalog would go stale. A server of one catalog then exits,
    /// and a server of many starts this catalog's follower again.
    pub fn take_changes(&self) -> bool {
        let mut has_changed = false;
        for poller in &self.pollers {
            assert!(!poller.thread.is_finished(), "a polling thread has died");
            has_changed |= poller.source.take_change();
        }
        has_changed
    }

    /// Returns the first failure among the sources, if one has failed or recovered since the last
    /// call.
    pub fn take_result(&self) -> Option<Result<(), fetch::Error>> {
        if !self.has_result.swap(false, Ordering::SeqCst) {
            return None;
        }
        let error = self.pollers.iter().find_map(|poller| poller.source.error());
        Some(error.map_or(Ok(()), Err))
    }

    pub fn release_copies(&self) {
        for poller in &self.pollers {
            poller.source.release_copy();
        }
    }
}

impl PollLoop {
    fn run(self, first_attempt: Sender<Infallible>) {
        let mut is_failing = self.poll(false);
        drop(first_attempt);
        while self.wait() {
            is_failing = self.poll(is_failing);
        }
    }

    /// Returns whether the attempt failed.
    fn poll(&self, was_failing: bool) -> bool {
        let slot = fetch_slots::take();
        let is_failing = self.source.refresh().is_err();
        drop(slot);
        if is_failing || was_failing {
            self.has_result.store(true, Ordering::SeqCst);
        }
        self.follower.check();
        is_failing
    }

    /// Blocks until the next poll is due, and returns false if the follower is gone.
    fn wait(&self) -> bool {
        loop {
            match self.poll_now.recv_timeout(self.interval) {
                Err(RecvTimeoutError::Timeout) if !self.is_periodic.load(Ordering::SeqCst) => {}
                Ok(()) | Err(RecvTimeoutError::Timeout) => return true,
                Err(RecvTimeoutError::Disconnected) => return false,
            }
        }
    }
}
