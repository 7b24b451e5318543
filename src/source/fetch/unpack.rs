//! Picks the catalog or the bundle out of an image, wherever the image is kept.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::copy::{Content, LocalCopy};
use super::options::Options;
use super::scratch::{self, Scratch};
use crate::oci::path::{normalize, quoted};
use crate::oci::{
    self, ContentError, FileTree, Image, ImageStore, JobError, PlatformManifest, Unpacker,
};
use crate::source::folder;
use crate::store::is_own_file;

pub const DATABASE_LABEL: &str = "operators.operatorframework.io.index.database.v1";
pub const CONFIGS_LABEL: &str = "operators.operatorframework.io.index.configs.v1";
const BUNDLE_LABEL: &str = "operators.operatorframework.io.bundle.package.v1";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Oci(oci::Error),
    #[error(transparent)]
    Scratch(#[from] scratch::Error),
    #[error(
        "its labels refer to the {file_type} {}, which is missing; correct the label or the COPY \
         line, and build it again",
        quoted(.path)
    )]
    WrongLabel {
        /// This is `file` or `folder`.
        file_type: &'static str,
        path: PathBuf,
    },
    #[error(
        "it is neither a catalog nor a bundle: it has no /configs, /database/index.db or \
         /manifests and /metadata; if its catalog is elsewhere, name that folder in the label \
         {CONFIGS_LABEL}"
    )]
    NoCatalog,
}

impl Error {
    pub fn refused(refusal: oci::TrustError) -> Self {
        Self::Oci(refusal.into())
    }
}

impl From<oci::Error> for Error {
    fn from(error: oci::Error) -> Self {
        if let oci::Error::Write(cause) = error {
            return Self::Scratch(scratch::Error(cause));
        }
        Self::Oci(error)
    }
}

impl JobError for Error {
    fn into_oci(self) -> Result<oci::Error, Self> {
        match self {
            Self::Oci(error) => Ok(error),
            Self::Scratch(_) | Self::WrongLabel { .. } | Self::NoCatalog => Err(self),
        }
    }
}

/// What an image holds, and where.
enum Payload {
    /// This file is opm's `index.db`, or a snapshot.
    Database(PathBuf),
    /// This folder is a file-based catalog.
    Catalog(PathBuf),
    /// The image's root is a bundle folder.
    Bundle,
}

/// Copies out the catalog's own files. If the image is a bundle, `bundle_image` is the reference by
/// which a cluster could pull it.
pub fn unpack(
    store: &impl ImageStore,
    manifest: PlatformManifest,
    written: &str,
    bundle_image: Option<&str>,
    options: &Options,
) -> Result<LocalCopy, Error> {
    let digest = manifest.root_digest().to_owned();
    let image = Image::read(store, manifest)?;
    let labelled = Payload::from_labels(&image.labels);
    let likely_roots = match &labelled {
        Some(payload) => payload.roots(),
        None => Payload::usual().iter().flat_map(Payload::roots).collect(),
    };

    let scratch = Scratch::create(options)?;
    let stash = scratch.path().join("stash");
    let mut unpacker = Unpacker::new(store, &image, stash, options.cache_dir.as_deref(), written)?;
    let tree = unpacker.read_layers(&likely_roots)?;
    let payload = choose(labelled, &tree)?;
    let destination = scratch.path().join("image");
    let unreadable = unpacker.export(&tree, &payload.roots(), &destination)?;

    let (inside, content) = match payload {
        Payload::Database(file) => (file, Content::Database),
        Payload::Catalog(folder) => (folder, Content::Catalog),
        Payload::Bundle => {
            let image = bundle_image.map(str::to_owned);
            (PathBuf::new(), Content::Bundle { image })
        }
    };
    check_ignored(unreadable, &inside, &destination)?;
    // An empty `inside` must leave a slash at the end of neither the path nor the name.
    let path = destination.join(&inside).components().collect();
    let name = format!("{written}/{}", inside.display());
    let name = name.trim_end_matches('/');
    Ok(LocalCopy::in_scratch(scratch, path, name, content, digest))
}

/// Fails unless `.indexignore` excludes each path that could not be copied. `root` is the catalog's
/// folder in the image, which has been exported to `destination`.
fn check_ignored(unreadable: Vec<PathBuf>, root: &Path, destination: &Path) -> Result<(), Error> {
    if unreadable.is_empty() {
        return Ok(());
    }
    let rules = folder::ignore_rules(&destination.join(root), is_own_file);
    for path in unreadable {
        let name = path.strip_prefix(root).unwrap_or(&path);
        if !rules.excludes(&name.to_string_lossy()) {
            return Err(Error::Oci(ContentError::NotAFile { path }.into()));
        }
    }
    Ok(())
}

/// The labels decide what an image holds, as in opm. Without one, its files do.
fn choose(labelled: Option<Payload>, tree: &FileTree) -> Result<Payload, Error> {
    if let Some(payload) = labelled {
        payload.check(tree)?;
        return Ok(payload);
    }
    Payload::usual()
        .into_iter()
        .find(|payload| payload.check(tree).is_ok())
        .ok_or(Error::NoCatalog)
}

impl Payload {
    fn from_labels(labels: &BTreeMap<String, String>) -> Option<Self> {
        if let Some(file) = labels.get(DATABASE_LABEL) {
            Some(Self::Database(normalize(Path::new(file))))
        } else if let Some(folder) = labels.get(CONFIGS_LABEL) {
            Some(Self::Catalog(normalize(Path::new(folder))))
        } else if labels.contains_key(BUNDLE_LABEL) {
            Some(Self::Bundle)
        } else {
            None
        }
    }

    /// Lists what to look for in an image without labels, in order.
    fn usual() -> [Self; 3] {
        [
            Self::Database("database/index.db".into()),
            Self::Catalog("configs".into()),
            Self::Bundle,
        ]
    }

    /// Lists the paths to copy out of the image.
    fn roots(&self) -> Vec<PathBuf> {
        match self {
            Self::Database(path) | Self::Catalog(path) => vec![path.clone()],
            Self::Bundle => vec!["manifests".into(), "metadata".into()],
        }
    }

    /// Checks that the image has each root, as the right type of file.
    fn check(&self, tree: &FileTree) -> Result<(), Error> {
        for path in self.roots() {
            let (file_type, is_there) = match self {
                Self::Database(_) => ("file", tree.is_file(&path)),
                Self::Catalog(_) | Self::Bundle => ("folder", tree.is_folder(&path)),
            };
            if !is_there {
                return Err(Error::WrongLabel { file_type, path });
            }
        }
        Ok(())
    }
}
