//! A catalog folder, or the file of a template, that is locked for editing.

use std::collections::{BTreeSet, HashMap};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::error::Error;
use crate::source::{self, SourceSpec};
use crate::staging::{self, FileVersion};

/// A catalog folder, which need not exist, or a template, with the version that each file had when
/// it was opened.
pub(super) struct LockedCatalog {
    pub path: PathBuf,
    /// The lock is held to the end, so that of two edits at once the second sees what the first
    /// wrote. A folder that does not exist has none.
    lock: Option<File>,
    /// The path and version of each file. The key is the path as UTF-8, which is how a snapshot
    /// names a file.
    files: HashMap<PathBuf, (PathBuf, FileVersion)>,
}

impl LockedCatalog {
    /// Waits for any other edit of the folder, and removes what a killed one has left.
    pub fn folder(path: &Path) -> Result<Self, Error> {
        let mut folder = Self {
            path: path.to_owned(),
            lock: None,
            files: HashMap::new(),
        };
        if !path
            .try_exists()
            .map_err(|cause| Error::read(path, cause))?
        {
            return Ok(folder);
        }
        if !path.is_dir() {
            return Err(Error::NotAFolder(folder.path));
        }
        folder.lock = Some(staging::lock(path).map_err(|cause| Error::read(path, cause))?);

        let is_oci_layout = SourceSpec::parse(path).is_ok_and(|spec| spec.local_path().is_none());
        let files = match source::file_based_catalog_files(path) {
            Some(files) if !is_oci_layout => files,
            Some(_) | None => return Err(Error::NotFileBased(folder.path)),
        };
        remove_abandoned_temp_dirs(path, &files);
        for file in files {
            // The load reports a file that cannot be read.
            if let Ok(version) = FileVersion::of(&file) {
                folder.files.insert(as_utf8(&file), (file, version));
            }
        }
        Ok(folder)
    }

    /// Waits for any other edit of a template, and removes what a killed one has left.
    pub fn file(path: &Path) -> Result<Self, Error> {
        let cannot_read = |cause| Error::read(path, cause);
        let lock = staging::lock(path).map_err(cannot_read)?;
        let version = FileVersion::of(path).map_err(cannot_read)?;
        if let Some(folder) = resolve_links(path).map_err(cannot_read)?.parent() {
            staging::remove_abandoned(folder);
        }
        Ok(Self {
            path: path.to_owned(),
            lock: Some(lock),
            files: HashMap::from([(as_utf8(path), (path.to_owned(), version))]),
        })
    }

    /// Tells whether the folder existed when it was opened.
    pub fn exists(&self) -> bool {
        self.lock.is_some()
    }

    /// Returns the version that a file had when the folder was opened, and fails unless it has that
    /// version still. A file that was not there then counts as changed.
    pub fn unchanged_version(&self, file: &Path) -> Result<FileVersion, staging::Error> {
        let Some((path, version)) = self.files.get(&as_utf8(file)) else {
            return Err(staging::Error::Changed(file.to_owned()));
        };
        version.check(path)?;
        Ok(*version)
    }

    /// Makes and locks a folder that did not exist. It is left until now so that an edit that is
    /// refused leaves nothing behind, and so another edit may have come first.
    pub fn create_if_missing(&mut self) -> Result<(), Error> {
        if self.exists() {
            return Ok(());
        }
        let lock = fs::create_dir_all(&self.path).and_then(|()| staging::lock(&self.path));
        self.lock = Some(lock.map_err(|cause| Error::write(&self.path, cause))?);
        match source::file_based_catalog_files(&self.path) {
            Some(files) if files.is_empty() => Ok(()),
            Some(_) | None => Err(Error::FolderAppeared(self.path.clone())),
        }
    }
}

/// Returns where a path leads, although it need not exist yet. Writing there leaves a link a link,
/// and replaces the file that it leads to.
pub(super) fn resolve_links(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    let existing = path.ancestors().find(|path| path.exists()).unwrap_or(&path);
    let mut resolved = fs::canonicalize(existing)?;
    resolved.extend(path.components().skip(existing.components().count()));
    Ok(resolved)
}

fn as_utf8(path: &Path) -> PathBuf {
    path.to_string_lossy().into_owned().into()
}

/// Looks wherever an edit stages a file: beside it, or in the nearest folder above that existed.
fn remove_abandoned_temp_dirs(catalog: &Path, files: &[PathBuf]) {
    let mut folders = BTreeSet::from([catalog.to_owned(), catalog.join("..")]);
    for file in files {
        let above = file.ancestors().skip(1);
        let inside_catalog = above.take_while(|folder| folder.starts_with(catalog));
        folders.extend(inside_catalog.map(Path::to_owned));
        if file.is_symlink()
            && let Ok(target) = resolve_links(file)
            && let Some(folder) = target.parent()
        {
            folders.insert(folder.to_owned());
        }
    }
    for folder in &folders {
        staging::remove_abandoned(folder);
    }
}
