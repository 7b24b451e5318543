//! Decides when to reload a catalog, and whether to serve the result. It reaches time only through
//! a [`Clock`], and everything else through an [`Environment`].
//!
//! One rule shapes it: **a load counts only if the files stayed the same from before it began until
//! they had settled.** Otherwise it may have seen half of a change. The load runs during the
//! settling time and not after it, so a change is served half a second after its last write.
//!
//! | State | What it does | Next state |
//! |---|---|---|
//! | `Watching` | Subscribes to file events | `Idle` |
//! | `Idle` | Waits for a file event, SIGHUP or the end of a poll | `Debouncing` if a reload is due |
//! | | | `Idle` if not |
//! | `Debouncing` | Waits for a pause in the writes | `Loading` after a pause |
//! | | | `Debouncing` if a file changed |
//! | | | `CleaningUp` after [`SETTLE_TIMEOUT`] |
//! | `Loading` | Loads the sources | `Settling` |
//! | `Settling` | Waits out [`SETTLE_TIME`] | `CleaningUp`, with the load's outcome |
//! | | | `Debouncing` if a file changed |
//! | `CleaningUp` | Gives memory back | `Watching` |
//!
//! A reload is due when it is forced, when the files or a remote source have changed, when a
//! transient failure is to be retried, or when the snapshot in service is damaged. Remote sources
//! are polled and fetched elsewhere, and count as changed once their new copy is there.
//!
//! The first load, in [`Machine::start`], comes before these states. It has no catalog to fall back
//! on but the cache's, so it waits only if the files change under it, and its failure is final.
//! [`Machine::start_when_loadable`] instead tries it again whenever that is worth while.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::clock::Clock;
use super::error::Error;
use super::settings::{DEFAULT_LOCAL_INTERVAL, Schedule};
use super::trigger::Wakeup;
use crate::load;

/// The files must stay the same for this long before a swap.
pub(super) const SETTLE_TIME: Duration = Duration::from_millis(500);
/// The files must stay the same for this long before a load is worth trying.
const DEBOUNCE_TIME: Duration = Duration::from_millis(40);
/// Files that are still changing after this long are waited for no longer.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(10);
/// The pause between two checks bounds what a stream of file events can cost.
const CHECK_PAUSE: Duration = Duration::from_millis(40);

/// Does the I/O that the state machine asks for.
pub trait Environment {
    /// A value that changes whenever a local file of the catalog does.
    type Stamp: Copy + Eq;
    type Catalog: Loaded;

    /// Makes changes to the local files end a [`Self::wait`]. If an earlier watch has to be replaced
    /// for that, the next wait ends at once, since a change may have been missed meanwhile.
    fn watch_files(&mut self);

    /// Blocks until a file event comes, a poll ends, a reload is forced, or `timeout` has passed.
    fn wait(&mut self, timeout: Duration) -> Wakeup;

    fn stamp(&self) -> Self::Stamp;

    /// Tells whether a remote source has changed since the last call. It does not block.
    fn take_remote_changes(&mut self) -> bool;

    /// Tells whether all remote sources can be read, if one has failed or recovered since the last
    /// call.
    fn take_poll_result(&mut self) -> Option<Result<(), load::Error>>;

    /// Loads the first catalog.
    fn load(&mut self) -> Result<Self::Catalog, load::Error>;

    /// Loads the sources again, or returns `None` if they hold `previous` and it is undamaged.
    fn reload(
        &mut self,
        previous: &Arc<Self::Catalog>,
    ) -> Result<Option<Self::Catalog>, load::Error>;

    /// Notes, for the next start too, that this catalog is what the sources held.
    fn record_origin(&mut self, catalog: &Self::Catalog);

    /// Gives the memory that loading has freed back to the system.
    fn release_memory(&mut self);
}

/// Tells the state machine what it needs to know of a loaded catalog.
pub trait Loaded {
    fn is_empty(&self) -> bool;

    /// Names one of several sources that gave something to `previous`, and no longer does.
    fn emptied_source(&self, previous: &Self) -> Option<&str>;

    /// Tells whether it stands in for sources that could not be reached at the start.
    fn is_fallback(&self) -> bool;

    /// Tells whether its file has been overwritten, so that it can no longer be read.
    fn is_damaged(&self) -> bool;
}

/// Says how a reload or a poll has ended.
pub enum Outcome<C> {
    /// This catalog is to be served from now on.
    Swapped(Arc<C>),
    /// The sources hold the catalog that is in service.
    Unchanged,
    /// The last good catalog stays in service.
    Failed(Error),
    /// A remote source has failed or recovered. The catalog in service stays either way.
    Polled(Result<(), Error>),
}

pub struct Machine<C, E: Environment> {
    clock: C,
    environment: E,
    schedule: Schedule,
    state: State<E>,
    /// The catalog that is in service.
    catalog: Arc<E::Catalog>,
    /// The files were like this for the last load that counted, even if that load failed.
    loaded_stamp: E::Stamp,
    /// This is set while the last failure is one that may go away by itself.
    should_retry: bool,
    /// This is set if the next check must wait for [`CHECK_PAUSE`].
    should_pause: bool,
    /// Retries come at a fixed interval, of which the present one began at this time.
    retry_interval_start: Instant,
    reloaded_at: Instant,
}

/// The table at the top of this file describes each state.
enum State<E: Environment> {
    Watching,
    Idle,
    /// It has an observation if the state before has just made one.
    Debouncing(Reload, Option<Observation<E::Stamp>>),
    Loading(Reload, Observation<E::Stamp>),
    Settling(Reload, Observation<E::Stamp>, LoadResult<E>),
    CleaningUp,
}

type LoadResult<E> = Result<Option<<E as Environment>::Catalog>, load::Error>;

/// The next state, and the outcome to publish on the way to it, if there is one.
type Transition<E> = (State<E>, Option<Outcome<<E as Environment>::Catalog>>);

/// A reload that is under way. It takes several loads if the files change under them.
#[derive(Clone, Copy)]
struct Reload {
    started_at: Instant,
    writes: Writes,
}

/// What is known of the writes to the files decides how long a reload waits for more of them.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Writes {
    /// Whoever forces a reload has finished writing, so nothing is waited for.
    Finished,
    /// More may follow, but probably none will, so the load starts early.
    Unknown,
    /// They have spoilt a load already, so no other is started until they have settled.
    Burst,
}

impl Writes {
    fn quiet_time_before_load(self) -> Duration {
        match self {
            Self::Finished => Duration::ZERO,
            Self::Unknown => DEBOUNCE_TIME,
            Self::Burst => SETTLE_TIME,
        }
    }

    fn quiet_time_before_swap(self) -> Duration {
        match self {
            Self::Finished => Duration::ZERO,
            Self::Unknown | Self::Burst => SETTLE_TIME,
        }
    }
}

/// The files' stamp, and the moment at which it was taken.
#[derive(Clone, Copy)]
struct Observation<S> {
    stamp: S,
    taken_at: Instant,
}

impl<C: Clock, E: Environment> Machine<C, E> {
    /// Loads the first catalog.
    pub fn start(clock: C, mut environment: E, schedule: Schedule) -> Result<Self, load::Error> {
        let (result, stamp) = first_load(&clock, &mut environment);
        Ok(Self::new(clock, environment, schedule, result?, stamp))
    }

    /// Loads the first catalog, however many attempts that takes, and reports each failure. Returns
    /// `None` once the catalog is no longer wanted.
    ///
    /// Only the first attempt may give an empty catalog. After a failure, empty sources are more
    /// likely a folder that is about to be filled.
    pub fn start_when_loadable(
        clock: C,
        mut environment: E,
        schedule: Schedule,
        is_wanted: impl Fn() -> bool,
        mut report: impl FnMut(Error),
    ) -> Option<Self> {
        let mut has_failed = false;
        while is_wanted() {
            let (result, stamp) = first_load(&clock, &mut environment);
            let error = match result {
                Ok(catalog) if has_failed && catalog.is_empty() => Error::StillEmpty,
                Ok(catalog) => {
                    return Some(Self::new(clock, environment, schedule, catalog, stamp));
                }
                Err(error) => Error::from(error),
            };
            has_failed = true;
            let should_retry = error.is_transient();
            report(error);
            environment.release_memory();
            environment.watch_files();

            let failed_at = clock.now();
            while is_wanted() {
                clock.sleep(CHECK_PAUSE);
                let mut is_due = environment.wait(schedule.local_interval) == Wakeup::Forced;
                is_due |= environment.take_remote_changes();
                is_due |= should_retry && clock.since(failed_at) >= schedule.remote_interval;
                if environment.stamp() != stamp {
                    wait_until_settled(&clock, &environment, clock.now() + SETTLE_TIMEOUT);
                    is_due = true;
                }
                if is_due {
                    break;
                }
            }
        }
        None
    }

    fn new(
        clock: C,
        mut environment: E,
        schedule: Schedule,
        catalog: E::Catalog,
        loaded_stamp: E::Stamp,
    ) -> Self {
        environment.record_origin(&catalog);
        let now = clock.now();
        Self {
            clock,
            environment,
            schedule,
            state: State::Watching,
            should_retry: catalog.is_fallback(),
            catalog: Arc::new(catalog),
            loaded_stamp,
            should_pause: false,
            retry_interval_start: now,
            reloaded_at: now,
        }
    }

    /// Returns the catalog that is in service.
    pub fn catalog(&self) -> Arc<E::Catalog> {
        Arc::clone(&self.catalog)
    }

    /// Does the work of the present state, which may block, and moves to the next.
    pub fn step(&mut self) -> Option<Outcome<E::Catalog>> {
        let state = std::mem::replace(&mut self.state, State::Idle);
        let (next, outcome) = match state {
            State::Watching => self.watch(),
            State::Idle => self.idle(),
            State::Debouncing(reload, files) => self.debounce(reload, files),
            State::Loading(reload, files) => self.load(reload, files),
            State::Settling(reload, files, result) => self.settle(reload, files, result),
            State::CleaningUp => self.clean_up(),
        };
        self.state = next;
        outcome
    }

    /// This follows every reload, because a folder that was swapped for another has taken its
    /// watches with it.
    fn watch(&mut self) -> Transition<E> {
        if self.schedule.watch {
            self.environment.watch_files();
        }
        (State::Idle, None)
    }

    fn idle(&mut self) -> Transition<E> {
        if self.should_pause {
            self.clock.sleep(CHECK_PAUSE);
        }
        let wakeup = self.environment.wait(self.schedule.local_interval);
        let is_forced = wakeup == Wakeup::Forced;
        self.should_pause = !is_forced;

        let files = self.schedule.watch.then(|| self.observe_files());
        let mut is_due = is_forced || files.is_some_and(|files| files.stamp != self.loaded_stamp);
        is_due |= self.environment.take_remote_changes();
        is_due |= self.take_retry();
        is_due |= self.is_repair_due();
        if !is_due {
            // A recovery is told only now, when what the source brought is in service.
            let polled = self.environment.take_poll_result();
            let outcome = polled.map(|result| Outcome::Polled(result.map_err(Error::from)));
            return (State::Idle, outcome);
        }

        let reload = Reload {
            started_at: self.clock.now(),
            writes: match wakeup {
                Wakeup::Forced => Writes::Finished,
                Wakeup::Check => Writes::Unknown,
            },
        };
        (State::Debouncing(reload, files), None)
    }

    fn debounce(
        &mut self,
        mut reload: Reload,
        files: Option<Observation<E::Stamp>>,
    ) -> Transition<E> {
        if self.clock.since(reload.started_at) > SETTLE_TIMEOUT {
            return (State::CleaningUp, Some(self.fail(Error::FilesKeepChanging)));
        }
        let files = files.unwrap_or_else(|| self.observe_files());
        if self.stay_unchanged(files, reload.writes.quiet_time_before_load()) {
            return (State::Loading(reload, files), None);
        }
        if reload.writes == Writes::Finished {
            reload.writes = Writes::Unknown;
        }
        (State::Debouncing(reload, None), None)
    }

    fn load(&mut self, reload: Reload, files: Observation<E::Stamp>) -> Transition<E> {
        let result = self.environment.reload(&self.catalog);
        (State::Settling(reload, files, result), None)
    }

    fn settle(
        &mut self,
        mut reload: Reload,
        files: Observation<E::Stamp>,
        result: LoadResult<E>,
    ) -> Transition<E> {
        if !self.stay_unchanged(files, reload.writes.quiet_time_before_swap()) {
            reload.writes = Writes::Burst;
            return (State::Debouncing(reload, None), None);
        }
        self.loaded_stamp = files.stamp;
        self.should_retry = false;
        let outcome = match result {
            Ok(Some(next)) => self.swap_unless_emptied(next),
            Ok(None) => Outcome::Unchanged,
            Err(error) => self.fail(error.into()),
        };
        if !matches!(outcome, Outcome::Failed(_)) {
            self.environment.record_origin(&self.catalog);
        }
        (State::CleaningUp, Some(outcome))
    }

    /// A source that has emptied is more likely an unmounted volume than anybody's wish.
    fn swap_unless_emptied(&mut self, next: E::Catalog) -> Outcome<E::Catalog> {
        if next.is_empty() && !self.catalog.is_empty() {
            return self.fail(Error::SuddenlyEmpty);
        }
        if let Some(source) = next.emptied_source(&self.catalog) {
            return self.fail(Error::SourceSuddenlyEmpty(source.to_owned()));
        }
        self.catalog = Arc::new(next);
        Outcome::Swapped(self.catalog())
    }

    /// This is a state of its own so that it comes after the outcome is published, which is what
    /// lets go of the old catalog.
    fn clean_up(&mut self) -> Transition<E> {
        self.reloaded_at = self.clock.now();
        self.environment.release_memory();
        (State::Watching, None)
    }

    fn fail(&mut self, error: Error) -> Outcome<E::Catalog> {
        self.should_retry = error.is_transient();
        Outcome::Failed(error)
    }

    fn observe_files(&self) -> Observation<E::Stamp> {
        Observation {
            stamp: self.environment.stamp(),
            taken_at: self.clock.now(),
        }
    }

    /// Tells whether a retry is due. Sources that are not watched are retried only until the
    /// server has caught up with them.
    fn take_retry(&mut self) -> bool {
        if self.clock.since(self.retry_interval_start) < self.schedule.remote_interval {
            return false;
        }
        self.retry_interval_start = self.clock.now();
        self.should_retry && (self.schedule.watch || self.catalog.is_fallback())
    }

    /// The interval keeps a snapshot that cannot be rebuilt from causing one load after another.
    fn is_repair_due(&self) -> bool {
        let interval = self.schedule.local_interval.min(DEFAULT_LOCAL_INTERVAL);
        self.clock.since(self.reloaded_at) >= interval && self.catalog.is_damaged()
    }

    /// Waits until `quiet_time` after the observation, and tells whether the files still match it.
    /// Files that are as they were for the last load have settled already, and are not waited for.
    fn stay_unchanged(&self, files: Observation<E::Stamp>, quiet_time: Duration) -> bool {
        if files.stamp != self.loaded_stamp {
            let elapsed = self.clock.since(files.taken_at);
            self.clock.sleep(quiet_time.saturating_sub(elapsed));
        }
        self.environment.stamp() == files.stamp
    }
}

/// Loads the first catalog, and returns it with the stamp that the files had before that load.
///
/// Files that change under a load may give half a catalog, or an error that is gone a moment later,
/// so such a load is done again. After [`SETTLE_TIMEOUT`], the result is taken as it is.
fn first_load<E: Environment>(
    clock: &impl Clock,
    environment: &mut E,
) -> (Result<E::Catalog, load::Error>, E::Stamp) {
    let deadline = clock.now() + SETTLE_TIMEOUT;
    loop {
        let before = environment.stamp();
        let result = environment.load();
        if environment.stamp() == before || clock.now() > deadline {
            return (result, before);
        }
        wait_until_settled(clock, environment, deadline);
    }
}

fn wait_until_settled(clock: &impl Clock, environment: &impl Environment, deadline: Instant) {
    let mut latest = environment.stamp();
    while clock.now() < deadline {
        let previous = latest;
        clock.sleep(SETTLE_TIME);
        latest = environment.stamp();
        if latest == previous {
            break;
        }
    }
}

#[cfg(test)]
mod simulation;
#[cfg(test)]
mod tests;
