//! The flags of `opshelf status`, which says why a cluster's operators are stuck.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::Args;

use super::catalogs::{CatalogArgument, LoadedCatalog, load_catalogs, parse_catalog};
use super::flags::CommonFlags;
use super::input::{Input, Namespaces};
use super::status_text::to_text;
use crate::cli::output::verdict;
use crate::cli::sources::SourceFlags;
use crate::load::discovery::Discovered;
use crate::model::names::{Quoted, non_empty};
use crate::plan::status::{Code, Note, Report, StatusRequest, status};
use crate::plan::{Budget, Kind, Source};

/// A whole cluster may take longer than the one namespace that the default limit is for.
const TIME_LIMIT: Duration = Duration::from_secs(600);

/// Show whether each operator in a cluster is up to date, and what blocks it if not
#[derive(Args)]
pub struct Status {
    /// The catalog to use for every Subscription, whichever CatalogSource it refers to. Several
    /// sources are merged into one
    #[arg(value_name = "SOURCE")]
    sources: Vec<PathBuf>,
    /// The content of one CatalogSource or ClusterCatalog
    #[arg(long = "catalog", value_name = "[NAMESPACE/]NAME=SOURCE", value_parser = parse_catalog)]
    catalogs: Vec<CatalogArgument>,
    /// Read the output of `kubectl get -o yaml`, or a folder such as a must-gather, instead of a
    /// live cluster. `-` is standard input
    #[arg(long, value_name = "PATH")]
    state: Vec<PathBuf>,
    /// With --state, fetch the catalogs that are not given from the addresses and images in the
    /// state
    #[arg(long, requires = "state")]
    fetch_catalogs: bool,
    /// The namespace to report on [default: the context's, or all those of --state]
    #[arg(short, long)]
    namespace: Option<String>,
    /// Report on all namespaces
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// The global catalog namespace, whose catalogs are visible from every namespace [default:
    /// detected from the status of OLM's objects]
    #[arg(long, value_name = "NAMESPACE")]
    global_namespace: Option<String>,
    /// Also show whether each Subscription's operator could migrate to OLM v1
    #[arg(long)]
    olm_v1: bool,
    #[command(flatten)]
    common: CommonFlags,
    #[command(flatten)]
    flags: SourceFlags,
}

impl Status {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let cluster = self.common.cluster(Vec::new())?;
        let input = self.read_input()?;
        let given = load_catalogs(self.catalogs, self.sources, &self.flags)?;
        let given: Vec<Source<'_>> = given.iter().map(LoadedCatalog::as_source).collect();
        let may_fetch = input.is_live() || self.fetch_catalogs;
        let discovered = may_fetch.then(|| input.discovery(&given).load_for_operators());

        let mut request = StatusRequest {
            namespace: input.namespace.clone(),
            global_namespace: input.global_namespace.clone(),
            cluster,
            olm_v1: self.olm_v1,
            kubectl_flags: input.kubectl_flags(),
            ..StatusRequest::default()
        };
        let mut sources = given.clone();
        if let Some(discovered) = &discovered {
            sources.extend(discovered.sources());
            request.cluster_catalog_names = discovered.cluster_catalog_names();
        }
        let mut report = status(&input.state, &sources, &request, &Budget::new(TIME_LIMIT))?;
        if report.operators.is_empty() {
            input.require(Kind::Subscription)?;
        }
        add_input_notes(&mut report, &input, discovered.as_ref());
        self.common.print_with(&report, to_text)?;
        Ok(verdict(!report.has_blocked()))
    }

    fn read_input(&self) -> anyhow::Result<Input> {
        let namespaces = match self.namespace.clone().and_then(non_empty) {
            Some(name) => Namespaces::One(name),
            None if self.all_namespaces => Namespaces::All,
            None => Namespaces::Default,
        };
        let global = self.global_namespace.clone().and_then(non_empty);
        Input::read(&self.state, None, namespaces, global, &self.flags)
    }
}

/// Tells what could not be read and why, ahead of the report's own notes.
fn add_input_notes(report: &mut Report, input: &Input, discovered: Option<&Discovered>) {
    let mut texts: Vec<String> = input.omissions.iter().map(ToString::to_string).collect();
    if let Some(discovered) = discovered {
        // A catalog that the state has was either not needed, or has a note with the cause.
        report.notes.retain(|note| match note {
            Note::CatalogNotRead(catalog) => {
                !input.state.catalog_sources.iter().any(|source| {
                    source.name == catalog.name && source.namespace == catalog.namespace
                })
            }
            _ => true,
        });
        texts.extend(discovered.notes.iter().map(ToString::to_string));
    } else if lacks_catalogs(report) {
        texts
            .push("with --state, no catalog is fetched unless you add --fetch-catalogs".to_owned());
    }
    if let Some(namespace) = &input.namespace
        && report.operators.is_empty()
    {
        let namespace = Quoted(namespace);
        texts.push(format!(
            "only namespace {namespace} is shown; use -A for all namespaces"
        ));
    }
    report.notes.splice(..0, texts.into_iter().map(Note::Input));
}

fn lacks_catalogs(report: &Report) -> bool {
    let mut reasons = report.operators.iter().flat_map(|row| row.reasons());
    reasons.any(|reason| reason.code == Code::CatalogNotRead)
}
