//! Reads all the documents of a snapshot, to render them or to load them again.

use std::sync::Arc;

use super::compress::decompress;
use super::error::Result;
use super::ids::DocumentId;
use super::pages::Pages;
use super::snapshot::Snapshot;
use super::tables::document;
use crate::model::Rules;

/// opm writes documents by package, and those with none last. Within a package come its own
/// document, channels and bundles by name, custom documents by schema, and deprecations.
const IN_OPM_ORDER: &str = "
    SELECT id FROM (SELECT *, iif(schema = 'olm.package', name, package) AS owner FROM document)
    ORDER BY owner = '', owner,
        CASE schema
            WHEN 'olm.package' THEN 0
            WHEN 'olm.channel' THEN 1
            WHEN 'olm.bundle' THEN 2
            WHEN 'olm.deprecations' THEN 4
            ELSE 3
        END,
        iif(schema IN ('olm.channel', 'olm.bundle'), name, iif(owner = '', '', schema)),
        id";

const WITH_RULES: &str = "
    SELECT id, 0, 0, zstd, is_legacy, head FROM document
    CROSS JOIN document_json ON document_id = id
    LEFT JOIN channel USING (id)
    WHERE id > ?1 ORDER BY id";

impl Snapshot {
    /// Returns every document as canonical JSON, in the order in which opm writes them. Each is
    /// read when it is asked for.
    pub fn exported(
        self: &Arc<Self>,
    ) -> Result<impl Iterator<Item = Result<Vec<u8>>> + Send + use<>> {
        let ids: Vec<DocumentId> = self.read(|reader| reader.values(IN_OPM_ORDER, []))?;
        let snapshot = Arc::clone(self);
        let read_json = move |id| snapshot.read(|reader| document::json(reader, id));
        Ok(ids.into_iter().map(read_json))
    }

    /// Returns every document as canonical JSON, in catalog order, with the rules that it was
    /// loaded under.
    pub fn documents_with_rules(self: &Arc<Self>) -> Pages<(Vec<u8>, Rules)> {
        Pages::new(self, WITH_RULES, &[], |_, row| {
            let json = decompress(row.blob()?)?;
            let is_legacy: bool = row.read()?;
            let rules = if is_legacy {
                Rules::Legacy { head: row.read()? }
            } else {
                Rules::FileBased
            };
            let bytes = json.len();
            Ok(((json, rules), bytes))
        })
    }
}
