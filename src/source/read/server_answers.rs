//! Reads the documents that `fetch` has made from the answers of a running server.
//!
//! They are checked by the legacy rules. The server may have read an `index.db`, and what it serves
//! is in use whatever the rules of file-based catalogs say.

use super::shared::document_files;
use super::sink::{Sink, Stopped};
use crate::check::Findings;
use crate::model::{FileId, Rules};
use crate::source::files::{FileRole, FileTable};
use crate::source::folder::WalkEntry;

/// Lists the files as not reusable, since in a file-based catalog their bytes would mean otherwise.
pub fn list(
    entries: Vec<WalkEntry>,
    files: &mut FileTable,
    findings: &mut Findings,
) -> Vec<FileId> {
    document_files::list(entries, FileRole::AlwaysRead, files, findings)
}

pub fn read<'a>(
    ids: &[FileId],
    files: &FileTable,
    sink: &mut impl Sink<'a>,
) -> Result<(), Stopped> {
    for &file in ids {
        document_files::read(file, &Rules::Legacy { head: None }, files, sink)?;
    }
    Ok(())
}
