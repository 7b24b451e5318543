//! The flags of `opshelf plan`, which plans a cluster's upgrade across releases.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Args, ValueEnum};

use super::catalogs::{CatalogArgument, load_catalogs, parse_catalog};
use super::input::{Input, Namespaces};
use super::release_catalogs::{ReleaseArgument, ReleaseContents, parse_release};
use crate::cli::output::{print, print_json, tell_written, verdict};
use crate::cli::sources::SourceFlags;
use crate::model::names::non_empty;
use crate::plan::releases::{ReleasePlan, ReleasePlanRequest, Runbook, plan_releases};
use crate::plan::{Budget, Cluster, Kind};
use crate::publish::destination::ExistingCatalog;
use crate::publish::filter::releases::{CutRequest, write_cuts};

const TIME_LIMIT: Duration = Duration::from_secs(600);

const CUTS_DIFFER: &str = "the catalogs that were written produce a different plan than their \
    sources; run `opshelf plan` on them to get that plan";

/// Plan the operator upgrades that a cluster needs before each OpenShift upgrade
#[derive(Args)]
pub struct Plan {
    /// An OpenShift release and its catalog, as 4.17=SOURCE or 4.17=[NAMESPACE/]NAME=SOURCE. Repeat
    /// for each release, starting with the cluster's current one. A release without a SOURCE sets
    /// the target: the missing catalogs are then pulled from the CatalogSources' images, with each
    /// release's tag
    #[arg(long = "release", required = true, value_name = "RELEASE[=SOURCE]", value_parser = parse_release)]
    releases: Vec<ReleaseArgument>,
    /// The content of a CatalogSource that is the same in every release
    #[arg(long = "catalog", value_name = "[NAMESPACE/]NAME=SOURCE", value_parser = parse_catalog)]
    catalogs: Vec<CatalogArgument>,
    /// Read the output of `kubectl get -o yaml`, or a folder such as a must-gather, instead of a
    /// live cluster. `-` is standard input
    #[arg(long, value_name = "PATH")]
    state: Vec<PathBuf>,
    /// Plan for this namespace only
    #[arg(short, long)]
    namespace: Option<String>,
    /// Plan for all namespaces, which is the default
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    /// The global catalog namespace, whose catalogs are visible from every namespace [default:
    /// detected from the status of OLM's objects]
    #[arg(long, value_name = "NAMESPACE")]
    global_namespace: Option<String>,
    /// The version of Kubernetes that the cluster runs now [default: what it reports or implies]
    #[arg(long, value_name = "VERSION")]
    kube_version: Option<String>,
    /// The release that the cluster runs now [default: what it reports, or else the first --release
    /// with a catalog, or else what its catalogs' tags say]
    #[arg(long, value_name = "VERSION")]
    openshift_version: Option<String>,
    /// Also write each release's catalogs into this folder, filtered to what the cluster needs
    #[arg(long, value_name = "DIR")]
    to: Option<PathBuf>,
    /// Replace the catalogs that an earlier run wrote there
    #[arg(long, requires = "to")]
    force: bool,
    /// The output format
    #[arg(short, long, value_enum, default_value_t)]
    output: Format,
    #[command(flatten)]
    flags: SourceFlags,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Format {
    #[default]
    Text,
    Json,
    Markdown,
}

impl Plan {
    pub fn run(self) -> anyhow::Result<ExitCode> {
        let mut cluster = Cluster::new(
            self.kube_version.as_deref(),
            self.openshift_version.as_deref(),
            Vec::new(),
        )?;
        let input = self.read_input()?;
        input.require(Kind::Subscription)?;
        input.require(Kind::ClusterServiceVersion)?;
        input.state.fill_in_versions(&mut cluster);

        let common = load_catalogs(self.catalogs.clone(), Vec::new(), &self.flags)?;
        let current = cluster.openshift_release;
        let contents = ReleaseContents::load(&self.releases, common, current, &input, &self.flags)?;
        let request = ReleasePlanRequest {
            namespace: input.namespace.clone(),
            global_namespace: input.global_namespace.clone(),
            kube_version: cluster.kube_version,
        };
        let budget = Budget::new(TIME_LIMIT);
        let mut plan = plan_releases(&input.state, &contents.releases(), &request, &budget)?;
        plan.notes
            .extend(input.omissions.iter().map(ToString::to_string));
        plan.notes.extend(contents.notes.iter().cloned());
        plan.uncertain.extend(contents.uncertain.iter().cloned());

        if let Some(cut_request) = self.cut_request(&plan, &input, &contents)? {
            let cuts = write_cuts(&cut_request)?;
            let mut releases = contents.releases();
            for cut in &cuts {
                tell_written(&cut.snapshot, &cut.folder);
                releases[cut.stage].sources[cut.catalog].catalog = &cut.snapshot;
                plan.uncertain.extend(cut.uncertain.iter().cloned());
            }
            let budget = Budget::new(TIME_LIMIT);
            if !plan_releases(&input.state, &releases, &request, &budget)?.agrees_with(&plan) {
                plan.uncertain.push(CUTS_DIFFER.to_owned());
            }
        }

        match self.output {
            Format::Text => print(&plan.to_string())?,
            Format::Json => print_json(&plan)?,
            Format::Markdown => {
                let runbook = Runbook {
                    plan: &plan,
                    kubectl_flags: &input.kubectl_flags(),
                };
                print(runbook.to_string().trim_end())?;
            }
        }
        Ok(verdict(plan.blockers.is_empty()))
    }

    fn cut_request<'a>(
        &self,
        plan: &'a ReleasePlan,
        input: &'a Input,
        contents: &'a ReleaseContents,
    ) -> anyhow::Result<Option<CutRequest<'a>>> {
        let Some(folder) = self.to.clone() else {
            return Ok(None);
        };
        let of_releases = self.releases.iter().flat_map(ReleaseArgument::sources);
        let common = self.catalogs.iter().flat_map(|catalog| &catalog.sources);
        let sources: Vec<PathBuf> = of_releases.chain(common).cloned().collect();
        Ok(Some(CutRequest {
            plan,
            cluster: &input.state,
            catalogs: contents.snapshots(),
            sources: self.flags.to_request(&sources)?,
            folder,
            existing_catalog: if self.force {
                ExistingCatalog::Replace
            } else {
                ExistingCatalog::Refuse
            },
        }))
    }

    fn read_input(&self) -> anyhow::Result<Input> {
        let namespaces = match self.namespace.clone().and_then(non_empty) {
            Some(name) => Namespaces::One(name),
            None => Namespaces::All,
        };
        let global = self.global_namespace.clone().and_then(non_empty);
        Input::read(&self.state, None, namespaces, global, &self.flags)
    }
}
