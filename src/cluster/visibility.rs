//! Tells where to look for the catalogs of a namespace, before any CatalogSource has been read.

use std::collections::BTreeSet;

use crate::plan::{ClusterState, USUAL_GLOBAL_NAMESPACES};

/// Returns the namespaces whose CatalogSources a namespace may see, or that its Subscriptions name.
/// `global` is the global namespace, if the user has named it.
pub fn catalog_namespaces(
    state: &ClusterState,
    namespace: Option<&str>,
    global: Option<&str>,
) -> BTreeSet<String> {
    let mut namespaces = match global {
        Some(global) => BTreeSet::from([global]),
        None => global_candidates(state),
    };
    namespaces.extend(namespace);
    for item in &state.subscriptions {
        if item.namespace.as_deref() == namespace {
            namespaces.extend(item.object.source_namespace.as_deref());
        }
    }
    namespaces.into_iter().map(str::to_owned).collect()
}

/// OLM reports on a Subscription the catalogs of its own namespace and of the global one.
fn global_candidates(state: &ClusterState) -> BTreeSet<&str> {
    let mut subscriptions = state.subscriptions.iter();
    let reported = subscriptions.find_map(|item| {
        let mut catalogs = item.object.status.visible_catalogs.iter();
        catalogs.find(|catalog| Some(&catalog.namespace) != item.namespace.as_ref())
    });
    match reported {
        Some(catalog) => BTreeSet::from([catalog.namespace.as_str()]),
        None => BTreeSet::from(USUAL_GLOBAL_NAMESPACES),
    }
}
