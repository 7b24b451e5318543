//! A snapshot's documents in the order that opm writes them.

use std::sync::Arc;

use super::{Error, Result, Snapshot, compress};

/// By package, and those with none last. Then the package, channels and bundles by name, custom documents by
/// schema, and deprecations.
const ORDER: &str = "
    SELECT id FROM (SELECT *, iif(schema = 'olm.package', name, package) AS owner FROM document)
    ORDER BY owner = '', owner,
        CASE schema WHEN 'olm.package' THEN 0 WHEN 'olm.channel' THEN 1 WHEN 'olm.bundle' THEN 2
                    WHEN 'olm.deprecations' THEN 4 ELSE 3 END,
        iif(schema IN ('olm.channel', 'olm.bundle'), name, iif(owner = '', '', schema)), id";

/// Documents as canonical JSON, each read when it is asked for.
pub struct Exported {
    snapshot: Arc<Snapshot>,
    ids: std::vec::IntoIter<(i64,)>,
}

impl Snapshot {
    pub fn exported(self: &Arc<Self>) -> Result<Exported> {
        let ids = self.read(|reader| reader.all(ORDER, []))?;
        Ok(Exported {
            snapshot: Arc::clone(self),
            ids: ids.into_iter(),
        })
    }
}

impl Iterator for Exported {
    type Item = Result<Vec<u8>>;

    fn next(&mut self) -> Option<Self::Item> {
        let id = self.ids.next()?;
        Some(self.snapshot.read(|reader| {
            let sql = "SELECT zstd FROM document_json WHERE document_id = ?";
            reader
                .one(sql, id, |row| compress::unpack(row.get_ref(0)?.as_blob()?))?
                .ok_or(Error::Damaged)
        }))
    }
}
