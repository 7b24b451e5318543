//! Hands each kind of source to its module.

use std::path::Path;

use super::copy::{LocalCopy, Revision};
use super::error::{Error, ErrorKind};
use super::options::Options;
use super::{config_map, image, oci_layout, server};
use crate::source::spec::SourceSpec;

/// Puts a source's files on disk, unless they are there already.
pub fn fetch(source: &SourceSpec, options: &Options) -> Result<LocalCopy, Error> {
    fetch_by_kind(source, options).map_err(|kind| Error::new(source, kind))
}

/// Asks the cheapest question that tells whether a source has changed. A local path has no
/// revision, since its files are watched instead.
pub fn revision(source: &SourceSpec, options: &Options) -> Result<Option<Revision>, Error> {
    revision_by_kind(source, options).map_err(|kind| Error::new(source, kind))
}

/// Returns a text that tells a source from every other. As it is written, a source may mean another
/// in another folder or with another kubeconfig.
pub fn identity(source: &SourceSpec, options: &Options) -> Result<String, Error> {
    let context = match source {
        SourceSpec::Path(path) => absolute(path),
        SourceSpec::OciLayout { layout, .. } => absolute(layout.folder()),
        SourceSpec::ConfigMap { .. } => config_map::cluster_address(options)
            .map_err(|error| Error::new(source, error.into()))?,
        SourceSpec::Image { .. } | SourceSpec::Server { .. } => String::new(),
    };
    Ok(format!("{source} {context}"))
}

fn absolute(path: &Path) -> String {
    let path = std::path::absolute(path).unwrap_or_default();
    path.display().to_string()
}

fn fetch_by_kind(source: &SourceSpec, options: &Options) -> Result<LocalCopy, ErrorKind> {
    let copy = match source {
        SourceSpec::Path(path) => LocalCopy::in_place(path),
        SourceSpec::Image { written, reference } => image::fetch(reference, written, options)?,
        SourceSpec::OciLayout { written, layout } => oci_layout::fetch(layout, written, options)?,
        SourceSpec::ConfigMap { written, name } => config_map::fetch(name, written, options)?,
        SourceSpec::Server { written, address } => server::fetch(address, written, options)?,
    };
    Ok(copy)
}

fn revision_by_kind(source: &SourceSpec, options: &Options) -> Result<Option<Revision>, ErrorKind> {
    let revision = match source {
        SourceSpec::Path(_) => return Ok(None),
        SourceSpec::Image { reference, .. } => image::revision(reference, options)?,
        SourceSpec::OciLayout { layout, .. } => oci_layout::revision(layout)?,
        SourceSpec::ConfigMap { name, .. } => config_map::revision(name, options)?,
        SourceSpec::Server { address, .. } => server::revision(address)?,
    };
    Ok(Some(Revision(revision)))
}
