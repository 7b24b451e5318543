//! Works out a smaller catalog that still works: what was selected, what joins that to the head of
//! its channel, and what it requires.
//!
//! `select` keeps what the [`Selection`] names, and `dependencies` adds what that requires. Each
//! time a channel gains an entry, `trim` makes its kept entries a valid channel again.

mod dependencies;
mod error;
mod result;
mod select;
mod selection;
mod subset;
mod trim;

pub use error::Error;
pub use result::{FilterResult, KeptPackage};
pub use selection::{InstalledRelease, Keep, Selection, VersionBound, VersionFilter};

use crate::model::Catalog;
use subset::CatalogSubset;

pub fn filter(source: &dyn Catalog, selection: &Selection) -> Result<FilterResult, Error> {
    let mut subset = CatalogSubset::new(source);
    select::keep_selected(selection, &mut subset)?;
    let mut result = FilterResult::default();
    dependencies::keep_required(selection, &mut subset, &mut result)?;
    result.just_below_minimum = select::just_below_minimum(selection, &subset)?;
    for (_, package) in subset.packages {
        result.add_package(package);
    }
    Ok(result)
}
