//! A ConfigMap in a cluster as a source.

use serde_json::json;

use super::copy::{Content, LocalCopy};
use super::options::Options;
use super::scratch::{self, Scratch};
use crate::cluster::api::{self, ApiServer, ConfigMapName};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Cluster(#[from] api::Error),
    #[error(transparent)]
    Scratch(#[from] scratch::Error),
}

pub fn fetch(name: &ConfigMapName, written: &str, options: &Options) -> Result<LocalCopy, Error> {
    let config_map = ApiServer::new(&options.cluster)?.config_map(name)?;
    // Other metadata is left out, so that a new label or annotation is not a new catalog.
    let manifest = json!({
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": name.name(), "namespace": name.namespace()},
        "data": config_map.data.unwrap_or_default(),
    });
    let scratch = Scratch::create(options)?;
    let path = scratch.path().join("configmap.json");
    std::fs::write(&path, format!("{manifest:#}\n")).map_err(scratch::Error)?;
    Ok(LocalCopy::in_scratch(
        scratch,
        path,
        written,
        Content::ConfigMap,
        config_map.metadata.resource_version.unwrap_or_default(),
    ))
}

/// Returns the ConfigMap's `resourceVersion`.
pub fn revision(name: &ConfigMapName, options: &Options) -> Result<String, Error> {
    let version = ApiServer::new(&options.cluster)?.config_map_version(name)?;
    Ok(version.unwrap_or_default())
}

/// Returns the address of the cluster that the options lead to. It makes no request.
pub fn cluster_address(options: &Options) -> Result<String, Error> {
    Ok(ApiServer::new(&options.cluster)?.address().to_owned())
}
