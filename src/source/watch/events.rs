//! Listens to the file system's events.
//!
//! The whole process shares one inotify instance, because each costs a thread, and Linux allows a
//! user only 128 by default.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};
use parking_lot::Mutex;

use super::Stamp;

/// Kubernetes updates all the files of a volume by replacing the link of this name beside them.
const VOLUME_DATA_LINK: &str = "..data";

/// This exists while there are subscribers. Whoever changes them holds its lock.
static INOTIFY: Mutex<Option<RecommendedWatcher>> = Mutex::new(None);
/// The event thread takes this lock, so it is never held during a call that waits for that thread.
static SUBSCRIBERS: Mutex<Vec<Arc<Subscriber>>> = Mutex::new(Vec::new());

/// Listens to the events of some sources until it is dropped.
pub struct FileWatcher(Arc<Subscriber>);

struct Subscriber {
    roots: Vec<PathBuf>,
    /// These folders are watched for the roots.
    folders: BTreeMap<PathBuf, RecursiveMode>,
    /// The roots and their parents were like this before they were watched.
    roots_stamp: Stamp,
    on_event: Box<dyn Fn() + Send + Sync>,
}

impl FileWatcher {
    /// Calls `on_event`, from another thread, whenever one of the sources may have changed.
    pub fn start(
        sources: &[PathBuf],
        on_event: impl Fn() + Send + Sync + 'static,
    ) -> notify::Result<Self> {
        let roots = sources
            .iter()
            .map(std::path::absolute)
            .collect::<Result<Vec<_>, _>>()?;
        let watcher = Self(Arc::new(Subscriber {
            roots_stamp: stamp_with_parents(&roots),
            folders: folders_to_watch(&roots),
            roots,
            on_event: Box::new(on_event),
        }));
        watcher.subscribe()?;
        Ok(watcher)
    }

    /// Tells whether a watched folder may have been replaced, which takes its watches with it. Folders
    /// that appear further down are watched as they come.
    pub fn is_stale(&self) -> bool {
        stamp_with_parents(&self.0.roots) != self.0.roots_stamp
    }

    fn subscribe(&self) -> notify::Result<()> {
        if self.0.folders.is_empty() {
            return Ok(());
        }
        let mut inotify = INOTIFY.lock();
        let inotify = match &mut *inotify {
            Some(existing) => existing,
            none => none.insert(new_inotify()?),
        };
        SUBSCRIBERS.lock().push(Arc::clone(&self.0));
        for (folder, own_mode) in &self.0.folders {
            let outcome = inotify.watch(folder, needed_mode(folder).unwrap_or(*own_mode));
            // A parent may be missing or unreadable.
            if *own_mode == RecursiveMode::Recursive {
                outcome?;
            }
        }
        Ok(())
    }
}

impl Drop for FileWatcher {
    fn drop(&mut self) {
        let mut inotify = INOTIFY.lock();
        SUBSCRIBERS
            .lock()
            .retain(|other| !Arc::ptr_eq(other, &self.0));
        if SUBSCRIBERS.lock().is_empty() {
            *inotify = None;
        }
        let Some(inotify) = &mut *inotify else { return };
        for (folder, own_mode) in &self.0.folders {
            // These fail if the folder is gone, and its watch with it.
            let _ = match needed_mode(folder) {
                None => inotify.unwatch(folder),
                Some(RecursiveMode::NonRecursive) if *own_mode == RecursiveMode::Recursive => {
                    inotify.watch(folder, RecursiveMode::NonRecursive)
                }
                Some(_) => Ok(()),
            };
        }
    }
}

impl Subscriber {
    /// Tells whether a change to this path may have changed anything under one of the roots.
    fn is_affected_by(&self, path: &Path) -> bool {
        let is_volume_swap = path.ends_with(VOLUME_DATA_LINK);
        self.roots.iter().any(|root| {
            path.starts_with(root) || (is_volume_swap && path.parent() == root.parent())
        })
    }
}

fn new_inotify() -> notify::Result<RecommendedWatcher> {
    let config = Config::default()
        .with_follow_symlinks(false)
        .with_event_kinds(EventKindMask::CORE);
    RecommendedWatcher::new(dispatch, config)
}

fn dispatch(event: notify::Result<Event>) {
    let Ok(event) = event else { return };
    for subscriber in SUBSCRIBERS.lock().iter() {
        let mut paths = event.paths.iter();
        if event.need_rescan() || paths.any(|path| subscriber.is_affected_by(path)) {
            (subscriber.on_event)();
        }
    }
}

fn stamp_with_parents(roots: &[PathBuf]) -> Stamp {
    Stamp::of_entries(roots.iter().flat_map(|root| root.ancestors().take(2)))
}

fn folders_to_watch(roots: &[PathBuf]) -> BTreeMap<PathBuf, RecursiveMode> {
    let mut folders = BTreeMap::new();
    // The parent sees the source itself being replaced, by a rename or a new link.
    for parent in roots.iter().filter_map(|root| root.parent()) {
        folders.insert(parent.to_owned(), RecursiveMode::NonRecursive);
    }
    for root in roots.iter().filter(|root| root.is_dir()) {
        folders.insert(root.clone(), RecursiveMode::Recursive);
    }
    folders
}

/// Returns the mode that satisfies every subscriber of a folder, if it has any.
fn needed_mode(folder: &Path) -> Option<RecursiveMode> {
    let subscribers = SUBSCRIBERS.lock();
    let modes = subscribers.iter().filter_map(|one| one.folders.get(folder));
    modes
        .copied()
        .max_by_key(|mode| *mode == RecursiveMode::Recursive)
}
