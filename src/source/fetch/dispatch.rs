//! Hands each kind of source to its module.

use super::copy::LocalCopy;
use super::server::Server;
use crate::source::remote::{self, Cause, Options};
use crate::source::spec::SourceSpec;

#[derive(Debug, thiserror::Error)]
#[error("cannot read {source_name}: {cause}")]
pub struct Error {
    source_name: String,
    cause: Cause,
}

/// A text that changes when its source does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision(String);

/// Puts a source's files on disk, unless they are there already.
pub fn fetch(source: &SourceSpec, options: &Options) -> Result<LocalCopy, Error> {
    let copy = match source {
        SourceSpec::Path(path) => Ok(LocalCopy::in_place(path)),
        SourceSpec::Image { written, reference } => remote::pull(reference, written, options),
        SourceSpec::OciLayout { written, layout } => remote::unpack(layout, written, "", options),
        SourceSpec::ConfigMap {
            written,
            namespace,
            name,
        } => remote::cluster::fetch(namespace, name, written, options),
        SourceSpec::Server { written, address } => Server::new(address).fetch(written, options),
    };
    copy.map_err(|cause| Error {
        source_name: source.to_string(),
        cause,
    })
}

/// Asks the cheapest question that tells whether a source has changed. A local path has no
/// revision, since its files are watched instead.
pub fn revision(source: &SourceSpec, options: &Options) -> Result<Option<Revision>, Error> {
    let revision = match source {
        SourceSpec::Path(_) => return Ok(None),
        SourceSpec::Image { reference, .. } => remote::digest(reference, options),
        SourceSpec::OciLayout { layout, .. } => remote::Store::top(layout).map(|top| top.1),
        SourceSpec::ConfigMap {
            namespace, name, ..
        } => remote::cluster::revision(namespace, name, &options.cluster),
        SourceSpec::Server { address, .. } => Server::new(address).revision(),
    };
    match revision {
        Ok(revision) => Ok(Some(Revision(revision))),
        Err(cause) => Err(Error {
            source_name: source.to_string(),
            cause,
        }),
    }
}
