//! A request's sources, sorted once by how a change in them shows.

use std::path::PathBuf;

use crate::load::{Error, Request};
use crate::source::SourceSpec;
use crate::source::fetch::{self, Revision};
use crate::source::watch::Stamp;
use crate::store;

pub struct Sources {
    pub local: Vec<PathBuf>,
    /// Each with its revision, once it has been polled.
    remote: Vec<(SourceSpec, Option<Revision>)>,
}

impl Sources {
    pub fn of(request: &Request) -> Result<Self, Error> {
        let mut sources = Self {
            local: Vec::new(),
            remote: Vec::new(),
        };
        for source in &request.sources() {
            match source.local_path() {
                Some(path) => sources.local.push(path.to_owned()),
                None => sources.remote.push((source.clone(), None)),
            }
        }
        Ok(sources)
    }

    pub fn stamp(&self) -> Stamp {
        Stamp::of(&self.local, store::is_own_file)
    }

    /// Whether a remote source has changed since the last poll. One that has, or each if `is_forced`, is fetched by
    /// the next load.
    pub fn poll(&mut self, request: &Request, is_forced: bool) -> Result<bool, Error> {
        if is_forced {
            request.copies.clear();
            self.remote.iter_mut().for_each(|(_, known)| *known = None);
        }
        let revisions = self
            .remote
            .iter()
            .map(|(remote, _)| fetch::revision(remote, &request.remote));
        let revisions = revisions.collect::<Result<Vec<_>, _>>()?;
        let mut has_changed = false;
        for ((remote, known), revision) in self.remote.iter_mut().zip(revisions) {
            if *known != revision {
                (*known, has_changed) = (revision, true);
                // A lone source is loaded only when it has changed, so its copy would take up room for nothing.
                if request.sources().len() > 1 {
                    request.copies.keep_next(remote);
                }
            }
        }
        Ok(has_changed)
    }
}
