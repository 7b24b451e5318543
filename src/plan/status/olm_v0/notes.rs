//! Gathers what was assumed or not checked in each namespace, so that the report says it once.

use std::collections::BTreeSet;

use super::catalogs::CatalogKey;
use super::forecast::Forecast;
use super::namespace::Namespace;
use crate::plan::compatibility::Unchecked;
use crate::plan::crd::Verdict;
use crate::plan::status::report::Note;

/// The notes so far.
#[derive(Default)]
pub struct Notes<'a> {
    unread: BTreeSet<CatalogKey<'a>>,
    /// The names of the catalogs that content without a name has stood for.
    stood_for: BTreeSet<&'a str>,
    unchecked: Vec<Unchecked>,
    lacks_kube_version: bool,
    lacks_crds: bool,
}

impl<'a> Notes<'a> {
    pub fn add_catalogs(&mut self, namespace: &Namespace<'a>) {
        if namespace.operators.is_empty() {
            return;
        }
        for catalog in &namespace.catalogs {
            let Some(content) = catalog.content else {
                self.unread.insert(catalog.key);
                continue;
            };
            if content.is_stand_in {
                self.stood_for.insert(catalog.key.name);
            }
        }
    }

    /// Adds the checks that the upgrades ahead have gone without.
    pub fn add_unchecked(&mut self, namespace: &Namespace<'_>, forecast: &Forecast) {
        for unchecked in &forecast.unchecked {
            unchecked.add_to(&mut self.unchecked);
        }
        for step in forecast.all_steps() {
            self.lacks_kube_version |= namespace.context.cluster.kube_version.is_none();
            self.lacks_crds |= step.crds.verdict == Verdict::Unknown;
        }
    }

    pub fn finish(self) -> Vec<Note> {
        let mut notes = Vec::from_iter(
            self.unread
                .iter()
                .map(|key| Note::CatalogNotRead(key.object())),
        );
        if self.stood_for.len() > 1 {
            let names = self.stood_for.into_iter().map(str::to_owned);
            notes.push(Note::OneCatalogForSeveral(names.collect()));
        }
        notes.extend(self.lacks_kube_version.then_some(Note::KubeVersionUnknown));
        notes.extend(self.lacks_crds.then_some(Note::CrdsNotCompared));
        notes.extend(self.unchecked.into_iter().map(Note::Unchecked));
        notes
    }
}
