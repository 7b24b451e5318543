//! The one way to read a catalog. The checks, the resolver and the curating commands all use it.

use std::sync::Arc;

use super::api::Api;
use super::package::PackageContents;

/// A catalog that is read one package at a time, so that memory does not grow with its size.
///
/// A snapshot is one. So are the part of a catalog that `filter` has kept so far, and the
/// in-memory catalogs of the unit tests.
pub trait Catalog {
    /// Returns, sorted, every package that a document of OLM's schemas declares or belongs to.
    fn package_names(&self) -> Result<Vec<String>, CatalogError>;

    /// Loads the documents that name a package. All the lists are empty if there are none.
    fn package(&self, name: &str, detail: Detail) -> Result<PackageContents, CatalogError>;

    /// Returns the packages in which some bundle provides the API.
    fn providers(&self, api: &Api) -> Result<Vec<String>, CatalogError>;

    /// Returns every `olm.label` of the catalog, once for each package that has it.
    fn labels(&self) -> Result<Vec<PackageLabel>, CatalogError>;

    /// Returns a bundle's embedded manifests, as JSON. Most catalogs have none.
    fn manifests(&self, package: &str, bundle: &str) -> Result<Vec<String>, CatalogError>;

    /// Returns a bundle's ClusterServiceVersion as JSON, embedded or made from `olm.csv.metadata`.
    fn csv(&self, package: &str, bundle: &str) -> Result<Option<String>, CatalogError>;
}

/// How much of each bundle [`Catalog::package`] loads. Less is quicker, and takes less memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Loads no properties and no related images.
    Basic,
    /// Adds what decides upgrades: of the properties, that is only `olm.deprecated`.
    Graph,
    /// Adds every property that OLM sees.
    Properties,
    /// Adds the related images, but no properties.
    Images,
    /// Adds both.
    Full,
}

impl Detail {
    pub fn includes_deprecated_property(self) -> bool {
        self == Self::Graph || self.includes_properties()
    }

    pub fn includes_properties(self) -> bool {
        matches!(self, Self::Properties | Self::Full)
    }

    pub fn includes_images(self) -> bool {
        matches!(self, Self::Images | Self::Full)
    }
}

/// An `olm.label` that some bundle of a package has.
#[derive(Clone, Debug)]
pub struct PackageLabel {
    pub package: String,
    pub label: String,
}

/// The storage behind a [`Catalog`] has failed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct CatalogError(Arc<dyn std::error::Error + Send + Sync>);

impl CatalogError {
    pub fn new(cause: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self(Arc::new(cause))
    }
}
