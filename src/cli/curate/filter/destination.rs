//! The folder that `filter` writes: whole or not at all, and never over anything unasked.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

use crate::staging::{self, NewFolder};

pub struct Destination<'a> {
    folder: &'a Path,
    may_replace: bool,
}

impl<'a> Destination<'a> {
    pub fn check(folder: &'a Path, may_replace: bool) -> anyhow::Result<Self> {
        let destination = Self {
            folder,
            may_replace,
        };
        destination.replaced()?;
        Ok(destination)
    }

    /// `write` is given an empty folder, whose contents take the destination's place if it succeeds.
    pub fn fill(&self, write: impl FnOnce(&Path) -> anyhow::Result<()>) -> anyhow::Result<()> {
        let context = || format!("cannot write {}", self.folder.display());
        let new = NewFolder::begin(self.folder).with_context(context)?;
        write(&new.draft())?;
        new.commit(&self.replaced()?).with_context(context)
    }

    /// What the folder holds, if all of that may go. Hidden names, such as `.git`, stay where they are.
    fn replaced(&self) -> anyhow::Result<Vec<PathBuf>> {
        let shown = self.folder.display();
        let mut held = staging::contents(self.folder)
            .with_context(|| format!("cannot use {shown} as a folder"))?;
        if !self.may_replace && !held.is_empty() {
            bail!(
                "{shown} is not empty: name a new folder, or replace the catalog in it with --force"
            );
        }
        held.retain(|path| {
            !path
                .file_name()
                .unwrap_or_default()
                .to_string_lossy()
                .starts_with('.')
        });
        let is_catalog = |path: &PathBuf| {
            path.is_file()
                && ["catalog.json", "catalog.yaml"]
                    .iter()
                    .any(|name| path.ends_with(name))
        };
        let is_package = |path: &PathBuf| {
            !path.is_symlink()
                && fs::read_dir(path).is_ok_and(|mut files| {
                    files.all(|file| file.is_ok_and(|file| is_catalog(&file.path())))
                })
        };
        if let Some(other) = held
            .iter()
            .find(|path| !is_catalog(path) && !is_package(path))
        {
            bail!(
                "will not replace {shown}: {} is nothing that `filter` writes, so move it first",
                other.display()
            );
        }
        Ok(held)
    }
}
