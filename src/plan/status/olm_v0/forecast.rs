//! What OLM would do in a namespace if each plan were approved, according to the resolver.

use std::collections::HashMap;

use super::catalogs::VisibleCatalog;
use super::namespace::Namespace;
use super::operator::{Operator, head_of};
use crate::model::names::Quoted;
use crate::plan::compatibility::{ConcernKind, Judge, Unchecked};
use crate::plan::crd::{OlmVersion, Safety, Verdict};
use crate::plan::error::Error as PlanError;
use crate::plan::resolve::{
    ClusterServiceVersion, Error, Failure, HeldBack, Install, InstallNote, Note, Obstacle,
    Resolution, ResolveRequest, Source, Subscription, bundle_to_csv, resolve,
};
use crate::plan::status::report::NextBundle;

/// The rounds that the resolver predicts, by package.
#[derive(Default)]
pub struct Forecast {
    steps: HashMap<String, Vec<Step>>,
    /// The packages that end below the head of their channel.
    held_back: HashMap<String, HeldBack>,
    /// The bundles of the first round.
    pub first_round: Vec<Install>,
    /// Why a round fails, if one does.
    pub failure: Option<Failure>,
    /// The dependencies that are not installed, and that OLM makes no plan for.
    pub unplanned_dependencies: Vec<Obstacle>,
    /// The reasons for which OLM may do otherwise, or for which there is no prediction.
    pub doubts: Vec<String>,
    pub unchecked: Vec<Unchecked>,
}

/// One bundle that OLM would install.
#[derive(Clone)]
pub struct Step {
    pub next: NextBundle,
    /// What keeps it from running. No step follows one that has this.
    pub blocker: Option<ConcernKind>,
    pub crds: Safety,
}

impl Step {
    /// Tells whether OLM would choose the bundle and then fail to bring it up.
    pub fn fails(&self) -> bool {
        self.blocker.is_some() || self.crds.verdict == Verdict::Blocked
    }
}

impl Forecast {
    /// Predicts the namespace as [`repaired`] has it.
    pub fn of(namespace: &Namespace<'_>) -> Result<Self, Error> {
        let mut request = repaired(namespace, &namespace.operators, &namespace.orphans);
        // The check reads the manifests of each installed bundle, even if nothing is to replace it.
        request.skip_crds = namespace.operators.iter().all(is_at_head);
        Self::run(namespace, &namespace.catalogs, request)
    }

    pub fn run(
        namespace: &Namespace<'_>,
        catalogs: &[VisibleCatalog<'_>],
        mut request: ResolveRequest,
    ) -> Result<Self, Error> {
        let mut forecast = Self::default();
        let Some(mut resolution) = forecast.resolve(namespace, catalogs, &request)? else {
            return Ok(forecast);
        };
        // If the catalog has moved on since a pending plan was made, the resolver's first round may
        // lack that plan's bundle. OLM keeps to the plan, and goes on from there.
        let overtaken = overtaken_plans(namespace, &request, &resolution);
        let mut unknown = Vec::new();
        for &operator in &overtaken {
            if !forecast.carry_out_plan(operator, &mut request)? {
                unknown.push(&operator.subscription.package);
            }
        }
        if unknown.len() < overtaken.len() {
            resolution = forecast
                .resolve(namespace, catalogs, &request)?
                .unwrap_or_default();
        }
        forecast.first_round.clone_from(&resolution.install);
        for round in resolution.rounds() {
            forecast.add_round(round);
        }
        for package in unknown {
            forecast.held_back.remove(package);
        }
        Ok(forecast)
    }

    pub fn steps(&self, package: &str) -> &[Step] {
        self.steps.get(package).map_or(&[], Vec::as_slice)
    }

    pub fn all_steps(&self) -> impl Iterator<Item = &Step> {
        self.steps.values().flatten()
    }

    pub fn held_back(&self, package: &str) -> Option<&HeldBack> {
        self.held_back.get(package)
    }

    /// Returns `None` if there is no prediction. That ends the whole report only if time is up or a
    /// catalog's storage has failed.
    fn resolve(
        &mut self,
        namespace: &Namespace<'_>,
        catalogs: &[VisibleCatalog<'_>],
        request: &ResolveRequest,
    ) -> Result<Option<Resolution>, Error> {
        let mut sources = Vec::new();
        for catalog in catalogs {
            if let Some(content) = catalog.content {
                sources.push(Source {
                    namespace: Some(catalog.key.namespace),
                    ..Source::named(catalog.key.name, content)
                });
            }
        }
        match resolve(&sources, request, namespace.context.budget) {
            Ok(resolution) => Ok(Some(resolution)),
            Err(Error::NoSubscription) => Ok(None),
            Err(error @ Error::Plan(PlanError::TimedOut(_) | PlanError::Catalog(_))) => Err(error),
            Err(error) => {
                self.doubts.push(error.to_string());
                Ok(None)
            }
        }
    }

    /// Changes the request as if an operator's pending plan had been carried out. It returns `false`
    /// if the catalog no longer has that plan's bundle.
    fn carry_out_plan(
        &mut self,
        operator: &Operator<'_>,
        request: &mut ResolveRequest,
    ) -> Result<bool, Error> {
        let (Some(content), Some(package)) = (operator.content, &operator.package) else {
            return Ok(false);
        };
        let csv = operator.awaited_csv().unwrap_or_default();
        let mut subscriptions = request.subscriptions.iter_mut();
        let subscription = subscriptions.find(|own| own.name.as_deref() == Some(operator.name));
        let (Some(subscription), Some(bundle)) = (subscription, package.bundle(csv)) else {
            self.doubts.push(format!(
                "the catalog no longer has the planned {}, so later upgrades are unknown",
                Quoted(csv)
            ));
            return Ok(false);
        };
        let replaced = subscription.installed_csv.replace(csv.to_owned());
        request
            .csvs
            .retain(|own| Some(&own.name) != replaced.as_ref());
        request.csvs.push(bundle_to_csv(bundle));

        let judge = Judge::new(&request.cluster, OlmVersion::V0);
        let judgement = judge.candidate(content, package, bundle)?;
        let step = Step {
            next: NextBundle {
                bundle: bundle.name.clone(),
                version: bundle.version.to_string(),
                catalog: operator.catalog.name.to_owned(),
            },
            blocker: judgement.blocker().map(|concern| concern.kind.clone()),
            crds: Safety::default(),
        };
        self.add_step(&package.name, step);
        Ok(true)
    }

    fn add_round(&mut self, round: &Resolution) {
        for install in &round.install {
            self.add_step(&install.package, Step::from(install));
        }
        let held_back = round.held_back.iter();
        self.held_back = held_back
            .map(|held| (held.package.clone(), held.clone()))
            .collect();
        self.failure.clone_from(&round.failure);
        for obstacle in &round.stuck {
            if matches!(obstacle, Obstacle::DependencyNotPlanned { .. }) {
                self.unplanned_dependencies.push(obstacle.clone());
            }
        }
        let mut doubts: Vec<String> = round.uncertain.iter().map(ToString::to_string).collect();
        for note in &round.notes {
            match note {
                Note::Unchecked(unchecked) => self.unchecked.push(unchecked.clone()),
                Note::DependsOnOrder { .. }
                | Note::DependsOnChannel { .. }
                | Note::EndlessRounds => {
                    doubts.push(note.to_string());
                }
                _ => {}
            }
        }
        doubts.retain(|doubt| !self.doubts.contains(doubt));
        self.doubts.append(&mut doubts);
    }

    fn add_step(&mut self, package: &str, step: Step) {
        let steps = self.steps.entry(package.to_owned()).or_default();
        if steps.last().is_none_or(|last| last.blocker.is_none()) {
            steps.push(step);
        }
    }
}

/// Returns the operators of a request that await a plan, and of which its first round has nothing.
fn overtaken_plans<'n, 'a>(
    namespace: &'n Namespace<'a>,
    request: &ResolveRequest,
    first_round: &Resolution,
) -> Vec<&'n Operator<'a>> {
    let mut operators = Vec::new();
    for subscription in &request.subscriptions {
        let mut installs = first_round.install.iter();
        if !subscription.has_install_plan || installs.any(|own| own.package == subscription.package)
        {
            continue;
        }
        let operator = subscription
            .name
            .as_deref()
            .and_then(|name| namespace.operator_named(name));
        operators
            .extend(operator.filter(|own| own.awaited_csv().is_some() && first_round.satisfiable));
    }
    operators
}

impl From<&Install> for Step {
    fn from(install: &Install) -> Self {
        let blocker = install.notes.iter().find_map(|note| match note {
            InstallNote::Concern(kind) if kind.is_blocking() => Some(kind.clone()),
            _ => None,
        });
        Self {
            next: NextBundle {
                bundle: install.bundle.clone(),
                version: install.version.clone(),
                catalog: install.catalog.clone(),
            },
            blocker,
            crds: install.crds.clone(),
        }
    }
}

/// Makes the resolver's request for some operators, as if what plainly stops OLM were repaired:
/// catalogs answer, there is one OperatorGroup, upgrades have ended, and rival CSVs are gone. An
/// operator that cannot be predicted is there only as its CSV.
pub fn repaired<'a>(
    namespace: &Namespace<'_>,
    operators: impl IntoIterator<Item = &'a Operator<'a>>,
    orphans: &[&ClusterServiceVersion],
) -> ResolveRequest {
    let mut request = ResolveRequest {
        namespace: Some(namespace.name.to_owned()),
        all_rounds: true,
        cluster: namespace.context.cluster.clone(),
        csvs: orphans.iter().map(|&csv| csv.clone()).collect(),
        ..ResolveRequest::default()
    };
    let global = namespace.context.index.global_namespace;
    request.global_namespace = Some(global.unwrap_or(namespace.name).to_owned());
    for source in namespace
        .catalogs
        .iter()
        .filter_map(|catalog| catalog.source)
    {
        let mut source = source.clone();
        source.is_unreachable = false;
        request.catalog_sources.push(source);
    }
    for operator in operators {
        request.csvs.extend(operator.csv.cloned());
        if operator.is_predictable() {
            request.subscriptions.push(subscription_of(operator));
        }
    }
    request.cluster.crds = namespace.context.index.crds_of(&request.csvs);
    request.cluster.target_namespaces = namespace
        .group
        .and_then(|group| group.target_namespaces(namespace.name));
    request
}

/// Returns an operator's Subscription for the resolver, with all its names filled in.
pub fn subscription_of(operator: &Operator<'_>) -> Subscription {
    Subscription {
        name: Some(operator.name.to_owned()),
        source: Some(operator.catalog.name.to_owned()),
        source_namespace: Some(operator.catalog.namespace.to_owned()),
        has_failed_plan: false,
        has_failed_unpack: false,
        ..operator.subscription.clone()
    }
}

fn is_at_head(operator: &Operator<'_>) -> bool {
    let installed = operator.csv.map(|csv| csv.name.as_str());
    let head = operator.channel(installed).and_then(head_of);
    head.is_none_or(|head| Some(head.name.as_str()) == installed)
}
