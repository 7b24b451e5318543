//! The table `bundle_manifests`, which holds the manifests that a bundle embeds.

use rusqlite::Connection;

use super::dictionary::{Frame, read_frame};
use super::sql::insert;
use crate::store::error::{Error, Result};
use crate::store::ids::DocumentId;
use crate::store::reader::Reader;
use crate::wire::bundle::decode_manifests;

/// Writes a bundle's embedded manifests, which had `length` bytes before they were compressed.
pub fn write(
    connection: &Connection,
    id: DocumentId,
    has_csv: bool,
    length: usize,
    frame: &Frame,
) -> Result<()> {
    insert!(
        connection,
        bundle_manifests {
            bundle_id: id,
            has_csv: has_csv,
            length: length as u32,
            dictionary_id: frame.dictionary_id,
            zstd: frame.zstd,
        }
    )?;
    Ok(())
}

const MANIFESTS: &str = "SELECT dictionary_id, zstd FROM bundle_manifests WHERE bundle_id = ?";

/// Reads the JSON of each manifest that a bundle embeds, if it embeds any.
pub fn read(reader: Reader<'_>, id: DocumentId) -> Result<Option<Vec<String>>> {
    reader.first_row(MANIFESTS, [id], |row| {
        decode_manifests(&read_frame(reader, row)?).map_err(|_| Error::Damaged)
    })
}

#[test]
fn reading_the_manifests_of_one_bundle_scans_no_table() {
    crate::store::testing::assert_indexed_and_unsorted(&[MANIFESTS]);
}
