//! Takes documents out of a snapshot that is being written, with all the rows that only they need.

use rusqlite::Connection;

use super::error::Result;
use super::schema::{DOCUMENT_TABLES, SHARED_TABLES, SharedTable};

/// The empty name selects the channels, bundles and deprecations that name no package.
const SELECT_PACKAGE: &str = "
    INSERT OR IGNORE INTO to_delete (id)
    SELECT id FROM package WHERE name = ?1
    UNION
    SELECT id FROM document WHERE package = ?1 AND schema <> 'olm.package'
        AND (?1 <> '' OR schema IN ('olm.channel', 'olm.bundle', 'olm.deprecations'))";

const DELETE_EDGES: &str =
    "DELETE FROM edge WHERE entry_id IN (SELECT id FROM entry WHERE channel_id IN to_delete)";

/// Deletes the documents of these packages. Custom documents go with their package, and stay if they
/// have none.
pub fn packages<'a>(
    connection: &Connection,
    names: impl IntoIterator<Item = &'a str>,
) -> Result<()> {
    documents(connection, || {
        let mut select_package = connection.prepare(SELECT_PACKAGE)?;
        for name in names {
            select_package.execute([name])?;
        }
        Ok(())
    })
}

/// Deletes the documents whose ids `select` puts into the temporary table `to_delete`.
pub fn documents(connection: &Connection, select: impl FnOnce() -> Result<()>) -> Result<()> {
    connection
        .execute_batch("CREATE TEMP TABLE IF NOT EXISTS to_delete (id INTEGER PRIMARY KEY)")?;
    select()?;
    connection.execute_batch(DELETE_EDGES)?;
    for table in DOCUMENT_TABLES {
        let name = table.name;
        let document = table.document_column;
        connection.execute_batch(&format!("DELETE FROM {name} WHERE {document} IN to_delete"))?;
    }
    for table in SHARED_TABLES {
        connection.execute_batch(&delete_unused(table))?;
    }
    Ok(connection.execute_batch("DELETE FROM to_delete")?)
}

fn delete_unused(table: &SharedTable) -> String {
    let SharedTable {
        name,
        reference,
        used_by,
    } = table;
    let references: Vec<String> = used_by
        .iter()
        .map(|user| {
            format!("SELECT DISTINCT {reference} FROM {user} WHERE {reference} IS NOT NULL")
        })
        .collect();
    let references = references.join(" UNION ALL ");
    format!("DELETE FROM {name} WHERE id NOT IN ({references})")
}
