//! The table `package`.

use rusqlite::Connection;

use super::document::{origin_columns, read_origin};
use super::sql::{insert, or_empty};
use crate::model::Package;
use crate::store::error::Result;
use crate::store::ids::DocumentId;
use crate::store::reader::Reader;

pub fn write(connection: &Connection, id: DocumentId, package: &Package) -> Result<()> {
    insert!(
        connection,
        package {
            id: id,
            name: package.name,
            default_channel: or_empty(&package.default_channel),
            description: package.description,
        }
    )?;
    Ok(())
}

const DECLARATIONS: &str = concat!(
    "SELECT ",
    origin_columns!(),
    ", default_channel, description,
        EXISTS (SELECT 1 FROM icon WHERE package_id = id AND icon.length > 0)
    FROM package JOIN document USING (id) WHERE package.name = ? ORDER BY id"
);

/// Reads the `olm.package` documents with this name, in catalog order.
pub fn read(reader: Reader<'_>, name: &str) -> Result<Vec<Package>> {
    reader.rows(DECLARATIONS, [name], |row| {
        Ok(Package {
            name: name.to_owned(),
            origin: read_origin(row)?,
            default_channel: row.non_empty()?,
            description: row.read()?,
            has_icon: row.read()?,
        })
    })
}

#[test]
fn reading_one_package_scans_no_table() {
    crate::store::testing::assert_indexed(&[DECLARATIONS]);
}
