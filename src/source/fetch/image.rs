//! An image in a registry as a source.

use super::copy::LocalCopy;
use super::options::Options;
use super::unpack::{Error, unpack};
use crate::oci::{FullReference, Registry, try_each_mirror};

pub fn fetch(
    reference: &FullReference,
    written: &str,
    options: &Options,
) -> Result<LocalCopy, Error> {
    // A cluster gets the reference as the user wrote it, whichever mirror serves it here.
    let bundle_image = written.trim_start_matches("docker://");
    try_each_mirror(reference, &options.registry, |registry| {
        unpack(registry, written, Some(bundle_image), options)
    })
}

/// Returns the digest of the image's manifest. A reference that holds it costs no request.
pub fn revision(reference: &FullReference, options: &Options) -> Result<String, Error> {
    if let Some(digest) = reference.digest() {
        return Ok(digest.to_owned());
    }
    let digest = try_each_mirror(reference, &options.registry, Registry::digest)?;
    Ok(digest)
}
