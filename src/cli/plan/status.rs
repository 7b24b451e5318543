//! The flags of `opshelf status`, which says why a cluster's operators are stuck.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Args;

use super::catalogs::{CatalogArgument, LoadedCatalog, load_catalogs, parse_catalog};
use super::flags::CommonFlags;
use super::status_text::to_text;
use crate::cli::output::verdict;
use crate::cli::sources::SourceFlags;
use crate::cluster::files::read_state;
use crate::model::names::non_empty;
use crate::plan::status::{StatusRequest, status};
use crate::plan::{Budget, Source};

/// A whole cluster may take longer than the one namespace that the default limit is for.
const TIME_LIMIT: Duration = Duration::from_secs(600);

/// Show whether each operator of a cluster is current, and why it is stuck if it is
#[derive(Args)]
pub struct Status {
    /// A catalog that stands for whichever a Subscription names. Several merge into one
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// The content of one CatalogSource or ClusterCatalog
    #[arg(long = "catalog", value_name = "[NAMESPACE/]NAME=SOURCE", value_parser = parse_catalog)]
    catalogs: Vec<CatalogArgument>,
    /// The cluster's objects, as `kubectl get -o yaml` prints them. `-` is standard input
    #[arg(long, value_name = "FILE", required = true)]
    state: Vec<PathBuf>,
    /// The namespace to report on
    #[arg(short, long)]
    namespace: Option<String>,
    /// Report on all namespaces
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// The namespace whose catalogs all others see [default: the one that OLM's statuses show]
    #[arg(long, value_name = "NAMESPACE")]
    global_namespace: Option<String>,
    /// Also tell whether the operator of each Subscription could move to OLM v1
    #[arg(long)]
    olm_v1: bool,
    #[command(flatten)]
    common: CommonFlags,
    #[command(flatten)]
    flags: SourceFlags,
}

impl Status {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let state = read_state(&self.state)?;
        let request = StatusRequest {
            namespace: self.namespace.and_then(non_empty),
            global_namespace: self.global_namespace.and_then(non_empty),
            cluster: self.common.cluster(Vec::new())?,
            olm_v1: self.olm_v1,
            ..StatusRequest::default()
        };
        let catalogs = load_catalogs(self.catalogs, self.sources, &self.flags)?;
        let sources: Vec<Source<'_>> = catalogs.iter().map(LoadedCatalog::as_source).collect();

        let report = status(&state, &sources, &request, &Budget::new(TIME_LIMIT))?;
        self.common.print_with(&report, to_text)?;
        Ok(verdict(!report.has_blocked()))
    }
}
