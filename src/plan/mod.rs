//! What OLM will do with a catalog, and why. Knows nothing of files, SQL or gRPC: it asks a [`Catalog`].

mod budget;
mod catalog;
mod chain;
mod cluster;
pub mod crd;
mod graph;
mod json;
mod path;
mod resolve;
mod successors;
#[cfg(test)]
mod testing;
mod versions;
mod ways;
pub mod words;

pub use budget::Budget;
// TRANSITIONAL
pub use crate::model::Catalog;
pub use catalog::{Listed, Outline, Release};
pub use chain::Chain;
pub use cluster::Cluster;
pub use graph::{ChannelGraph, channel_graph, channel_graphs};
pub use path::{Outcome, PathRequest, Step, UpgradePath, path};
pub use resolve::{
    Csv, HeldBack, Install, Objects, REQUIREMENTS, Resolution, ResolveRequest, Source,
    Subscription, resolve,
};
pub use successors::{Passed, Successors, Via};
pub use versions::tolerant;
pub use ways::Ways;

/// Why a question has no answer. "Stuck" and "unsatisfiable" are answers.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    /// With the nearest names.
    #[error("{0}")]
    NotFound(String),
    #[error("{0}")]
    Invalid(String),
    #[error("{0}")]
    OverBudget(String),
    #[error("cannot read the snapshot: {0}")]
    Store(String),
}

// TRANSITIONAL: `Store` should hold the `CatalogError`.
impl From<crate::model::CatalogError> for Error {
    fn from(error: crate::model::CatalogError) -> Self {
        Self::Store(error.to_string())
    }
}

type Result<T, E = Error> = std::result::Result<T, E>;
