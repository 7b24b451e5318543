//! Tries the candidates for a broken channel in turn.

use std::collections::HashMap;

use super::edit::Repair;
use super::releases::Releases;
use super::{candidates, trial};
use crate::model::{Bundle, Channel, Graph};

/// Mends the channels of one package.
pub struct Repairer<'a> {
    releases: Releases<'a>,
}

impl<'a> Repairer<'a> {
    /// Takes bundles that were loaded with at least [`Detail::Graph`](crate::model::Detail).
    pub fn new(bundles: &'a [Bundle], by_name: &'a HashMap<&'a str, &'a Bundle>) -> Self {
        let releases = Releases::new(bundles, by_name);
        Self { releases }
    }

    /// Returns a few edits that make the channel valid and that neither strand nor downgrade any
    /// release that it names, if there are such edits.
    pub fn repair(&self, channel: &Channel) -> Option<Repair> {
        let releases = &self.releases;
        let written = &channel.entries;
        let has_distinct_names = Graph::new(written).members().count() == written.len();
        if !has_distinct_names {
            return None;
        }
        let respelt = candidates::respelt(written, releases);
        let named_releases = trial::named_releases(&respelt, releases);
        let proposals = [
            Some(respelt.clone()),
            candidates::without_skip_that_ends_chain(&respelt),
            candidates::linked_by_version(&respelt, &named_releases, releases),
        ];
        let mended = proposals
            .into_iter()
            .flatten()
            .find(|entries| trial::is_safe(entries, &named_releases, releases))?;
        Repair::between(written, &respelt, &mended).filter(|repair| repair.is_certain(releases))
    }
}
