//! The flags that `path`, `resolve` and `status` share.

use std::fmt::Display;

use clap::Args;
use serde::Serialize;

use crate::cli::output::{Output, print, print_json, tell};
use crate::model::names::non_empty;
use crate::plan::Cluster;
use crate::plan::crd::{Crd, OlmVersion};

#[derive(Args)]
pub struct CommonFlags {
    /// The cluster's Kubernetes version, for checking each bundle's `minKubeVersion` and APIs
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<String>,
    /// The cluster's OpenShift version, for checking `olm.maxOpenShiftVersion`. It implies
    /// --kube-version
    #[arg(long, value_name = "VERSION")]
    openshift_version: Option<String>,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    output: Output,
}

impl CommonFlags {
    pub fn cluster(&self, crds: Vec<Crd>) -> anyhow::Result<Cluster> {
        let kube_version = self.kube_version.clone().and_then(non_empty);
        let openshift_version = self.openshift_version.clone().and_then(non_empty);
        Ok(Cluster::new(
            kube_version.as_deref(),
            openshift_version.as_deref(),
            crds,
        )?)
    }

    /// Names the flags without which the bundles of a plan have gone unchecked.
    pub fn tell_unknown_facts(&self, cluster: &Cluster, olm_version: OlmVersion) {
        let mut unknown = Vec::new();
        if cluster.kube_version.is_none() {
            unknown.push("the Kubernetes version (--kube-version)");
        }
        if cluster.target_namespaces.is_none() && olm_version == OlmVersion::V0 {
            unknown.push("the OperatorGroup (--state)");
        }
        if matches!(self.output, Output::Text) && !unknown.is_empty() {
            tell(&format!(
                "note: not checked against {}",
                unknown.join(" or ")
            ));
        }
    }

    pub fn print(&self, answer: &(impl Display + Serialize)) -> anyhow::Result<()> {
        self.print_with(answer, ToString::to_string)
    }

    /// Prints an answer whose text form is written by `to_text`.
    pub fn print_with<T: Serialize>(
        &self,
        answer: &T,
        to_text: fn(&T) -> String,
    ) -> anyhow::Result<()> {
        match self.output {
            Output::Text => Ok(print(&to_text(answer))?),
            Output::Json => print_json(answer),
        }
    }
}
