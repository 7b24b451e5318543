//! Writes a Kubernetes manifest in place of nothing but an earlier one that nobody has edited.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{self, PathBuf};

use xxhash_rust::xxh3::xxh3_64;

use crate::staging::{self, FileVersion, LockedTempDir};

/// No API server takes a manifest of this size.
const MAX_BYTES: u64 = 16 << 20;

/// A manifest could not be written. Its file is as it was.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "will not replace {}, which opshelf did not write or which was edited: remove it, or name \
         another folder",
        .0.display()
    )]
    ForeignFile(PathBuf),
    #[error("cannot write {}: {cause}", .path.display())]
    Write {
        path: PathBuf,
        cause: staging::Error,
    },
}

/// A path that was free, or held a file of opshelf's own, when it was checked.
pub struct ManifestFile {
    path: PathBuf,
    earlier: Option<FileVersion>,
}

impl ManifestFile {
    /// Fails if writing to the path would lose something of the user's.
    pub fn check(path: PathBuf) -> Result<Self, Error> {
        let mut file = Self {
            path,
            earlier: None,
        };
        match file.own_version() {
            Ok(Some(version)) => file.earlier = Some(version),
            Ok(None) => return Err(Error::ForeignFile(file.path)),
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            Err(cause) => return Err(file.write_error(cause.into())),
        }
        Ok(file)
    }

    /// Writes the file whole, with a first line by which it is known again.
    pub fn write(&self, yaml: &str) -> Result<(), Error> {
        self.stage_and_rename(yaml)
            .map_err(|cause| self.write_error(cause))
    }

    /// Removes the earlier manifest, if there is one.
    pub fn remove(&self) -> Result<(), Error> {
        let Some(earlier) = self.earlier else {
            return Ok(());
        };
        staging::remove(&self.path, earlier).map_err(|cause| self.write_error(cause))
    }

    /// Returns the version of the file, if it is as opshelf wrote it.
    fn own_version(&self) -> io::Result<Option<FileVersion>> {
        if !fs::symlink_metadata(&self.path)?.is_file() {
            return Ok(None);
        }
        let version = FileVersion::of(&self.path)?;
        let mut bytes = Vec::new();
        File::open(&self.path)?
            .take(MAX_BYTES)
            .read_to_end(&mut bytes)?;
        // Git may have changed the line ends, which is no edit.
        let text = String::from_utf8_lossy(&bytes).replace("\r\n", "\n");
        let is_own = text
            .split_once('\n')
            .is_some_and(|(first, yaml)| first == first_line(yaml));
        Ok(is_own.then_some(version))
    }

    fn stage_and_rename(&self, yaml: &str) -> Result<(), staging::Error> {
        let temp_dir = LockedTempDir::near(&path::absolute(&self.path)?)?;
        let staged = temp_dir.work_path();
        let mut file = File::create_new(&staged)?;
        write!(file, "{}\n{yaml}", first_line(yaml))?;
        file.sync_all()?;
        let Some(earlier) = self.earlier else {
            return staging::create(&staged, &self.path);
        };
        staging::copy_owner_and_mode(&self.path, &file)?;
        staging::replace(&staged, &self.path, earlier)
    }

    fn write_error(&self, cause: staging::Error) -> Error {
        let path = self.path.clone();
        Error::Write { path, cause }
    }
}

fn first_line(yaml: &str) -> String {
    let checksum = xxh3_64(yaml.as_bytes());
    format!(
        "# Written by opshelf, which replaces it unless it is edited (checksum {checksum:016x})."
    )
}
