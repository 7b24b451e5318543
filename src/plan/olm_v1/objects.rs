//! The objects of OLM v1: a ClusterExtension asks for a package, and ClusterCatalogs offer it.

use std::collections::BTreeMap;

use super::candidates::VersionRelease;
use super::selector::LabelSelector;
use crate::model::Bundle;
use crate::model::version::{Version, parse_tolerant};
use crate::plan::reported::Conditions;

/// The label that catalogd gives each ClusterCatalog, so that a selector can name it.
pub const NAME_LABEL: &str = "olm.operatorframework.io/metadata.name";

/// A request to install a package and to keep it upgraded.
#[derive(Clone, Debug, Default)]
pub struct ClusterExtension {
    pub name: String,
    /// The namespace that the operator runs in. The object itself has none.
    pub namespace: Option<String>,
    pub filter: CatalogFilter,
    /// Whether the preflight check of CRDs has `enforcement: None`.
    pub skips_crd_preflight: bool,
    /// Whether its configuration has a `watchNamespace`, which needs a feature gate.
    pub has_watch_namespace: bool,
    pub installed: Option<BundleMetadata>,
    /// Whether the installed bundle has a `release`, which needs a feature gate too.
    pub has_release_field: bool,
    pub conditions: Conditions,
    /// Whether its conditions are about an earlier generation of its `spec`.
    pub has_stale_conditions: bool,
    /// Whether it has been deleted, and waits for a finalizer.
    pub is_terminating: bool,
}

/// The `spec.source.catalog` of a ClusterExtension.
#[derive(Clone, Debug, Default)]
pub struct CatalogFilter {
    /// There is no package if the source is of some other type.
    pub package: Option<String>,
    /// Without channels, every bundle of the package is allowed.
    pub channels: Vec<String>,
    pub version_range: Option<String>,
    pub selector: LabelSelector,
    /// Whether the `upgradeConstraintPolicy` is `SelfCertified`, with which edges do not count.
    pub is_self_certified: bool,
}

/// A bundle as a ClusterExtension's status names it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BundleMetadata {
    pub name: String,
    pub version: String,
}

/// A catalog that catalogd serves to the whole cluster.
#[derive(Clone, Debug)]
pub struct ClusterCatalog {
    pub name: String,
    pub labels: BTreeMap<String, String>,
    pub priority: i64,
    /// Whether its `availabilityMode` lets OLM use it.
    pub is_available: bool,
    /// The image that is served, by its digest, or else the one that its `spec` asks for.
    pub image: Option<String>,
    pub conditions: Conditions,
}

impl BundleMetadata {
    pub fn of(bundle: &Bundle) -> Self {
        Self {
            name: bundle.name.clone(),
            version: bundle.version.to_string(),
        }
    }

    /// Tells whether OLM v1 takes this for a higher version and release.
    pub fn is_above(&self, other: &Self) -> bool {
        match (self.parsed_version(), other.parsed_version()) {
            (Some(own), Some(other)) => VersionRelease::new(&own) > VersionRelease::new(&other),
            _ => false,
        }
    }

    pub fn parsed_version(&self) -> Option<Version> {
        parse_tolerant(&self.version)
    }
}

impl ClusterCatalog {
    /// Makes a catalog that has the defaults of its CRD and of catalogd's webhook.
    pub fn new(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            labels: BTreeMap::from([(NAME_LABEL.to_owned(), name.to_owned())]),
            priority: 0,
            is_available: true,
            image: None,
            conditions: Conditions::default(),
        }
    }

    /// Tells whether catalogd serves it. One with no status, as in a manifest, is taken to work.
    pub fn is_served(&self) -> bool {
        self.conditions.0.is_empty() || self.conditions.if_true("Serving").is_some()
    }
}
