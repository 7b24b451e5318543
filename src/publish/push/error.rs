//! Why a catalog was not pushed.

use std::io;
use std::path::PathBuf;

use crate::model::names::{Plain, Quoted, counted};
use crate::publish::{manifest_file, render};
use crate::{load, oci};

/// A catalog could not be pushed. No variant quotes `--to` before it is known to hold no login.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "--to names no image: write HOST/REPOSITORY:TAG, such as quay.io/team/catalog:v1, or \
         oci:FOLDER[:NAME]"
    )]
    Target,
    #[error("--to has a digest, but the digest is computed from the content: give a tag")]
    TargetDigest,
    #[error(
        "{} cannot name an image in a layout: write letters and digits, joined by one of - . _ + : @ /",
        Quoted(.0)
    )]
    LayoutName(String),
    #[error(
        "{} is inside the catalog {}, which its files would make invalid: name a folder outside \
         it, or list that folder in the catalog's .indexignore",
        .folder.display(), .catalog.display()
    )]
    InsideSource { folder: PathBuf, catalog: PathBuf },
    #[error(transparent)]
    Load(load::Error),
    #[error(
        "the catalog has no packages, which would break every Subscription that uses it: check \
         the source"
    )]
    Empty,
    #[error(
        "an image must contain a valid file-based catalog, and in that format this source has {}, \
         starting with: {}; write it with `opshelf render --to DIR`, fix what `opshelf validate \
         DIR` reports, and push that",
        counted(*.errors, "error"), Plain(.first)
    )]
    InvalidAsFileBased { errors: usize, first: String },
    #[error(transparent)]
    Render(#[from] render::Error),
    #[error("cannot build the image in {}: {cause}; set TMPDIR to a writable folder with room for the catalog", .folder.display())]
    Scratch { folder: PathBuf, cause: io::Error },
    #[error("cannot build the image: {0}")]
    Build(oci::Error),
    #[error("cannot build on {}: {cause}", Plain(.base))]
    Base { base: String, cause: BaseError },
    #[error("cannot push to {}: {cause}", Plain(.target))]
    Push { target: String, cause: oci::Error },
    #[error(transparent)]
    Manifests(#[from] ManifestError),
    #[error("{} has been pushed, but its manifests were not written: {cause}", Plain(.image))]
    ManifestsAfterPush { image: String, cause: ManifestError },
}

/// The base image cannot be read, or would not make a catalog pod.
#[derive(Debug, thiserror::Error)]
pub enum BaseError {
    #[error("it names no image; write HOST/REPOSITORY:TAG or oci:FOLDER[:NAME]")]
    NotAnImage,
    #[error(transparent)]
    Oci(#[from] oci::Error),
    #[error("it has no {0}; name an image that was built from opshelf's Dockerfile")]
    NoProgram(&'static str),
    #[error(
        "it already contains a catalog, which would be mixed with this one; use opshelf's own \
         image"
    )]
    HasCatalog,
}

/// The CatalogSource and the ClusterCatalog cannot be written.
#[derive(Debug, thiserror::Error)]
pub enum ManifestError {
    #[error(
        "a cluster cannot pull from an OCI layout, so --manifests has no image to refer to: use \
         it when you push the layout to a registry"
    )]
    Layout,
    #[error(
        "{} is not a valid catalog name: give --name up to 63 lower-case letters, digits and `-`, \
         starting with a letter",
        Quoted(.0)
    )]
    Name(String),
    #[error(
        "{} is not a valid namespace name: write up to 63 lower-case letters, digits and `-`",
        Quoted(.0)
    )]
    Namespace(String),
    #[error(transparent)]
    File(#[from] manifest_file::Error),
}
