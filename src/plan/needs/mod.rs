//! Works out which entries of one catalog a cluster's operators need, now and on their way up.
//!
//! `subscription` and `extension` follow the edges of each operator's own package. A `scenario` asks
//! the resolver as well, since operators that share a namespace can move otherwise than each would
//! alone. Neither knows the cluster's version, so a release that it cannot run yet counts too.

mod extension;
mod find;
mod operator;
mod scenario;
mod scope;
mod subscription;

pub use find::{ClusterNeeds, GoalChannels, cluster_needs};
pub use operator::{EntryName, OperatorNeeds};
pub use scenario::Scenario;
pub use scope::ClusterScope;
