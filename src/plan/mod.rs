//! Works out what OLM will do with a catalog, and why.
//!
//! It knows nothing of files, SQL or gRPC: it asks a [`Catalog`](crate::model::Catalog).

pub mod audit;
mod budget;
mod chain;
mod cluster;
pub mod compatibility;
pub mod crd;
mod details;
mod error;
mod graph;
mod json;
pub mod needs;
pub mod olm_v1;
mod package;
mod path;
mod reachability;
pub mod releases;
mod repair;
pub mod reported;
mod resolve;
pub mod status;
mod stuck;
mod successors;
#[cfg(test)]
pub mod testing;
mod version_constraint;
mod versions;
pub mod words;

pub use budget::Budget;
pub use chain::Chain;
pub use cluster::{Cluster, OpenShiftRelease, TargetNamespaces};
pub use details::BundleDetails;
pub use graph::{ChannelGraph, channel_graph, channel_graphs};
pub use path::{Outcome, PathRequest, Step, StepVia, UpgradePath, path};
pub use repair::{Repair, Repairer};
pub use reported::{Kind, Listing};
pub use resolve::USUAL_GLOBAL_NAMESPACES;
pub use resolve::{
    CatalogSource, ClusterServiceVersion, ClusterState, Error as ResolveError, Explanation,
    Failure, HeldBack, Install, LoadedPackages, Namespaced, OperatorGroup, Resolution,
    ResolveRequest, Source, Subscription, resolve, resolve_with,
};
pub use successors::{Passed, Via};

pub use error::{Error, ErrorKind};
pub use package::PackageView;
pub use reachability::HeadReachability;
