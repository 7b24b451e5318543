//! The new contents of a folder, which need not exist.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use super::{LockedTempDir, Move, commit, is_stage_entry, remove_abandoned};

pub struct NewFolder {
    folder: PathBuf,
    exists: bool,
    stage: LockedTempDir,
}

impl NewFolder {
    pub fn begin(folder: &Path) -> io::Result<Self> {
        let exists = folder.try_exists()?;
        let folder = if exists {
            fs::canonicalize(folder)?
        } else {
            std::path::absolute(folder)?
        };
        let stage = LockedTempDir::near(&folder)?;
        fs::create_dir(stage.draft())?;
        Ok(Self {
            folder,
            exists,
            stage,
        })
    }

    /// The empty folder to write them in.
    pub fn draft(&self) -> PathBuf {
        self.stage.draft()
    }

    /// They take the place of `replaced`, some of the folder's [`contents`], and of nothing else.
    pub fn commit(self, replaced: &[PathBuf]) -> io::Result<()> {
        let Self { folder, stage, .. } = &self;
        if !self.exists {
            return commit(&[Move::create(stage.draft(), folder.clone())], folder);
        }
        // A folder that exists may be a mount point or a working folder, so it is filled and not replaced.
        let inside = |path: &Path| folder.join(path.file_name().unwrap_or_default());
        let mut moves: Vec<Move> = replaced
            .iter()
            .map(|old| Move::remove(inside(old), stage))
            .collect();
        for entry in fs::read_dir(stage.draft())? {
            let new = entry?.path();
            moves.push(Move::create(new.clone(), inside(&new)));
        }
        commit(&moves, folder)
    }
}

/// What a destination holds, stages aside. Also removes what a killed attempt to write it has left.
pub fn contents(folder: &Path) -> io::Result<Vec<PathBuf>> {
    remove_abandoned(folder);
    remove_abandoned(&folder.join(".."));
    match fs::read_dir(folder) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        entries => entries?
            .filter(|entry| !entry.as_ref().is_ok_and(is_stage_entry))
            .map(|entry| Ok(entry?.path()))
            .collect(),
    }
}
