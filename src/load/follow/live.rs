//! Connects the follower's state machine to real files, remote sources and snapshots.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use tracing::debug;

use super::machine::{Environment, Loaded};
use super::sources::Sources;
use super::trigger::{Wakeup, Wakeups};
use crate::load::{self, Request, ServedCatalog, memory};
use crate::source::watch::{FileWatcher, Stamp};

pub struct LiveEnvironment {
    request: Request,
    cache_dir: Option<PathBuf>,
    sources: Sources,
    wakeups: Wakeups,
    watcher: Option<FileWatcher>,
}

impl LiveEnvironment {
    pub fn new(request: Request, cache_dir: Option<PathBuf>, wakeups: Wakeups) -> Self {
        Self {
            sources: Sources::of(&request),
            request,
            cache_dir,
            wakeups,
            watcher: None,
        }
    }
}

impl Environment for LiveEnvironment {
    type Stamp = Stamp;
    type Catalog = ServedCatalog;

    fn watch_files(&mut self) {
        // The old watches go first, so that the two sets never count against one limit together.
        self.watcher = None;
        let trigger = self.wakeups.trigger();
        match FileWatcher::start(&self.sources.local, move || trigger.check()) {
            Ok(watcher) => self.watcher = Some(watcher),
            Err(error) => debug!("file events are not available, so polling has to do: {error}"),
        }
        // This catches up with whatever happened while nothing was watching.
        self.wakeups.trigger().check();
    }

    fn wait(&mut self, timeout: Duration) -> Wakeup {
        self.wakeups.wait(timeout)
    }

    fn stamp(&self) -> Stamp {
        self.sources.stamp()
    }

    fn poll_remote_sources(&mut self, wakeup: Wakeup) -> Result<bool, load::Error> {
        Ok(self.sources.poll(&self.request, wakeup)?)
    }

    fn load(&mut self) -> Result<ServedCatalog, load::Error> {
        load::open(&self.request, self.cache_dir.as_deref())
    }

    fn reload(
        &mut self,
        previous: &Arc<ServedCatalog>,
    ) -> Result<Option<ServedCatalog>, load::Error> {
        load::reopen(&self.request, self.cache_dir.as_deref(), previous)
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

    fn is_damaged(&self) -> bool {
        self.snapshot.is_damaged()
    }
}
