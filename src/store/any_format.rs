//! Opens a snapshot of any released format. The queries know only the current one, so all that can
//! be read of an older one is what it takes to rebuild it: its documents and its list of files.

use std::path::Path;
use std::sync::Arc;

use super::compress::decompress;
use super::error::Result;
use super::export::{StoredDocument, read_rules};
use super::pages::Pages;
use super::reader::{Columns, Reader};
use super::schema::FORMAT;
use super::snapshot::Snapshot;
use super::tables::document::read_origin;
use crate::model::FileId;

const FORMAT_1_DOCUMENTS: &str = "
    SELECT id, 0, 0, file_id, byte_offset, byte_length, line, zstd, is_legacy, head FROM document
    CROSS JOIN document_json ON document_id = id
    LEFT JOIN channel USING (id)
    WHERE id > ?1 ORDER BY id";

/// A snapshot file that is whole.
pub enum SnapshotFile {
    Current(Snapshot),
    Older(OlderSnapshot),
}

/// A snapshot that an earlier release has written in its own format.
pub struct OlderSnapshot(Arc<Snapshot>);

/// A file that a snapshot was loaded from.
pub struct StoredFile {
    pub id: FileId,
    pub name: String,
    pub digest: String,
}

impl SnapshotFile {
    /// Opens a file, unless it is not a whole snapshot of a known format. It never writes to it.
    pub fn open(path: &Path) -> Result<Self> {
        let snapshot = Snapshot::open_any_format(path)?;
        Ok(if snapshot.format == FORMAT {
            Self::Current(snapshot)
        } else {
            Self::Older(OlderSnapshot(Arc::new(snapshot)))
        })
    }

    /// Returns the digest of the files that the catalog was loaded from.
    pub fn digest(&self) -> &str {
        match self {
            Self::Current(snapshot) => &snapshot.digest,
            Self::Older(older) => older.digest(),
        }
    }

    /// Returns every document, in catalog order.
    pub fn into_documents(self) -> Pages<StoredDocument> {
        match self {
            Self::Current(snapshot) => Arc::new(snapshot).documents_with_rules(),
            Self::Older(older) => older.documents(),
        }
    }
}

impl OlderSnapshot {
    pub fn format(&self) -> u32 {
        self.0.format
    }

    pub fn digest(&self) -> &str {
        &self.0.digest
    }

    pub fn built_by(&self) -> &str {
        &self.0.built_by
    }

    pub fn warnings(&self) -> usize {
        self.0.warnings
    }

    /// Returns every document, in catalog order.
    pub fn documents(&self) -> Pages<StoredDocument> {
        Pages::new(&self.0, FORMAT_1_DOCUMENTS, &[], read_format_1_document)
    }

    pub fn files(&self) -> Result<Vec<StoredFile>> {
        self.0.read(|reader| {
            reader.rows("SELECT id, name, digest FROM file", [], |row| {
                Ok(StoredFile {
                    id: row.read()?,
                    name: row.read()?,
                    digest: row.read()?,
                })
            })
        })
    }
}

fn read_format_1_document(_: Reader<'_>, row: &mut Columns<'_>) -> Result<(StoredDocument, usize)> {
    let document = StoredDocument {
        origin: read_origin(row)?,
        json: decompress(row.blob()?)?,
        rules: read_rules(row)?,
    };
    let bytes = document.json.len();
    Ok((document, bytes))
}
