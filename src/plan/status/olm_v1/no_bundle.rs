//! Finds out why OLM says "no bundles found", which it does for five different causes.

use super::advice::{ASK_FOR_AN_EDGE, Adviser, SpecChange, or_advise};
use super::wording::{self, after_steps, catalog_refs, in_channels};
use crate::model::names::{Quoted, did_you_mean, listed, shown, suggestions};
use crate::plan::error::Result;
use crate::plan::olm_v1::{BundleMetadata, Candidates};
use crate::plan::package::PackageView;
use crate::plan::status::code::Code;
use crate::plan::status::reason::{Reason, Remedy};
use crate::plan::version_constraint::VersionConstraint;

/// Narrows the bundles down as OLM does, and blames the first step that leaves none.
pub fn explain(adviser: &Adviser<'_>) -> Result<Reason> {
    let filter = &adviser.extension.filter;
    let selected: Vec<&str> = adviser
        .selected()
        .map(|it| it.object.name.as_str())
        .collect();
    if selected.is_empty() {
        return no_catalog(adviser);
    }
    let reason = if adviser.packages().next().is_none() {
        no_package(adviser, &selected)?
    } else if best(adviser, None)?.is_none() && !filter.channels.is_empty() {
        no_channel(adviser)?
    } else if let Some(target) = best(adviser, filter.version_range.as_deref())? {
        no_edge(adviser, &target)?
    } else {
        no_version(adviser)?
    };
    Ok(reason.about(catalog_refs(&selected)))
}

fn no_catalog(adviser: &Adviser<'_>) -> Result<Reason> {
    let filter = &adviser.extension.filter;
    let objects = adviser.offers.iter().map(|offer| &offer.object);
    let matching = objects.filter(|object| filter.selector.matches(&object.labels));
    let disabled: Vec<&str> = matching.map(|object| object.name.as_str()).collect();
    let message = if !disabled.is_empty() {
        let catalogs = wording::catalogs(&disabled);
        format!("it selects only {catalogs}, whose `availabilityMode` is `Unavailable`")
    } else if adviser.offers.is_empty() {
        "the cluster has no ClusterCatalog".to_owned()
    } else {
        "its selector matches no ClusterCatalog".to_owned()
    };
    let mut changes = adviser.other_catalogs();
    changes.sort_by_key(|change| !matches!(change, SpecChange::EnableCatalog(_)));
    let remedy = adviser.first_that_works(changes)?;
    let otherwise = "Point it at an available ClusterCatalog that has the package.";
    Ok(Reason::new(Code::V1NoCatalog, message)
        .about(catalog_refs(&disabled))
        .with_remedy(or_advise(remedy, otherwise)))
}

fn no_package(adviser: &Adviser<'_>, selected: &[&str]) -> Result<Reason> {
    let filter = &adviser.extension.filter;
    let package = filter.package.as_deref().unwrap_or_default();
    let message = format!(
        "there is no package {} in {}",
        Quoted(package),
        wording::catalogs(selected)
    );
    let mut otherwise = "Point it at a ClusterCatalog that has the package.".to_owned();
    // A package that has been installed is not misspelt.
    if adviser.extension.installed.is_none() {
        let mut known = Vec::new();
        for content in adviser
            .selected()
            .filter_map(|offer| offer.content.as_ref())
        {
            known.extend(content.catalog.package_names()?);
        }
        known.sort();
        known.dedup();
        let similar = suggestions(package, known.iter().map(String::as_str));
        if let Some(question) = did_you_mean(similar) {
            otherwise += &format!(
                " Or {question} That needs a new ClusterExtension, because `packageName` is \
                 immutable."
            );
        }
    }
    let remedy = adviser.first_that_works(adviser.other_catalogs())?;
    Ok(Reason::new(Code::V1NoPackage, message).with_remedy(or_advise(remedy, &otherwise)))
}

fn no_channel(adviser: &Adviser<'_>) -> Result<Reason> {
    let mut known: Vec<&str> = adviser
        .packages()
        .flat_map(PackageView::channel_names)
        .collect();
    known.sort_unstable();
    known.dedup();
    let message = format!(
        "the package has no bundle in {}; its channels are {}",
        wording::channels(&adviser.extension.filter.channels),
        listed(known)
    );
    let remedy = first_that_works_elsewhere(adviser)?;
    let otherwise = "No other channel works either. Ask the operator's author for an upgrade path.";
    Ok(Reason::new(Code::V1NoChannel, message).with_remedy(or_advise(remedy, otherwise)))
}

fn no_version(adviser: &Adviser<'_>) -> Result<Reason> {
    let filter = &adviser.extension.filter;
    let range = filter.version_range.as_deref().unwrap_or("*");
    let mut message = format!(
        "no bundle{} matches `version` {}",
        in_channels(filter),
        Quoted(range)
    );
    if let Some(best) = best(adviser, None)? {
        message += &format!("; the latest is {}", shown(&best.version));
    }
    let mut remedy = first_that_works_elsewhere(adviser)?;
    if remedy.is_none() {
        remedy = adviser.stay_at_installed()?;
    }
    if remedy.is_none() {
        remedy = adviser.first_that_works(vec![SpecChange::VersionRange(None)])?;
    }
    let otherwise = "Set `version` to one that the catalog has.";
    Ok(Reason::new(Code::V1NoVersion, message).with_remedy(or_advise(remedy, otherwise)))
}

/// The filter allows `target`, but neither the bundle at hand nor a successor of it.
fn no_edge(adviser: &Adviser<'_>, target: &BundleMetadata) -> Result<Reason> {
    let filter = &adviser.extension.filter;
    let last = adviser.forecast.last.as_ref().unwrap_or(target);
    let in_range = match &filter.version_range {
        Some(range) => format!(" that matches `version` {}", Quoted(range)),
        None => String::new(),
    };
    let message = format!(
        "{}no bundle{}{in_range} upgrades from {}",
        after_steps(adviser.forecast),
        in_channels(filter),
        Quoted(&last.name)
    );
    let mut remedy = adviser.way_on(last, target)?;
    if remedy.is_none() {
        remedy = adviser.stay_at_installed()?;
    }
    Ok(Reason::new(Code::V1NoEdge, message).with_remedy(or_advise(remedy, ASK_FOR_AN_EDGE)))
}

/// Tries the other channels, and then the other catalogs.
fn first_that_works_elsewhere(adviser: &Adviser<'_>) -> Result<Option<Remedy>> {
    let mut changes = adviser.other_channels();
    changes.extend(adviser.other_catalogs());
    adviser.first_that_works(changes)
}

/// Finds the highest bundle that some catalog prefers in the channels and a range.
fn best(adviser: &Adviser<'_>, range: Option<&str>) -> Result<Option<BundleMetadata>> {
    let constraint = range.and_then(|range| VersionConstraint::parse(range).ok());
    let budget = adviser.environment.budget;
    let mut highest: Option<BundleMetadata> = None;
    for package in adviser.packages() {
        let candidates = Candidates::new(
            package,
            &adviser.extension.filter.channels,
            constraint.as_ref(),
            budget,
        )?;
        if let Some(best) = candidates.best().map(|it| BundleMetadata::of(it.bundle))
            && highest.as_ref().is_none_or(|other| best.is_above(other))
        {
            highest = Some(best);
        }
    }
    Ok(highest)
}
