//! What the browsing commands share: loading the catalog, and the ways to show a package.

use std::path::Path;

use serde::Serialize;

use crate::cli::sources::SourceFlags;
use crate::curate::PackageHeaderView;
use crate::load;
use crate::store::Snapshot;

/// A table has this in place of the head of a channel that has none, or several.
pub const UNKNOWN_HEAD: &str = "?";

/// The JSON that `list` prints.
#[derive(Serialize)]
pub struct PackagesView<'a, T> {
    pub packages: &'a [T],
}

/// Loads a catalog to ask questions of. It need not be valid.
pub fn inspect(flags: &SourceFlags, source: &Path) -> anyhow::Result<Snapshot> {
    let request = flags.to_request(&[source.to_owned()])?;
    Ok(load::inspect(&request)?)
}

pub fn name_cell(header: &PackageHeaderView) -> String {
    match header.deprecation {
        Some(_) => format!("{} (deprecated)", header.name),
        None => header.name.clone(),
    }
}

/// Shows the head of the default channel by its version, or else by its name.
pub fn head_cell(header: &PackageHeaderView) -> String {
    let label = header.version.as_deref().or(header.head.as_deref());
    label.unwrap_or(UNKNOWN_HEAD).to_owned()
}
