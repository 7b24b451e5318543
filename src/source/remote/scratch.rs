//! The folder that holds a local copy.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use super::{Cause, Options};
use crate::staging::Stage;

#[derive(Debug)]
pub struct Scratch {
    path: PathBuf,
    _stage: Stage,
}

impl Scratch {
    /// A new folder that only this user can enter.
    pub fn new(options: &Options) -> Result<Self, Cause> {
        let made = Self::inside(&std::env::temp_dir()).or_else(|error| match &options.scratch {
            Some(parent) => fs::create_dir_all(parent).and_then(|()| Self::inside(parent)),
            None => Err(error),
        });
        made.map_err(Cause::Scratch)
    }

    fn inside(parent: &Path) -> io::Result<Self> {
        let stage = Stage::private(parent)?;
        fs::create_dir(stage.draft())?;
        Ok(Self {
            path: stage.draft(),
            _stage: stage,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}
