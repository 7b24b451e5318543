//! Keeps local copies from one load to the next, so that a change to one source does not fetch the
//! others again.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::copy::LocalCopy;
use super::dispatch::fetch;
use super::error::Error;
use super::options::Options;
use crate::source::spec::SourceSpec;
use crate::source::watch::Stamp;

/// A cache of local copies that keeps only those that it is asked to. Its clones share them.
#[derive(Clone, Debug, Default)]
pub struct CopyCache {
    slots: Arc<Mutex<HashMap<String, Slot>>>,
}

/// A fetch fills the slot that was there when it began. If that slot has been replaced meanwhile,
/// the copy may be out of date, and so it is not kept.
type Slot = Arc<OnceLock<Cached>>;

#[derive(Debug)]
struct Cached {
    copy: Arc<LocalCopy>,
    /// The copy's files as they were when it was made.
    stamp: Stamp,
}

impl CopyCache {
    /// Returns the kept copy of a source if it is intact, and otherwise fetches the source.
    pub fn fetch(&self, source: &SourceSpec, options: &Options) -> Result<Arc<LocalCopy>, Error> {
        let slot = self.slots.lock().get(&source.to_string()).cloned();
        if let Some(cached) = slot.as_deref().and_then(OnceLock::get) {
            if stamp(&cached.copy) == cached.stamp {
                return Ok(Arc::clone(&cached.copy));
            }
            // A cleaner of the temporary folder has removed files, and what is left could pass for
            // a catalog.
            self.keep_next(source);
        }
        let copy = Arc::new(fetch(source, options)?);
        if let Some(slot) = slot {
            slot.get_or_init(|| Cached {
                copy: Arc::clone(&copy),
                stamp: stamp(&copy),
            });
        }
        Ok(copy)
    }

    /// Forgets the copy of a source, and keeps the next one that is fetched.
    pub fn keep_next(&self, source: &SourceSpec) {
        let mut slots = self.slots.lock();
        slots.insert(source.to_string(), Slot::default());
    }

    /// Removes each copy as soon as no load is reading it, and keeps no more.
    pub fn clear(&self) {
        self.slots.lock().clear();
    }
}

fn stamp(copy: &LocalCopy) -> Stamp {
    Stamp::of(std::slice::from_ref(&copy.path), |_| false)
}
