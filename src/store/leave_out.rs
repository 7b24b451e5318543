//! Takes whole packages out of a snapshot that is being written, for `--permissive`.

use super::error::Result;
use super::schema::{DOCUMENT_TABLES, SHARED_TABLES, SharedTable};
use super::writer::Writer;

/// The empty name selects the channels, bundles and deprecations that name no package.
const SELECT_DOCUMENTS: &str = "
    INSERT OR IGNORE INTO left_out (id)
    SELECT id FROM package WHERE name = ?1
    UNION
    SELECT id FROM document WHERE package = ?1 AND schema <> 'olm.package'
        AND (?1 <> '' OR schema IN ('olm.channel', 'olm.bundle', 'olm.deprecations'))";

const DELETE_EDGES: &str =
    "DELETE FROM edge WHERE entry_id IN (SELECT id FROM entry WHERE channel_id IN left_out)";

const DELETE_UNPROVIDED_APIS: &str =
    "DELETE FROM api WHERE id NOT IN (SELECT api_id FROM provider)";

impl Writer {
    /// Deletes the documents of these packages. Custom documents go with their package, and stay if
    /// they have none. Call it at most once, and before [`Writer::derive`].
    pub fn leave_out<'a>(&self, packages: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let connection = self.reader().0;
        connection.execute_batch("CREATE TEMP TABLE left_out (id INTEGER PRIMARY KEY)")?;
        let mut select_documents = connection.prepare(SELECT_DOCUMENTS)?;
        for package in packages {
            select_documents.execute([package])?;
        }

        connection.execute_batch(DELETE_EDGES)?;
        for table in DOCUMENT_TABLES {
            let name = table.name;
            let document = table.document_column;
            connection
                .execute_batch(&format!("DELETE FROM {name} WHERE {document} IN left_out"))?;
        }
        for table in SHARED_TABLES {
            connection.execute_batch(&delete_unused(table))?;
        }
        connection.execute_batch(DELETE_UNPROVIDED_APIS)?;
        Ok(())
    }
}

fn delete_unused(table: &SharedTable) -> String {
    let SharedTable {
        name, reference, ..
    } = table;
    let references: Vec<String> = table
        .used_by
        .iter()
        .map(|user| format!("SELECT {reference} FROM {user} WHERE {reference} IS NOT NULL"))
        .collect();
    let references = references.join(" UNION ");
    format!("DELETE FROM {name} WHERE id NOT IN ({references})")
}
