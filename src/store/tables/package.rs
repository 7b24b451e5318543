//! The tables `package` and `icon`.

use rusqlite::Connection;

use super::document::{origin_columns, read_origin};
use super::sql::{insert, or_empty};
use crate::model::{Icon, Package};
use crate::store::error::Result;
use crate::store::ids::DocumentId;
use crate::store::reader::Reader;

pub fn write(
    connection: &Connection,
    id: DocumentId,
    package: &Package,
    icon: Option<&Icon>,
) -> Result<()> {
    insert!(
        connection,
        package {
            id: id,
            name: package.name,
            default_channel: or_empty(&package.default_channel),
            description: package.description,
        }
    )?;
    if let Some(icon) = icon {
        insert!(
            connection,
            icon {
                package_id: id,
                media_type: icon.media_type,
                base64: icon.base64,
            }
        )?;
    }
    Ok(())
}

const DECLARATIONS: &str = concat!(
    "SELECT ",
    origin_columns!(),
    ", default_channel, description,
        EXISTS (SELECT 1 FROM icon WHERE package_id = id AND octet_length(base64) > 0)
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

const ICON: &str = "
    SELECT media_type, base64 FROM package CROSS JOIN icon ON package_id = id
    WHERE name = ? AND octet_length(base64) > 0 ORDER BY id";

pub fn icon(reader: Reader<'_>, package: &str) -> Result<Option<Icon>> {
    reader.first_row(ICON, [package], |row| {
        Ok(Icon {
            media_type: row.read()?,
            base64: row.read()?,
        })
    })
}

#[test]
fn reading_one_package_scans_no_table() {
    crate::store::testing::assert_indexed(&[DECLARATIONS, ICON]);
}
