//! Finds the images of the releases that a cluster runs.

use std::collections::BTreeSet;

use super::images::image_names;
use crate::model::{Catalog, CatalogError, Detail};
use crate::plan::needs::ClusterScope;

/// Returns the images that the cluster's CSVs name, and those that the catalog gives the installed
/// bundles. A CSV counts only if it has succeeded, as a missing image may be why it has not.
pub fn running_images(
    catalog: &dyn Catalog,
    scope: &ClusterScope,
) -> Result<BTreeSet<String>, CatalogError> {
    let mut images = BTreeSet::new();
    for csv in scope.csvs().map(|item| &item.object) {
        if csv.phase.as_deref() != Some("Succeeded") {
            continue;
        }
        let named = &csv.details.images;
        images.extend(named.iter().cloned());
        let subscriptions = scope.subscriptions().map(|item| &item.object);
        for subscription in subscriptions {
            if subscription.installed_csv.as_ref() != Some(&csv.name) {
                continue;
            }
            let listed = bundle_images(catalog, &subscription.package, &csv.name)?;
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
