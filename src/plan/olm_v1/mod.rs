//! What OLM v1 does, as operator-controller has it with its default feature gates.
//!
//! `candidates` chooses among the bundles of one catalog, and `resolver` among catalogs. `forecast`
//! resolves a ClusterExtension again and again, and checks each bundle that wins. Whether OLM v1
//! refuses a bundle is decided in `plan::compatibility` and `plan::crd`.

mod candidates;
mod forecast;
mod objects;
pub(super) mod range;
mod resolver;
mod selector;
mod support;

pub(super) use candidates::{Candidate, Candidates};
pub(super) use forecast::{ChosenBundle, Environment, ExtensionForecast, Stop};
pub use objects::{BundleMetadata, CatalogFilter, ClusterCatalog, ClusterExtension, NAME_LABEL};
pub(super) use resolver::{CatalogContent, Offer, Unresolved};
pub use selector::{LabelExpression, LabelSelector};
pub use support::{Support, SupportVerdict};
