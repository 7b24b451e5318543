//! Keeps the followers in step with the list of catalogs, and publishes their news.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use tokio::sync::watch;
use tracing::{debug, info, warn};

use super::cache_folders::{self, SWEEP_INTERVAL};
use super::follower::Follower;
use super::list::{CatalogDefinition, CatalogList, Error, ListFile};
use super::supervised::SupervisedCatalog;
use crate::load::Request;
use crate::load::follow::settings::{DEFAULT_LOCAL_INTERVAL, Settings};
use crate::load::follow::status::CatalogSet;
use crate::load::follow::trigger::{self, ReloadTrigger, Wakeup, Wakeups};
use crate::model::names::Plain;
use crate::source::SourceSpec;
use crate::source::watch::FileWatcher;

/// A list that has changed is looked at this often, until it has settled.
const SETTLING_INTERVAL: Duration = Duration::from_millis(100);

pub struct Supervisor {
    /// The request has no sources: it is the pattern for each catalog's own.
    settings: Settings,
    file: Option<ListFile>,
    list_error: Option<String>,
    catalogs: BTreeMap<String, SupervisedCatalog>,
    /// These are found by the normal form of their sources. The catalogs keep them alive.
    followers: HashMap<String, Weak<Follower>>,
    set: watch::Sender<CatalogSet>,
    wakeups: Wakeups,
}

impl Supervisor {
    pub fn start(list: CatalogList, settings: Settings) -> Result<Self, Error> {
        let (definitions, file) = match list {
            CatalogList::Fixed(definitions) => (definitions, None),
            CatalogList::File(path) => {
                let file = ListFile::new(path);
                (file.read()?, Some(file))
            }
        };
        let mut supervisor = Self {
            settings,
            file,
            list_error: None,
            catalogs: BTreeMap::new(),
            followers: HashMap::new(),
            set: watch::Sender::default(),
            wakeups: trigger::channel().1,
        };
        supervisor.apply(definitions);
        supervisor.publish();
        Ok(supervisor)
    }

    pub fn subscribe(&self) -> watch::Receiver<CatalogSet> {
        self.set.subscribe()
    }

    pub fn trigger(&self) -> ReloadTrigger {
        self.wakeups.trigger()
    }

    /// Returns when its trigger has been stopped.
    pub fn run(mut self) {
        let _watcher = self.watch_file();
        let mut next_sweep = Instant::now();
        while !self.trigger().is_stopped() {
            if Instant::now() >= next_sweep {
                self.sweep_cache();
                next_sweep = Instant::now() + SWEEP_INTERVAL;
            }
            match self.wakeups.wait(self.interval()) {
                Wakeup::Forced => self.reload_all(),
                Wakeup::Check if self.settings.schedule.watch => {
                    let outcome = self.file.as_mut().and_then(ListFile::read_if_settled);
                    outcome.into_iter().for_each(|list| self.take_list(list));
                }
                Wakeup::Check => {}
            }
            self.publish();
        }
    }

    fn interval(&self) -> Duration {
        if self.file.as_ref().is_some_and(ListFile::is_settling) {
            return SETTLING_INTERVAL;
        }
        DEFAULT_LOCAL_INTERVAL.min(self.settings.schedule.local_interval)
    }

    fn watch_file(&self) -> Option<FileWatcher> {
        let file = self.file.as_ref()?;
        let trigger = self.trigger();
        FileWatcher::start(std::slice::from_ref(&file.path), move || trigger.check())
            .inspect_err(|error| debug!("the list of catalogs is only polled: {error}"))
            .ok()
    }

    fn reload_all(&mut self) {
        for follower in self.followers.values().filter_map(Weak::upgrade) {
            follower.trigger.reload();
        }
        if let Some(list) = self.file.as_ref().map(ListFile::read) {
            self.take_list(list);
        }
    }

    fn take_list(&mut self, list: Result<Vec<CatalogDefinition>, Error>) {
        match list {
            Ok(definitions) => {
                self.list_error = None;
                self.apply(definitions);
            }
            Err(error) => {
                let message = error.to_string();
                warn!(
                    "the last good list of catalogs stays in use: {}",
                    Plain(&message)
                );
                self.list_error = Some(message);
            }
        }
    }

    fn apply(&mut self, definitions: Vec<CatalogDefinition>) {
        // The earlier catalogs are dropped last, so that a follower can pass from one to another.
        let mut earlier = std::mem::take(&mut self.catalogs);
        let mut replaced = Vec::new();
        for definition in definitions {
            let follower = self.follower_of(definition.sources);
            let mut catalog = match earlier.remove(&definition.name) {
                Some(mut catalog) => {
                    replaced.push(std::mem::replace(&mut catalog.wanted, follower));
                    catalog
                }
                None => SupervisedCatalog::new(definition.name.clone(), follower),
            };
            catalog.port = definition.port;
            self.catalogs.insert(definition.name, catalog);
        }
        for name in earlier.keys() {
            info!("catalog `{name}` has left the list, and is no longer served");
        }
    }

    fn follower_of(&mut self, sources: Vec<SourceSpec>) -> Arc<Follower> {
        let forms: Vec<String> = sources.iter().map(SourceSpec::normal_form).collect();
        let key = forms.join("\n");
        if let Some(follower) = self.followers.get(&key).and_then(Weak::upgrade) {
            return follower;
        }
        let settings = Settings {
            request: Request {
                sources,
                copies: Default::default(),
                known_paths: Default::default(),
                ..self.settings.request.clone()
            },
            schedule: self.settings.schedule,
        };
        let cache_dir = settings.request.remote.cache_dir.as_deref();
        let snapshot_dir = cache_dir.map(|parent| cache_folders::folder_of(parent, &key));
        let follower = Arc::new(Follower::start(settings, snapshot_dir, self.trigger()));
        self.followers.insert(key, Arc::downgrade(&follower));
        follower
    }

    fn publish(&mut self) {
        let mut latest = CatalogSet {
            catalogs: BTreeMap::new(),
            list_error: self.list_error.clone(),
        };
        for (name, catalog) in &mut self.catalogs {
            latest.catalogs.insert(name.clone(), catalog.refresh());
        }
        self.followers
            .retain(|_, follower| follower.strong_count() > 0);
        if *self.set.borrow() != latest {
            self.set.send_replace(latest);
        }
    }

    fn sweep_cache(&self) {
        if let Some(cache_dir) = &self.settings.request.remote.cache_dir {
            let keys = self.followers.keys();
            let in_use = keys.map(|key| cache_folders::folder_of(cache_dir, key));
            cache_folders::sweep(cache_dir, &in_use.collect());
        }
    }
}
