//! What is remembered of a package's requirements, in place of all its properties.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use crate::model::{Bundle, Meaning, PackageContents, Property, Range, Requirement, property_type};

/// The requirements of all the bundles of a package.
#[derive(Default)]
pub struct RequirementSummary {
    /// This has only the bundles that have requirements, by name.
    by_bundle: HashMap<String, BundleRequirements>,
    required_packages: HashSet<String>,
    has_constraints: bool,
}

/// What tells whether two releases of a package can be installed in the same way.
#[derive(Clone)]
pub struct BundleRequirements {
    pub fingerprint: Fingerprint,
    /// This also leaves out the version ranges of the required packages.
    pub fingerprint_without_ranges: Fingerprint,
    /// The properties that `ranges` reads.
    package_requirements: Vec<Arc<Property>>,
}

/// A hash of a bundle's properties, less the one that holds its version.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint(u64);

impl RequirementSummary {
    pub fn new(contents: &PackageContents) -> Self {
        let mut summary = Self::default();
        for bundle in contents.bundles_by_name().into_values() {
            let mut has_requirements = false;
            for property in &bundle.properties {
                has_requirements |= property.requirement().is_some();
                summary.has_constraints |= property.kind == property_type::CONSTRAINT;
                if let Meaning::Requires(Requirement::Package { name, .. }) = &property.meaning {
                    summary.required_packages.insert(name.clone());
                }
            }
            if has_requirements {
                let requirements = BundleRequirements::of(bundle);
                summary.by_bundle.insert(bundle.name.clone(), requirements);
            }
        }
        summary
    }

    /// Returns `None` for a bundle that has no requirements.
    pub fn of_bundle(&self, bundle: &str) -> Option<&BundleRequirements> {
        self.by_bundle.get(bundle)
    }

    /// Tells whether any bundle may care which version of a package is installed.
    pub fn may_depend_on_version_of(&self, package: &str) -> bool {
        self.has_constraints || self.required_packages.contains(package)
    }
}

impl BundleRequirements {
    fn of(bundle: &Bundle) -> Self {
        let mut with_ranges = DefaultHasher::new();
        let mut without_ranges = DefaultHasher::new();
        let mut package_requirements = Vec::new();
        for property in &bundle.properties {
            if property.kind == property_type::PACKAGE {
                continue;
            }
            property.hash(&mut with_ranges);
            if let Some((package, _)) = required_range(property) {
                package.hash(&mut without_ranges);
                package_requirements.push(Arc::clone(property));
            } else {
                property.hash(&mut without_ranges);
            }
        }
        Self {
            fingerprint: Fingerprint(with_ranges.finish()),
            fingerprint_without_ranges: Fingerprint(without_ranges.finish()),
            package_requirements,
        }
    }

    /// Returns each required package with its range, in the order of the properties.
    pub fn ranges(&self) -> impl Iterator<Item = (&str, &Range)> {
        let properties = self.package_requirements.iter();
        properties.filter_map(|property| required_range(property))
    }
}

/// Returns the package and the range of an `olm.package.required`, if that range is valid.
fn required_range(property: &Property) -> Option<(&str, &Range)> {
    let Meaning::Requires(Requirement::Package { name, range }) = &property.meaning else {
        return None;
    };
    Some((name, range.parsed().ok()?))
}
