//! The tables `catalog` and `file`, which record what a snapshot was loaded from.

use rusqlite::Connection;

use super::sql::insert;
use crate::model::FileId;
use crate::store::error::Result;
use crate::store::reader::Reader;

pub fn write_catalog(
    connection: &Connection,
    digest: &str,
    built_by: &str,
    warnings: usize,
) -> Result<()> {
    let warnings = u32::try_from(warnings).unwrap_or(u32::MAX);
    insert!(
        connection,
        catalog {
            digest: digest,
            built_by: built_by,
            warnings: warnings
        }
    )?;
    Ok(())
}

pub fn write_file(
    connection: &Connection,
    id: FileId,
    name: &str,
    digest: &str,
    warnings: Option<u32>,
) -> Result<()> {
    insert!(
        connection,
        file {
            id: id,
            name: name,
            digest: digest,
            warnings: warnings
        }
    )?;
    Ok(())
}

pub fn file_name(reader: Reader<'_>, id: FileId) -> Result<String> {
    reader.required_row("SELECT name FROM file WHERE id = ?", [id], |row| row.read())
}
