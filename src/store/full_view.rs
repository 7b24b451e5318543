//! Reads a bundle's `csvJson` and `object`: from its manifests, a stored CSV, or its document.

use super::compress::decompress;
use super::error::Result;
use super::ids::DocumentId;
use super::reader::{Columns, Reader};
use super::tables::dictionary::read_optional_frame;
use super::tables::icon;
use crate::format::csv::SynthesizedCsv;
use crate::wire::bundle::FullView;

/// An embedded CSV has its own icon, so the package's is not read for it.
const PARTS: &str = "
    SELECT manifests.dictionary_id, manifests.zstd, bundle.has_csv AND manifests.has_csv IS NOT 1,
        csv.zstd, coalesce(csv.icon_at, 0), icon.media_type, icon.image
    FROM bundle
    LEFT JOIN bundle_manifests AS manifests ON manifests.bundle_id = bundle.id
    LEFT JOIN bundle_csv AS csv ON csv.bundle_id = bundle.id
    LEFT JOIN package ON package.name = bundle.package AND manifests.has_csv IS NOT 1
    LEFT JOIN icon ON icon.package_id = package.id
    WHERE bundle.id = ?";

pub fn read(reader: Reader<'_>, bundle: DocumentId) -> Result<FullView> {
    reader.required_row(PARTS, [bundle], |row| {
        let mut view = FullView::default();
        if let Some(manifests) = read_optional_frame(reader, row)? {
            view.embedded = manifests;
        }
        let has_only_csv_metadata: bool = row.read()?;
        if has_only_csv_metadata {
            view.synthesized = match read_stored_csv(row)? {
                Some(csv) => Some(csv),
                None => Some(reader.csv_source(bundle)?.synthesize()?),
            };
            view.icon = icon::read_row(row)?;
        }
        Ok(view)
    })
}

fn read_stored_csv(row: &mut Columns<'_>) -> Result<Option<SynthesizedCsv>> {
    let json = row.blob_or_null()?.map(decompress).transpose()?;
    let icon_at = row.usize()?;
    Ok(json.map(|json| SynthesizedCsv { json, icon_at }))
}

#[test]
fn reading_a_full_view_scans_no_table() {
    super::testing::assert_indexed_and_unsorted(&[PARTS]);
}
