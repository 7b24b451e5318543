//! The flags that `path` and `resolve` share.

use std::fmt::Display;

use clap::Args;
use serde::Serialize;

use crate::cli::output::{Output, print, print_json};
use crate::plan::Cluster;
use crate::plan::crd::Crd;

#[derive(Args)]
pub struct CommonFlags {
    /// The cluster's version of Kubernetes, to hold against each bundle's `minKubeVersion`
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<String>,
    /// The cluster's version of OpenShift, to hold against each bundle's `olm.maxOpenShiftVersion`
    #[arg(long, value_name = "VERSION")]
    openshift_version: Option<String>,
    /// The format of the answer
    #[arg(short, long, value_enum, default_value_t)]
    output: Output,
}

impl CommonFlags {
    pub fn cluster(&self, crds: Vec<Crd>) -> anyhow::Result<Cluster> {
        let kube_version = self.kube_version.as_deref().unwrap_or_default();
        let openshift_version = self.openshift_version.as_deref().unwrap_or_default();
        Ok(Cluster::new(kube_version, openshift_version, crds)?)
    }

    pub fn print(&self, answer: &(impl Display + Serialize)) -> anyhow::Result<()> {
        match self.output {
            Output::Text => Ok(print(&answer.to_string())?),
            Output::Json => print_json(answer),
        }
    }
}
