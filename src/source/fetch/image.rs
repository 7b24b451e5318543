//! An image in a registry as a source.

use std::cell::Cell;

use super::copy::{LocalCopy, PulledImage};
use super::error::ErrorKind;
use super::options::Options;
use super::unpack::{Error, unpack};
use crate::oci::{FullReference, ImageStore, PlatformManifest, Registry, Trust, try_each_mirror};

pub fn fetch(
    reference: &FullReference,
    written: &str,
    options: &Options,
) -> Result<LocalCopy, ErrorKind> {
    let trust = Trust::read(&options.registry).map_err(Error::refused)?;
    trust.check_name(reference).map_err(Error::refused)?;
    // A cluster gets the reference as the user wrote it, whichever mirror serves it here.
    let bundle_image = written.trim_start_matches("docker://");
    let last_digest = Cell::new(None);
    let pulled = try_each_mirror(reference, &options.registry, |registry| {
        let root = registry.root_manifest()?;
        let digest = root.digest.clone();
        last_digest.set(Some(digest.clone()));
        let manifest = PlatformManifest::read(registry, root)?;
        let is_verified = trust.verify(reference, registry, &manifest.digests)?;
        let mut copy = unpack(registry, manifest, written, Some(bundle_image), options)?;
        copy.image = Some(PulledImage {
            source: written.to_owned(),
            digest,
            is_verified,
            trust: trust.fingerprint(),
        });
        Ok(copy)
    });
    pulled.map_err(|cause| ErrorKind::Image {
        digest: last_digest.take(),
        cause,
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
