//! Keeps what a cluster needs, and checks that OLM does the same with that as with the source.

use std::collections::BTreeSet;

use super::error::Error;
use super::selection::Keep;
use super::subset::CatalogSubset;
use super::trim::Role;
use crate::plan::needs::{ClusterNeeds, ClusterScope, GoalChannels, Scenario, cluster_needs};

/// Keeps each operator's installed bundle and way up, and what the resolver installs beside them.
/// A channel that one of `rules` names is where the way of that package's operators ends.
pub fn keep_needed(
    scope: &ClusterScope,
    rules: &[Keep],
    subset: &mut CatalogSubset<'_>,
) -> Result<ClusterNeeds, Error> {
    let known = scope.catalog_names();
    if let Some(name) = &scope.catalog
        && !known.contains(name.as_str())
    {
        return Err(Error::UnknownCatalog {
            name: name.clone(),
            known: known.into_iter().map(str::to_owned).collect(),
        });
    }

    let needs = cluster_needs(subset.source, scope, &goal_channels(rules))?;
    for operator in &needs.operators {
        subset.keep_entries(&operator.entries)?;
    }
    for scenario in &needs.scenarios {
        subset.keep_entries(scenario.forecast(subset.source)?.entries())?;
    }
    for operator in needs.operators.iter().filter(|it| it.is_in_catalog()) {
        if let Some(bundle) = &operator.installed {
            let package = subset.load(&operator.package)?;
            let own_channel = operator.entries.first().map(|it| it.channel.as_str());
            package.keep_installed(bundle, own_channel);
        }
    }
    Ok(needs)
}

/// Finds the scenarios in which OLM does otherwise with the kept part than with the source. Returns
/// the label of each, with the packages that have a part in it.
pub fn differences(
    scenarios: &[Scenario],
    subset: &CatalogSubset<'_>,
) -> Result<Vec<(String, BTreeSet<String>)>, Error> {
    let mut found = Vec::new();
    for scenario in scenarios {
        let expected = scenario.forecast(subset.source)?;
        let actual = scenario.forecast(subset)?;
        if !actual.agrees_with(&expected) {
            let entries = expected.entries().chain(actual.entries());
            let mut packages: BTreeSet<String> = entries.map(|it| it.package.clone()).collect();
            packages.extend(scenario.packages.iter().cloned());
            found.push((scenario.label.clone(), packages));
        }
    }
    Ok(found)
}

/// Keeps every entry of a package, and tells whether any of them is new.
pub fn keep_whole(name: &str, subset: &mut CatalogSubset<'_>) -> Result<bool, Error> {
    let package = subset.load(name)?;
    let channels: Vec<String> = package.source_channels.keys().cloned().collect();
    let mut has_grown = false;
    for channel in channels {
        let entries = package.source_channel(&channel).ids();
        has_grown |= package.keep(&channel, entries.map(|id| (id, Role::Target)));
    }
    Ok(has_grown)
}

fn goal_channels(rules: &[Keep]) -> GoalChannels {
    let mut goals = GoalChannels::new();
    for rule in rules {
        if let (Some(package), Some(channel)) = (&rule.package, &rule.channel) {
            let channels = goals.entry(package.clone()).or_default();
            channels.insert(channel.clone());
        }
    }
    goals
}
