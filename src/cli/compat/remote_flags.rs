//! The flags that say how to reach images and clusters. The first two are opm's.

use std::path::PathBuf;

use clap::Args;

use crate::load::remote::Options;
use crate::source::remote::cluster::Access;

#[derive(Args, Clone, Default)]
pub struct RemoteFlags {
    /// Pull images over plain HTTP
    #[arg(long)]
    use_http: bool,
    /// Accept any certificate from a registry
    #[arg(long, conflicts_with = "use_http")]
    skip_tls_verify: bool,
    /// Also trust the CA certificates in this PEM file when pulling. May be repeated
    #[arg(long, value_name = "FILE")]
    registry_ca: Vec<PathBuf>,
    /// Registry logins, as in a pull secret [default: those of Podman and Docker]
    #[arg(long, value_name = "FILE")]
    authfile: Option<PathBuf>,
    /// The cluster of a configmap:// source [default: as for kubectl, or the pod's own]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,
}

impl RemoteFlags {
    pub fn options(&self) -> Options {
        let Self { use_http, skip_tls_verify, registry_ca: registry_cas, authfile, kubeconfig } = self.clone();
        let cluster = kubeconfig.map_or(Access::Usual, Access::Kubeconfig);
        Options { use_http, skip_tls_verify, registry_cas, authfile, cluster, scratch: None }
    }
}
