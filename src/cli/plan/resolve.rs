//! The flags of `opshelf resolve`, which predicts what OLM installs in a namespace.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgGroup, Args};

use super::catalogs::{CatalogArgument, LoadedCatalog, load_catalogs, parse_catalog};
use super::flags::CommonFlags;
use crate::cli::output::verdict;
use crate::cli::sources::SourceFlags;
use crate::cluster::files::read_state;
use crate::model::names::non_empty;
use crate::plan::crd::OlmVersion;
use crate::plan::{self, Budget, ResolveRequest, Source, Subscription};

/// Show what OLM would install in a namespace, and why
#[derive(Args)]
#[command(group(at_least_one_of("content", ["sources", "catalogs"])))]
#[command(group(at_least_one_of("objects", ["subscriptions", "state"])))]
pub struct Resolve {
    /// A catalog that stands for whichever a Subscription names. Several merge into one
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// The content of one CatalogSource, whose priority comes from the state
    #[arg(long = "catalog", value_name = "[NAMESPACE/]NAME=SOURCE", value_parser = parse_catalog)]
    catalogs: Vec<CatalogArgument>,
    /// A Subscription to add, with its `startingCSV`. If the state has one to the package, this
    /// changes it
    #[arg(long = "subscribe", value_name = "PACKAGE[/CHANNEL][@BUNDLE]")]
    subscriptions: Vec<Subscription>,
    /// What `kubectl get subscriptions,clusterserviceversions,catalogsources,operatorgroups
    /// -o yaml` prints, with or without CRDs. `-` is standard input
    #[arg(long, value_name = "FILE")]
    state: Vec<PathBuf>,
    /// The namespace to resolve, if the state has several
    #[arg(short, long)]
    namespace: Option<String>,
    /// The namespace whose catalogs all others see [default: openshift-marketplace, olm, or the
    /// only other one]
    #[arg(long, value_name = "NAMESPACE")]
    global_namespace: Option<String>,
    /// Go on until nothing moves, as if each InstallPlan were approved and succeeded
    #[arg(long)]
    all_rounds: bool,
    #[command(flatten)]
    common: CommonFlags,
    #[command(flatten)]
    flags: SourceFlags,
}

fn at_least_one_of(group: &'static str, arguments: [&'static str; 2]) -> ArgGroup {
    ArgGroup::new(group)
        .args(arguments)
        .required(true)
        .multiple(true)
}

impl Resolve {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let mut state = read_state(&self.state)?;
        let mut cluster = self.common.cluster(std::mem::take(&mut state.crds))?;
        let from_state = state.to_request(self.namespace.as_deref())?;
        cluster.target_namespaces = from_state.cluster.target_namespaces;
        let mut request = ResolveRequest {
            global_namespace: self.global_namespace.and_then(non_empty),
            all_rounds: self.all_rounds,
            cluster,
            ..from_state
        };
        request.subscribe(self.subscriptions);

        let catalogs = load_catalogs(self.catalogs, self.sources, &self.flags)?;
        let sources: Vec<Source<'_>> = catalogs.iter().map(LoadedCatalog::as_source).collect();
        let resolution = plan::resolve(&sources, &request, &Budget::default())?;
        self.common.print(&resolution)?;
        if !resolution.install.is_empty() && !resolution.needs_repair() {
            self.common
                .tell_unknown_facts(&request.cluster, OlmVersion::V0);
        }
        Ok(verdict(!resolution.needs_repair()))
    }
}
