//! Sorts a request's sources by how a change in them shows: in a stamp, or in a revision.

use std::path::PathBuf;

use super::trigger::Wakeup;
use crate::load::Request;
use crate::source::SourceSpec;
use crate::source::fetch::{self, Revision};
use crate::source::watch::Stamp;
use crate::store;

pub struct Sources {
    pub local: Vec<PathBuf>,
    remote: Vec<RemoteSource>,
}

struct RemoteSource {
    spec: SourceSpec,
    /// This is `None` until the source has been polled.
    revision: Option<Revision>,
}

impl Sources {
    pub fn of(request: &Request) -> Self {
        let mut local = Vec::new();
        let mut remote = Vec::new();
        for spec in &request.sources {
            match spec.local_path() {
                Some(path) => local.push(path.to_owned()),
                None => remote.push(RemoteSource {
                    spec: spec.clone(),
                    revision: None,
                }),
            }
        }
        Self { local, remote }
    }

    /// Stamps the local sources, less the files that opshelf itself keeps among them.
    pub fn stamp(&self) -> Stamp {
        Stamp::of(&self.local, store::is_own_file)
    }

    /// Tells whether a remote source has changed since the last poll. One that has is fetched by
    /// the next load, and after a forced wake-up they all are.
    pub fn poll(&mut self, request: &Request, wakeup: Wakeup) -> Result<bool, fetch::Error> {
        if wakeup == Wakeup::Forced {
            request.copies.clear();
            for source in &mut self.remote {
                source.revision = None;
            }
        }
        // All are asked before any answer is recorded, so that a failure hides no change from the
        // next poll.
        let revisions = self
            .remote
            .iter()
            .map(|source| fetch::revision(&source.spec, &request.remote))
            .collect::<Result<Vec<_>, _>>()?;

        // A lone source is loaded only when it has changed, so its copy would be kept for nothing.
        let should_keep_copies = self.local.len() + self.remote.len() > 1;
        let mut has_changed = false;
        for (source, revision) in self.remote.iter_mut().zip(revisions) {
            if source.revision == revision {
                continue;
            }
            source.revision = revision;
            has_changed = true;
            if should_keep_copies {
                request.copies.keep_next(&source.spec);
            }
        }
        Ok(has_changed)
    }
}
