//! Picks the operators of a cluster that a question is about.

use std::collections::BTreeSet;

use crate::plan::olm_v1::{ClusterCatalog, ClusterExtension};
use crate::plan::resolve::{ClusterServiceVersion, ClusterState, Namespaced, Subscription};

/// A cluster's objects, and which of its operators count.
#[derive(Clone, Debug, Default)]
pub struct ClusterScope {
    pub state: ClusterState,
    /// Without a namespace, the operators of all namespaces count.
    pub namespace: Option<String>,
    /// Only the operators that use the CatalogSource or ClusterCatalog of this name count.
    pub catalog: Option<String>,
}

impl ClusterScope {
    pub fn subscriptions(&self) -> impl Iterator<Item = &Namespaced<Subscription>> {
        self.state.subscriptions.iter().filter(|item| {
            let uses_catalog = self.catalog.is_none() || item.object.source == self.catalog;
            uses_catalog && self.has_namespace(item.namespace.as_deref())
        })
    }

    pub fn extensions(&self) -> impl Iterator<Item = &ClusterExtension> {
        self.state.cluster_extensions.iter().filter(|extension| {
            self.selects_catalog(extension) && self.has_namespace(extension.namespace.as_deref())
        })
    }

    /// Returns the CSVs, whichever catalog they came from. A CSV does not record that.
    pub fn csvs(&self) -> impl Iterator<Item = &Namespaced<ClusterServiceVersion>> {
        let csvs = self.state.csvs.iter();
        csvs.filter(|item| self.has_namespace(item.namespace.as_deref()))
    }

    /// Returns the names of all the catalogs that the state has or subscribes to.
    pub fn catalog_names(&self) -> BTreeSet<&str> {
        let subscriptions = self.state.subscriptions.iter();
        let mut names: BTreeSet<&str> = subscriptions
            .filter_map(|item| item.object.source.as_deref())
            .collect();
        for source in &self.state.catalog_sources {
            names.insert(&source.name);
        }
        for catalog in &self.state.cluster_catalogs {
            names.insert(&catalog.name);
        }
        names
    }

    fn has_namespace(&self, namespace: Option<&str>) -> bool {
        self.namespace.is_none() || namespace.is_none() || namespace == self.namespace.as_deref()
    }

    fn selects_catalog(&self, extension: &ClusterExtension) -> bool {
        let Some(name) = &self.catalog else {
            return true;
        };
        let mut catalogs = self.state.cluster_catalogs.iter();
        let labels = match catalogs.find(|catalog| catalog.name == *name) {
            Some(catalog) => catalog.labels.clone(),
            None => ClusterCatalog::new(name).labels,
        };
        extension.filter.selector.matches(&labels)
    }
}

/// Tells whether two objects may share a namespace. One that names none belongs to any.
pub fn share_namespace<A, B>(one: &Namespaced<A>, other: &Namespaced<B>) -> bool {
    one.namespace.is_none() || other.namespace.is_none() || one.namespace == other.namespace
}
