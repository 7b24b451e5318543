//! Lets one plan stand for the releases that differ only in the ranges that they require.
//!
//! If release N requires `>=1.N.0` of a long channel, resolving each release would go through most
//! of that channel each time.

use std::collections::HashMap;

use super::dependent::Dependent;
use super::subset::CatalogSubset;
use crate::model::version::Version;
use crate::plan::Resolution;

/// A plan that installs one release from the kept part.
pub struct SharedPlan<'a> {
    release: &'a Dependent,
    /// The version that it installs of each package.
    versions: HashMap<String, Version>,
}

impl<'a> SharedPlan<'a> {
    pub fn new(release: &'a Dependent, plan: &Resolution, subset: &CatalogSubset<'_>) -> Self {
        let mut versions = HashMap::new();
        for install in &plan.install {
            if let Some(version) = subset.packages[&install.package].version(&install.bundle) {
                versions.insert(install.package.clone(), version.clone());
            }
        }
        Self { release, versions }
    }

    /// Tells whether it also works for a release with the same [`Dependent::key_without_ranges`].
    ///
    /// Each range of that release must hold the planned version. It must also be no wider than
    /// this release's, since OLM gives up on reaching a malformed candidate, chosen or not.
    pub fn serves(&self, other: &Dependent) -> bool {
        let own_ranges = self.release.requirements.ranges();
        let mut pairs = other.requirements.ranges().zip(own_ranges);
        pairs.all(|((package, range), (_, own_range))| {
            let planned = self.versions.get(package);
            planned.is_some_and(|version| range.contains(version)) && range.is_within(own_range)
        })
    }
}
