//! Reads a file-based catalog, whose files hold its documents as JSON or YAML.

use super::shared::document_files;
use super::sink::{Sink, Stopped};
use crate::check::Findings;
use crate::model::{FileId, Rules};
use crate::source::files::{FileRole, FileTable};
use crate::source::folder::WalkEntry;

pub fn list(
    entries: Vec<WalkEntry>,
    files: &mut FileTable,
    findings: &mut Findings,
) -> Vec<FileId> {
    document_files::list(entries, FileRole::Reusable, files, findings)
}

pub fn read<'a>(
    ids: &[FileId],
    files: &FileTable,
    sink: &mut impl Sink<'a>,
) -> Result<(), Stopped> {
    for &file in ids {
        if !sink.reuse_file(file)? {
            document_files::read(file, &Rules::FileBased, files, sink)?;
        }
    }
    Ok(())
}
