//! Suggests what to do about each rule of a conflict. A change to the namespace is tried before it
//! is suggested. A change to a catalog cannot be, so those hints say what the catalog lacks.

use std::collections::HashSet;

use super::missing::hint_for_missing;
use super::trial::{MAX_CHANGES_TRIED, Trial};
use crate::model::Requirement;
use crate::plan::resolve::cache::CatalogCache;
use crate::plan::resolve::error::Result;
use crate::plan::resolve::namespace::Namespace;
use crate::plan::resolve::outcome::hint::Hint;
use crate::plan::resolve::solver::conflict::Conflict;
use crate::plan::resolve::solver::problem::{ListId, NodeId, Rule, RuleId};

const MAX_HINTS: usize = 4;

/// Returns the hints of a conflict's rules, in order, with none that reads like an earlier one.
pub fn hints(trial: &mut Trial<'_, '_>, conflict: &Conflict) -> Result<Vec<Hint>> {
    let mut subscriptions = Vec::new();
    let mut has_rivals = false;
    let mut hints = Vec::new();
    let mut sentences = HashSet::new();
    let mut unmet_packages = HashSet::new();
    let graph = trial.graph;
    for &rule in &conflict.rules {
        match *graph.problem.rule(rule) {
            // Every range of a package gets the same hint, which lists all its versions.
            Rule::Requires(_, list) if graph.problem.candidates(list).is_empty() => {
                if let Requirement::Package { name, .. } = graph.requirement(list)
                    && !unmet_packages.insert(name)
                {
                    continue;
                }
            }
            Rule::Subscription(list) => subscriptions.push(list),
            Rule::AtMostOne(_) => has_rivals = true,
            Rule::Unsubscribed(_) | Rule::Requires(..) | Rule::Deprecated(_) => {}
        }
        if let Some(hint) = hint_for_rule(trial, rule)?
            && sentences.insert(hint.to_string())
        {
            hints.push(hint);
        }
        if hints.len() == MAX_HINTS {
            return Ok(hints);
        }
    }
    if has_rivals
        && subscriptions.len() > 1
        && let Some(hint) = hint_for_rivals(trial, &subscriptions)?
    {
        hints.push(hint);
    }
    Ok(hints)
}

fn hint_for_rule(trial: &mut Trial<'_, '_>, rule: RuleId) -> Result<Option<Hint>> {
    let graph = trial.graph;
    match *graph.problem.rule(rule) {
        Rule::Subscription(list) => hint_for_missing(trial, list),
        Rule::Unsubscribed(node) => hint_for_unsubscribed(trial, node),
        Rule::Requires(_, list) if graph.problem.candidates(list).is_empty() => {
            hint_for_unmet(graph.requirement(list), trial.cache).map(Some)
        }
        Rule::Deprecated(node) => hint_for_deprecated(trial, node),
        Rule::Requires(..) | Rule::AtMostOne(_) => Ok(None),
    }
}

/// An upgrade that fails more than once leaves several CSVs of one package, and all must go.
fn hint_for_unsubscribed(trial: &mut Trial<'_, '_>, node: NodeId) -> Result<Option<Hint>> {
    let namespace = trial.graph.namespace;
    let Some(csv) = trial.graph.installed_csv(node) else {
        return Ok(None);
    };
    let mut csvs = vec![csv.bundle.name.clone()];
    if !csv.bundle.package.is_empty() {
        csvs = namespace.unsubscribed_csvs_of(&csv.bundle.package);
    }
    if !trial.helps(|changed| changed.remove_csvs(&csvs))? {
        return Ok(None);
    }
    if csv.is_being_replaced {
        return Ok(Some(Hint::AwaitReplacement {
            csv: csv.bundle.name.clone(),
            fails_forward: namespace.fails_forward,
        }));
    }
    Ok(Some(Hint::DeleteLeftoverCsvs { csvs }))
}

fn hint_for_deprecated(trial: &mut Trial<'_, '_>, node: NodeId) -> Result<Option<Hint>> {
    let Some(installed) = trial.graph.installed_csv(node) else {
        return Ok(Some(Hint::AvoidDeprecated));
    };
    let csv = installed.bundle.name.clone();
    let reinstall = |changed: &mut Namespace| {
        changed.remove_csvs(std::slice::from_ref(&csv));
        for subscription in &mut changed.subscriptions {
            if subscription.spec.has_installed(&csv) {
                subscription.spec.starting_csv = None;
            }
        }
    };
    let is_subscribed = trial.graph.namespace.subscriptions_of(&csv).count() > 0;
    if is_subscribed && trial.helps(reinstall)? {
        return Ok(Some(Hint::Reinstall { csv }));
    }
    Ok(None)
}

/// Finds the Subscriptions without which the others resolve. A CSV outlives its Subscription and
/// would go on competing, so it is removed too.
fn hint_for_rivals(trial: &mut Trial<'_, '_>, lists: &[ListId]) -> Result<Option<Hint>> {
    let graph = trial.graph;
    let mut subscriptions = Vec::new();
    let mut with_csv = false;
    for &list in lists.iter().take(MAX_CHANGES_TRIED) {
        let mut csvs = Vec::new();
        if let Some(installed) = graph.subscription_list(list).installed {
            let name = graph.bundle_name(installed);
            if graph.namespace.subscriptions_of(name).count() == 1 {
                csvs.push(name.to_owned());
            }
        }
        let remove = |changed: &mut Namespace| {
            changed.subscriptions.remove(list.0);
            changed.remove_csvs(&csvs);
        };
        if trial.helps(remove)? {
            subscriptions.push(graph.subscription(list).name.clone());
            with_csv |= !csvs.is_empty();
        }
    }
    if subscriptions.is_empty() {
        return Ok(None);
    }
    Ok(Some(Hint::RemoveOneSubscription {
        subscriptions,
        with_csv,
    }))
}

fn hint_for_unmet(requirement: &Requirement, cache: &mut CatalogCache<'_>) -> Result<Hint> {
    let Requirement::Package { name, .. } = requirement else {
        let requirement = requirement.clone();
        return Ok(Hint::AddCatalogSupplying { requirement });
    };
    let mut versions = Vec::new();
    for catalog in cache.catalogs.ids() {
        for bundle in &cache.package(catalog, name)?.bundles {
            versions.push(bundle.version.clone());
        }
    }
    let package = name.clone();
    if versions.is_empty() {
        return Ok(Hint::AddCatalogWithPackage { package });
    }
    versions.sort_by(|a, b| a.tolerant().cmp(&b.tolerant()));
    versions.dedup();
    let available = versions.iter().map(ToString::to_string).collect();
    Ok(Hint::AddCatalogWithVersion { package, available })
}
