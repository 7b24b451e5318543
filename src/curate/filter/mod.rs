//! Works out a smaller catalog that still works: what was selected, what joins that to the head of
//! its channel, and what it requires.
//!
//! `select` keeps what the [`Selection`] names, with `installed` for a release's way up and
//! `cluster` for all that a cluster needs. `dependencies` asks `resolver` what each `dependent`
//! requires, unless a `shared_plan` tells, and adds that a `batch` at a time. Each time a channel
//! gains entries, `trim` makes its kept entries a valid channel again.

mod batch;
mod cluster;
mod dependencies;
mod dependent;
mod error;
mod installed;
mod requirements;
mod resolver;
mod result;
mod select;
mod selection;
mod shared_plan;
mod subset;
#[cfg(test)]
mod tests;
mod trim;

pub use error::Error;
pub use result::{FilterResult, KeptPackage};
pub use selection::{InstalledRelease, Keep, Selection, VersionBound, VersionFilter};

use crate::model::Catalog;
use subset::CatalogSubset;

/// Works out what to keep of a catalog. It fails with all the parts of a selection that are bad.
pub fn filter(source: &dyn Catalog, selection: &Selection) -> Result<FilterResult, Error> {
    let mut subset = CatalogSubset::new(source);
    let mut result = FilterResult::default();
    let scenarios = select::keep_selected(selection, &mut subset, &mut result)?;

    // A cut can change OLM's choice, as by giving a package another default channel. The packages
    // that have a part in such a choice are then kept whole, which may bring more requirements.
    let mut has_grown = true;
    while has_grown {
        has_grown = false;
        dependencies::keep_required(selection, &mut subset, &mut result)?;
        result.uncertain.clear();
        for (label, packages) in cluster::differences(&scenarios, &subset)? {
            for package in packages {
                if cluster::keep_whole(&package, &mut subset)? {
                    result.kept_whole.insert(package);
                    has_grown = true;
                }
            }
            result.uncertain.push(format!(
                "for {label}, OLM may behave differently with the filtered catalog than with the \
                 source"
            ));
        }
    }

    result.just_below_minimum = select::just_below_minimum(selection, &subset)?;
    // The result is a copy, so that the subset's memory is freed in whole pages.
    for package in subset.packages.values() {
        result.add_package(package);
    }
    Ok(result)
}
