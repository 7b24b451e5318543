//! Finds the bundles of other packages whose requirements only one bundle meets.

use crate::model::{Bundle, Catalog, CatalogError, Detail, Meaning, Requirement};

/// The bundles of one package that have a requirement in common.
#[derive(Debug)]
pub struct Dependent {
    pub bundles: Vec<String>,
    /// The requirement, worded as the object of "needs".
    pub requirement: String,
}

/// Returns the bundles that need a package version or an API which the catalog has only in this
/// bundle. Labels and `olm.constraint` properties are not looked at.
pub fn dependents(
    catalog: &dyn Catalog,
    package: &str,
    bundle: &str,
) -> Result<Vec<Dependent>, CatalogError> {
    let own = catalog.package(package, Detail::Properties)?;
    let is_sole_provider = |requirement: &Requirement| -> Result<bool, CatalogError> {
        let providers = own.bundles.iter().filter(|own| meets(own, requirement));
        if !providers.map(|provider| &provider.name).eq([bundle]) {
            return Ok(false);
        }
        match requirement {
            Requirement::Api(api) => Ok(catalog.providers(api)? == [package]),
            _ => Ok(true),
        }
    };

    let mut dependents: Vec<Dependent> = Vec::new();
    let names = catalog.package_names()?;
    for name in names.iter().filter(|&name| name != package) {
        let first_of_package = dependents.len();
        for other in catalog.package(name, Detail::Properties)?.bundles {
            for meaning in other.meanings() {
                if let Meaning::Requires(requirement) = meaning
                    && is_sole_provider(requirement)?
                {
                    let requirement = requirement.to_string();
                    let mut of_package = dependents[first_of_package..].iter_mut();
                    match of_package.find(|known| known.requirement == requirement) {
                        Some(known) => known.bundles.push(other.name.clone()),
                        None => dependents.push(Dependent {
                            bundles: vec![other.name.clone()],
                            requirement,
                        }),
                    }
                }
            }
        }
    }
    Ok(dependents)
}

fn meets(bundle: &Bundle, requirement: &Requirement) -> bool {
    match requirement {
        Requirement::Api(api) => bundle
            .meanings()
            .any(|meaning| matches!(meaning, Meaning::Provides(provided) if provided == api)),
        Requirement::Package { name, range } if *name == bundle.package => {
            let range_and_version = range.parsed().ok().zip(bundle.version.tolerant());
            range_and_version.is_some_and(|(range, version)| range.contains(version))
        }
        _ => false,
    }
}
