//! A scripted clock and environment for the state machine's tests. No real time passes in them.

use std::cell::{Cell, RefCell};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Environment, Loaded, Machine, Outcome};
use crate::load::follow::clock::Clock;
use crate::load::follow::error::Error;
use crate::load::follow::settings::Schedule;
use crate::load::follow::trigger::Wakeup;
use crate::load::{self, Report};
use crate::store;

/// Every load takes this many milliseconds.
const LOAD_TIME: u64 = 100;
/// A simulation ends after this many milliseconds.
const END: u64 = 100_000;

/// The files hold a catalog that is not valid.
pub const INVALID: &str = "invalid";
/// The files hold a catalog with no packages.
pub const EMPTY: &str = "empty";

/// Something that happens to the follower. The files hold the catalog `a` until the first write.
#[derive(Clone, Copy, PartialEq)]
pub enum Event {
    /// The files come to hold this catalog, and a file event is sent.
    Write(&'static str),
    /// The files come to hold this catalog, and no file event is sent.
    SilentWrite(&'static str),
    /// A file event is sent, but no file of the catalog has changed.
    Noise,
    Sighup,
    /// A poll brings a new copy of a remote source.
    RemoteChange,
    /// A poll fails, or succeeds again. If the source is away at the start, the cache stands in.
    RemoteReachable(bool),
    DiskFull(bool),
    /// Every snapshot that has been loaded by now is overwritten.
    Damage,
}

pub struct Simulation {
    /// Each event comes with its time, in milliseconds from the start.
    script: Vec<(u64, Event)>,
    start: Instant,
    now: Cell<u64>,
    /// The script's events up to this index have woken the follower, if they were going to.
    delivered: Cell<usize>,
    is_watched: Cell<bool>,
    is_catching_up: Cell<bool>,
    polled_revision: Cell<usize>,
    was_remote_down: Cell<bool>,
    /// This has a line for each load and each outcome, which starts with its time.
    log: RefCell<Vec<String>>,
    /// The follower has woken up this many times.
    pub wakeups: Cell<usize>,
}

pub struct FakeCatalog<'a> {
    simulation: &'a Simulation,
    files: &'static str,
    remote_revision: usize,
    damage_before_load: usize,
    is_fallback: bool,
}

impl Simulation {
    pub fn new(script: &[(u64, Event)]) -> Self {
        let mut script = script.to_vec();
        script.sort_by_key(|&(time, _)| time);
        Self {
            script,
            start: Instant::now(),
            now: Cell::new(0),
            delivered: Cell::new(0),
            is_watched: Cell::new(false),
            is_catching_up: Cell::new(false),
            polled_revision: Cell::new(0),
            was_remote_down: Cell::new(false),
            log: RefCell::default(),
            wakeups: Cell::new(0),
        }
    }

    /// Runs a follower through the script, and returns the log.
    pub fn run(&self, schedule: Schedule) -> Vec<String> {
        let Ok(mut machine) = Machine::start(self, self, schedule) else {
            self.log("exit");
            return self.log.take();
        };
        self.log(&format!("serve {}", machine.catalog().files));
        while self.now.get() < END {
            match machine.step() {
                None => {}
                Some(Outcome::Swapped(catalog)) => self.log(&format!("serve {}", catalog.files)),
                Some(Outcome::Unchanged) => self.log("unchanged"),
                Some(Outcome::Polled(Ok(()))) => self.log("poll recovered"),
                Some(Outcome::Polled(Err(_))) => self.log("poll failed"),
                Some(Outcome::Failed(error)) => self.log(match error {
                    Error::Invalid(_) => "fail: invalid",
                    Error::Load(_) | Error::Panicked => "fail: I/O",
                    Error::FilesKeepChanging => "fail: keeps changing",
                    Error::StillEmpty => "fail: still empty",
                    Error::SuddenlyEmpty | Error::SourceSuddenlyEmpty(_) => "fail: suddenly empty",
                }),
            }
        }
        self.log.take()
    }

    fn log(&self, text: &str) {
        let line = format!("{} {text}", self.now.get());
        self.log.borrow_mut().push(line);
    }

    /// Returns the events that have happened so far.
    fn past(&self) -> impl Iterator<Item = Event> {
        self.script
            .iter()
            .take_while(|&&(time, _)| time <= self.now.get())
            .map(|&(_, event)| event)
    }

    fn count(&self, wanted: Event) -> usize {
        self.past().filter(|&event| event == wanted).count()
    }

    fn writes(&self) -> impl Iterator<Item = &'static str> {
        self.past().filter_map(|event| {
            let (Event::Write(files) | Event::SilentWrite(files)) = event else {
                return None;
            };
            Some(files)
        })
    }

    fn is_disk_full(&self) -> bool {
        self.count(Event::DiskFull(true)) > self.count(Event::DiskFull(false))
    }

    fn is_remote_down(&self) -> bool {
        self.count(Event::RemoteReachable(false)) > self.count(Event::RemoteReachable(true))
    }

    fn wakes_follower(&self, event: Event) -> bool {
        let is_file_event = matches!(event, Event::Write(_) | Event::Noise);
        let is_poll = matches!(event, Event::RemoteChange | Event::RemoteReachable(_));
        event == Event::Sighup || is_poll || (is_file_event && self.is_watched.get())
    }
}

fn io_error() -> load::Error {
    load::Error::Snapshot {
        path: "snapshot".into(),
        cause: store::Error::Damaged,
    }
}

impl Clock for &Simulation {
    fn now(&self) -> Instant {
        self.start + Duration::from_millis(self.now.get())
    }

    fn sleep(&self, duration: Duration) {
        self.now.update(|now| now + duration.as_millis() as u64);
    }
}

impl<'a> Environment for &'a Simulation {
    type Stamp = usize;
    type Catalog = FakeCatalog<'a>;

    fn watch_files(&mut self) {
        self.is_watched.set(true);
        self.is_catching_up.set(true);
    }

    fn wait(&mut self, timeout: Duration) -> Wakeup {
        self.wakeups.update(|count| count + 1);
        let pending = &self.script[self.delivered.get()..];
        if !self.is_catching_up.take() {
            let now = self.now.get();
            let deadline = now + timeout.as_millis() as u64;
            let next = pending
                .iter()
                .find(|(_, event)| self.wakes_follower(*event));
            let woken_at = next.map_or(deadline, |&(time, _)| time.clamp(now, deadline));
            self.now.set(woken_at);
        }
        let arrived: Vec<Event> = self.past().skip(self.delivered.get()).collect();
        self.delivered.update(|count| count + arrived.len());
        if arrived.contains(&Event::Sighup) {
            Wakeup::Forced
        } else {
            Wakeup::Check
        }
    }

    fn stamp(&self) -> usize {
        self.writes().count()
    }

    fn take_remote_changes(&mut self) -> bool {
        let revision = self.count(Event::RemoteChange);
        self.polled_revision.replace(revision) != revision
    }

    fn take_poll_result(&mut self) -> Option<Result<(), load::Error>> {
        let is_down = self.is_remote_down();
        let has_changed = self.was_remote_down.replace(is_down) != is_down;
        has_changed.then(|| if is_down { Err(io_error()) } else { Ok(()) })
    }

    fn load(&mut self) -> Result<FakeCatalog<'a>, load::Error> {
        self.log("load");
        let catalog = FakeCatalog {
            simulation: self,
            files: self.writes().last().unwrap_or("a"),
            remote_revision: self.count(Event::RemoteChange),
            damage_before_load: self.count(Event::Damage),
            is_fallback: self.is_remote_down() && self.now.get() == 0,
        };
        self.now.update(|now| now + LOAD_TIME);
        if self.is_disk_full() {
            return Err(io_error());
        }
        if catalog.files == INVALID {
            return Err(load::Error::Invalid(Report::default()));
        }
        Ok(catalog)
    }

    fn reload(
        &mut self,
        previous: &Arc<FakeCatalog<'a>>,
    ) -> Result<Option<FakeCatalog<'a>>, load::Error> {
        let next = self.load()?;
        if previous.is_fallback && self.is_remote_down() {
            return Err(io_error());
        }
        let is_same =
            next.files == previous.files && next.remote_revision == previous.remote_revision;
        if is_same && !previous.is_damaged() && !previous.is_fallback {
            return Ok(None);
        }
        Ok(Some(next))
    }

    fn record_origin(&mut self, _: &FakeCatalog<'a>) {}

    fn release_memory(&mut self) {}
}

impl Loaded for FakeCatalog<'_> {
    fn is_empty(&self) -> bool {
        self.files == EMPTY
    }

    fn emptied_source(&self, _: &Self) -> Option<&str> {
        None
    }

    fn is_fallback(&self) -> bool {
        self.is_fallback
    }

    fn is_damaged(&self) -> bool {
        self.simulation.count(Event::Damage) > self.damage_before_load
    }
}
