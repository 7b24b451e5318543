//! The table `icon`. It holds the image's bytes, which take three quarters of the room of base64.

use base64::Engine;
use rusqlite::Connection;

use super::sql::insert;
use crate::format::BASE64;
use crate::model::Icon;
use crate::store::checked_blob::with_checksum;
use crate::store::error::Result;
use crate::store::ids::DocumentId;
use crate::store::reader::{Columns, Reader};

pub fn write(connection: &Connection, package: DocumentId, icon: &Icon) -> Result<()> {
    let image = BASE64.decode(&icon.base64).expect("an icon is in base64");
    insert!(
        connection,
        icon {
            package_id: package,
            media_type: icon.media_type,
            length: icon.base64.len() as u32,
            image: with_checksum(image),
        }
    )?;
    Ok(())
}

/// Reads the columns `media_type` and `image`, which are NULL where an outer join has found no row.
pub fn read_row(row: &mut Columns<'_>) -> Result<Option<Icon>> {
    let Some(media_type) = row.read()? else {
        return Ok(None);
    };
    let base64 = BASE64.encode(row.checked_blob()?);
    Ok(Some(Icon { media_type, base64 }))
}

const BY_PACKAGE_ID: &str = "SELECT media_type, image FROM icon WHERE package_id = ?";

/// Reads the icon of one `olm.package` document.
pub fn of_document(reader: Reader<'_>, package: DocumentId) -> Result<Option<Icon>> {
    Ok(reader
        .first_row(BY_PACKAGE_ID, [package], read_row)?
        .flatten())
}

const BY_PACKAGE_NAME: &str = "
    SELECT media_type, image FROM package CROSS JOIN icon ON package_id = id
    WHERE name = ? AND icon.length > 0 ORDER BY id";

/// Reads a package's icon, unless it has none or an empty one.
pub fn of_package(reader: Reader<'_>, package: &str) -> Result<Option<Icon>> {
    Ok(reader
        .first_row(BY_PACKAGE_NAME, [package], read_row)?
        .flatten())
}

#[test]
fn reading_one_icon_scans_no_table() {
    crate::store::testing::assert_indexed(&[BY_PACKAGE_ID, BY_PACKAGE_NAME]);
}
