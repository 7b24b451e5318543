//! The flags of `opshelf resolve`, which predicts what OLM installs in a namespace.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::ensure;
use clap::{ArgGroup, Args};

use super::catalogs::{CatalogArgument, LoadedCatalog, load_catalogs, parse_catalog};
use super::flags::CommonFlags;
use super::input::{Input, Namespaces};
use crate::cli::output::{tell, verdict};
use crate::cli::sources::SourceFlags;
use crate::cluster::visibility::catalog_namespaces;
use crate::load::discovery::Discovered;
use crate::model::names::non_empty;
use crate::plan::crd::OlmVersion;
use crate::plan::{self, Budget, Kind, ResolveRequest, Source, Subscription};

/// The kinds that the resolver reads.
const KINDS: [Kind; 6] = [
    Kind::Subscription,
    Kind::ClusterServiceVersion,
    Kind::CatalogSource,
    Kind::OperatorGroup,
    Kind::CustomResourceDefinition,
    Kind::ClusterVersion,
];

/// Show what OLM would install in a namespace, and why
#[derive(Args)]
#[command(group(at_least_one_of("content", ["sources", "catalogs", "live"])))]
#[command(group(at_least_one_of("objects", ["subscriptions", "state", "live"])))]
pub struct Resolve {
    /// The catalog to use for every Subscription, whichever CatalogSource it refers to. Several
    /// sources are merged into one
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// The content of one CatalogSource. Its priority is read from the cluster's objects
    #[arg(long = "catalog", value_name = "[NAMESPACE/]NAME=SOURCE", value_parser = parse_catalog)]
    catalogs: Vec<CatalogArgument>,
    /// Simulate a Subscription; BUNDLE is its `startingCSV`. If the package already has a
    /// Subscription, simulate changing it
    #[arg(long = "subscribe", value_name = "PACKAGE[/CHANNEL][@BUNDLE]")]
    subscriptions: Vec<Subscription>,
    /// The output of `kubectl get
    /// subscriptions,clusterserviceversions,catalogsources,operatorgroups -o yaml`, with or without
    /// CRDs, or a folder of such files. `-` is standard input
    #[arg(long, value_name = "PATH")]
    state: Vec<PathBuf>,
    /// Read OLM's objects, the cluster's versions and any catalog that is not given from the live
    /// cluster
    #[arg(long, conflicts_with = "state")]
    live: bool,
    /// The namespace to resolve, if the state has several [default with --live: the context's]
    #[arg(short, long)]
    namespace: Option<String>,
    /// The global catalog namespace, whose catalogs are visible from every namespace [default:
    /// openshift-marketplace, olm, or the only other one]
    #[arg(long, value_name = "NAMESPACE")]
    global_namespace: Option<String>,
    /// Show every upgrade that follows, assuming that each InstallPlan is approved and succeeds
    #[arg(long)]
    all_rounds: bool,
    #[command(flatten)]
    common: CommonFlags,
    #[command(flatten)]
    flags: SourceFlags,
}

fn at_least_one_of(group: &'static str, arguments: [&'static str; 3]) -> ArgGroup {
    ArgGroup::new(group)
        .args(arguments)
        .required(true)
        .multiple(true)
}

impl Resolve {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let mut input = self.read_input()?;
        let mut cluster = self.common.cluster(std::mem::take(&mut input.state.crds))?;
        input.state.fill_in_versions(&mut cluster);
        let from_state = input.state.to_request(input.namespace.as_deref())?;
        cluster.target_namespaces = from_state.cluster.target_namespaces;
        let mut request = ResolveRequest {
            global_namespace: input.global_namespace.clone(),
            all_rounds: self.all_rounds,
            cluster,
            ..from_state
        };
        request.subscribe(self.subscriptions);

        let catalogs = load_catalogs(self.catalogs, self.sources, &self.flags)?;
        let mut sources: Vec<Source<'_>> = catalogs.iter().map(LoadedCatalog::as_source).collect();
        let discovered = discover(&input, &sources)?;
        sources.extend(discovered.sources());
        ensure!(
            !sources.is_empty(),
            "none of the catalogs visible from the namespace could be read; give one with \
             --catalog NAME=SOURCE"
        );
        let resolution = plan::resolve(&sources, &request, &Budget::default())?;
        self.common.print(&resolution)?;
        if !resolution.install.is_empty() && !resolution.needs_repair() {
            self.common
                .tell_unknown_facts(&request.cluster, OlmVersion::V0);
        }
        Ok(verdict(!resolution.needs_repair()))
    }

    fn read_input(&self) -> anyhow::Result<Input> {
        let namespaces = self.namespace.clone();
        let namespaces = namespaces.map_or(Namespaces::Default, Namespaces::One);
        let global = self.global_namespace.clone().and_then(non_empty);
        if !self.live {
            return Input::from_files(&self.state, namespaces, global, &self.flags);
        }
        let input = Input::from_cluster(Some(&KINDS), namespaces, global, &self.flags)?;
        input.require(Kind::Subscription)?;
        input.require(Kind::ClusterServiceVersion)?;
        Ok(input)
    }
}

/// Loads the catalogs of a live cluster that are not given, and tells what could not be read.
fn discover(input: &Input, given: &[Source<'_>]) -> anyhow::Result<Discovered> {
    if !input.is_live() {
        return Ok(Discovered::default());
    }
    if given.is_empty() {
        // A CatalogSource that may not be listed would pass for one that does not exist.
        let global = input.global_namespace.as_deref();
        for namespace in catalog_namespaces(&input.state, input.namespace.as_deref(), global) {
            input.require_in(Kind::CatalogSource, Some(&namespace))?;
        }
    }
    for omission in &input.omissions {
        tell(&format!("note: {omission}"));
    }
    let discovered = input.discovery(given).load_all_visible();
    for note in &discovered.notes {
        tell(&format!("note: {note}"));
    }
    Ok(discovered)
}
