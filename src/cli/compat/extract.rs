//! `opm alpha bundle extract`: the last step of OLM's unpack job, which copies a bundle into a
//! ConfigMap.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use tracing::info;

use super::common::cluster_access;
use crate::cluster::api::{ApiServer, ConfigMapName};
use crate::cluster::bundle::{ConfigMapBundle, Encoding};
use crate::model::names::counted;

/// Kubernetes stores no larger ConfigMap.
const MAX_CONFIG_MAP_BYTES: usize = 1 << 20;

/// Copy a bundle's files into a ConfigMap that exists
#[derive(Args)]
pub struct Extract {
    /// The ConfigMap
    #[arg(short, long, value_name = "NAME")]
    configmapname: String,
    /// Its namespace
    #[arg(short, long, default_value = "openshift-operator-lifecycle-manager")]
    namespace: String,
    /// The folder that holds manifests/ and metadata/
    #[arg(short, long, value_name = "DIR", default_value = "/")]
    manifestsdir: PathBuf,
    /// The most bytes that the values may take together
    #[arg(short = 'l', long, value_name = "BYTES", default_value_t = MAX_CONFIG_MAP_BYTES)]
    datalimit: usize,
    /// Compress each file, and store it in binaryData
    #[arg(short = 'z', long)]
    gzip: bool,
    /// The cluster, unless KUBECONFIG is set [default: the pod's own]
    #[arg(short, long, value_name = "FILE")]
    kubeconfig: Option<String>,
}

impl Extract {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let encoding = if self.gzip {
            Encoding::Gzip
        } else {
            Encoding::Text
        };
        let bundle = ConfigMapBundle::read(&self.manifestsdir, encoding, self.datalimit)?;
        let files = counted(bundle.file_count(), "file");

        let name = ConfigMapName::new(&self.namespace, &self.configmapname)?;
        let kubeconfig = variable("KUBECONFIG").or(self.kubeconfig);
        let cluster = ApiServer::new(&cluster_access(kubeconfig.as_deref()))?;
        let mut config_map = cluster.config_map(&name)?;
        bundle.store_in(&mut config_map, variable("CONTAINER_IMAGE"));
        cluster.replace_config_map(&name, &config_map)?;

        info!("wrote {files} to the ConfigMap {name}");
        Ok(ExitCode::SUCCESS)
    }
}

/// Returns an environment variable, unless it is unset or empty.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}
