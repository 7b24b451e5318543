//! The finished changes to a catalog's files, and how they are put in place.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::error::Error;
use super::file_change::{FileChange, NewContents};
use super::folder::{LockedCatalog, resolve_links};
use crate::staging::{self, FileVersion, LockedTempDir};
use crate::{source, store};

/// The changes to the files of one package. It holds the catalog's lock.
pub struct ChangeSet {
    pub(super) catalog: LockedCatalog,
    /// The files with documents of the package. The changes were decided from what these held.
    pub(super) package_files: Vec<PathBuf>,
    pub(super) changes: Vec<FileChange>,
}

/// What a change set has written or, in a dry run, would.
#[derive(Debug)]
pub struct Committed {
    /// The files that are created or changed. There are none if the work was done already.
    pub files: Vec<PathBuf>,
    /// Those of them that have no bytes left. They stay, since opshelf may not have written them.
    pub emptied: Vec<PathBuf>,
    /// The unified diff of a dry run.
    pub patch: Option<String>,
}

/// The new contents of a file, written aside.
struct StagedFile {
    temp_dir: LockedTempDir,
    target: PathBuf,
    /// The version of the file that it replaces, if there is one.
    replaces: Option<FileVersion>,
}

impl ChangeSet {
    /// Writes the changes or, in a dry run, makes a patch of them. For `schema_order`, see
    /// [`Self::write`].
    pub fn commit(self, schema_order: &[&str], dry_run: bool) -> Result<Committed, Error> {
        let path = |change: &FileChange| change.path.clone();
        let emptied = self.changes.iter().filter(|change| change.empties_file());
        let mut committed = Committed {
            files: self.changes.iter().map(path).collect(),
            emptied: emptied.map(path).collect(),
            patch: None,
        };
        if dry_run {
            committed.patch = Some(self.to_patch()?);
        } else {
            self.write(schema_order)?;
        }
        Ok(committed)
    }

    /// Returns the changes as a unified diff, which `patch -p0` applies.
    fn to_patch(&self) -> Result<String, Error> {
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
    fn write(mut self, schema_order: &[&str]) -> Result<(), Error> {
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
        self.catalog.create_if_missing()?;
        self.check_unchanged()?;

        for (done, staged) in staged_files.iter().enumerate() {
            if let Err(cause) = staged.rename_into_place() {
                let folder = self.catalog.path;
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
            self.catalog
                .unchanged_version(file)
                .map_err(|cause| Error::write(&self.catalog.path, cause))?;
        }
        Ok(())
    }

    fn check_not_ignored(&self, file: &Path) -> Result<(), Error> {
        let name = file.strip_prefix(&self.catalog.path).unwrap_or(file);
        let is_in_folder = file != self.catalog.path;
        if is_in_folder
            && source::is_ignored(
                &self.catalog.path,
                &name.to_string_lossy(),
                store::is_own_file,
            )
        {
            return Err(Error::Ignored(file.to_owned()));
        }
        Ok(())
    }

    fn stage(&self, change: &FileChange) -> Result<StagedFile, staging::Error> {
        let replaces = match change.contents {
            NewContents::Whole(_) => None,
            NewContents::Spliced(_) | NewContents::Empty => {
                Some(self.catalog.unchanged_version(&change.path)?)
            }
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
