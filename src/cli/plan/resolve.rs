//! `opshelf resolve`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::{ArgGroup, Args};

use super::{CommonFlags, state};
use crate::cli::sources::SourceFlags;
use crate::cli::verdict;
use crate::load;
use crate::plan::{self, Budget, Source, Subscription};

/// Show what OLM would install in a namespace, and why
#[derive(Args)]
#[command(group(ArgGroup::new("content").args(["sources", "catalogs"]).required(true).multiple(true)))]
#[command(group(ArgGroup::new("wishes").args(["subscriptions", "state"]).required(true).multiple(true)))]
pub struct Resolve {
    /// A catalog that stands for whichever a Subscription names. Several merge into one
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// The content of one CatalogSource, whose priority comes from the state
    #[arg(long = "catalog", value_name = "[NAMESPACE/]NAME=SOURCE", value_parser = named)]
    catalogs: Vec<Named>,
    /// A Subscription to add, with its `startingCSV`. If the state has one to the package, this changes it
    #[arg(long = "subscribe", value_name = "PACKAGE[/CHANNEL][@BUNDLE]")]
    subscriptions: Vec<Subscription>,
    /// What `kubectl get subscriptions,clusterserviceversions,catalogsources,operatorgroups -o yaml` prints, with or
    /// without CRDs. `-` is standard input
    #[arg(long, value_name = "FILE")]
    state: Vec<PathBuf>,
    /// The namespace to resolve, if the state has several
    #[arg(short, long)]
    namespace: Option<String>,
    /// The namespace whose catalogs all others see [default: openshift-marketplace, olm, or the only other one]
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

#[derive(Clone, Default)]
struct Named {
    namespace: String,
    name: String,
    sources: Vec<PathBuf>,
}

fn named(text: &str) -> Result<Named, &'static str> {
    let (key, source) = text.split_once('=').unwrap_or_default();
    let (namespace, name) = key.split_once('/').unwrap_or(("", key));
    if name.is_empty() || source.is_empty() {
        return Err("write it as NAME=SOURCE or NAMESPACE/NAME=SOURCE");
    }
    Ok(Named {
        namespace: namespace.to_owned(),
        name: name.to_owned(),
        sources: vec![source.into()],
    })
}

impl Resolve {
    pub fn run(mut self) -> anyhow::Result<ExitCode> {
        let mut objects = state::read(&self.state)?;
        let cluster = self.common.cluster(std::mem::take(&mut objects.crds))?;
        let mut request = objects.into_request(self.namespace.as_deref())?;
        request.global_namespace = self.global_namespace.unwrap_or_default();
        (request.cluster, request.every_round) = (cluster, self.all_rounds);
        let existing = request.subscriptions.len();
        for new in self.subscriptions {
            match request.subscriptions[..existing]
                .iter_mut()
                .find(|old| old.package == new.package)
            {
                Some(old) if new.channel.is_empty() => old.starting_csv = new.starting_csv,
                Some(old) => (old.channel, old.starting_csv) = (new.channel, new.starting_csv),
                None => request.subscriptions.push(new),
            }
        }

        if !self.sources.is_empty() {
            self.catalogs.push(Named {
                sources: self.sources,
                ..Named::default()
            });
        }
        let snapshots = self
            .catalogs
            .iter()
            .map(|named| load::inspect(&self.flags.request(&named.sources)));
        let snapshots = snapshots.collect::<Result<Vec<_>, _>>()?;
        let sources = self.catalogs.iter().zip(&snapshots);
        let sources = sources.map(|(named, catalog)| Source {
            name: &named.name,
            namespace: &named.namespace,
            catalog,
        });
        let resolution = plan::resolve(&sources.collect::<Vec<_>>(), &request, &Budget::default())?;
        self.common.print(&resolution)?;
        Ok(verdict(resolution.rounds().all(|round| round.satisfiable)))
    }
}
