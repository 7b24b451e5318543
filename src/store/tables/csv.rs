//! The table `bundle_csv`, which holds CSVs that were made from a bundle's `olm.csv.metadata`.
//!
//! OLM asks for the CSVs of channel heads and of bundles with no image, so only those are stored.
//! The others are made when someone asks.

use std::cell::RefCell;

use rusqlite::Connection;

use super::document::{json_columns, read_json_text};
use super::sql::insert;
use crate::format::csv::{self, CsvContext, SynthesizedCsv};
use crate::store::compress::FrameWriter;
use crate::store::error::{Error, Result};
use crate::store::ids::DocumentId;
use crate::store::reader::Reader;

const BUNDLES_THAT_NEED_A_CSV: &str = "
    SELECT DISTINCT bundle.id FROM listing
    CROSS JOIN bundle ON bundle.id = listing.bundle_id
    LEFT JOIN bundle_manifests AS manifests ON manifests.bundle_id = bundle.id
    WHERE (is_head OR is_inline) AND bundle.has_csv AND manifests.has_csv IS NOT 1
      AND bundle.id NOT IN (SELECT bundle_id FROM bundle_csv)
    ORDER BY bundle.id";

const SOURCE: &str = concat!(
    "SELECT bundle.name, bundle.version, coalesce(package.description, ''), ",
    json_columns!(),
    " FROM bundle
    CROSS JOIN document_json ON document_id = bundle.id
    LEFT JOIN package ON package.name = bundle.package
    WHERE bundle.id = ?"
);

/// All that it takes to make a bundle's CSV, so that a thread with no connection can.
pub struct CsvSource {
    bundle_id: DocumentId,
    name: String,
    version: String,
    package_description: String,
    document: String,
}

/// A CSV that is ready to be stored. The package's icon is left out, as it is stored once.
pub struct CompressedCsv {
    bundle_id: DocumentId,
    icon_at: u32,
    uncompressed_len: u32,
    zstd: Vec<u8>,
}

impl Reader<'_> {
    /// Returns the bundles whose CSV is still to be stored.
    pub fn bundles_that_need_a_csv(self) -> Result<Vec<DocumentId>> {
        self.values(BUNDLES_THAT_NEED_A_CSV, [])
    }

    pub fn csv_source(self, bundle_id: DocumentId) -> Result<CsvSource> {
        self.required_row(SOURCE, [bundle_id], |row| {
            Ok(CsvSource {
                bundle_id,
                name: row.read()?,
                version: row.read()?,
                package_description: row.read()?,
                document: read_json_text(self, row)?,
            })
        })
    }
}

impl CsvSource {
    /// Returns about how many bytes of text making the CSV has to read.
    pub fn text_len(&self) -> usize {
        self.document.len() + self.package_description.len()
    }

    /// Makes the CSV and compresses it.
    pub fn compress(self) -> Result<CompressedCsv> {
        thread_local! {
            static FRAMES: RefCell<FrameWriter> = RefCell::default();
        }
        let csv = self.synthesize()?;
        Ok(CompressedCsv {
            bundle_id: self.bundle_id,
            icon_at: csv.icon_at as u32,
            uncompressed_len: csv.json.len() as u32,
            zstd: FRAMES.with_borrow_mut(|frames| frames.compress(&csv.json)),
        })
    }

    pub(in crate::store) fn synthesize(&self) -> Result<SynthesizedCsv> {
        let context = CsvContext {
            name: &self.name,
            version: &self.version,
            package_description: &self.package_description,
        };
        csv::synthesize(&self.document, &context).map_err(Error::CsvMetadata)
    }
}

pub fn write(connection: &Connection, csv: &CompressedCsv) -> Result<()> {
    insert!(
        connection,
        bundle_csv {
            bundle_id: csv.bundle_id,
            icon_at: csv.icon_at,
            length: csv.uncompressed_len,
            zstd: csv.zstd,
        }
    )?;
    Ok(())
}

#[test]
fn reading_the_source_of_a_csv_scans_no_table() {
    crate::store::testing::assert_indexed_and_unsorted(&[SOURCE]);
}
