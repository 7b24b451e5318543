//! Finds the images of the releases that a cluster runs.

use std::collections::{BTreeSet, HashMap};

use super::images::image_names;
use crate::model::{Catalog, CatalogError, Detail};
use crate::plan::needs::ClusterScope;

/// Returns the images that the cluster's CSVs name, and those that the catalog gives the installed
/// bundles. A CSV counts only if it has succeeded, as a missing image may be why it has not.
pub fn running_images(
    catalog: &dyn Catalog,
    scope: &ClusterScope,
) -> Result<BTreeSet<String>, CatalogError> {
    let mut packages_by_csv: HashMap<&str, BTreeSet<&str>> = HashMap::new();
    for subscription in scope.subscriptions().map(|item| &item.object) {
        if let Some(csv) = &subscription.installed_csv {
            let packages = packages_by_csv.entry(csv.as_str()).or_default();
            packages.insert(subscription.package.as_str());
        }
    }

    let mut images = BTreeSet::new();
    for csv in scope.csvs().map(|item| &item.object) {
        if csv.phase.as_deref() != Some("Succeeded") {
            continue;
        }
        let named = &csv.details.images;
        images.extend(named.iter().cloned());
        for package in packages_by_csv.get(csv.name.as_str()).into_iter().flatten() {
            let listed = bundle_images(catalog, package, &csv.name)?;
            // Otherwise the catalog has another build under the same name.
            if named.iter().all(|image| listed.contains(image)) {
                images.extend(listed);
            }
        }
    }
    for extension in scope.extensions() {
        if let (Some(package), Some(bundle)) = (&extension.filter.package, &extension.installed) {
            images.extend(bundle_images(catalog, package, &bundle.name)?);
        }
    }
    Ok(images)
}

fn bundle_images(
    catalog: &dyn Catalog,
    package: &str,
    bundle: &str,
) -> Result<BTreeSet<String>, CatalogError> {
    let contents = catalog.package(package, Detail::Images)?;
    let named = contents.bundles.iter().filter(|own| own.name == bundle);
    Ok(named.flat_map(image_names).map(str::to_owned).collect())
}
