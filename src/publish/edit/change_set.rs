//! The finished changes to a catalog folder's files, and how they are put in place.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::error::Error;
use super::file_change::{FileChange, NewContents};
use super::folder::{CatalogFolder, resolve_links};
use crate::staging::{self, FileVersion, LockedTempDir};
use crate::{source, store};

/// The changes to the files of one package. It holds the folder's lock.
pub struct ChangeSet {
    pub(super) folder: CatalogFolder,
    /// The files with documents of the package. The changes were decided from what these held.
    pub(super) package_files: Vec<PathBuf>,
    pub(super) changes: Vec<FileChange>,
}

/// The new contents of a file, written aside.
struct StagedFile {
    temp_dir: LockedTempDir,
    target: PathBuf,
    /// The version of the file that it replaces, if there is one.
    replaces: Option<FileVersion>,
}

impl ChangeSet {
    /// Returns the files that are created or changed.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.changes
            .iter()
            .map(|change| change.path.clone())
            .collect()
    }

    /// Returns the changes as a unified diff, which `patch -p0` applies.
    pub fn to_patch(&self) -> Result<String, Error> {
        let mut patch = String::new();
        for change in &self.changes {
            let diff = change.to_patch();
            patch += &diff.map_err(|cause| Error::read(&change.path, cause))?;
        }
        self.check_unchanged()?;
        Ok(patch)
    }

    /// Writes every file aside, and then renames them into place one by one.
    ///
    /// The files go in the order in which `schema_order` first names a schema of their changes. A
    /// failure or a kill can leave any number of them done. They are not put back, since that could
    /// undo what another program has saved since.
    pub fn write(mut self, schema_order: &[&str]) -> Result<(), Error> {
        self.changes.sort_by_key(|change| {
            let is_changed = |schema: &&str| change.schemas.contains(*schema);
            schema_order.iter().position(is_changed)
        });
        let mut staged_files = Vec::new();
        for change in &self.changes {
            self.check_not_ignored(&change.path)?;
            let staged = self.stage(change);
            staged_files.push(staged.map_err(|cause| Error::write(&change.path, cause))?);
        }
        self.folder.create_if_missing()?;
        self.check_unchanged()?;

        for (done, staged) in staged_files.iter().enumerate() {
            if let Err(cause) = staged.rename_into_place() {
                let folder = self.folder.path;
                return Err(match done {
                    0 => Error::write(&folder, cause),
                    _ => Error::Incomplete { folder, cause },
                });
            }
        }
        Ok(())
    }

    fn check_unchanged(&self) -> Result<(), Error> {
        for file in &self.package_files {
            self.folder
                .unchanged_version(file)
                .map_err(|cause| Error::write(&self.folder.path, cause))?;
        }
        Ok(())
    }

    fn check_not_ignored(&self, file: &Path) -> Result<(), Error> {
        let name = file.strip_prefix(&self.folder.path).unwrap_or(file);
        if source::is_ignored(
            &self.folder.path,
            &name.to_string_lossy(),
            store::is_own_file,
        ) {
            return Err(Error::Ignored(file.to_owned()));
        }
        Ok(())
    }

    fn stage(&self, change: &FileChange) -> Result<StagedFile, staging::Error> {
        let replaces = match change.contents {
            NewContents::Whole(_) => None,
            NewContents::Spliced(_) => Some(self.folder.unchanged_version(&change.path)?),
        };
        let target = resolve_links(&change.path)?;
        let staged = StagedFile {
            temp_dir: LockedTempDir::near(&target)?,
            target,
            replaces,
        };
        staged.fill(change)?;
        Ok(staged)
    }
}

impl StagedFile {
    fn fill(&self, change: &FileChange) -> io::Result<()> {
        let mut file = File::create_new(self.temp_dir.work_path())?;
        if self.replaces.is_some() {
            staging::copy_owner_and_mode(&self.target, &file)?;
        }
        change.write_to(&mut file)?;
        file.sync_all()
    }

    fn rename_into_place(&self) -> Result<(), staging::Error> {
        let staged = self.temp_dir.work_path();
        match self.replaces {
            Some(version) => staging::replace(&staged, &self.target, version),
            None => staging::create(&staged, &self.target),
        }
    }
}
