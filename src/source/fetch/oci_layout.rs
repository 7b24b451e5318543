//! An image in an OCI layout as a source.

use super::copy::LocalCopy;
use super::options::Options;
use super::unpack::{Error, unpack};
use crate::oci::{ImageStore, OciLayout};

pub fn fetch(layout: &OciLayout, written: &str, options: &Options) -> Result<LocalCopy, Error> {
    // No cluster could pull from a layout, so a bundle gets no image.
    unpack(layout, written, None, options)
}

/// Returns the digest of the image's manifest.
pub fn revision(layout: &OciLayout) -> Result<String, Error> {
    Ok(layout.root_manifest()?.digest)
}
