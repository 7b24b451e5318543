//! A snapshot's documents in the order that opm writes them.

use std::sync::Arc;

use super::{Error, Pages, Result, Snapshot, compress};
use crate::model::Rules;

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

impl Snapshot {
    /// Every document as canonical JSON, in catalog order, with the rules that it was loaded under.
    pub fn documents_with_rules(self: &Arc<Self>) -> Pages<(Vec<u8>, Rules)> {
        let sql = "SELECT id, 0, 0, zstd, is_legacy, head FROM document CROSS JOIN document_json ON document_id = id
                   LEFT JOIN channel USING (id) WHERE id > ?1 ORDER BY id";
        Pages::new(self, sql, &[], |_, row| {
            let json = compress::unpack(row.get_ref(3)?.as_blob()?)?;
            let (size, rules) = (
                json.len(),
                if row.get(4)? {
                    Rules::Legacy { head: row.get(5)? }
                } else {
                    Rules::FileBased
                },
            );
            Ok(((json, rules), size))
        })
    }
}
