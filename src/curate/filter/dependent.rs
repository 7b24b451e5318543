//! The kept bundles that have requirements.

use std::collections::BTreeMap;

use super::requirements::{BundleRequirements, Fingerprint};
use super::result::Addition;
use super::subset::CatalogSubset;
use crate::plan::Subscription;

/// A kept bundle that has requirements.
pub struct Dependent {
    pub package: String,
    channel: String,
    bundle: String,
    pub requirements: BundleRequirements,
}

/// Lists the dependents, each once. The newest of a package come first, since what meets their
/// needs often meets those of the older ones too.
pub fn dependents(subset: &CatalogSubset<'_>) -> Vec<Dependent> {
    let mut dependents = Vec::new();
    for package in subset.packages.values() {
        let mut by_version = BTreeMap::new();
        for (channel, trimmed) in &package.kept {
            for entry in &trimmed.entries {
                let Some(requirements) = package.requirements.of_bundle(&entry.name) else {
                    continue;
                };
                let dependent = Dependent {
                    package: package.name.clone(),
                    channel: channel.clone(),
                    bundle: entry.name.clone(),
                    requirements: requirements.clone(),
                };
                by_version.insert((package.version(&entry.name), &entry.name), dependent);
            }
        }
        dependents.extend(by_version.into_values().rev());
    }
    dependents
}

impl Dependent {
    pub fn key(&self) -> (String, String) {
        (self.package.clone(), self.bundle.clone())
    }

    /// Releases have the same key if they differ only in their versions.
    pub fn requirements_key(&self) -> (&str, Fingerprint) {
        (&self.package, self.requirements.fingerprint)
    }

    /// Releases have the same key if they differ only in their versions and in required ranges.
    pub fn key_without_ranges(&self) -> (&str, Fingerprint) {
        (&self.package, self.requirements.fingerprint_without_ranges)
    }

    pub fn subscription(&self) -> Subscription {
        Subscription::new(&self.package, Some(&self.channel), Some(&self.bundle))
    }

    /// Tells whether it requires the addition's package in a range that has no other release.
    pub fn pins(&self, addition: &Addition, subset: &CatalogSubset<'_>) -> bool {
        self.requirements.ranges().any(|(package, range)| {
            package == addition.package && subset.packages[package].count_within(range) == 1
        })
    }
}
