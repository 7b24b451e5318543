//! The format of a snapshot. `migrations/` defines its tables.

use rusqlite::Connection;
use rusqlite_migration::{M, Migrations};

const MIGRATIONS: &[M<'_>] = &[
    M::up(include_str!("../../migrations/0001_catalog.sql")),
    M::up(include_str!("../../migrations/0002_shared_rows.sql")),
];

/// This build writes snapshots of this format, which is SQLite's `user_version`.
pub const FORMAT: u32 = MIGRATIONS.len() as u32;

/// This names the code that derives a snapshot's answers. Rows from other code are never reused.
pub const BUILT_BY: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("OPSHELF_FINGERPRINT"));

/// A table in which each row belongs to one document.
pub struct DocumentTable {
    pub name: &'static str,
    /// This column holds the id of the document.
    pub document_column: &'static str,
}

/// A reload and `--permissive` delete rows of these tables. Both treat `edge` apart, because its rows
/// belong to an entry.
pub const DOCUMENT_TABLES: &[DocumentTable] = &[
    table("document", "id"),
    table("document_json", "document_id"),
    table("package", "id"),
    table("icon", "package_id"),
    table("channel", "id"),
    table("entry", "channel_id"),
    table("bundle", "id"),
    table("bundle_body", "bundle_id"),
    table("bundle_manifests", "bundle_id"),
    table("bundle_csv", "bundle_id"),
    table("property", "bundle_id"),
    table("bundle_images", "bundle_id"),
    table("provider", "bundle_id"),
    table("deprecation", "document_id"),
];

/// A table whose rows several documents refer to.
pub struct SharedTable {
    pub name: &'static str,
    /// The tables in `used_by` refer to a row by this column.
    pub reference: &'static str,
    pub used_by: &'static [&'static str],
}

/// A row of these tables is deleted with the last document that refers to it.
pub const SHARED_TABLES: &[SharedTable] = &[
    SharedTable {
        name: "api",
        reference: "api_id",
        used_by: &["provider"],
    },
    SharedTable {
        name: "dictionary",
        reference: "dictionary_id",
        used_by: &["document_json", "bundle_manifests"],
    },
    SharedTable {
        name: "shared_body",
        reference: "shared_body_id",
        used_by: &["bundle_body"],
    },
];

const fn table(name: &'static str, document_column: &'static str) -> DocumentTable {
    DocumentTable {
        name,
        document_column,
    }
}

/// Creates the tables in an empty database.
pub fn create(connection: &mut Connection) -> rusqlite_migration::Result<()> {
    Migrations::from_slice(MIGRATIONS).to_latest(connection)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_table_belongs_to_documents_or_is_known_not_to() {
        let others = ["edge", "catalog", "file", "listing", "package_to_check"];
        let mut connection = Connection::open_in_memory().unwrap();
        create(&mut connection).unwrap();
        let sql = "SELECT name FROM sqlite_schema WHERE type = 'table'";
        let mut statement = connection.prepare(sql).unwrap();
        for name in statement.query_map([], |row| row.get(0)).unwrap() {
            let name: String = name.unwrap();
            let is_listed = DOCUMENT_TABLES.iter().any(|table| table.name == name)
                || SHARED_TABLES.iter().any(|table| table.name == name);
            assert!(is_listed || others.contains(&name.as_str()), "{name}");
        }
    }
}
