//! Reads a [`ClusterState`](crate::plan::ClusterState) from Kubernetes objects in YAML or JSON:
//! files, standard input, and folders such as a must-gather.

mod error;
mod folder;
mod paths;
mod quota;
mod stream;

pub use error::StreamError;
pub use paths::read_state;
pub use stream::read_upload;
