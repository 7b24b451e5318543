//! The flags by which `filter` and `images` are given a cluster.

use std::path::PathBuf;

use clap::Args;

use crate::cli::output::tell;
use crate::cli::plan::input::{Input, Namespaces};
use crate::cli::sources::SourceFlags;
use crate::model::names::{Plain, non_empty};
use crate::plan::Kind;
use crate::plan::needs::ClusterScope;

/// These kinds say what a cluster runs, and from which catalogs.
const KINDS: [Kind; 4] = [
    Kind::Subscription,
    Kind::ClusterServiceVersion,
    Kind::ClusterExtension,
    Kind::ClusterCatalog,
];

// A doc comment here would become the help of both commands.
#[derive(Args)]
#[group(id = "cluster")]
pub struct StateFlags {
    /// The cluster's objects: the output of `kubectl get -o yaml`, or a folder such as a
    /// must-gather. `-` is standard input
    #[arg(long, value_name = "PATH")]
    state: Vec<PathBuf>,
    /// Only this namespace of the cluster. Without --state, the kubeconfig's cluster is read
    #[arg(short, long)]
    namespace: Option<String>,
    /// All namespaces of the cluster. Without --state, the kubeconfig's cluster is read
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
}

impl StateFlags {
    /// Reads the cluster, if any of the flags asks for one.
    pub fn read(&self, flags: &SourceFlags) -> anyhow::Result<Option<ClusterScope>> {
        if self.state.is_empty() && self.namespace.is_none() && !self.all_namespaces {
            return Ok(None);
        }
        let namespaces = match self.namespace.clone().and_then(non_empty) {
            Some(name) => Namespaces::One(name),
            None if self.all_namespaces => Namespaces::All,
            None => Namespaces::Default,
        };
        let input = Input::read(&self.state, Some(&KINDS), namespaces, None, flags)?;
        input.require(Kind::Subscription)?;
        for omission in &input.omissions {
            tell(&format!("warning: {}", Plain(&omission.to_string())));
        }
        Ok(Some(ClusterScope {
            state: input.state,
            namespace: input.namespace,
            catalog: None,
        }))
    }
}
