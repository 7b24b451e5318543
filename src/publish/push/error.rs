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
    #[error("--to names a digest, which follows from the content: name a tag")]
    TargetDigest,
    #[error(
        "{} cannot name an image in a layout: write letters and digits, joined by one of - . _ + : @ /",
        Quoted(.0)
    )]
    LayoutName(String),
    #[error(transparent)]
    Load(load::Error),
    #[error(
        "the catalog has no package, and would leave every Subscription without one: check the source"
    )]
    Empty,
    #[error(
        "an image holds a file-based catalog, and as one this source has {}, the first being: {}; \
         write it with `opshelf render --to DIR`, mend what `opshelf validate DIR` shows, and push that",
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
    #[error("it holds a catalog already, which would mix with this one; name opshelf's own image")]
    HasCatalog,
}

/// The CatalogSource and the ClusterCatalog cannot be written.
#[derive(Debug, thiserror::Error)]
pub enum ManifestError {
    #[error(
        "no cluster can pull from an OCI layout, so --manifests has no image to name: give it to \
         the push that takes the layout to a registry"
    )]
    Layout,
    #[error(
        "{} cannot name a catalog: give --name up to 63 lower-case letters, digits and `-`, with \
         a letter first",
        Quoted(.0)
    )]
    Name(String),
    #[error("{} cannot name a namespace: write up to 63 lower-case letters, digits and `-`", Quoted(.0))]
    Namespace(String),
    #[error(transparent)]
    File(#[from] manifest_file::Error),
}
