//! Follows the sources of one of many catalogs. No failure ends it: it keeps trying.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::Arc;

use tokio::sync::watch;
use tracing::info_span;

use crate::load::follow::clock::SystemClock;
use crate::load::follow::error::Error;
use crate::load::follow::live::LiveEnvironment;
use crate::load::follow::machine::{Machine, Outcome};
use crate::load::follow::settings::Settings;
use crate::load::follow::status::{LoadState, Publisher};
use crate::load::follow::trigger::{self, ReloadTrigger, Wakeups};
use crate::load::{ServedCatalog, memory};
use crate::source::fetch::CopyCache;

/// A thread that follows some sources until this is dropped.
pub struct Follower {
    pub trigger: ReloadTrigger,
    state: watch::Receiver<LoadState>,
    copies: CopyCache,
}

/// What the thread works with.
struct FollowLoop {
    settings: Settings,
    snapshot_dir: Option<PathBuf>,
    wakeups: Wakeups,
    state: watch::Sender<LoadState>,
    /// This exists once the sources have been loaded.
    publisher: Option<Publisher>,
    supervisor: ReloadTrigger,
}

impl Follower {
    /// Starts the thread, which wakes the supervisor whenever it has news.
    pub fn start(
        settings: Settings,
        snapshot_dir: Option<PathBuf>,
        supervisor: ReloadTrigger,
    ) -> Self {
        let (trigger, wakeups) = trigger::channel();
        let (sender, state) = watch::channel(LoadState::Loading);
        let copies = settings.request.copies.clone();
        let sources = settings.request.sources.iter().map(ToString::to_string);
        let span = info_span!("catalog", source = %sources.collect::<Vec<_>>().join(","));
        let follow_loop = FollowLoop {
            settings,
            snapshot_dir,
            wakeups,
            state: sender,
            publisher: None,
            supervisor,
        };
        std::thread::spawn(move || span.in_scope(|| follow_loop.run()));
        Self {
            trigger,
            state,
            copies,
        }
    }

    pub fn state(&self) -> LoadState {
        self.state.borrow().clone()
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.trigger.stop();
        // The thread may be in a load, and the process may end before that does.
        self.copies.clear();
    }
}

impl FollowLoop {
    /// A panic must not take the other catalogs with it, nor leave this one stale for good.
    fn run(mut self) {
        while catch_unwind(AssertUnwindSafe(|| self.follow())).is_err() {
            self.publish(Outcome::Failed(Error::Panicked));
            self.settings.request.copies.clear();
            std::thread::sleep(self.settings.schedule.remote_interval);
        }
    }

    /// Returns when the follower has been stopped.
    fn follow(&mut self) {
        let trigger = self.wakeups.trigger();
        let is_wanted = || !trigger.is_stopped();
        if !is_wanted() {
            return;
        }
        let schedule = self.settings.schedule;
        let environment = LiveEnvironment::new(
            self.settings.clone(),
            self.snapshot_dir.clone(),
            self.wakeups.clone(),
        )
        .with_thread_per_load();
        let report = |error| self.publish(Outcome::Failed(error));
        let machine =
            Machine::start_when_loadable(SystemClock, environment, schedule, is_wanted, report);
        let Some(mut machine) = machine else { return };
        memory::after_load();
        self.publish(Outcome::Swapped(machine.catalog()));
        while is_wanted() {
            if let Some(outcome) = machine.step() {
                self.publish(outcome);
            }
        }
    }

    fn publish(&mut self, outcome: Outcome<ServedCatalog>) {
        match (&self.publisher, outcome) {
            (Some(publisher), outcome) => publisher.publish(outcome),
            (None, Outcome::Swapped(first)) => {
                let publisher = self.publisher.insert(Publisher::new(first));
                self.state
                    .send_replace(LoadState::Loaded(publisher.subscribe()));
            }
            (None, Outcome::Failed(error)) => {
                self.state.send_replace(LoadState::Failed(Arc::new(error)));
            }
            (None, Outcome::Unchanged | Outcome::Polled(_)) => {}
        }
        self.supervisor.check();
    }
}
