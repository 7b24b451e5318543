//! The tables `document` and `document_json`, which hold every document of any schema.

use base64::Engine;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use super::dictionary::{Frame, read_frame};
use super::sql::insert;
use super::{icon, manifests};
use crate::format::BASE64;
use crate::model::{FileId, Origin};
use crate::store::elide::restore;
use crate::store::error::{Error, Result};
use crate::store::ids::DocumentId;
use crate::store::reader::{Columns, Reader};

/// What is stored of a document, whatever its schema.
pub struct DocumentRow {
    pub origin: Origin,
    pub schema: String,
    pub package: String,
    pub name: String,
    pub is_legacy: bool,
    /// The document has this many bytes as canonical JSON.
    pub json_length: usize,
    pub elided: Option<Elided>,
}

/// What has been left out of a document's JSON because another table holds it, with the offsets at
/// which its base64 belongs.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Elided {
    Icon(Vec<usize>),
    Manifests(Vec<usize>),
}

/// What tells one stored document from another.
pub struct DocumentHeader {
    id: DocumentId,
    pub schema: String,
    /// The document declares this package, or belongs to it.
    pub package: String,
    pub name: String,
    pub origin: Origin,
}

impl DocumentHeader {
    pub(in crate::store) fn id(&self) -> DocumentId {
        self.id
    }
}

pub fn write(
    connection: &Connection,
    id: DocumentId,
    document: &DocumentRow,
    json: &Frame,
) -> Result<()> {
    insert!(
        connection,
        document {
            id: id,
            file_id: document.origin.file,
            line: document.origin.line,
            byte_offset: document.origin.offset as i64,
            byte_length: document.origin.length,
            schema: document.schema,
            package: document.package,
            name: document.name,
            is_legacy: document.is_legacy,
        }
    )?;
    let to_json = |elided| serde_json::to_string(elided).expect("numbers are JSON");
    insert!(
        connection,
        document_json {
            document_id: id,
            length: document.json_length as u32,
            elided: document.elided.as_ref().map(to_json),
            dictionary_id: json.dictionary_id,
            zstd: json.zstd,
        }
    )?;
    Ok(())
}

/// Expands to the columns of `document` that [`read_origin`] reads.
macro_rules! origin_columns {
    () => {
        "file_id, byte_offset, byte_length, line"
    };
}
pub(in crate::store) use origin_columns;

pub fn read_origin(row: &mut Columns<'_>) -> Result<Origin> {
    Ok(Origin {
        file: row.read()?,
        offset: row.read::<i64>()? as u64,
        length: row.read()?,
        line: row.read()?,
    })
}

/// Reads the header of every document, in catalog order.
pub fn headers(reader: Reader<'_>) -> Result<Vec<DocumentHeader>> {
    let sql = concat!(
        "SELECT id, schema, iif(schema = 'olm.package', name, package), name, ",
        origin_columns!(),
        " FROM document ORDER BY id"
    );
    reader.rows(sql, [], |row| {
        Ok(DocumentHeader {
            id: row.read()?,
            schema: row.read()?,
            package: row.read()?,
            name: row.read()?,
            origin: read_origin(row)?,
        })
    })
}

/// What a file has given to a catalog, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum FileContents {
    Nothing,
    /// It has only deprecations and custom documents.
    OtherDocuments,
    /// It has a package, a channel or a bundle.
    Packages,
}

/// Tells what each file that has documents holds.
pub fn file_contents(reader: Reader<'_>) -> Result<Vec<(FileId, FileContents)>> {
    let sql = "SELECT file_id, max(schema IN ('olm.package', 'olm.channel', 'olm.bundle'))
        FROM document GROUP BY file_id";
    reader.rows(sql, [], |row| {
        let file = row.read()?;
        let has_packages: bool = row.read()?;
        if has_packages {
            Ok((file, FileContents::Packages))
        } else {
            Ok((file, FileContents::OtherDocuments))
        }
    })
}

/// Expands to the columns of `document_json` that [`read_json`] reads.
macro_rules! json_columns {
    () => {
        "document_id, document_json.length, elided, document_json.dictionary_id, document_json.zstd"
    };
}
pub(in crate::store) use json_columns;

/// Reads a whole document, as canonical JSON.
pub fn read_json(reader: Reader<'_>, row: &mut Columns<'_>) -> Result<Vec<u8>> {
    let id = row.read()?;
    let length = row.usize()?;
    let elided: Option<String> = row.read()?;
    let json = read_frame(reader, row)?;
    let Some(elided) = elided else {
        return Ok(json);
    };
    match serde_json::from_str(&elided).map_err(|_| Error::Damaged)? {
        Elided::Icon(offsets) => {
            let icon = icon::of_document(reader, id)?.ok_or(Error::Damaged)?;
            restore(&json, &offsets, [icon.base64], length)
        }
        Elided::Manifests(offsets) => {
            let objects = manifests::read(reader, id)?.ok_or(Error::Damaged)?;
            let in_base64 = objects.into_iter().map(|object| BASE64.encode(object));
            restore(&json, &offsets, in_base64, length)
        }
    }
}

pub fn read_json_text(reader: Reader<'_>, row: &mut Columns<'_>) -> Result<String> {
    String::from_utf8(read_json(reader, row)?).map_err(|_| Error::Damaged)
}

/// Finds a whole document, as canonical JSON.
pub fn json(reader: Reader<'_>, id: DocumentId) -> Result<Vec<u8>> {
    let sql = concat!(
        "SELECT ",
        json_columns!(),
        " FROM document_json WHERE document_id = ?"
    );
    reader.required_row(sql, [id], |row| read_json(reader, row))
}
