//! A bundle's `csvJson` and `object`, from stored manifests, a stored CSV, or its document.

use super::{Error, Reader, Result, compress};
use crate::format::csv::Csv;
use crate::model::Icon;
use crate::wire::bundle::FullView;

pub(super) const PARTS: &str = "
    SELECT bundle.has_csv, manifests.has_csv, manifests.zstd, csv.icon_at, csv.zstd, icon.media_type, icon.base64
    FROM bundle
    LEFT JOIN bundle_manifests AS manifests ON manifests.bundle_id = bundle.id
    LEFT JOIN bundle_csv AS csv ON csv.bundle_id = bundle.id
    LEFT JOIN package ON package.name = bundle.package AND manifests.has_csv IS NOT 1
    LEFT JOIN icon ON icon.package_id = package.id
    WHERE bundle.id = ?";

impl Reader<'_> {
    pub(super) fn full_view(self, bundle_id: i64) -> Result<FullView> {
        self.one(PARTS, [bundle_id], |row| {
            let embedded = row
                .get_ref(2)?
                .as_blob_or_null()?
                .map(compress::unpack)
                .transpose()?
                .unwrap_or_default();
            if !row.get::<_, bool>(0)? || row.get::<_, Option<bool>>(1)? == Some(true) {
                return Ok(FullView {
                    embedded,
                    ..FullView::default()
                });
            }
            let csv = match row.get_ref(4)?.as_blob_or_null()? {
                Some(json) => Csv {
                    json: compress::unpack(json)?,
                    icon_at: row.get::<_, u32>(3)? as usize,
                },
                None => self.csv_source(bundle_id)?.synthesize()?,
            };
            let icon = match row.get(5)? {
                Some(media_type) => Some(Icon {
                    media_type,
                    base64: row.get(6)?,
                }),
                None => None,
            };
            Ok(FullView {
                embedded,
                synthesized: Some(csv),
                icon,
            })
        })?
        .ok_or(Error::Damaged)
    }
}
