//! Finds the package of a bundle that a user names.

use crate::model::names::{Quoted, did_you_mean, listed, nearest};
use crate::model::{Catalog, CatalogError, Channel, Detail, NotFound, PackageContents};

/// A name does not stand for exactly one bundle.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Catalog(#[from] CatalogError),
    #[error(transparent)]
    Package(#[from] NotFound),
    #[error(transparent)]
    Unknown(#[from] UnknownBundle),
    #[error(
        "packages {} each have a bundle {}: choose one with --package",
        listed(.packages.iter().map(String::as_str)),
        Quoted(.bundle)
    )]
    Ambiguous {
        bundle: String,
        packages: Vec<String>,
    },
}

/// The catalog has no bundle of this name.
#[derive(Debug, thiserror::Error)]
#[error(
    "the catalog has no bundle {}: {}",
    Quoted(.name),
    did_you_mean(.suggestion.as_deref()).as_deref().unwrap_or("`opshelf list` shows what it has")
)]
pub struct UnknownBundle {
    pub name: String,
    pub suggestion: Option<String>,
    /// Some entry replaces or skips it, so it is a release that has left the catalog.
    pub is_former_release: bool,
}

/// Returns the one package that has a bundle, or an entry, of this name. If `package` is given, no
/// other is searched.
pub fn package_of(
    catalog: &dyn Catalog,
    bundle: &str,
    package: Option<&str>,
) -> Result<PackageContents, Error> {
    let mut names = catalog.package_names()?;
    if let Some(package) = package {
        if !names.iter().any(|name| name == package) {
            return Err(NotFound::package(package, names.iter().map(String::as_str)).into());
        }
        names = vec![package.to_owned()];
    }

    let mut owners = Vec::new();
    let mut known = Vec::new();
    let mut is_former_release = false;
    for name in names {
        let contents = catalog.package(&name, Detail::Basic)?;
        let has_entry = |channel: &Channel| channel.entry(bundle).is_some();
        if contents.bundle(bundle).is_some() || contents.channels.iter().any(has_entry) {
            owners.push(name);
        }
        let mut entries = contents
            .channels
            .iter()
            .flat_map(|channel| &channel.entries);
        is_former_release |= entries.any(|entry| entry.predecessors().any(|name| name == bundle));
        known.extend(contents.bundles.into_iter().map(|bundle| bundle.name));
    }
    match &owners[..] {
        [only] => Ok(catalog.package(only, Detail::Graph)?),
        [] => Err(Error::Unknown(UnknownBundle {
            name: bundle.to_owned(),
            suggestion: nearest(bundle, known.iter().map(String::as_str)).map(str::to_owned),
            is_former_release,
        })),
        [..] => Err(Error::Ambiguous {
            bundle: bundle.to_owned(),
            packages: owners,
        }),
    }
}
