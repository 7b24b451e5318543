//! The CSV that is made from a bundle's `olm.csv.metadata`.

use super::{Error, Reader, Result, compress};
use crate::format::csv::{self, Context, Csv};

pub(super) const SOURCE: &str = "
    SELECT bundle.name, bundle.version, coalesce(package.description, ''), document_json.zstd
    FROM bundle
    CROSS JOIN document_json ON document_id = bundle.id
    LEFT JOIN package ON package.name = bundle.package
    WHERE bundle.id = ?";

/// All that it takes to make one, so that any thread can.
pub struct CsvSource {
    bundle_id: i64,
    name: String,
    version: String,
    package_description: String,
    document_zstd: Vec<u8>,
}

/// A row of `bundle_csv`.
pub struct PackedCsv {
    pub(super) bundle_id: i64,
    pub(super) icon_at: u32,
    pub(super) length: u32,
    pub(super) zstd: Vec<u8>,
}

impl Reader<'_> {
    /// The bundles whose CSV is still to be stored. OLM asks for those of channel heads, and of bundles with no image.
    /// The others are made when someone asks.
    pub fn wanted_csvs(self) -> Result<Vec<i64>> {
        let sql = "SELECT DISTINCT bundle.id FROM listing
                   CROSS JOIN bundle ON bundle.id = listing.bundle_id
                   LEFT JOIN bundle_manifests AS manifests ON manifests.bundle_id = bundle.id
                   WHERE (is_head OR is_inline) AND bundle.has_csv AND manifests.has_csv IS NOT 1
                     AND bundle.id NOT IN (SELECT bundle_id FROM bundle_csv)
                   ORDER BY bundle.id";
        self.map(sql, [], |row| Ok(row.get(0)?))
    }

    pub fn csv_source(self, bundle_id: i64) -> Result<CsvSource> {
        let row = self.one(SOURCE, [bundle_id], |row| Ok(row.try_into()?))?;
        let (name, version, package_description, document_zstd) = row.ok_or(Error::Damaged)?;
        Ok(CsvSource {
            bundle_id,
            name,
            version,
            package_description,
            document_zstd,
        })
    }
}

impl CsvSource {
    /// Of its text, unpacked.
    pub fn bytes(&self) -> usize {
        compress::unpacked_length(&self.document_zstd).unwrap_or(0) + self.package_description.len()
    }

    pub fn pack(self) -> Result<PackedCsv> {
        let Csv { json, icon_at } = self.synthesize()?;
        let (icon_at, length) = (icon_at as u32, json.len() as u32);
        Ok(PackedCsv {
            bundle_id: self.bundle_id,
            icon_at,
            length,
            zstd: compress::pack(&json),
        })
    }

    pub(super) fn synthesize(&self) -> Result<Csv> {
        let Self {
            name,
            version,
            package_description,
            ..
        } = self;
        let document = compress::unpack_text(&self.document_zstd)?;
        csv::synthesize(
            &document,
            &Context {
                name,
                version,
                package_description,
            },
        )
        .map_err(|error| Error::Document(error.to_string()))
    }
}
