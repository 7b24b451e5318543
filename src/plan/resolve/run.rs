//! Answers a request: runs round after round, and checks each plan against the cluster.

use std::collections::HashSet;

use super::cache::CatalogCache;
use super::catalogs::{CatalogId, VisibleCatalogs};
use super::error::{Error, Result, RoundError};
use super::namespace::Namespace;
use super::outcome::note::{InstallNote, Note};
use super::outcome::resolution::{Failure, Install, Resolution};
use super::request::{ResolveRequest, Source};
use super::round::{PlannedInstall, Round, resolve_round};
use crate::model::Bundle;
use crate::plan::budget::{Budget, at_most};
use crate::plan::compatibility::Judge;
use crate::plan::crd::{CrdTracker, OlmVersion};

const MAX_SUBSCRIPTIONS: usize = 500;
const MAX_CSVS: usize = 1000;

/// Predicts what OLM v0 does in a namespace whose catalogs have this content.
pub fn resolve(
    sources: &[Source<'_>],
    request: &ResolveRequest,
    budget: &Budget,
) -> Result<Resolution> {
    if request.subscriptions.is_empty() {
        return Err(Error::NoSubscription);
    }
    at_most(
        MAX_SUBSCRIPTIONS,
        request.subscriptions.len(),
        "subscriptions",
    )?;
    at_most(MAX_CSVS, request.csvs.len(), "installed CSVs")?;

    let catalogs = VisibleCatalogs::new(sources, request)?;
    let mut notes = catalogs.notes();
    let mut cache = CatalogCache::new(&catalogs, budget);
    let mut resolution = match Namespace::new(request, &mut cache) {
        Ok(namespace) => {
            notes.extend(namespace.notes(request));
            Simulation::new(request, namespace, cache)?.run()?
        }
        Err(RoundError::Aborted(abort)) => Failure::from(abort).into(),
        Err(RoundError::Failed(error)) => return Err(error),
    };
    resolution.notes.append(&mut notes);
    Ok(resolution)
}

/// A namespace and the cluster's CRDs, as one InstallPlan after another changes them.
struct Simulation<'a> {
    request: &'a ResolveRequest,
    namespace: Namespace,
    cache: CatalogCache<'a>,
    /// This is `None` if the request skips the CRDs.
    crds: Option<CrdTracker<'a>>,
}

impl<'a> Simulation<'a> {
    fn new(
        request: &'a ResolveRequest,
        namespace: Namespace,
        mut cache: CatalogCache<'a>,
    ) -> Result<Self> {
        let mut crds = None;
        if !request.skip_crds {
            crds = Some(initial_crds(request, &namespace, &mut cache)?);
        }
        Ok(Self {
            request,
            namespace,
            cache,
            crds,
        })
    }

    /// Returns the first round, with the later ones in it if the request asks for them.
    fn run(mut self) -> Result<Resolution> {
        let mut earlier_states = HashSet::from([self.namespace.fingerprint()]);
        let mut rounds = Vec::new();
        loop {
            let mut round = self.next_round()?;
            let mut is_last = !self.request.all_rounds || round.install.is_empty();
            if !is_last && !earlier_states.insert(self.namespace.fingerprint()) {
                round.notes.push(Note::EndlessRounds);
                is_last = true;
            }
            rounds.push(round);
            if is_last {
                break;
            }
        }
        let mut first = rounds.remove(0);
        first.later_rounds = rounds;
        Ok(first)
    }

    /// Resolves once, and moves the namespace on as if the InstallPlan had succeeded.
    fn next_round(&mut self) -> Result<Resolution> {
        let plan = match resolve_round(&self.namespace, &mut self.cache)? {
            Round::Planned(plan) => plan,
            Round::Failed(failure) => return Ok(failure.into()),
        };
        let mut subscriptions = self.namespace.subscriptions.iter();
        let is_manual = subscriptions.any(|subscription| subscription.spec.is_manual);
        let mut install = Vec::new();
        for planned in plan.installs {
            install.push(self.install(planned)?);
        }
        let mut notes = plan.notes.iter();
        Ok(Resolution {
            satisfiable: true,
            needs_approval: is_manual && !install.is_empty(),
            install,
            held_back: plan.held_back,
            depends_on_order: notes.any(|note| matches!(note, Note::DependsOnOrder { .. })),
            notes: plan.notes,
            failure: None,
            later_rounds: Vec::new(),
        })
    }

    /// Applies one bundle of a plan, and adds what OLM checks only after it has chosen the bundle.
    fn install(&mut self, planned: PlannedInstall) -> Result<Install> {
        let PlannedInstall {
            mut install,
            bundle,
            channel,
        } = planned;
        self.cache.budget.check()?;
        let content = self.cache.catalogs[channel.catalog].content;
        let package = self.cache.package(channel.catalog, &bundle.package)?;
        let judge = Judge::new(&self.request.cluster, OlmVersion::V0);
        for concern in judge.candidate(content, &package, &bundle)?.concerns {
            install.notes.push(InstallNote::Cluster(concern.kind));
        }
        if let Some(tracker) = &mut self.crds {
            install.crds = tracker.install(content, &bundle)?;
        }
        self.namespace.apply(&install, &bundle, &channel);
        Ok(install)
    }
}

/// Starts from the cluster's CRDs, and from what the catalogs say of the installed bundles.
fn initial_crds<'a>(
    request: &ResolveRequest,
    namespace: &Namespace,
    cache: &mut CatalogCache<'a>,
) -> Result<CrdTracker<'a>> {
    let mut tracker = CrdTracker::new(&request.cluster.crds, OlmVersion::V0, cache.budget);
    for csv in &namespace.installed {
        let Some(catalog) = catalog_of_installed(&csv.bundle, namespace, cache)? else {
            continue;
        };
        let package = cache.package(catalog, &csv.bundle.package)?;
        let unknown = Bundle {
            package: csv.bundle.package.clone(),
            name: csv.bundle.name.clone(),
            ..Bundle::default()
        };
        let bundle = package
            .bundle(&csv.bundle.name)
            .map_or(&unknown, AsRef::as_ref);
        tracker.start_from(cache.catalogs[catalog].content, bundle)?;
    }
    Ok(tracker)
}

/// Returns the catalog in which to look for the manifests of an installed bundle: the first that
/// has it, with those of its Subscriptions first.
fn catalog_of_installed(
    bundle: &Bundle,
    namespace: &Namespace,
    cache: &mut CatalogCache<'_>,
) -> Result<Option<CatalogId>> {
    let subscriptions = namespace.subscriptions_of(&bundle.name);
    let mut catalogs: Vec<CatalogId> = subscriptions
        .filter_map(|subscription| subscription.catalog)
        .collect();
    catalogs.extend(cache.catalogs.ids());
    for &catalog in &catalogs {
        if cache
            .package(catalog, &bundle.package)?
            .bundle(&bundle.name)
            .is_some()
        {
            return Ok(Some(catalog));
        }
    }
    Ok(catalogs.first().copied())
}
