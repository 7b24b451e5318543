//! Suggests what to put in a Subscription that names something which does not exist.

use super::trial::{MAX_CHANGES_TRIED, Trial, reaches_head};
use crate::model::names::{nearest, nearest_within, suggestions};
use crate::model::version::parse_tolerant;
use crate::plan::package::PackageView;
use crate::plan::resolve::catalogs::CatalogId;
use crate::plan::resolve::error::Result;
use crate::plan::resolve::graph::Missing;
use crate::plan::resolve::namespace::ActiveSubscription;
use crate::plan::resolve::outcome::hint::Hint;
use crate::plan::resolve::request::Subscription;
use crate::plan::resolve::solver::problem::ListId;

/// Returns `None` if all that the Subscription names exists.
pub fn hint_for_missing(trial: &mut Trial<'_, '_>, list: ListId) -> Result<Option<Hint>> {
    let description = trial.graph.subscription_list(list);
    let Some(missing) = description.missing else {
        return Ok(None);
    };
    let Some(catalog) = description.subscription.catalog else {
        let visible = trial.cache.catalogs.names();
        return Ok(Some(Hint::CheckSource { visible }));
    };
    Ok(Some(match missing {
        Missing::Catalog | Missing::Package => for_package(trial, list, catalog)?,
        Missing::Channel => for_channel(trial, list, catalog)?,
        Missing::StartingCsv => for_starting_csv(trial, list, catalog)?,
    }))
}

fn for_package(trial: &mut Trial<'_, '_>, list: ListId, catalog: CatalogId) -> Result<Hint> {
    let wanted = &trial.graph.subscription(list).spec.package;
    let mut tried = Vec::new();
    for other in trial.cache.catalogs.ids() {
        if trial.cache.channels(other, wanted)?.is_empty() {
            continue;
        }
        let name = trial.cache.catalogs[other].name.clone();
        if trial.helps_subscription(list, |subscription| subscription.catalog = Some(other))? {
            return Ok(Hint::PackageInOtherCatalog { catalog: name });
        }
        tried.push(name);
    }
    if !tried.is_empty() {
        let field = "source";
        return Ok(Hint::NoValueHelps { field, tried });
    }

    let known = trial.cache.catalogs[catalog].content.package_names()?;
    let similar = suggestions(wanted, known.iter().map(String::as_str));
    let tried: Vec<String> = similar.into_iter().map(str::to_owned).collect();
    let packages = values_that_help(trial, list, &tried, |spec, name| spec.package = name)?;
    if packages.is_empty() && !tried.is_empty() {
        let field = "name";
        return Ok(Hint::NoValueHelps { field, tried });
    }
    Ok(Hint::SimilarPackages { packages })
}

fn for_channel(trial: &mut Trial<'_, '_>, list: ListId, catalog: CatalogId) -> Result<Hint> {
    let description = trial.graph.subscription_list(list);
    let spec = &description.subscription.spec;
    let missing = spec.channel.clone().unwrap_or_default();
    let package = trial.cache.package(catalog, &spec.package)?;
    let nearest = nearest(&missing, package.channel_names());

    let mut channels = trial.cache.channels(catalog, &spec.package)?;
    if let Some(installed) = description.installed {
        let bundle = &trial.graph.node(installed).bundle;
        channels.retain(|channel| reaches_head(channel, bundle));
        if channels.is_empty() {
            return Ok(Hint::NoChannelLeadsOn {
                package: spec.package.clone(),
                installed: bundle.name.clone(),
            });
        }
    }
    channels.sort_by_key(|channel| Some(channel.name()) != nearest);

    let mut tried = Vec::new();
    for channel in channels.iter().take(MAX_CHANGES_TRIED) {
        let channel = channel.name().to_owned();
        let change = |own: &mut ActiveSubscription| own.spec.channel = Some(channel.clone());
        if !trial.helps_subscription(list, change)? {
            tried.push(channel);
            continue;
        }
        // With nothing installed, the name is more likely a typo than a channel that was removed.
        if description.installed.is_none() && tried.is_empty() {
            let channels = package.channel_names().map(str::to_owned).collect();
            return Ok(Hint::ExistingChannels { missing, channels });
        }
        return Ok(Hint::SwitchChannel {
            subscription: description.subscription.name.clone(),
            channel,
            removes_starting_csv: false,
            is_only_failure: trial.failure_count == 1,
        });
    }
    let field = "channel";
    Ok(Hint::NoValueHelps { field, tried })
}

fn for_starting_csv(trial: &mut Trial<'_, '_>, list: ListId, catalog: CatalogId) -> Result<Hint> {
    let spec = &trial.graph.subscription(list).spec;
    let wanted = spec.starting_csv.as_deref().unwrap_or_default();
    let package = trial.cache.package(catalog, &spec.package)?;

    let mut tried = Vec::new();
    for channel in &package.channels {
        if channel.entries.iter().any(|entry| entry.name == wanted) {
            tried.push(channel.name.clone());
        }
    }
    if !tried.is_empty() {
        tried.truncate(MAX_CHANGES_TRIED);
        let set_channel = |spec: &mut Subscription, name| spec.channel = Some(name);
        let channels = values_that_help(trial, list, &tried, set_channel)?;
        if channels.is_empty() {
            let field = "channel";
            return Ok(Hint::NoValueHelps { field, tried });
        }
        return Ok(Hint::StartingCsvInOtherChannels { channels });
    }

    let Some(similar) = similar_bundle(wanted, spec, &package) else {
        return Ok(Hint::SimilarBundle { bundle: None });
    };
    let tried = vec![similar];
    let set_bundle = |spec: &mut Subscription, name| spec.starting_csv = Some(name);
    let bundle = values_that_help(trial, list, &tried, set_bundle)?.pop();
    if bundle.is_none() {
        let field = "startingCSV";
        return Ok(Hint::NoValueHelps { field, tried });
    }
    Ok(Hint::SimilarBundle { bundle })
}

/// Returns the bundle of the followed channels that is most like `wanted`.
fn similar_bundle(wanted: &str, spec: &Subscription, package: &PackageView) -> Option<String> {
    let mut bundles = Vec::new();
    for channel in &package.channels {
        if spec
            .channel
            .as_ref()
            .is_none_or(|name| *name == channel.name)
        {
            bundles.extend(&channel.bundles);
        }
    }
    // People often write a version where a name belongs.
    if let Some(version) = parse_tolerant(wanted) {
        for bundle in &bundles {
            if bundle.version.tolerant() == Some(&version) {
                return Some(bundle.name.clone());
            }
        }
    }
    let names = bundles.iter().rev().map(|bundle| bundle.name.as_str());
    nearest_within(wanted.len(), wanted, names).map(str::to_owned)
}

/// Returns the values that mend the failure when `set` puts them in the Subscription.
fn values_that_help(
    trial: &mut Trial<'_, '_>,
    list: ListId,
    values: &[String],
    set: impl Fn(&mut Subscription, String),
) -> Result<Vec<String>> {
    let mut helpful = Vec::new();
    for value in values {
        if trial.helps_subscription(list, |own| set(&mut own.spec, value.clone()))? {
            helpful.push(value.clone());
        }
    }
    Ok(helpful)
}
