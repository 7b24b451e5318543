//! Lists a destination, and tells an earlier result in it from everything else.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::{self, DirEntry};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use crate::staging::{self, FileVersion};

/// The names that a package's file can have. A file of such a name at the top holds the documents
/// that belong to no package.
pub(super) const CATALOG_FILE_NAMES: [&str; 2] = ["catalog.json", "catalog.yaml"];

/// An empty folder of this name is there while files are being renamed into the destination. Found
/// later, it says that the result is partial. Being empty, it means nothing to a load, opm or git.
pub(super) const INCOMPLETE_MARKER: &str = ".opshelf-incomplete";

/// What a destination holds, temporary folders aside. The paths are relative to it.
#[derive(Default)]
pub(super) struct Contents {
    /// The files that are named and placed as in a result.
    pub catalog_files: BTreeMap<PathBuf, FileVersion>,
    /// The folders that hold nothing but such files.
    pub package_folders: BTreeSet<PathBuf>,
    /// The first entry that no result has. The listing stops there.
    pub foreign: Option<PathBuf>,
    /// Whether there is a hidden name, such as `.git`.
    pub has_hidden: bool,
    pub is_incomplete: bool,
}

impl Contents {
    /// Lists a folder. One that does not exist is empty.
    pub fn list(folder: &Path) -> io::Result<Self> {
        let mut contents = Self::default();
        let entries = match fs::read_dir(folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(contents),
            entries => entries?,
        };
        for entry in entries {
            let entry = entry?;
            let name = entry.file_name();
            if name == INCOMPLETE_MARKER {
                contents.is_incomplete = true;
            } else if name.as_encoded_bytes().starts_with(b".") {
                contents.has_hidden |= !staging::is_temp_dir_name(&name.to_string_lossy());
            } else if !contents.add(&entry)? {
                contents.foreign = Some(name.into());
                break;
            }
        }
        Ok(contents)
    }

    /// Tells whether it has neither files nor folders of a result.
    pub fn has_no_result(&self) -> bool {
        self.catalog_files.is_empty() && self.package_folders.is_empty()
    }

    /// Records an entry at the top. Returns false if no result has such an entry.
    fn add(&mut self, entry: &DirEntry) -> io::Result<bool> {
        if !entry.file_type()?.is_dir() {
            return self.add_catalog_file(Path::new(""), entry);
        }
        let package = PathBuf::from(entry.file_name());
        let Ok(files) = fs::read_dir(entry.path()) else {
            return Ok(false);
        };
        for file in files {
            if !self.add_catalog_file(&package, &file?)? {
                return Ok(false);
            }
        }
        self.package_folders.insert(package);
        Ok(true)
    }

    fn add_catalog_file(&mut self, parent: &Path, entry: &DirEntry) -> io::Result<bool> {
        let name = entry.file_name();
        let has_catalog_name = CATALOG_FILE_NAMES.iter().any(|known| name == *known);
        if !has_catalog_name || !entry.file_type()?.is_file() {
            return Ok(false);
        }
        let version = FileVersion::of(&entry.path())?;
        self.catalog_files.insert(parent.join(name), version);
        Ok(true)
    }
}
