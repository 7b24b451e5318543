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
pub use catalog::{Catalog, Listed, Outline, Release};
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

type Result<T, E = Error> = std::result::Result<T, E>;
