//! The commands that say what OLM will do.

mod path;
mod resolve;
mod state;

use std::fmt::Display;
use std::process::ExitCode;

use clap::{Args, Subcommand};
use serde::Serialize;

use super::{Output, print, print_json};
use crate::plan::Cluster;
use crate::plan::crd::Crd;

#[derive(Subcommand)]
pub enum Command {
    Path(path::Path),
    Resolve(resolve::Resolve),
}

impl Command {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        match self {
            Self::Path(command) => command.run(),
            Self::Resolve(command) => command.run(),
        }
    }
}

#[derive(Args)]
struct CommonFlags {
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
    fn cluster(&self, crds: Vec<Crd>) -> anyhow::Result<Cluster> {
        let [kube, openshift] = [&self.kube_version, &self.openshift_version].map(Option::as_deref);
        Ok(Cluster::new(
            kube.unwrap_or_default(),
            openshift.unwrap_or_default(),
            crds,
        )?)
    }

    fn print(&self, answer: &(impl Display + Serialize)) -> anyhow::Result<()> {
        match self.output {
            Output::Text => Ok(print(&answer.to_string())?),
            Output::Json => print_json(answer),
        }
    }
}
