//! Reads the documents back out of a snapshot, each under the rules that it was first checked by.

use std::path::Path;

use super::shared::document_files::generated_json;
use super::sink::{Sink, Stopped};
use crate::check::Code;
use crate::model::FileId;
use crate::source::files::{FileTable, report_file};
use crate::store::{self, SnapshotFile};

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Stopped(#[from] Stopped),
    #[error(transparent)]
    Store(#[from] store::Error),
}

pub fn read<'a>(file: FileId, files: &FileTable, sink: &mut impl Sink<'a>) -> Result<(), Stopped> {
    match read_documents(file, files.path(file), sink) {
        Ok(()) => Ok(()),
        Err(Error::Stopped(stopped)) => Err(stopped),
        Err(Error::Store(error)) => {
            let hint = "give a snapshot as `opshelf build` wrote it, or the catalog that it was \
                        built from";
            report_file(
                Code::UnreadableFile,
                file,
                error.to_string(),
                hint,
                sink.findings(),
            );
            Ok(())
        }
    }
}

fn read_documents<'a>(file: FileId, path: &Path, sink: &mut impl Sink<'a>) -> Result<(), Error> {
    for document in SnapshotFile::open(path)?.into_documents() {
        let document = document?;
        sink.add_document(generated_json(file, document.json), document.rules)?;
    }
    Ok(())
}
