//! The tables `catalog`, `file` and `package_to_check`, which record what a snapshot was loaded
//! from, and what the next reload must do again.

use rusqlite::Connection;

use super::sql::insert;
use crate::model::FileId;
use crate::store::error::Result;
use crate::store::reader::Reader;

pub fn write_catalog(
    connection: &Connection,
    digest: &str,
    built_by: &str,
    warnings: usize,
) -> Result<()> {
    let warnings = u32::try_from(warnings).unwrap_or(u32::MAX);
    insert!(
        connection,
        catalog {
            digest: digest,
            built_by: built_by,
            warnings: warnings
        }
    )?;
    Ok(())
}

pub fn write_file(
    connection: &Connection,
    id: FileId,
    name: &str,
    digest: &str,
    warnings: Option<u32>,
) -> Result<()> {
    insert!(
        connection,
        file {
            id: id,
            name: name,
            digest: digest,
            warnings: warnings
        }
    )?;
    Ok(())
}

pub fn mark_package_to_check(connection: &Connection, name: &str) -> Result<()> {
    let sql = "INSERT OR IGNORE INTO package_to_check (name) VALUES (?)";
    connection.prepare_cached(sql)?.execute([name])?;
    Ok(())
}

pub fn clear_packages_to_check(connection: &Connection) -> Result<()> {
    Ok(connection.execute_batch("DELETE FROM package_to_check")?)
}

/// Returns, by name, the packages whose checks may have something to report: those that have changed
/// since the previous snapshot, and those that had findings in it.
pub fn packages_to_check(reader: Reader<'_>) -> Result<Vec<String>> {
    let sql = "
        SELECT name FROM package_to_check AS listed
        WHERE name IN (SELECT name FROM package) OR EXISTS (
            SELECT 1 FROM document WHERE package = listed.name
                AND schema IN ('olm.channel', 'olm.bundle', 'olm.deprecations'))
        ORDER BY name";
    reader.values(sql, [])
}

pub fn file_name(reader: Reader<'_>, id: FileId) -> Result<String> {
    reader.required_row("SELECT name FROM file WHERE id = ?", [id], |row| row.read())
}
