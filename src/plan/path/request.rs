//! The question that `opshelf path` asks.

use crate::plan::cluster::Cluster;
use crate::plan::crd::OlmVersion;

/// An installed bundle, and the rules by which it is to be upgraded.
#[derive(Clone, Debug, Default)]
pub struct PathRequest {
    pub package: String,
    /// The installed version, or the name of its bundle. The catalog need not have it.
    pub from: String,
    /// OLM v0 follows each of these in turn, or the default channel if there are none. OLM v1
    /// chooses from all of them, or from every channel if there are none.
    pub channels: Vec<String>,
    /// Whether the way to a channel's head may lead through other channels.
    pub switch_channels: bool,
    pub olm_v1: bool,
    /// The `version` of the ClusterExtension.
    pub version_range: Option<String>,
    pub skip_crds: bool,
    pub cluster: Cluster,
}

impl PathRequest {
    pub fn olm_version(&self) -> OlmVersion {
        if self.olm_v1 {
            OlmVersion::V1
        } else {
            OlmVersion::V0
        }
    }
}
