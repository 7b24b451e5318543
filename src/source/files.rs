//! The table of the files that one load reads.
#![allow(dead_code)] // TRANSITIONAL

use std::path::{Path, PathBuf};

use super::{Kind, Listing};
use crate::check::Findings;
use crate::model::FileId;

pub type FileTable = Listing; // TRANSITIONAL

impl FileTable {
    /// Returns where a file is on disk.
    pub fn path(&self, file: FileId) -> &Path {
        &self.files[file.index()].path
    }

    /// Returns the name that a user knows a file by.
    pub fn display_path(&self, file: FileId) -> PathBuf {
        self.shown(file.0)
    }
}

/// Returns the files of a folder, or `None` if it is not a file-based catalog.
pub fn file_based_catalog_files(folder: &Path) -> Option<Vec<PathBuf>> {
    let mut listing = Listing::default();
    listing.add_source(folder, crate::store::is_own_file, &mut Findings::default());
    listing
        .readable()
        .map(|(_, file)| (file.kind == Kind::Documents).then(|| file.path.clone()))
        .collect()
}

const _: fn(&Path) -> Option<Vec<PathBuf>> = super::file_based_catalog_files; // TRANSITIONAL
