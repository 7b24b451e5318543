//! What `status` is asked, besides the cluster's objects and the content of its catalogs.

use crate::plan::cluster::Cluster;
use crate::plan::resolve::Source;

/// Which operators to report on, and what is known of their cluster.
#[derive(Clone, Debug, Default)]
pub struct StatusRequest {
    /// The namespace to report on. Without one, all are.
    pub namespace: Option<String>,
    /// The namespace whose catalogs all others see. Without it, the state suggests one.
    pub global_namespace: Option<String>,
    /// The cluster's versions. Its CRDs and target namespaces come from the state.
    pub cluster: Cluster,
    /// Whether to say of each Subscription if its operator could move to OLM v1.
    pub olm_v1: bool,
    /// The sources of these names are ClusterCatalogs, and stand for no CatalogSource.
    pub cluster_catalog_names: Vec<String>,
    /// The flags, such as `--context=NAME`, that point a remedy's command at this cluster.
    pub kubectl_flags: Vec<String>,
}

impl StatusRequest {
    pub(super) fn is_cluster_catalog(&self, source: &Source<'_>) -> bool {
        let mut names = self.cluster_catalog_names.iter();
        source.namespace.is_none() && names.any(|name| source.name == Some(name))
    }
}
