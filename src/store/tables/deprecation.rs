//! The table `deprecation`.

use rusqlite::Connection;

use super::document::{origin_columns, read_origin};
use super::sql::{insert, or_empty};
use crate::model::{Deprecation, Deprecations};
use crate::store::error::Result;
use crate::store::ids::DocumentId;
use crate::store::reader::Reader;

pub fn write(
    connection: &Connection,
    id: DocumentId,
    package: &str,
    document: &Deprecations,
) -> Result<()> {
    for (position, entry) in (0u32..).zip(&document.entries) {
        insert!(
            connection,
            deprecation {
                document_id: id,
                position: position,
                package: package,
                schema: entry.schema,
                name: or_empty(&entry.name),
                message: entry.message,
            }
        )?;
    }
    Ok(())
}

const DOCUMENTS: &str = concat!(
    "SELECT id, ",
    origin_columns!(),
    " FROM document WHERE package = ? AND schema = 'olm.deprecations' ORDER BY id"
);

/// Reads the `olm.deprecations` documents of a package, in catalog order.
pub fn read(reader: Reader<'_>, package: &str) -> Result<Vec<Deprecations>> {
    reader.rows(DOCUMENTS, [package], |row| {
        let id = row.read()?;
        Ok(Deprecations {
            origin: read_origin(row)?,
            entries: read_entries(reader, id)?,
        })
    })
}

const ENTRIES: &str =
    "SELECT schema, name, message FROM deprecation WHERE document_id = ? ORDER BY position";

fn read_entries(reader: Reader<'_>, document: DocumentId) -> Result<Vec<Deprecation>> {
    reader.rows(ENTRIES, [document], |row| {
        Ok(Deprecation {
            schema: row.read()?,
            name: row.non_empty()?,
            message: row.read()?,
        })
    })
}

#[test]
fn reading_one_package_scans_no_table() {
    crate::store::testing::assert_indexed(&[DOCUMENTS, ENTRIES]);
}
