//! The temporary folder that holds a local copy.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::options::Options;
use crate::staging::LockedTempDir;

#[derive(Debug, thiserror::Error)]
#[error("cannot write a scratch copy: {0}; point TMPDIR at a writable folder that has room")]
pub struct Error(pub io::Error);

/// An empty folder that only this user can enter. Dropping it removes it.
#[derive(Debug)]
pub struct Scratch {
    temp_dir: LockedTempDir,
}

impl Scratch {
    pub fn create(options: &Options) -> Result<Self, Error> {
        let created = Self::create_in(&std::env::temp_dir());
        if created.is_err()
            && let Some(fallback) = &options.cache_dir
        {
            fs::create_dir_all(fallback).map_err(Error)?;
            return Self::create_in(fallback);
        }
        created
    }

    fn create_in(parent: &Path) -> Result<Self, Error> {
        let temp_dir = LockedTempDir::private(parent).map_err(Error)?;
        fs::create_dir(temp_dir.work_path()).map_err(Error)?;
        Ok(Self { temp_dir })
    }

    pub fn path(&self) -> PathBuf {
        self.temp_dir.work_path()
    }
}
