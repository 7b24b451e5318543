//! Suggests what to do about each rule of a conflict. Unlike a remedy, these hints are not tried.

use std::collections::HashSet;

use crate::model::Requirement;
use crate::model::names::{nearest_within, suggestions};
use crate::model::version::parse_tolerant;
use crate::plan::package::PackageView;
use crate::plan::resolve::cache::CatalogCache;
use crate::plan::resolve::catalogs::CatalogId;
use crate::plan::resolve::error::Result;
use crate::plan::resolve::graph::{CandidateGraph, Missing, SubscriptionList};
use crate::plan::resolve::outcome::cause::Exclusion;
use crate::plan::resolve::outcome::hint::Hint;
use crate::plan::resolve::request::Subscription;
use crate::plan::resolve::solver::conflict::Conflict;
use crate::plan::resolve::solver::problem::{Rule, RuleId};

const MAX_HINTS: usize = 4;

/// Returns the hints of a conflict's rules, in order, with none that reads like an earlier one.
pub fn hints(
    graph: &CandidateGraph<'_>,
    conflict: &Conflict,
    cache: &mut CatalogCache<'_>,
) -> Result<Vec<Hint>> {
    let mut subscriptions = Vec::new();
    for &rule in &conflict.rules {
        if let Rule::Subscription(list) = *graph.problem.rule(rule) {
            subscriptions.push(graph.subscription(list).name.clone());
        }
    }
    let mut hints = Vec::new();
    let mut sentences = HashSet::new();
    for &rule in &conflict.rules {
        if let Some(hint) = hint_for_rule(graph, rule, &subscriptions, cache)?
            && sentences.insert(hint.to_string())
        {
            hints.push(hint);
        }
        if hints.len() == MAX_HINTS {
            break;
        }
    }
    Ok(hints)
}

/// `subscriptions` are the names of those that take part in the conflict.
fn hint_for_rule(
    graph: &CandidateGraph<'_>,
    rule: RuleId,
    subscriptions: &[String],
    cache: &mut CatalogCache<'_>,
) -> Result<Option<Hint>> {
    let hint = match *graph.problem.rule(rule) {
        Rule::Subscription(list) => return hint_for_missing(graph.subscription_list(list), cache),
        Rule::Unsubscribed(node) => {
            let csv = graph.bundle_name(node).to_owned();
            if graph
                .installed_csv(node)
                .is_some_and(|csv| csv.is_being_replaced)
            {
                Hint::AwaitReplacement { csv }
            } else {
                Hint::DeleteLeftoverCsv { csv }
            }
        }
        Rule::Requires(_, list) => {
            if !graph.problem.candidates(list).is_empty() {
                return Ok(None);
            }
            hint_for_unmet(graph.requirement(list), cache)?
        }
        Rule::Deprecated(node) => match graph.installed_csv(node) {
            Some(csv) => Hint::Reinstall {
                csv: csv.bundle.name.clone(),
            },
            None => Hint::AvoidDeprecated,
        },
        Rule::AtMostOne(_) => {
            let is_succession = matches!(graph.exclusions[&rule], Exclusion::Succession);
            if is_succession || subscriptions.len() < 2 {
                return Ok(None);
            }
            Hint::RemoveOneSubscription {
                subscriptions: subscriptions.to_vec(),
            }
        }
    };
    Ok(Some(hint))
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

/// Suggests what a Subscription may have meant, if it names something that does not exist.
fn hint_for_missing(
    list: &SubscriptionList<'_>,
    cache: &mut CatalogCache<'_>,
) -> Result<Option<Hint>> {
    let Some(missing) = list.missing else {
        return Ok(None);
    };
    let Some(catalog) = list.subscription.catalog else {
        let visible = cache.catalogs.names();
        return Ok(Some(Hint::CheckSource { visible }));
    };
    let spec = &list.subscription.spec;
    let package = cache.package(catalog, &spec.package)?;
    Ok(Some(match missing {
        Missing::Catalog | Missing::Package => hint_for_missing_package(catalog, &package, cache)?,
        Missing::Channel => Hint::ExistingChannels {
            missing: spec.channel.clone().unwrap_or_default(),
            channels: package.channel_names().map(str::to_owned).collect(),
        },
        Missing::StartingCsv => hint_for_missing_bundle(spec, &package),
    }))
}

/// `package` is what the Subscription's catalog has under that name: at most some empty channels.
fn hint_for_missing_package(
    catalog: CatalogId,
    package: &PackageView,
    cache: &mut CatalogCache<'_>,
) -> Result<Hint> {
    for other in cache.catalogs.ids() {
        let elsewhere = cache.package(other, &package.name)?;
        let is_different = elsewhere.channel_names().ne(package.channel_names());
        if !elsewhere.channels.is_empty() && is_different {
            let catalog = cache.catalogs[other].name.clone();
            return Ok(Hint::PackageInOtherCatalog { catalog });
        }
    }
    let known = cache.catalogs[catalog].content.package_names()?;
    let similar = suggestions(&package.name, known.iter().map(String::as_str));
    let packages = similar.into_iter().map(str::to_owned).collect();
    Ok(Hint::SimilarPackages { packages })
}

fn hint_for_missing_bundle(subscription: &Subscription, package: &PackageView) -> Hint {
    let wanted = subscription.starting_csv.as_deref().unwrap_or_default();
    let mut channels = Vec::new();
    let mut followed_bundles = Vec::new();
    for channel in &package.channels {
        if channel.entries.iter().any(|entry| entry.name == wanted) {
            channels.push(channel.name.clone());
        }
        if subscription
            .channel
            .as_ref()
            .is_none_or(|name| *name == channel.name)
        {
            followed_bundles.extend(&channel.bundles);
        }
    }
    if !channels.is_empty() {
        return Hint::StartingCsvInOtherChannels { channels };
    }

    // People often write a version where a name belongs.
    if let Some(version) = parse_tolerant(wanted) {
        for bundle in &followed_bundles {
            if bundle.version.tolerant() == Some(&version) {
                let bundle = Some(bundle.name.clone());
                return Hint::SimilarBundle { bundle };
            }
        }
    }
    let names = followed_bundles
        .iter()
        .rev()
        .map(|bundle| bundle.name.as_str());
    let bundle = nearest_within(wanted.len(), wanted, names).map(str::to_owned);
    Hint::SimilarBundle { bundle }
}
