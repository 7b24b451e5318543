//! The table `bundle_manifests`, which holds the manifests that a bundle embeds.

use rusqlite::Connection;

use super::dictionary::{Frame, read_frame};
use super::sql::insert;
use crate::store::error::Result;
use crate::store::ids::DocumentId;
use crate::store::reader::Reader;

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

/// Reads a bundle's embedded manifests, if it has any, as a fragment of an `api.Bundle`.
pub fn read_encoded(reader: Reader<'_>, id: DocumentId) -> Result<Option<Vec<u8>>> {
    reader.first_row(MANIFESTS, [id], |row| read_frame(reader, row))
}

#[test]
fn reading_the_manifests_of_one_bundle_scans_no_table() {
    crate::store::testing::assert_indexed_and_unsorted(&[MANIFESTS]);
}
