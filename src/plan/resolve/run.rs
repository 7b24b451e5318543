//! Answers a request: runs round after round, and checks each plan against the cluster.

use std::collections::HashSet;

use super::cache::{CatalogCache, LoadedPackages};
use super::catalogs::{CatalogId, VisibleCatalogs};
use super::controller::act_on;
use super::error::{Error, Result, RoundError};
use super::installed::InstalledCsv;
use super::namespace::Namespace;
use super::outcome::abort::Abort;
use super::outcome::hint::Hint;
use super::outcome::note::{InstallNote, Note};
use super::outcome::obstacle::Obstacle;
use super::outcome::resolution::{Failure, Resolution};
use super::outcome::uncertainty::Uncertainty;
use super::request::{OperatorGroups, ResolveRequest, Source};
use super::round::{Plan, PlannedInstall, Round, resolve_round};
use crate::model::Bundle;
use crate::plan::budget::{Budget, at_most};
use crate::plan::compatibility::{ConcernKind, Judge, Judgement};
use crate::plan::crd::{CrdTracker, OlmVersion};

const MAX_SUBSCRIPTIONS: usize = 500;
const MAX_CSVS: usize = 1000;

/// Predicts what OLM v0 does in a namespace whose catalogs have this content.
pub fn resolve(
    sources: &[Source<'_>],
    request: &ResolveRequest,
    budget: &Budget,
) -> Result<Resolution> {
    resolve_with(sources, request, budget, &mut LoadedPackages::default())
}

/// Does what [`resolve`] does, but reads no package that an earlier request has left in `loaded`.
pub fn resolve_with(
    sources: &[Source<'_>],
    request: &ResolveRequest,
    budget: &Budget,
    loaded: &mut LoadedPackages,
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
    let mut cache = CatalogCache::new(&catalogs, budget, loaded);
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
    judge: Judge<'a>,
    /// What the judge has found so far. Each concern is told in the first round that it bears on.
    judgement: Judgement,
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
            judge: Judge::new(&request.cluster, OlmVersion::V0),
            judgement: Judgement::default(),
        })
    }

    /// Returns the first round, with the later ones in it if the request asks for them.
    fn run(mut self) -> Result<Resolution> {
        let mut earlier_states = HashSet::from([self.namespace.fingerprint()]);
        let mut rounds = Vec::new();
        loop {
            let mut round = self.next_round()?;
            let mut is_last =
                !self.request.all_rounds || round.install.is_empty() || round.needs_repair();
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
        let unchecked = self.judgement.unchecked();
        first
            .notes
            .extend(unchecked.into_iter().map(Note::Unchecked));
        if self.request.operator_groups == OperatorGroups::NotListed && !first.install.is_empty() {
            first.uncertain.push(Uncertainty::OperatorGroupsNotListed);
        }
        Ok(first)
    }

    /// Resolves once, and moves the namespace on as if the InstallPlan had succeeded.
    fn next_round(&mut self) -> Result<Resolution> {
        let told_count = self.judgement.concerns.len();
        self.judge_namespace()?;
        let mut uncertain = Vec::new();
        let round = resolve_round(&self.namespace, &mut self.cache, &mut uncertain)?;
        let mut resolution = match act_on(round, &self.namespace) {
            Round::Planned(plan) => self.carry_out(plan)?,
            Round::Failed(mut failure) => {
                if let Some(hint) = self.hint_for_broken_chain()? {
                    failure.hints = vec![hint];
                }
                failure.into()
            }
        };
        resolution.uncertain = uncertain;
        resolution.concerns = self.judgement.concerns[told_count..].to_vec();
        let installs = resolution.install.iter();
        let installed: HashSet<&String> = installs.map(|install| &install.bundle).collect();
        for concern in &resolution.concerns {
            let bundle = concern.bundle.as_ref();
            if !bundle.is_some_and(|name| installed.contains(name)) {
                resolution.notes.push(Note::Concern(concern.clone()));
            }
        }
        Ok(resolution)
    }

    /// Judges the installed bundles, and the packages and channels that are subscribed to.
    fn judge_namespace(&mut self) -> Result<()> {
        for subscription in &self.namespace.subscriptions {
            let Some(catalog) = subscription.catalog else {
                continue;
            };
            let package = self.cache.package(catalog, &subscription.spec.package)?;
            self.judgement.merge(match &subscription.spec.channel {
                Some(channel) => Judgement::of_channel(&package, channel),
                None => Judgement::of_package(&package),
            });
        }
        let subscriptions = self.namespace.subscriptions_by_csv();
        for InstalledCsv { bundle, .. } in &self.namespace.installed {
            let mut package = None;
            if let Some(subscription) = subscriptions.get(bundle.name.as_str())
                && let Some(catalog) = subscription.catalog
            {
                package = Some(self.cache.package(catalog, &subscription.spec.package)?);
            }
            self.judgement
                .merge(self.judge.installed(package.as_deref(), bundle));
        }
        Ok(())
    }

    fn carry_out(&mut self, plan: Plan) -> Result<Resolution> {
        let mut subscriptions = self.namespace.subscriptions.iter();
        let is_manual = subscriptions.any(|subscription| subscription.spec.is_manual);
        let mut resolution = Resolution {
            satisfiable: true,
            needs_approval: is_manual && !plan.installs.is_empty(),
            held_back: plan.held_back,
            depends_on_order: plan.notes.iter().any(Note::shows_other_plan),
            notes: plan.notes,
            stuck: plan.obstacles,
            ..Resolution::default()
        };
        for planned in plan.installs {
            self.install(planned, &mut resolution)?;
        }
        Ok(resolution)
    }

    /// Applies one bundle of a plan, and adds what OLM checks only after it has chosen the bundle.
    fn install(&mut self, planned: PlannedInstall, resolution: &mut Resolution) -> Result<()> {
        let PlannedInstall {
            mut install,
            bundle,
            channel,
            ..
        } = planned;
        self.cache.budget.check()?;
        let content = self.cache.catalogs[channel.catalog].content;
        let package = self.cache.package(channel.catalog, channel.package())?;
        let judgement = self.judge.candidate(content, &package, &bundle)?;
        for concern in &judgement.concerns {
            install
                .notes
                .push(InstallNote::Concern(concern.kind.clone()));
        }
        if let Some(tracker) = &mut self.crds {
            install.crds = tracker.install(content, &bundle)?;
        }
        if judgement
            .concerns
            .iter()
            .any(|concern| needs_repair(&concern.kind))
        {
            let bundle = bundle.name.clone();
            resolution.stuck.push(Obstacle::CannotRun { bundle });
        }
        self.judgement
            .merge(Judgement::of_channel(&package, channel.name()));
        self.judgement.merge(judgement);
        self.namespace.apply(&install, &bundle, &channel);
        resolution.install.push(install);
        Ok(())
    }

    /// Where fail-forward cannot follow the chain of replacements, tries deleting the CSV at which
    /// it breaks, and then doing without fail-forward.
    fn hint_for_broken_chain(&mut self) -> Result<Option<Hint>> {
        let abort = self.namespace.abort.as_ref();
        let Some(csv) = abort.and_then(Abort::csv_that_breaks_chain) else {
            return Ok(None);
        };
        if self.namespace.subscriptions_of(csv).next().is_none() {
            let mut changed = self.request.clone();
            changed.csvs.retain(|own| own.name != csv);
            if resolves(&changed, &mut self.cache)? {
                let csv = csv.to_owned();
                return Ok(Some(Hint::DeleteCsv { csv }));
            }
        }
        let mut changed = self.request.clone();
        changed.fail_forward = false;
        let helps = resolves(&changed, &mut self.cache)?;
        Ok(helps.then_some(Hint::TurnOffFailForward))
    }
}

/// Tells whether a concern makes the round `stuck`, and so changes the exit code. Scripts rely on
/// `minKubeVersion` not to, and its CSV does not fail: it stays Pending until the cluster suits it.
fn needs_repair(concern: &ConcernKind) -> bool {
    let stays_pending = matches!(
        concern,
        ConcernKind::MinKubeVersionTooHigh { .. } | ConcernKind::MinKubeVersionInvalid { .. }
    );
    concern.is_blocking() && !stays_pending
}

fn resolves(request: &ResolveRequest, cache: &mut CatalogCache<'_>) -> Result<bool> {
    match Namespace::new(request, cache) {
        Ok(namespace) => {
            let round = resolve_round(&namespace, cache, &mut Vec::new())?;
            Ok(matches!(round, Round::Planned(_)))
        }
        Err(RoundError::Aborted(_)) => Ok(false),
        Err(RoundError::Failed(error)) => Err(error),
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
