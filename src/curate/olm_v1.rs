//! Adds to the answers of `list` whether OLM v1 would install each package.

use serde::Serialize;

use super::list::list_packages;
use super::views::{PackageListingView, PackageSummaryView};
use crate::model::Catalog;
use crate::plan::Error;
use crate::plan::olm_v1::Support;

/// A view of a package, with what OLM v1 makes of its head.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct WithSupport<T> {
    #[serde(flatten)]
    pub package: T,
    pub olm_v1: Support,
}

/// Summarises every package, and judges the head of its default channel.
pub fn list_packages_with_support(
    catalog: &dyn Catalog,
) -> Result<Vec<WithSupport<PackageSummaryView>>, Error> {
    let mut all = Vec::new();
    for package in list_packages(catalog)? {
        let header = &package.header;
        let olm_v1 = judge(catalog, &header.name, header.head.as_deref())?;
        all.push(WithSupport { package, olm_v1 });
    }
    Ok(all)
}

/// Judges the head of a listing's only channel, or else that of its default channel.
pub fn add_support(
    catalog: &dyn Catalog,
    package: PackageListingView,
) -> Result<WithSupport<PackageListingView>, Error> {
    let heads = match &package.channels[..] {
        [only] => &only.heads,
        _ => package.header.head.as_slice(),
    };
    let head = match heads {
        [head] => Some(head.as_str()),
        _ => None,
    };
    let olm_v1 = judge(catalog, &package.header.name, head)?;
    Ok(WithSupport { package, olm_v1 })
}

fn judge(catalog: &dyn Catalog, package: &str, head: Option<&str>) -> Result<Support, Error> {
    match head {
        Some(head) => Support::of_named(catalog, package, head),
        None => Ok(Support::default()),
    }
}
