//! Takes whole packages out of a draft again.

use super::{Result, Writer};

/// Each table with rows that belong to a document, and the column that says which.
const TABLES: &[(&str, &str)] = &[
    ("entry", "channel_id"),
    ("channel", "id"),
    ("icon", "package_id"),
    ("package", "id"),
    ("provider", "bundle_id"),
    ("property", "bundle_id"),
    ("related_image", "bundle_id"),
    ("bundle_csv", "bundle_id"),
    ("bundle_manifests", "bundle_id"),
    ("bundle_body", "bundle_id"),
    ("bundle", "id"),
    ("deprecation", "document_id"),
    ("document_json", "document_id"),
    ("document", "id"),
];

impl Writer {
    /// Call it before [`Writer::derive`]. Custom documents go with their package, and stay if they have none.
    pub fn leave_out<'a>(&self, packages: impl IntoIterator<Item = &'a str>) -> Result<()> {
        let connection = self.reader().0;
        connection.execute_batch("CREATE TEMP TABLE gone (id INTEGER PRIMARY KEY)")?;
        let mut choose = connection.prepare(
            "INSERT OR IGNORE INTO gone SELECT id FROM package WHERE name = ?1 UNION
             SELECT id FROM document WHERE package = ?1 AND schema <> 'olm.package'
                 AND (?1 <> '' OR schema IN ('olm.channel', 'olm.bundle', 'olm.deprecations'))",
        )?;
        packages
            .into_iter()
            .try_for_each(|package| choose.execute([package]).map(drop))?;
        connection.execute_batch(
            "DELETE FROM edge WHERE entry_id IN (SELECT id FROM entry WHERE channel_id IN gone)",
        )?;
        for (table, column) in TABLES {
            connection.execute_batch(&format!("DELETE FROM {table} WHERE {column} IN gone"))?;
        }
        Ok(connection
            .execute_batch("DELETE FROM api WHERE id NOT IN (SELECT api_id FROM provider)")?)
    }
}
