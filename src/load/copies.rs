//! The local copies of remote sources that outlast a load, so that a change to one source does not fetch the others.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

use super::remote::{Error, Fetched, Options, Remote};
use crate::source::watch::Stamp;

type Slot = Arc<OnceLock<(Arc<Fetched>, Stamp)>>;

/// Keeps none unless it is asked to. Its clones share what it keeps.
#[derive(Clone, Debug, Default)]
pub struct Copies(Arc<Mutex<HashMap<String, Slot>>>);

impl Copies {
    /// Forgets the copy of this source, and keeps the next one that is fetched.
    pub(super) fn keep_next(&self, remote: &Remote) {
        self.slots().insert(remote.to_string(), Slot::default());
    }

    /// Removes each copy as soon as no load is reading it, and keeps no more.
    pub fn clear(&self) {
        self.slots().clear();
    }

    pub(super) fn fetch(&self, remote: &Remote, options: &Options) -> Result<Arc<Fetched>, Error> {
        let stamp = |copy: &Fetched| Stamp::of(std::slice::from_ref(&copy.path), |_| false);
        let slot = self.slots().get(&remote.to_string()).cloned();
        match slot.as_ref().and_then(|slot| slot.get()) {
            Some((copy, fetched_as)) if stamp(copy) == *fetched_as => return Ok(Arc::clone(copy)),
            // A cleaner of the temporary folder has been at it, and what is left could pass for a catalog.
            Some(_) => self.keep_next(remote),
            None => {}
        }
        let copy = Arc::new(remote.fetch(options)?);
        if let Some(slot) = slot {
            slot.get_or_init(|| (Arc::clone(&copy), stamp(&copy)));
        }
        Ok(copy)
    }

    fn slots(&self) -> MutexGuard<'_, HashMap<String, Slot>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
