//! Keeps the blobs of an image on disk, under their digests, until it is pushed.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::oci::blob::{VerifyingReader, sha256_digest};
use crate::oci::error::Error;
use crate::oci::layout::{OciLayout, blob_name};
use crate::oci::manifest::Descriptor;
use crate::oci::store::ImageStore;

/// A folder that holds blobs as an OCI layout does. The caller removes it.
pub struct BlobFolder {
    folder: PathBuf,
}

impl BlobFolder {
    /// Creates the folder, and those above it.
    pub fn create(folder: &Path) -> Result<Self, Error> {
        fs::create_dir_all(folder).map_err(Error::Write)?;
        let folder = folder.to_owned();
        Ok(Self { folder })
    }

    /// Returns the file of a blob that has been added.
    pub(in crate::oci) fn path(&self, descriptor: &Descriptor) -> PathBuf {
        self.folder.join(blob_name(&descriptor.digest))
    }

    /// Returns a store that reads the blobs back.
    pub(super) fn as_store(&self) -> OciLayout {
        OciLayout::new(&self.folder, None)
    }

    /// Returns the folder in which to make temporary files.
    pub(super) fn root(&self) -> &Path {
        &self.folder
    }

    /// Adds a manifest, an index or a configuration.
    pub(super) fn add_json(
        &self,
        media_type: &str,
        json: &impl serde::Serialize,
    ) -> io::Result<Descriptor> {
        let json = serde_json::to_vec(json)?;
        let mut file = NamedTempFile::new_in(&self.folder)?;
        file.write_all(&json)?;
        self.add_file(file, media_type, &sha256_digest(&json))
    }

    /// Adds a finished file, whose digest the caller has worked out.
    pub(super) fn add_file(
        &self,
        file: NamedTempFile,
        media_type: &str,
        digest: &str,
    ) -> io::Result<Descriptor> {
        let mut descriptor = Descriptor::new(digest, file.as_file().metadata()?.len());
        descriptor.media_type = Some(media_type.to_owned());
        let path = self.path(&descriptor);
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        file.persist(path)?;
        Ok(descriptor)
    }

    /// Downloads and verifies a blob, and gives it another media type.
    pub(super) fn copy_from(
        &self,
        store: &impl ImageStore,
        blob: &Descriptor,
        media_type: &str,
    ) -> Result<Descriptor, Error> {
        let file = store.with_retries(|| {
            let mut file = NamedTempFile::new_in(&self.folder).map_err(Error::Write)?;
            let mut download = VerifyingReader::new(store.open_blob(blob)?, blob);
            let copied = io::copy(&mut download, &mut file);
            // `verify` reports a failed read, so an error that is left is that of a write.
            download.verify()?;
            copied.map_err(Error::Write)?;
            Ok(file)
        })?;
        self.add_file(file, media_type, &blob.digest)
            .map_err(Error::Write)
    }
}
