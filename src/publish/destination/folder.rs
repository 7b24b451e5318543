//! Decides whether a folder may take a catalog, and puts a staged catalog in it.
//!
//! A folder that does not exist appears whole, by one rename. One that exists may be a mount point
//! or a shell's working folder, so it is kept and changed file by file.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::contents::{Contents, INCOMPLETE_MARKER};
use super::error::Error;
use super::rendered;
use super::staged::StagedCatalog;
use crate::publish::target;
use crate::source::SourceSpec;
use crate::staging;

/// What to do if the destination holds an earlier result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExistingCatalog {
    Refuse,
    /// The earlier result goes. Hidden names, such as `.git`, stay where they are.
    Replace,
}

/// A folder, which need not exist, that has been found fit to take a catalog.
pub struct Destination {
    folder: PathBuf,
    existing_catalog: ExistingCatalog,
    /// What it held when it was checked. Nothing else is ever replaced or removed.
    found: Contents,
}

impl Destination {
    /// Checks a folder before any work is done for it, and removes the temporary folders that a
    /// killed attempt has left.
    pub fn check(folder: &Path, existing_catalog: ExistingCatalog) -> Result<Self, Error> {
        target::check_is_local(folder)?;
        staging::remove_abandoned(folder);
        staging::remove_abandoned(&folder.join(".."));
        Ok(Self {
            folder: folder.to_owned(),
            existing_catalog,
            found: list_if_fit(folder, existing_catalog)?,
        })
    }

    /// Fails if a file that would be replaced or removed is one that a local source is read from.
    pub fn check_apart_from(&self, sources: &[SourceSpec]) -> Result<(), Error> {
        let files = self.found.catalog_files.keys();
        match target::first_source_file(files.map(|file| self.folder.join(file)), sources) {
            Some(path) => {
                let folder = self.folder.clone();
                Err(Error::SourceFile { folder, path })
            }
            None => Ok(()),
        }
    }

    /// Fails if a file that would be replaced or removed is not, byte for byte, as a result has it.
    pub fn check_holds_only_results(&self) -> Result<(), Error> {
        for file in self.found.catalog_files.keys() {
            let is_result = rendered::is_as_rendered(&self.folder, file);
            if !is_result.map_err(|cause| self.write_error(cause))? {
                return Err(Error::ForeignFile {
                    folder: self.folder.clone(),
                    path: self.folder.join(file),
                });
            }
        }
        Ok(())
    }

    /// Starts the catalog that is to be written.
    pub fn stage(&self) -> Result<StagedCatalog, Error> {
        StagedCatalog::new(&self.folder).map_err(|cause| self.write_error(cause))
    }

    /// Puts the catalog in place. If this is interrupted, the same command completes it.
    pub fn commit(self, staged: &StagedCatalog) -> Result<(), Error> {
        let _lock = match staging::lock(&self.folder) {
            Ok(lock) => lock,
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return self
                    .create_from(staged)
                    .map_err(|cause| self.write_error(cause));
            }
            Err(cause) => return Err(self.write_error(cause)),
        };
        self.check_unchanged()?;
        if self.existing_catalog == ExistingCatalog::Refuse && !self.holds_only_part_of(staged) {
            return Err(Error::NotEmpty(self.folder));
        }
        staged.check_not_ignored()?;
        self.prepare_replacements(staged)
            .map_err(|cause| self.write_error(cause))?;

        let marker = self.folder.join(INCOMPLETE_MARKER);
        fs::create_dir_all(&marker).map_err(|cause| self.write_error(cause))?;
        if let Err(cause) = self.change_files(staged) {
            let folder = self.folder;
            return Err(Error::Incomplete { folder, cause });
        }
        fs::remove_dir(&marker).map_err(|cause| self.write_error(cause))
    }

    fn create_from(&self, staged: &StagedCatalog) -> Result<(), staging::Error> {
        staging::create(&staged.path(), &std::path::absolute(&self.folder)?)
    }

    /// Fails if the folder has changed while the catalog was being made.
    fn check_unchanged(&self) -> Result<(), Error> {
        let current = list_if_fit(&self.folder, self.existing_catalog)?;
        let before = &self.found.catalog_files;
        let after = &current.catalog_files;
        let mut files = before.keys().chain(after.keys());
        match files.find(|file| before.get(*file) != after.get(*file)) {
            Some(file) => Err(self.write_error(staging::Error::Changed(self.folder.join(file)))),
            None => Ok(()),
        }
    }

    /// Tells whether all that the folder holds is also in the new catalog, byte for byte, as it is
    /// after an interrupted run of the same command. Completing it then loses nothing.
    fn holds_only_part_of(&self, staged: &StagedCatalog) -> bool {
        let root = staged.path();
        let mut folders = self.found.package_folders.iter();
        let mut files = self.found.catalog_files.keys();
        folders.all(|folder| root.join(folder).is_dir())
            && files.all(|file| have_same_bytes(&self.folder.join(file), &root.join(file)))
    }

    /// Gives each file that replaces another that one's owner and mode, and flushes it, so that a
    /// power cut cannot leave an empty file where a whole one was.
    fn prepare_replacements(&self, staged: &StagedCatalog) -> io::Result<()> {
        for file in staged.files() {
            if self.found.catalog_files.contains_key(file) {
                let replacement = File::open(staged.path().join(file))?;
                staging::copy_owner_and_mode(&self.folder.join(file), &replacement)?;
                replacement.sync_all()?;
            }
        }
        Ok(())
    }

    /// Renames the new files into place, and only then removes the old ones that are left over.
    fn change_files(&self, staged: &StagedCatalog) -> Result<(), staging::Error> {
        let root = staged.path();
        for file in staged.files() {
            let new = root.join(file);
            let target = self.folder.join(file);
            match self.found.catalog_files.get(file) {
                Some(&version) => staging::replace(&new, &target, version)?,
                None => staging::create(&new, &target)?,
            }
        }
        for (file, &version) in &self.found.catalog_files {
            if !staged.files().contains(file) {
                staging::remove(&self.folder.join(file), version)?;
            }
        }
        for package in &self.found.package_folders {
            // A folder that was empty before is the user's, unless an interrupted run has left it.
            let mut old_files = self.found.catalog_files.keys();
            let is_ours =
                self.found.is_incomplete || old_files.any(|file| file.starts_with(package));
            if is_ours && !root.join(package).is_dir() {
                remove_if_empty(&self.folder.join(package))?;
            }
        }
        Ok(())
    }

    fn write_error(&self, cause: impl Into<staging::Error>) -> Error {
        Error::write(&self.folder, cause)
    }
}

/// Lists a folder, and fails if it holds what must not be written over.
fn list_if_fit(folder: &Path, existing_catalog: ExistingCatalog) -> Result<Contents, Error> {
    let contents = Contents::list(folder).map_err(|cause| Error::List {
        folder: folder.to_owned(),
        cause,
    })?;
    match existing_catalog {
        ExistingCatalog::Refuse => {
            let has_whole_result = !contents.has_no_result() && !contents.is_incomplete;
            if has_whole_result || contents.has_hidden || contents.foreign.is_some() {
                return Err(Error::NotEmpty(folder.to_owned()));
            }
        }
        ExistingCatalog::Replace => {
            if let Some(name) = &contents.foreign {
                return Err(Error::ForeignFile {
                    folder: folder.to_owned(),
                    path: folder.join(name),
                });
            }
        }
    }
    Ok(contents)
}

fn have_same_bytes(one: &Path, other: &Path) -> bool {
    matches!((fs::read(one), fs::read(other)), (Ok(one), Ok(other)) if one == other)
}

/// Removes a folder, unless another program has saved something in it.
fn remove_if_empty(folder: &Path) -> io::Result<()> {
    match fs::remove_dir(folder) {
        Err(error) if error.kind() == ErrorKind::DirectoryNotEmpty => Ok(()),
        outcome => outcome,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::write::Syntax;

    fn save(path: &Path, text: &str) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Writes a catalog of the packages `a` and `b`, whose files hold "new".
    fn write(destination: Destination) -> Result<(), Error> {
        let mut staged = destination.stage()?;
        staged.append(Some("a"), Syntax::Json, b"new")?;
        staged.append(Some("b"), Syntax::Json, b"new")?;
        destination.commit(&staged)
    }

    #[test]
    fn what_another_program_saves_after_the_check_is_kept() {
        for name in [
            "a/catalog.json",
            "b/catalog.json",
            "old/catalog.json",
            "old/notes",
        ] {
            let folder = tempfile::tempdir().unwrap();
            save(&folder.path().join("a/catalog.json"), "old");
            save(&folder.path().join("old/catalog.json"), "old");
            let destination = Destination::check(folder.path(), ExistingCatalog::Replace).unwrap();

            let theirs = folder.path().join(name);
            save(&theirs, "theirs");
            assert!(write(destination).is_err(), "{name}");
            assert_eq!(fs::read_to_string(theirs).unwrap(), "theirs");
        }
    }

    #[test]
    fn only_a_part_of_the_same_result_is_completed() {
        let cases = [
            ("a/catalog.json", "new", true),
            ("a/catalog.json", "edited", false),
            ("c/catalog.json", "new", false),
        ];
        for (name, text, is_completed) in cases {
            let folder = tempfile::tempdir().unwrap();
            save(&folder.path().join(name), text);
            fs::create_dir(folder.path().join(INCOMPLETE_MARKER)).unwrap();

            let destination = Destination::check(folder.path(), ExistingCatalog::Refuse).unwrap();
            assert_eq!(write(destination).is_ok(), is_completed, "{name}: {text}");
            assert_eq!(folder.path().join("b/catalog.json").exists(), is_completed);
            assert_eq!(fs::read_to_string(folder.path().join(name)).unwrap(), text);
        }
    }
}
