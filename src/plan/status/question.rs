//! Asks for the status of a cluster against one catalog, as the clients of a server do.

use super::diagnose::status;
use super::report::Report;
use super::request::StatusRequest;
use crate::model::Catalog;
use crate::plan::budget::Budget;
use crate::plan::resolve::{ClusterState, Error, Source};

/// All that [`status`] needs, but for the catalog's content.
pub struct StatusQuestion {
    pub state: ClusterState,
    pub request: StatusRequest,
    /// The CatalogSource or ClusterCatalog that has this content. Without a name, the content
    /// stands for whichever catalog an operator uses.
    pub catalog_name: Option<String>,
    pub catalog_namespace: Option<String>,
}

impl StatusQuestion {
    pub fn answer(&self, catalog: &dyn Catalog, budget: &Budget) -> Result<Report, Error> {
        let source = Source {
            name: self.catalog_name.as_deref(),
            namespace: self.catalog_namespace.as_deref(),
            catalog,
        };
        status(&self.state, &[source], &self.request, budget)
    }
}
