//! The tables `bundle_body` and `shared_body`, which hold the fields that every gRPC view of a
//! bundle has, ready to be sent. They are also where the model reads a bundle's properties.

use std::collections::HashMap;

use rusqlite::Connection;

use super::sql::insert;
use crate::store::checked_blob::with_checksum;
use crate::store::error::Result;
use crate::store::ids::{DocumentId, SharedBodyId};
use crate::store::reader::Columns;
use crate::wire;
use crate::wire::bundle::Body;

/// The known shared bodies are forgotten at this size, so that memory does not grow with a package.
const MAX_KNOWN_BYTES: usize = 256 << 10;

/// Writes the bodies of one bundle after another, and what a package's bundles share only once.
#[derive(Default)]
pub struct BodyWriter {
    package: String,
    /// These shared bodies of `package` have been written.
    known: HashMap<Vec<u8>, SharedBodyId>,
    known_bytes: usize,
}

impl BodyWriter {
    pub fn write(
        &mut self,
        connection: &Connection,
        id: DocumentId,
        package: &str,
        body: Body,
    ) -> Result<()> {
        if self.package != package || self.known_bytes > MAX_KNOWN_BYTES {
            *self = Self {
                package: package.to_owned(),
                ..Self::default()
            };
        }
        let shared_body_id = self.intern(connection, body.shared)?;
        insert!(
            connection,
            bundle_body {
                bundle_id: id,
                shared_body_id: shared_body_id,
                encoded: with_checksum(body.own),
            }
        )?;
        Ok(())
    }

    fn intern(&mut self, connection: &Connection, shared: Vec<u8>) -> Result<SharedBodyId> {
        if let Some(&id) = self.known.get(&shared) {
            return Ok(id);
        }
        let encoded = with_checksum(shared.clone());
        let id = SharedBodyId(insert!(connection, shared_body { encoded: encoded })?);
        self.known_bytes += shared.len();
        self.known.insert(shared, id);
        Ok(id)
    }
}

pub fn set_deprecation(connection: &Connection, bundle: DocumentId, message: String) -> Result<()> {
    let encoded = with_checksum(wire::bundle::deprecation(message));
    let sql = "UPDATE bundle_body SET deprecation = ? WHERE bundle_id = ?";
    connection.prepare_cached(sql)?.execute((encoded, bundle))?;
    Ok(())
}

/// Expands to the columns that [`read_fragments`] reads. The query must have [`join_body!`].
macro_rules! body_columns {
    () => {
        "shared_body.encoded, bundle_body.encoded, bundle_body.deprecation"
    };
}
pub(in crate::store) use body_columns;

/// Expands to the joins that find the body of the bundle with this id.
macro_rules! join_body {
    ($bundle_id:literal) => {
        concat!(
            " CROSS JOIN bundle_body ON bundle_body.bundle_id = ",
            $bundle_id,
            " CROSS JOIN shared_body ON shared_body.id = bundle_body.shared_body_id "
        )
    };
}
pub(in crate::store) use join_body;

/// Reads a body, and puts it end to end with the encoded fields that depend on the channel.
pub fn read_fragments(row: &mut Columns<'_>, channel_fields: &[u8]) -> Result<Vec<u8>> {
    let shared = row.checked_blob()?;
    let own = row.checked_blob()?;
    let deprecation = row.checked_blob_or_null()?.unwrap_or_default();
    Ok([shared, own, deprecation, channel_fields].concat())
}
