//! Adds an image to an OCI layout. No blob is ever replaced or removed, and `index.json` changes
//! last, in one step, so the layout's other images come to no harm.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::blob::VerifyingReader;
use super::build::INDEX_MEDIA_TYPE;
use super::error::{Error, LayoutError};
use super::layout::{INDEX_FILE, MARKER_FILE, OciLayout, blob_name};
use super::manifest::{self, Descriptor, NAME_ANNOTATION};
use super::push::ImageWriter;
use super::store::ImageStore;
use crate::staging::{self, FileVersion, LockedTempDir};

const MARKER: &str = r#"{"imageLayoutVersion":"1.0.0"}"#;

/// Writes one image under one name. Another writer of the same folder waits until this is dropped.
pub struct LayoutWriter {
    layout: OciLayout,
    name: String,
    _lock: File,
}

/// The content of `index.json`, with every key that another tool has written.
#[derive(Deserialize, Serialize)]
struct Index {
    manifests: Option<Vec<Value>>,
    #[serde(flatten)]
    other: BTreeMap<String, Value>,
}

impl LayoutWriter {
    /// Opens a layout, or starts one in a folder that is absent or empty.
    pub fn open(folder: &Path, name: &str) -> Result<Self, Error> {
        let lock = fs::create_dir_all(folder).and_then(|()| staging::lock(folder));
        let writer = Self {
            layout: OciLayout::new(folder, None),
            name: name.to_owned(),
            _lock: lock.map_err(|cause| write_error(folder, cause.into()))?,
        };
        // The marker comes first, so that a push that was killed can be run again.
        if !writer.path(MARKER_FILE).is_file() {
            if !is_empty(folder).map_err(|cause| write_error(folder, cause.into()))? {
                return Err(LayoutError::Foreign(folder.to_owned()).into());
            }
            writer.write(&writer.path(MARKER_FILE), MARKER.as_bytes(), None)?;
        }
        Ok(writer)
    }

    fn path(&self, name: &str) -> PathBuf {
        self.layout.folder().join(name)
    }

    /// Returns the index and its version, or else a new index.
    fn read_index(&self) -> Result<(Index, Option<FileVersion>), Error> {
        let Ok(version) = FileVersion::of(&self.path(INDEX_FILE)) else {
            let other = [
                ("schemaVersion", json!(2)),
                ("mediaType", json!(INDEX_MEDIA_TYPE)),
            ];
            let other = other.map(|(key, value)| (key.to_owned(), value)).into();
            return Ok((
                Index {
                    manifests: None,
                    other,
                },
                None,
            ));
        };
        let index = manifest::parse(INDEX_FILE, &self.layout.index_json()?)?;
        Ok((index, Some(version)))
    }

    /// Writes a file whole or not at all: a new one, or one in place of the version that was read.
    fn write(
        &self,
        path: &Path,
        mut content: impl Read,
        read: Option<FileVersion>,
    ) -> Result<(), Error> {
        let mut stage_and_rename = || -> Result<(), staging::Error> {
            let temp_dir = LockedTempDir::new(self.layout.folder())?;
            let staged = temp_dir.work_path();
            let mut file = File::create_new(&staged)?;
            io::copy(&mut content, &mut file)?;
            file.sync_all()?;
            let Some(version) = read else {
                return staging::create(&staged, path);
            };
            staging::copy_owner_and_mode(path, &file)?;
            staging::replace(&staged, &path.canonicalize()?, version)
        };
        stage_and_rename().map_err(|cause| write_error(path, cause))
    }
}

impl ImageWriter for LayoutWriter {
    fn put_blob(&self, blob: &Descriptor, file: &Path) -> Result<bool, Error> {
        let path = self.path(&blob_name(&blob.digest));
        let Ok(metadata) = path.metadata() else {
            self.write(&path, File::open(file).map_err(Error::Write)?, None)?;
            return Ok(true);
        };
        let present = VerifyingReader::new(self.layout.open_blob(blob)?, blob);
        if metadata.len() != blob.size || present.verify().is_err() {
            return Err(LayoutError::DamagedBlob(path).into());
        }
        Ok(false)
    }

    fn put_manifest(&self, manifest: &Descriptor, file: &Path) -> Result<(), Error> {
        self.put_blob(manifest, file).map(drop)
    }

    fn put_root(&self, root: &Descriptor, file: &Path) -> Result<(), Error> {
        self.put_blob(root, file)?;
        let (mut index, version) = self.read_index()?;
        let mut entry = json!(root);
        entry["annotations"] = json!({NAME_ANNOTATION: self.name});
        let entries = index.manifests.get_or_insert_default();
        entries.retain(|entry| entry["annotations"][NAME_ANNOTATION] != *self.name);
        entries.push(entry);
        self.write(
            &self.path(INDEX_FILE),
            json!(index).to_string().as_bytes(),
            version,
        )
    }
}

/// Tells whether a folder holds nothing but what a killed opshelf may have left.
fn is_empty(folder: &Path) -> io::Result<bool> {
    staging::remove_abandoned(folder);
    Ok(fs::read_dir(folder)?.next().is_none())
}

fn write_error(path: &Path, cause: staging::Error) -> Error {
    let path = path.to_owned();
    LayoutError::Write { path, cause }.into()
}
