//! The settings that fetching needs.

use std::path::PathBuf;

use crate::cluster::api::Access;
use crate::oci;

/// How to reach registries and clusters, and where to put what they send.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub registry: oci::Options,
    pub cluster: Access,
    /// This holds the layer cache and a server's snapshots, and also the copies if the system's
    /// temporary folder is read-only.
    pub cache_dir: Option<PathBuf>,
    /// If set, the log does not tell what a kind of source leaves out.
    pub is_quiet: bool,
}
