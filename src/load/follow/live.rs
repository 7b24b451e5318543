//! Connects the follower's state machine to real files, remote sources and snapshots.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use tracing::{Span, debug, warn};

use super::machine::{Environment, Loaded};
use super::poller::Pollers;
use super::settings::Settings;
use super::trigger::{Wakeup, Wakeups};
use crate::load::{self, Request, ServedCatalog, fallback, memory};
use crate::model::names::Plain;
use crate::source::fetch::Fault;
use crate::source::watch::{FileWatcher, Stamp};
use crate::store;

/// A start waits this long for its remote sources, if the cache can stand in for them.
const FIRST_FETCH_TIMEOUT: Duration = Duration::from_secs(10);

pub struct LiveEnvironment {
    request: Request,
    /// The snapshot is kept in this folder between runs.
    snapshot_dir: Option<PathBuf>,
    local_paths: Vec<PathBuf>,
    pollers: Pollers,
    wakeups: Wakeups,
    watcher: Option<FileWatcher>,
    has_thread_per_load: bool,
}

impl LiveEnvironment {
    pub fn new(settings: Settings, snapshot_dir: Option<PathBuf>, wakeups: Wakeups) -> Self {
        let request = settings.request;
        let local_paths = request.sources.iter().filter_map(|spec| spec.local_path());
        Self {
            local_paths: local_paths.map(Path::to_owned).collect(),
            pollers: Pollers::start(&request, settings.schedule, &wakeups.trigger()),
            request,
            snapshot_dir,
            wakeups,
            watcher: None,
            has_thread_per_load: false,
        }
    }

    /// Gives each load a thread that ends with it. Otherwise the follower's thread keeps a load's
    /// stack and zstd contexts, about half a megabyte, which matters if there are many followers.
    pub fn with_thread_per_load(mut self) -> Self {
        self.has_thread_per_load = true;
        self
    }

    fn run_load<T: Send>(&self, load: impl FnOnce(&Request, Option<&Path>) -> T + Send) -> T {
        let request = &self.request;
        let snapshot_dir = self.snapshot_dir.as_deref();
        if !self.has_thread_per_load {
            return load(request, snapshot_dir);
        }
        let span = Span::current();
        load::on_new_thread(|| span.in_scope(|| load(request, snapshot_dir)))
    }

    fn fall_back(&self, reason: &str) -> Option<ServedCatalog> {
        let folder = self.snapshot_dir.as_deref()?;
        let catalog = fallback::open(&self.request, folder)?;
        warn!(
            "serving the cached catalog in {} until its sources can be read: {}",
            folder.display(),
            Plain(reason)
        );
        Some(catalog)
    }

    /// A lone source is loaded only when it has changed, so its copy is kept only for a retry.
    fn release_lone_copy<T>(&self, result: &Result<T, load::Error>) {
        let is_settled = matches!(result, Ok(_) | Err(load::Error::Invalid(_)));
        if is_settled && self.request.sources.len() == 1 {
            self.pollers.release_copies();
        }
    }
}

impl Environment for LiveEnvironment {
    type Stamp = Stamp;
    type Catalog = ServedCatalog;

    fn watch_files(&mut self) {
        if self.watcher.as_ref().is_some_and(|old| !old.is_stale()) {
            // A remote source's recovery is reported at the first check after the reload.
            if !self.pollers.is_empty() {
                self.wakeups.trigger().check();
            }
            return;
        }
        // The old watches go first, so that the two sets never count against one limit together.
        self.watcher = None;
        let trigger = self.wakeups.trigger();
        match FileWatcher::start(&self.local_paths, move || trigger.check()) {
            Ok(watcher) => self.watcher = Some(watcher),
            Err(error) => debug!("file events are not available; falling back to polling: {error}"),
        }
        // This catches up with whatever happened while nothing was watching.
        self.wakeups.trigger().check();
    }

    fn wait(&mut self, timeout: Duration) -> Wakeup {
        let wakeup = self.wakeups.wait(timeout);
        if wakeup == Wakeup::Forced {
            self.request.known_digests.clear();
            self.pollers.fetch_all();
        }
        wakeup
    }

    /// The files that opshelf itself keeps among the sources are left out.
    fn stamp(&self) -> Stamp {
        Stamp::of(&self.local_paths, store::is_own_file)
    }

    fn take_remote_changes(&mut self) -> bool {
        self.pollers.take_changes()
    }

    fn take_poll_result(&mut self) -> Option<Result<(), load::Error>> {
        Some(self.pollers.take_result()?.map_err(Into::into))
    }

    fn load(&mut self) -> Result<ServedCatalog, load::Error> {
        let have_arrived = self.pollers.await_first_attempts(FIRST_FETCH_TIMEOUT);
        // The outage of one source must not let the cache stand in for another that has refused.
        if let Some(refusal) = self.pollers.refusal() {
            return Err(refusal.into());
        }
        if !have_arrived {
            let reason = format!("they have not arrived within {FIRST_FETCH_TIMEOUT:?}");
            if let Some(catalog) = self.fall_back(&reason) {
                return Ok(catalog);
            }
            self.pollers.await_first_attempts(Duration::MAX);
        }
        // This load takes in whatever has been fetched so far.
        self.pollers.take_changes();
        let result = self.run_load(load::open);
        if let Err(load::Error::Fetch(error)) = &result
            && error.fault() == Fault::Outage
            && let Some(catalog) = self.fall_back(&error.to_string())
        {
            return Ok(catalog);
        }
        self.release_lone_copy(&result);
        result
    }

    fn reload(
        &mut self,
        previous: &Arc<ServedCatalog>,
    ) -> Result<Option<ServedCatalog>, load::Error> {
        let result = self.run_load(|request, folder| load::reopen(request, folder, previous));
        self.release_lone_copy(&result);
        result
    }

    fn record_origin(&mut self, catalog: &ServedCatalog) {
        if catalog.is_fallback() {
            return;
        }
        self.pollers.note_loaded();
        if let Some(folder) = &self.snapshot_dir {
            fallback::record(&self.request, folder, catalog);
        }
    }

    fn release_memory(&mut self) {
        memory::after_load();
    }
}

impl Loaded for ServedCatalog {
    fn is_empty(&self) -> bool {
        self.snapshot.packages == 0
    }

    fn emptied_source(&self, previous: &Self) -> Option<&str> {
        ServedCatalog::emptied_source(self, previous)
    }

    fn is_fallback(&self) -> bool {
        ServedCatalog::is_fallback(self)
    }

    fn is_damaged(&self) -> bool {
        self.snapshot.is_damaged()
    }
}
