//! Keeps the last good copy of each source that a server follows, so that a load waits for no
//! source but one of which it has no copy.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::copy::{LocalCopy, Revision};
use super::dispatch::{fetch, revision};
use super::error::{Error, Fault};
use super::options::Options;
use crate::source::spec::SourceSpec;
use crate::source::watch::Stamp;

/// A push may repair a damaged image and keep its digest, so it is pulled again after this long.
const DAMAGED_IMAGE_PAUSE: Duration = Duration::from_secs(600);

/// The copies of the followed sources. Its clones share them.
#[derive(Clone, Debug, Default)]
pub struct CopyCache {
    followed: Arc<Mutex<HashMap<String, Arc<FollowedSource>>>>,
}

/// A remote source, and what is known of it. One thread polls it while another loads it.
#[derive(Debug)]
pub struct FollowedSource {
    spec: SourceSpec,
    options: Options,
    /// Whoever asks the source holds this, so that no revision is fetched twice at once.
    network: Mutex<()>,
    state: Mutex<State>,
}

#[derive(Debug, Default)]
struct State {
    /// This is the revision of the last good copy, and outlasts that copy.
    revision: Option<Revision>,
    kept: Option<KeptCopy>,
    /// A poll has brought a copy that no load has been told of.
    has_changed: bool,
    /// The last attempt ended in this.
    error: Option<Error>,
    bad_image: Option<BadImage>,
}

#[derive(Debug)]
struct KeptCopy {
    copy: Arc<LocalCopy>,
    /// The copy's files as they were when it was made.
    stamp: Stamp,
}

/// An image that is not pulled again. Its error knows its revision.
#[derive(Debug)]
struct BadImage {
    error: Error,
    pulled_at: Instant,
}

impl CopyCache {
    /// Returns the copy of a followed source. Any other source is fetched each time.
    pub fn fetch(&self, source: &SourceSpec, options: &Options) -> Result<Arc<LocalCopy>, Error> {
        let followed = self.followed.lock().get(&source.to_string()).cloned();
        match followed {
            Some(followed) => followed.copy(),
            None => fetch(source, options).map(Arc::new),
        }
    }

    /// Starts to keep the copies of a source, or returns `None` if that is done already.
    pub fn follow(&self, source: &SourceSpec, options: &Options) -> Option<Arc<FollowedSource>> {
        let mut followed = self.followed.lock();
        let name = source.to_string();
        if followed.contains_key(&name) {
            return None;
        }
        let new = Arc::new(FollowedSource {
            spec: source.clone(),
            options: options.clone(),
            network: Mutex::default(),
            state: Mutex::default(),
        });
        followed.insert(name, Arc::clone(&new));
        Some(new)
    }

    /// Removes each copy as soon as no load is reading it.
    pub fn clear(&self) {
        for (_, followed) in self.followed.lock().drain() {
            followed.state.lock().kept = None;
        }
    }
}

impl FollowedSource {
    /// Polls the source, and fetches it if it has changed. After a failure the last good copy stays.
    pub fn refresh(&self) -> Result<(), Error> {
        let _network = self.network.lock();
        let outcome = match self.needs_fetching() {
            Ok(true) => self
                .download()
                .map(|_| self.state.lock().has_changed = true),
            Ok(false) => Ok(()),
            Err(error) => Err(error),
        };
        self.state.lock().error = outcome.clone().err();
        outcome
    }

    /// Tells whether there has been a new copy since this was last asked.
    pub fn take_change(&self) -> bool {
        std::mem::take(&mut self.state.lock().has_changed)
    }

    /// Returns the error of the last attempt, if that failed.
    pub fn error(&self) -> Option<Error> {
        self.state.lock().error.clone()
    }

    /// Makes the next attempt fetch the source, whatever is known of its revisions.
    pub fn forget_revisions(&self) {
        let mut state = self.state.lock();
        state.revision = None;
        state.bad_image = None;
        state.error = None;
    }

    /// Frees the disk space of the copy, unless it has yet to be loaded.
    pub fn release_copy(&self) {
        let mut state = self.state.lock();
        if !state.has_changed {
            state.kept = None;
        }
    }

    fn copy(&self) -> Result<Arc<LocalCopy>, Error> {
        if let Some(copy) = self.intact_copy() {
            return Ok(copy);
        }
        let _network = self.network.lock();
        if let Some(copy) = self.intact_copy() {
            return Ok(copy);
        }
        // Until a poll has done better, another try would only repeat the failure.
        let state = self.state.lock();
        if let Some(error) = &state.error
            && (state.revision.is_none() || state.bad_image.is_some())
        {
            return Err(error.clone());
        }
        drop(state);
        self.download()
    }

    /// A cleaner of the temporary folder may have removed files, and what is left could pass for a
    /// catalog.
    fn intact_copy(&self) -> Option<Arc<LocalCopy>> {
        let state = self.state.lock();
        let kept = state.kept.as_ref()?;
        (stamp(&kept.copy) == kept.stamp).then(|| Arc::clone(&kept.copy))
    }

    /// Fails with the earlier error if the source is still the same bad image.
    fn needs_fetching(&self) -> Result<bool, Error> {
        let state = self.state.lock();
        if state.revision.is_none() && state.bad_image.is_none() {
            return Ok(true);
        }
        drop(state);

        let latest = revision(&self.spec, &self.options)?;
        let state = self.state.lock();
        match &state.bad_image {
            Some(bad) if bad.error.revision() == latest && !bad.deserves_another_try() => {
                Err(bad.error.clone())
            }
            _ => Ok(state.revision != latest),
        }
    }

    fn download(&self) -> Result<Arc<LocalCopy>, Error> {
        let copy = fetch(&self.spec, &self.options).inspect_err(|error| self.remember(error))?;
        let copy = Arc::new(copy);
        let kept = KeptCopy {
            copy: Arc::clone(&copy),
            stamp: stamp(&copy),
        };
        let mut state = self.state.lock();
        state.revision.clone_from(&copy.revision);
        state.kept = Some(kept);
        state.bad_image = None;
        Ok(copy)
    }

    fn remember(&self, error: &Error) {
        if matches!(error.fault(), Fault::BadImage | Fault::DamagedImage) {
            self.state.lock().bad_image = Some(BadImage {
                error: error.clone(),
                pulled_at: Instant::now(),
            });
        }
    }
}

impl BadImage {
    fn deserves_another_try(&self) -> bool {
        self.error.fault() == Fault::DamagedImage && self.pulled_at.elapsed() > DAMAGED_IMAGE_PAUSE
    }
}

fn stamp(copy: &LocalCopy) -> Stamp {
    Stamp::of(std::slice::from_ref(&copy.path), |_| false)
}
