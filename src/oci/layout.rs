//! Images in an OCI layout: the folder that `skopeo copy`, `oras` and `buildah push` write.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::error::{Error, LayoutError};
use super::limits::{self, MAX_JSON_BYTES};
use super::manifest::{self, Descriptor, Manifest};
use super::store::{ImageStore, RootManifest};
use crate::format::utf8;

pub const INDEX_FILE: &str = "index.json";
pub const MARKER_FILE: &str = "oci-layout";

/// One image in an OCI layout.
#[derive(Clone, Debug)]
pub struct OciLayout {
    folder: PathBuf,
    /// A tag or a digest picks one of several images.
    name: Option<String>,
}

impl OciLayout {
    pub fn new(folder: &Path, name: Option<&str>) -> Self {
        Self {
            folder: folder.to_owned(),
            name: name.map(str::to_owned),
        }
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Returns the tag or digest that picks the image, if one was given.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    pub fn exists_at(folder: &Path) -> bool {
        folder.join(MARKER_FILE).is_file() && folder.join(INDEX_FILE).is_file()
    }

    fn open(&self, name: &str) -> Result<File, LayoutError> {
        let path = self.folder.join(name);
        open_regular_file(&path).map_err(|cause| LayoutError::Open { path, cause })
    }

    /// Reads the text of `index.json`.
    pub(super) fn index_json(&self) -> Result<Vec<u8>, Error> {
        let mut json = Vec::new();
        utf8(self.open(INDEX_FILE)?)
            .take(MAX_JSON_BYTES + 1)
            .read_to_end(&mut json)
            .map_err(LayoutError::ReadIndex)?;
        if json.len() as u64 > MAX_JSON_BYTES {
            return Err(limits::Error::LayoutIndex.into());
        }
        Ok(json)
    }

    /// Reads the list of the layout's images.
    fn images(&self) -> Result<Vec<Descriptor>, Error> {
        let index: Manifest = manifest::parse(INDEX_FILE, &self.index_json()?)?;
        Ok(index.manifests.unwrap_or_default())
    }

    /// Picks the named image. Without a name, all entries must stand for the same image.
    fn choose<'a>(&self, images: &'a [Descriptor]) -> Result<&'a Descriptor, Error> {
        if let Some(name) = &self.name {
            return Ok(find_named(images, name)?);
        }
        let first = images.first().ok_or(LayoutError::Empty)?;
        if images.iter().all(|image| image.digest == first.digest) {
            return Ok(first);
        }
        let is_multi_platform = images
            .iter()
            .all(|image| image.platform.is_some() && image.name() == first.name());
        if is_multi_platform {
            return Ok(manifest::for_this_platform(images)?);
        }
        Err(Error::Layout(LayoutError::SeveralImages {
            folder: self.folder.clone(),
            images: names(images),
        }))
    }
}

impl ImageStore for OciLayout {
    fn root_manifest(&self) -> Result<RootManifest, Error> {
        let images = self.images()?;
        let image = self.choose(&images)?;
        Ok(RootManifest {
            json: self.manifest(image)?,
            digest: image.digest.clone(),
        })
    }

    fn manifest(&self, descriptor: &Descriptor) -> Result<Vec<u8>, Error> {
        self.json_blob(descriptor)
    }

    fn open_blob(&self, descriptor: &Descriptor) -> Result<impl Read, Error> {
        Ok(self.open(&blob_name(&descriptor.digest))?)
    }

    fn with_retries<T>(&self, mut attempt: impl FnMut() -> Result<T, Error>) -> Result<T, Error> {
        attempt()
    }
}

/// Returns the path of a blob below the folder of a layout.
pub fn blob_name(digest: &str) -> String {
    format!("blobs/{}", digest.replace(':', "/"))
}

/// Checks the file's type first, because opening a pipe would block.
fn open_regular_file(path: &Path) -> io::Result<File> {
    if !path.metadata()?.is_file() {
        return Err(io::Error::other("it is not a file"));
    }
    File::open(path)
}

fn find_named<'a>(images: &'a [Descriptor], name: &str) -> Result<&'a Descriptor, LayoutError> {
    images
        .iter()
        .find(|image| image.name() == Some(name) || image.digest == name)
        .ok_or_else(|| LayoutError::NoSuchImage {
            name: name.to_owned(),
            images: names(images),
        })
}

fn names(images: &[Descriptor]) -> Vec<String> {
    images
        .iter()
        .map(|image| image.name().unwrap_or(&image.digest).to_owned())
        .collect()
}
