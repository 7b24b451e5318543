//! Answers a request: plans each namespace, and joins the plans.

use std::collections::BTreeSet;

use super::actions::add_actions;
use super::answer::{ReleasePlan, Stage, label};
use super::blockers::{add_blockers, add_unsubscribed_blockers};
use super::catalogs::ReleaseCatalogs;
use super::error::Result;
use super::needs::add_needs;
use super::optional::optional_actions;
use super::remarks::Remarks;
use super::request::{Release, ReleasePlanRequest, check_consecutive};
use super::round::Namespace;
use super::search::Search;
use super::start::read_namespace;
use super::state::State;
use crate::model::names::{Quoted, counted, listed};
use crate::plan::budget::Budget;
use crate::plan::resolve::{ClusterState, DEFAULT_NAMESPACE};

/// Plans a cluster's way through the releases, of which the first is the one that it runs.
pub fn plan_releases(
    cluster: &ClusterState,
    releases: &[Release<'_>],
    request: &ReleasePlanRequest,
    budget: &Budget,
) -> Result<ReleasePlan> {
    check_consecutive(releases)?;
    let mut plan = ReleasePlan::default();
    let mut catalogs = Vec::new();
    for release in releases {
        let kube_version = request.kube_version.filter(|_| catalogs.is_empty());
        catalogs.push(ReleaseCatalogs::new(release, kube_version));
        plan.stages.push(Stage::new(release.version));
    }
    let global_namespace = match &request.global_namespace {
        Some(name) => Some(name.as_str()),
        None => cluster.global_namespace()?,
    };

    let mut remarks = Remarks::default();
    for name in namespaces(cluster, request) {
        let mut objects = cluster.to_request(name)?;
        objects.global_namespace = global_namespace.map(str::to_owned);
        let name = name.unwrap_or(DEFAULT_NAMESPACE);
        let (namespace, start) =
            read_namespace(name, objects, cluster, &catalogs, budget, &mut plan)?;
        add_unsubscribed_blockers(&namespace, &mut plan);
        plan_namespace(&namespace, &start, &mut remarks, &mut plan)?;
    }
    plan.blockers.sort_by_key(|blocker| blocker.release);
    remarks.finish(&mut plan);
    add_cluster_remarks(cluster, &catalogs, request, &mut plan);
    Ok(plan)
}

/// Lists the namespaces to plan for. That of objects that name none is `None`.
fn namespaces<'a>(
    cluster: &'a ClusterState,
    request: &'a ReleasePlanRequest,
) -> BTreeSet<Option<&'a str>> {
    if let Some(name) = &request.namespace {
        return BTreeSet::from([Some(name.as_str())]);
    }
    let subscriptions = cluster.subscriptions.iter().map(|own| &own.namespace);
    let csvs = cluster.csvs.iter().map(|own| &own.namespace);
    let mut names: BTreeSet<_> = subscriptions.chain(csvs).map(Option::as_deref).collect();
    if names.len() > 1 {
        names.remove(&None);
    }
    names
}

fn plan_namespace<'a>(
    namespace: &Namespace<'a>,
    start: &State<'a>,
    remarks: &mut Remarks,
    plan: &mut ReleasePlan,
) -> Result<()> {
    if start.operators.is_empty() {
        return Ok(());
    }
    let name = &namespace.name;
    let mut search = Search::new(namespace);
    let moves = search.run(start)?;
    let end = moves.last().map_or(start, |last| &last.after);
    if search.has_hit_limit {
        let doubt = "there are too many combinations of upgrades and channels to try them all, \
                     so a shorter plan may exist, or one that gets further";
        plan.doubt(name, None, doubt);
    }
    add_actions(namespace, &moves, &end.operators, plan)?;
    add_blockers(namespace, &mut search, start, &end.operators, plan)?;
    add_needs(namespace, &moves, &mut plan.stages)?;
    remarks.add_moves(namespace, &moves, plan)?;
    plan.optional.extend(optional_actions(namespace, end)?);

    // One manual Subscription holds its whole namespace, for as long as it lasts.
    let lasting = end.operators[..start.operators.len()]
        .iter()
        .max_by_key(|own| {
            (
                own.blocked_at.unwrap_or(usize::MAX),
                own.subscription.is_manual,
            )
        });
    if let Some(operator) = lasting.filter(|own| !own.subscription.is_manual) {
        let subscription = operator.subscription_name().to_owned();
        plan.automatic_subscriptions
            .push((name.clone(), subscription));
    }
    for operator in &start.operators {
        let planned = operator.subscription.current_csv.as_ref();
        if let Some(csv) = planned.filter(|&csv| *csv != operator.bundle.name) {
            plan.note(format!(
                "{}: OLM has already planned {}; this plan starts from {} and does not assume \
                 that upgrade",
                label(name, Some(operator.package())),
                Quoted(csv),
                Quoted(&operator.bundle.name)
            ));
        }
    }
    Ok(())
}

fn add_cluster_remarks(
    cluster: &ClusterState,
    releases: &[ReleaseCatalogs<'_>],
    request: &ReleasePlanRequest,
    plan: &mut ReleasePlan,
) {
    let is_covered = |namespace: &Option<String>| {
        request.namespace.is_none() || namespace.is_none() || *namespace == request.namespace
    };
    let unnamed: BTreeSet<&str> = cluster
        .subscriptions
        .iter()
        .filter(|item| is_covered(&item.namespace))
        .filter(|item| releases.iter().any(|own| own.is_unnamed_for(&item.object)))
        .filter_map(|item| item.object.source.as_deref())
        .collect();
    if unnamed.len() > 1 {
        plan.uncertain.push(format!(
            "the same catalog was used for {}; give each one by name",
            listed(unnamed)
        ));
    }
    let extensions = cluster.cluster_extensions.iter();
    let count = extensions.filter(|own| is_covered(&own.namespace)).count();
    if count > 0 {
        let extensions = counted(count, "ClusterExtension");
        plan.uncertain.push(format!(
            "the plan covers OLM v0, and leaves out {extensions}"
        ));
    }
    if cluster.subscriptions.is_empty() {
        plan.uncertain
            .push("the state has no Subscription".to_owned());
    }
    if !plan.automatic_subscriptions.is_empty() {
        let automatic = plan.automatic_subscriptions.iter();
        let names = listed(automatic.map(|(namespace, _)| namespace.as_str()));
        plan.note(format!(
            "this plan needs manual approval; without it, OLM upgrades automatically in {names}"
        ));
    }
    if let Some(namespace) = &request.namespace {
        plan.note(format!("only namespace {} is covered", Quoted(namespace)));
    }
}
