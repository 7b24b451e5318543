//! Picks the catalogs of a cluster that bear on a question. Reading one can take a minute.

use std::collections::{BTreeMap, BTreeSet};

use crate::cluster::visibility::catalog_namespaces;
use crate::model::property_type::REQUIREMENTS;
use crate::model::{Catalog, Detail};
use crate::plan::olm_v1::ClusterCatalog;
use crate::plan::{CatalogSource, ClusterServiceVersion, ClusterState, Subscription};

/// The question that catalogs are needed for.
#[derive(Clone, Copy)]
pub struct Needs<'a> {
    pub state: &'a ClusterState,
    /// The namespace that it is about. Without one, it is about all of them.
    pub namespace: Option<&'a str>,
    /// The namespace whose catalogs all others see, if the user has named it.
    pub global_namespace: Option<&'a str>,
}

impl<'a> Needs<'a> {
    /// Returns the CatalogSources that Subscriptions name.
    pub fn subscribed_catalogs(&self) -> Vec<&'a CatalogSource> {
        let subscriptions = self.subscriptions();
        subscriptions
            .filter_map(|(_, subscription)| self.catalog_of(subscription))
            .collect()
    }

    /// Returns the CatalogSources in which OLM looks for dependencies, for each namespace that has
    /// any. They are also where a package is worth looking for that its own catalog lacks.
    /// `content_of` gives the subscribed catalogs that could be read.
    pub(super) fn further_catalogs<'c>(
        &self,
        content_of: impl Fn(&CatalogSource) -> Option<&'c dyn Catalog>,
    ) -> Vec<&'a CatalogSource> {
        let installed = self.state.csvs.iter();
        let with_requirements: BTreeSet<Option<&str>> = installed
            .filter(|csv| csv_has_requirements(&csv.object))
            .map(|csv| csv.namespace.as_deref())
            .collect();
        let mut verdicts = BTreeMap::new();
        let mut namespaces = BTreeSet::new();
        for (namespace, subscription) in self.subscriptions() {
            let package = &subscription.package;
            let looks_further = self.catalog_of(subscription).is_none_or(|source| {
                let verdict = verdicts.entry((&source.namespace, &source.name, package));
                *verdict.or_insert_with(|| {
                    content_of(source).is_some_and(|content| !is_self_contained(content, package))
                })
            });
            if looks_further || with_requirements.contains(&namespace) {
                namespaces.insert(namespace);
            }
        }
        let namespaces = namespaces.into_iter();
        namespaces.flat_map(|it| self.visible_in(it)).collect()
    }

    /// Returns the CatalogSources that a namespace may see.
    pub(super) fn visible_in(&self, namespace: Option<&str>) -> Vec<&'a CatalogSource> {
        let homes = catalog_namespaces(self.state, namespace, self.global_namespace);
        let is_visible = |source: &&CatalogSource| {
            let home = source.namespace.as_ref();
            home.is_none_or(|home| homes.contains(home))
        };
        self.state
            .catalog_sources
            .iter()
            .filter(is_visible)
            .collect()
    }

    /// Returns the ClusterCatalogs that ClusterExtensions select.
    pub(super) fn selected_cluster_catalogs(&self) -> Vec<&'a ClusterCatalog> {
        let is_selected = |catalog: &&ClusterCatalog| {
            let mut extensions = self.state.cluster_extensions.iter();
            extensions.any(|extension| {
                self.covers(extension.namespace.as_deref())
                    && extension.filter.selector.matches(&catalog.labels)
            })
        };
        let available = self
            .state
            .cluster_catalogs
            .iter()
            .filter(|it| it.is_available);
        available.filter(is_selected).collect()
    }

    /// An object that names no namespace belongs to whichever is asked about.
    fn covers(&self, namespace: Option<&str>) -> bool {
        self.namespace.is_none() || namespace.is_none() || namespace == self.namespace
    }

    fn subscriptions(&self) -> impl Iterator<Item = (Option<&'a str>, &'a Subscription)> {
        let all = self.state.subscriptions.iter();
        all.map(|item| (item.namespace.as_deref(), &item.object))
            .filter(|&(namespace, _)| self.covers(namespace))
    }

    fn catalog_of(&self, subscription: &Subscription) -> Option<&'a CatalogSource> {
        self.state.catalog_sources.iter().find(|source| {
            subscription.source.as_ref() == Some(&source.name)
                && subscription.source_namespace == source.namespace
        })
    }
}

fn csv_has_requirements(csv: &ClusterServiceVersion) -> bool {
    let properties = csv.properties.as_deref().unwrap_or_default();
    !csv.required_apis.is_empty() || REQUIREMENTS.iter().any(|kind| properties.contains(kind))
}

/// Tells whether a catalog has a package, and none of its bundles requires anything.
fn is_self_contained(catalog: &dyn Catalog, package: &str) -> bool {
    let Ok(contents) = catalog.package(package, Detail::Properties) else {
        return false;
    };
    let mut properties = contents.bundles.iter().flat_map(|it| &it.properties);
    contents.exists() && !properties.any(|property| REQUIREMENTS.contains(&&*property.kind))
}
