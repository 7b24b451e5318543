//! An image in an OCI layout as a source.

use super::copy::{LocalCopy, PulledImage};
use super::error::ErrorKind;
use super::options::Options;
use super::unpack::{Error, unpack};
use crate::oci::{ImageStore, OciLayout, PlatformManifest, Trust};

pub fn fetch(layout: &OciLayout, written: &str, options: &Options) -> Result<LocalCopy, ErrorKind> {
    let trust = Trust::read(&options.registry).map_err(Error::refused)?;
    trust
        .check_layout(layout.folder())
        .map_err(Error::refused)?;
    let root = layout.root_manifest().map_err(Error::from)?;
    let digest = root.digest.clone();
    let bad_image = |cause| ErrorKind::Image {
        digest: Some(digest.clone()),
        cause,
    };
    let manifest = PlatformManifest::read(layout, root).map_err(|cause| bad_image(cause.into()))?;
    // No cluster could pull from a layout, so a bundle gets no image.
    let mut copy = unpack(layout, manifest, written, None, options).map_err(bad_image)?;
    copy.image = Some(PulledImage {
        source: written.to_owned(),
        digest,
        is_verified: false,
        trust: trust.fingerprint(),
    });
    Ok(copy)
}

/// Returns the digest of the image's manifest.
pub fn revision(layout: &OciLayout) -> Result<String, Error> {
    Ok(layout.root_manifest()?.digest)
}
