//! Finds a ClusterExtension's way up, within its channels and its version range.

use std::collections::HashSet;

use super::operator::{EntryName, OperatorNeeds, Warning};
use crate::plan::budget::Budget;
use crate::plan::error::Result;
use crate::plan::olm_v1::{BundleMetadata, Candidates, ClusterExtension};
use crate::plan::package::PackageView;
use crate::plan::reported::Kind;
use crate::plan::version_constraint::VersionConstraint;

/// Finds what a ClusterExtension needs. If its channels give it no bundle, all others are tried.
pub fn needs(package: &PackageView, extension: &ClusterExtension) -> Result<OperatorNeeds> {
    let mut operator = OperatorNeeds::new(
        Kind::ClusterExtension,
        extension.namespace.as_deref(),
        &extension.name,
        extension.filter.package.as_deref().unwrap_or_default(),
    );
    operator.installed = extension.installed.as_ref().map(|it| it.name.clone());
    operator.entries = choices(package, extension)?;
    if operator.entries.is_empty() {
        operator.warnings.push(Warning::NoBundleAllowed);
        let mut in_any_channel = extension.clone();
        in_any_channel.filter.channels.clear();
        operator.entries = choices(package, &in_any_channel)?;
        let channels = operator.entries.iter().map(|entry| entry.channel.clone());
        operator.switches = channels.collect();
        operator.switches.dedup();
    }
    operator.target = operator.entries.last().map(|entry| entry.bundle.clone());
    Ok(operator)
}

/// Lists what OLM v1 chooses in one resolution after another, which may be the installed bundle.
/// Whether it then refuses a bundle depends on the cluster's feature gates, so that is not asked.
pub fn choices(package: &PackageView, extension: &ClusterExtension) -> Result<Vec<EntryName>> {
    let filter = &extension.filter;
    let range = filter.version_range.as_deref();
    let Ok(constraint) = range.map(VersionConstraint::parse).transpose() else {
        return Ok(Vec::new());
    };
    let budget = Budget::default();
    let candidates = Candidates::new(package, &filter.channels, constraint.as_ref(), &budget)?;

    let mut entries = Vec::new();
    let mut chosen = HashSet::new();
    let mut current = extension.installed.clone();
    loop {
        let winner = match &current {
            Some(bundle) if !filter.is_self_certified => candidates
                .winner(&bundle.name, bundle.parsed_version().as_ref())
                .map(|(winner, _)| winner),
            _ => candidates.best(),
        };
        let Some(winner) = winner.filter(|winner| chosen.insert(&winner.bundle.name)) else {
            return Ok(entries);
        };
        if let Some(channel) = winner.channel {
            entries.push(EntryName::new(&package.name, channel, &winner.bundle.name));
        }
        current = Some(BundleMetadata::of(winner.bundle));
    }
}
