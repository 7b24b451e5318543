//! Which packages of a namespace can bear on each other. A package that has no ties is tried alone,
//! so that trying each operator of a namespace does not cost the square of their number.

use std::collections::{HashMap, HashSet};

use crate::model::{Api, Bundle, Meaning, Requirement};
use crate::plan::package::PackageView;

/// What the bundles that a namespace has, or may get, require and provide.
#[derive(Default)]
pub struct Ties {
    required_packages: HashSet<String>,
    required_apis: HashSet<Api>,
    /// Whether some requirement could be met by a bundle of any package.
    requires_anything: bool,
    packages_by_api: HashMap<Api, HashSet<String>>,
}

impl Ties {
    pub fn add(&mut self, bundle: &Bundle) {
        for meaning in bundle.meanings() {
            match meaning {
                Meaning::Requires(requirement) | Meaning::Constraint(requirement) => {
                    self.add_requirement(requirement);
                }
                Meaning::Provides(api) => {
                    let packages = self.packages_by_api.entry(api.clone()).or_default();
                    packages.insert(bundle.package.clone());
                }
                _ => {}
            }
        }
    }

    fn add_requirement(&mut self, requirement: &Requirement) {
        match requirement {
            Requirement::Api(api) => {
                self.required_apis.insert(api.clone());
            }
            Requirement::Package { name, .. } => {
                self.required_packages.insert(name.clone());
            }
            Requirement::All(parts) | Requirement::Any(parts) => {
                for part in parts {
                    self.add_requirement(part);
                }
            }
            Requirement::Label(_) | Requirement::Not(_) | Requirement::Cel { .. } => {
                self.requires_anything = true;
            }
        }
    }

    /// Tells whether a bundle of the package needs another, is needed, or competes for an API.
    pub fn binds(&self, package: &PackageView) -> bool {
        let is_shared = |api: &Api| {
            let mut providers = self.packages_by_api.get(api).into_iter().flatten();
            self.required_apis.contains(api) || providers.any(|other| *other != package.name)
        };
        let mut meanings = package.bundles.iter().flat_map(|bundle| bundle.meanings());
        self.requires_anything
            || self.required_packages.contains(&package.name)
            || meanings.any(|meaning| match meaning {
                Meaning::Requires(_) | Meaning::Constraint(_) => true,
                Meaning::Provides(api) => is_shared(api),
                _ => false,
            })
    }
}
