//! The folder that `filter` writes: whole or not at all, and never over anything unasked.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail};

/// How the folder of an unfinished result is named. A run that is killed leaves its own behind.
const STAGE: &str = ".opshelf-";

pub struct Destination<'a> {
    folder: &'a Path,
    may_replace: bool,
}

impl<'a> Destination<'a> {
    pub fn check(folder: &'a Path, may_replace: bool) -> anyhow::Result<Self> {
        let destination = Self { folder, may_replace };
        destination.replaced(Path::new(""))?;
        Ok(destination)
    }

    /// `write` is given the path of a folder to make, whose contents take the destination's place if it succeeds.
    pub fn fill(&self, write: impl FnOnce(&Path) -> anyhow::Result<()>) -> anyhow::Result<()> {
        let context = || format!("cannot write {}", self.folder.display());
        // A folder that exists may be a mount point or a working folder, so it is filled and not replaced.
        let folder = std::path::absolute(self.folder).with_context(context)?;
        let nearest = folder.ancestors().find(|path| path.exists()).unwrap_or(&folder);
        let stage = tempfile::Builder::new().prefix(STAGE).tempdir_in(nearest).with_context(context)?;
        let draft = stage.path().join("new");
        write(&draft)?;

        if nearest != folder {
            fs::create_dir_all(folder.parent().unwrap_or(nearest)).with_context(context)?;
            return fs::rename(&draft, &folder).with_context(context);
        }
        let old = self
            .replaced(stage.path())?
            .into_iter()
            .zip(0..)
            .map(|(path, n)| (path, stage.path().join(format!("{n}"))));
        let new = children(&draft).with_context(context)?.into_iter();
        let new = new.map(|path| (path.clone(), folder.join(path.file_name().unwrap_or_default())));
        let moves: Vec<(PathBuf, PathBuf)> = old.chain(new).collect();
        for (done, (from, to)) in moves.iter().enumerate() {
            if let Err(error) = fs::rename(from, to) {
                if moves[..done].iter().rev().try_for_each(|(from, to)| fs::rename(to, from)).is_err() {
                    bail!("{}: {error}; what it held is in {}", context(), stage.keep().display());
                }
                return Err(error).with_context(context);
            }
        }
        Ok(())
    }

    /// What the folder holds, if all of that may go. Hidden names, such as `.git`, stay where they are.
    fn replaced(&self, stage: &Path) -> anyhow::Result<Vec<PathBuf>> {
        let shown = self.folder.display();
        let mut held = match children(self.folder) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            outcome => outcome.with_context(|| format!("cannot use {shown} as a folder"))?,
        };
        held.retain(|path| path.file_name() != stage.file_name());
        if !self.may_replace && !held.is_empty() {
            bail!("{shown} is not empty: name a new folder, or replace the catalog in it with --force");
        }
        let starts_with =
            |path: &PathBuf, prefix| path.file_name().unwrap_or_default().to_string_lossy().starts_with(prefix);
        let is_abandoned = |path: &PathBuf| starts_with(path, STAGE) && path.is_dir();
        held.retain(|path| !starts_with(path, ".") || is_abandoned(path));
        let is_catalog =
            |path: &PathBuf| path.is_file() && ["catalog.json", "catalog.yaml"].iter().any(|name| path.ends_with(name));
        let is_package =
            |path: &PathBuf| !path.is_symlink() && children(path).is_ok_and(|files| files.iter().all(is_catalog));
        if let Some(other) = held.iter().find(|path| !is_catalog(path) && !is_package(path) && !is_abandoned(path)) {
            bail!("will not replace {shown}: {} is nothing that `filter` writes, so move it first", other.display());
        }
        Ok(held)
    }
}

fn children(folder: &Path) -> io::Result<Vec<PathBuf>> {
    fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect()
}
