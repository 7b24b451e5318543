//! The table of the files that one load reads, or names in a finding.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::fetch::{LocalCopy, PulledImage};
use super::folder::WalkEntry;
use crate::check::{Code, Findings, Spot};
use crate::model::{FileId, Origin};

/// The files of some sources, in catalog order. A [`FileId`] is a position among them.
#[derive(Debug, Default)]
pub struct FileTable {
    files: Vec<SourceFile>,
    /// The table holds the local copies of the sources, so that their files outlast it.
    copies: Vec<Arc<LocalCopy>>,
}

/// One file or folder of a source.
#[derive(Debug)]
pub struct SourceFile {
    pub path: PathBuf,
    /// This is the path below the source, which stays the same when that is mounted elsewhere.
    pub name: String,
    pub role: FileRole,
}

/// What a load does with a file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileRole {
    /// The file's documents follow from its bytes alone, so a reload may reuse them while its
    /// digest stays the same. Its reader hashes it while reading it.
    Reusable,
    /// The file is read at every load.
    AlwaysRead,
    /// The path is never read, and has no part in the digest. It is here for a finding to name.
    Mentioned,
}

impl FileTable {
    pub(super) fn add(&mut self, path: PathBuf, name: String, role: FileRole) -> FileId {
        let id = FileId(self.files.len() as u32);
        self.files.push(SourceFile { path, name, role });
        id
    }

    /// Adds a file that a walk has found, to be read at every load.
    pub(super) fn add_entry(&mut self, entry: &WalkEntry) -> FileId {
        self.add(entry.path.clone(), entry.name.clone(), FileRole::AlwaysRead)
    }

    /// Adds a path only so that a finding can name it.
    pub fn mention(&mut self, path: &Path) -> FileId {
        self.add(path.to_owned(), String::new(), FileRole::Mentioned)
    }

    pub(super) fn keep_copy(&mut self, copy: Arc<LocalCopy>) {
        self.copies.push(copy);
    }

    /// Lists the images that files were copied out of.
    pub fn images(&self) -> Vec<PulledImage> {
        let images = self.copies.iter().filter_map(|copy| copy.image.clone());
        images.collect()
    }

    pub fn len(&self) -> usize {
        self.files.len()
    }

    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Returns where a file is on disk.
    pub fn path(&self, file: FileId) -> &Path {
        &self.files[file.index()].path
    }

    /// Returns a file's path below its source.
    pub(super) fn name(&self, file: FileId) -> &str {
        &self.files[file.index()].name
    }

    /// Returns the path that a user knows a file by, which for a fetched file is not on disk.
    pub fn display_path(&self, file: FileId) -> PathBuf {
        let path = self.path(file);
        let fetched = self.copies.iter().find_map(|copy| copy.shown(path));
        fetched.unwrap_or_else(|| path.to_owned())
    }

    /// Returns the files that make up the catalog, which are all but the mentioned ones.
    pub fn readable(&self) -> impl Iterator<Item = (FileId, &SourceFile)> {
        let all = (0..).map(FileId).zip(&self.files);
        all.filter(|(_, file)| file.role != FileRole::Mentioned)
    }
}

/// Reports a finding about a whole file or folder.
pub(super) fn report_file(
    code: Code,
    file: FileId,
    message: impl Into<String>,
    hint: impl Into<String>,
    findings: &mut Findings,
) {
    findings.add(code, Origin::file(file), Spot::Offset(0), message, hint);
}

pub(super) fn report_unreadable(file: FileId, error: &io::Error, findings: &mut Findings) {
    let hint = match error.kind() {
        io::ErrorKind::NotFound => "check the path; if it is a link, check where that leads",
        io::ErrorKind::PermissionDenied => {
            "let the user that runs opshelf read it, or list it in `.indexignore`"
        }
        _ => "remove it, or list it in `.indexignore`",
    };
    let message = format!("cannot read it: {error}");
    report_file(Code::UnreadableFile, file, message, hint, findings);
}
