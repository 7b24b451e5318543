//! A catalog that is being written aside, with a folder for each package.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::contents::CATALOG_FILE_NAMES;
use super::error::Error;
use crate::format::write::Syntax;
use crate::staging::{IGNORE_FILE, LockedTempDir};
use crate::{source, store};

/// A catalog in a temporary folder. Dropping it removes it.
pub struct StagedCatalog {
    /// The folder that it is meant for.
    destination: PathBuf,
    temp_dir: LockedTempDir,
    /// The files that have been written, relative to [`Self::path`].
    files: BTreeSet<PathBuf>,
}

impl StagedCatalog {
    /// Starts an empty catalog on the file system of the folder that it is meant for.
    pub(super) fn new(destination: &Path) -> io::Result<Self> {
        let temp_dir = LockedTempDir::near(&std::path::absolute(destination)?)?;
        fs::create_dir(temp_dir.work_path())?;
        Ok(Self {
            destination: destination.to_owned(),
            temp_dir,
            files: BTreeSet::new(),
        })
    }

    /// Returns the folder that holds the catalog for now.
    pub fn path(&self) -> PathBuf {
        self.temp_dir.work_path()
    }

    /// Lists the files that have been written, relative to [`Self::path`].
    pub fn files(&self) -> &BTreeSet<PathBuf> {
        &self.files
    }

    /// Adds a document's text to `PACKAGE/catalog.json` or `.yaml`. A document of no package goes
    /// in a file of that name at the top.
    pub fn append(
        &mut self,
        package: Option<&str>,
        syntax: Syntax,
        text: &[u8],
    ) -> Result<(), Error> {
        let mut file = PathBuf::new();
        if let Some(package) = package {
            if !can_name_a_folder(package) {
                return Err(Error::PackageName(package.to_owned()));
            }
            file.push(package);
        }
        file.push(format!("catalog.{}", syntax.extension()));
        append_to_file(&self.path().join(&file), text)
            .map_err(|cause| Error::write(&self.destination, cause))?;
        self.files.insert(file);
        Ok(())
    }

    /// Fails if the destination's `.indexignore`, which stays, would hide one of the files.
    pub(super) fn check_not_ignored(&self) -> Result<(), Error> {
        let rules = self.destination.join(IGNORE_FILE);
        if !rules.is_file() {
            return Ok(());
        }
        // With a copy of the rules, one listing of the staged catalog answers for every file.
        let root = self.path();
        fs::copy(&rules, root.join(IGNORE_FILE))
            .map_err(|cause| Error::write(&self.destination, cause))?;
        let visible = source::file_based_catalog_files(&root).unwrap_or_default();
        let visible = BTreeSet::from_iter(visible);
        match self
            .files
            .iter()
            .find(|file| !visible.contains(&root.join(file)))
        {
            Some(hidden) => Err(Error::Ignored(self.destination.join(hidden))),
            None => Ok(()),
        }
    }
}

/// Tells whether a folder of this name would be inside the catalog, and be read as a part of it.
/// A hidden name may be the user's, as `.git` is, or have a meaning to a load.
fn can_name_a_folder(package: &str) -> bool {
    !package.contains(['/', '\0'])
        && !package.starts_with('.')
        && !CATALOG_FILE_NAMES.contains(&package)
        && !store::is_own_file(package)
}

fn append_to_file(path: &Path, text: &[u8]) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    let mut file = File::options().create(true).append(true).open(path)?;
    file.write_all(text)
}
