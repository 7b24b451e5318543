//! Turns the file of an oc-mirror ImageSetConfiguration into a filter's selection.

use std::path::{Path, PathBuf};

use crate::curate::filter::{Keep, Selection, VersionBound, VersionFilter};
use crate::format::imageset::{
    self, Bounds, CatalogChoice, LocatedError, SelectedPackage, WrittenVersion,
};
use crate::source::text_file;

const MAX_MEBIBYTES: u64 = 4;

/// What a configuration asks of one catalog.
#[derive(Debug)]
pub struct ImageSet {
    pub selection: Selection,
    /// Whether it has `skipDependencies`. That is ignored, since a result must be installable.
    pub skips_dependencies: bool,
    /// These keys, such as `mirror.blockedImages`, have no effect on the selection.
    pub ignored_keys: Vec<String>,
}

/// A configuration could not be read.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] text_file::Error),
    #[error("{} {cause}", .path.display())]
    InvalidFile {
        path: PathBuf,
        cause: imageset::Error,
    },
    #[error("{}:{line}: {cause}", .path.display())]
    InvalidLine {
        path: PathBuf,
        line: usize,
        cause: imageset::Error,
    },
}

/// Reads what the configuration in a file selects from one of its catalogs.
pub fn read(path: &Path, choice: CatalogChoice<'_>) -> Result<ImageSet, Error> {
    let bytes = text_file::read(path, MAX_MEBIBYTES)?;
    let configuration = imageset::read(&bytes, choice).map_err(|located| invalid(path, located))?;
    let operators = configuration.operators;
    let mut selection = Selection::default();
    for operator in &operators {
        let unbounded = if operator.full {
            VersionFilter::All
        } else {
            VersionFilter::Head
        };
        if operator.packages.is_empty() {
            selection.keeps.push(Keep {
                package: None,
                channel: None,
                versions: unbounded.clone(),
            });
        }
        for package in &operator.packages {
            select_package(package, &unbounded, &mut selection);
        }
    }
    Ok(ImageSet {
        selection,
        skips_dependencies: operators.iter().any(|operator| operator.skip_dependencies),
        ignored_keys: configuration.ignored_keys,
    })
}

fn invalid(path: &Path, located: LocatedError) -> Error {
    let path = path.to_owned();
    let cause = located.error;
    match located.line {
        Some(line) => Error::InvalidLine { path, line, cause },
        None => Error::InvalidFile { path, cause },
    }
}

/// Selects from one package. `unbounded` is what a channel without bounds keeps.
fn select_package(package: &SelectedPackage, unbounded: &VersionFilter, selection: &mut Selection) {
    if let Some(channel) = &package.default_channel {
        selection
            .default_channels
            .insert(package.name.clone(), channel.clone());
    }
    let keep = |channel: Option<&str>, bounds: Option<&Bounds>| Keep {
        package: Some(package.name.clone()),
        channel: channel.map(str::to_owned),
        versions: bounds.map_or_else(|| unbounded.clone(), between),
    };
    if package.channels.is_empty() {
        selection.keeps.push(keep(None, package.bounds.as_ref()));
    }
    for channel in &package.channels {
        let bounds = channel.bounds.as_ref().or(package.bounds.as_ref());
        selection.keeps.push(keep(Some(&channel.name), bounds));
    }
}

fn between(bounds: &Bounds) -> VersionFilter {
    let bound =
        |written: &WrittenVersion| VersionBound::new(written.version.clone(), &written.text);
    VersionFilter::Between(
        bounds.min.as_ref().map(bound),
        bounds.max.as_ref().map(bound),
    )
}
