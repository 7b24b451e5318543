//! Reads all the documents of a snapshot, to render them or to load them again.

use std::sync::Arc;

use super::error::Result;
use super::ids::DocumentId;
use super::pages::Pages;
use super::reader::{Columns, Reader};
use super::snapshot::Snapshot;
use super::tables::document::{self, json_columns, origin_columns};
use crate::model::{Origin, Rules};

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

/// Selects what [`read_stored`] reads, of the documents that meet a condition.
macro_rules! select_stored {
    ($condition:literal) => {
        concat!(
            "SELECT id, 0, 0, ",
            origin_columns!(),
            ", ",
            json_columns!(),
            ", is_legacy, head FROM document
            CROSS JOIN document_json ON document_id = id
            LEFT JOIN channel USING (id)
            WHERE id > ?1 AND ",
            $condition,
            " ORDER BY id"
        )
    };
}

const WITH_RULES: &str = select_stored!("true");
const MAY_WARN: &str = select_stored!("file_id NOT IN (SELECT id FROM file WHERE warnings = 0)");

/// A document as canonical JSON, with its place and the rules that it was loaded under.
#[derive(Debug)]
pub struct StoredDocument {
    pub origin: Origin,
    pub json: Vec<u8>,
    pub rules: Rules,
}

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

    /// Returns every document, in catalog order.
    pub fn documents_with_rules(self: &Arc<Self>) -> Pages<StoredDocument> {
        Pages::new(self, WITH_RULES, &[], read_stored)
    }

    /// Returns the documents of all files but those that are known to parse without a warning.
    pub fn documents_that_may_warn(self: &Arc<Self>) -> Pages<StoredDocument> {
        Pages::new(self, MAY_WARN, &[], read_stored)
    }
}

fn read_stored(reader: Reader<'_>, row: &mut Columns<'_>) -> Result<(StoredDocument, usize)> {
    let document = StoredDocument {
        origin: document::read_origin(row)?,
        json: document::read_json(reader, row)?,
        rules: read_rules(row)?,
    };
    let bytes = document.json.len();
    Ok((document, bytes))
}

/// Reads the columns `is_legacy` and `head`.
pub(super) fn read_rules(row: &mut Columns<'_>) -> Result<Rules> {
    let is_legacy: bool = row.read()?;
    Ok(if is_legacy {
        Rules::Legacy { head: row.read()? }
    } else {
        Rules::FileBased
    })
}
