//! Starts a reload from a copy of the previous snapshot, less the rows of the files that have
//! changed. So it parses, writes and checks only what has changed.

use std::collections::HashMap;

use rusqlite::Connection;
use rusqlite::backup::{Backup, StepResult};

use super::delete;
use super::error::{Error, Result};
use super::numbering::IdRange;
use super::schema::BUILT_BY;
use super::snapshot::Snapshot;
use super::unsealed::UnsealedSnapshot;
use crate::model::FileId;

const REUSABLE_FILES: &str = "
    SELECT digest, warnings, id, first, last FROM file
    JOIN (SELECT file_id, min(id) AS first, max(id) AS last FROM document GROUP BY file_id)
        ON file_id = id
    WHERE warnings IS NOT NULL";

/// A package is checked again if it has lost a document.
const MARK_CHANGED_PACKAGES: &str = "
    INSERT OR IGNORE INTO package_to_check (name)
    SELECT iif(schema = 'olm.package', name, package) FROM document WHERE id IN to_delete";

/// These depend on several documents, and are worked out again. A CSV holds its package's
/// description, so it goes with the package's document.
const CLEAR_DERIVED: &str = "
    DELETE FROM catalog;
    DELETE FROM file;
    DELETE FROM listing;
    UPDATE bundle_body SET deprecation = NULL WHERE deprecation IS NOT NULL;
    DELETE FROM bundle_csv WHERE bundle_id IN
        (SELECT id FROM bundle WHERE package NOT IN (SELECT name FROM package))";

/// The rows of one file in the previous snapshot.
#[derive(Clone, Copy, Debug)]
pub struct ReusableRows {
    /// Parsing the file gave this many warnings.
    pub warnings: usize,
    old_file: FileId,
    pub(super) ids: IdRange,
}

impl ReusableRows {
    pub fn comes_after(&self, other: &Self) -> bool {
        self.ids.first > other.ids.last
    }

    pub fn documents(&self) -> usize {
        (self.ids.last.0 - self.ids.first.0 + 1) as usize
    }
}

impl Snapshot {
    /// Returns the files whose rows a reload may keep, by their digest. There are none if another
    /// build of opshelf has made the rows.
    pub fn reusable_files(&self) -> Result<HashMap<String, ReusableRows>> {
        if self.built_by != BUILT_BY {
            return Ok(HashMap::new());
        }
        let files = self.read(|reader| {
            reader.rows(REUSABLE_FILES, [], |row| {
                let digest = row.read()?;
                let rows = ReusableRows {
                    warnings: row.usize()?,
                    old_file: row.read()?,
                    ids: IdRange {
                        first: row.read()?,
                        last: row.read()?,
                    },
                };
                Ok((digest, rows))
            })
        })?;
        Ok(files.into_iter().collect())
    }
}

/// Copies a snapshot into an empty database.
pub(super) fn copy(
    previous: &Snapshot,
    target: &UnsealedSnapshot,
    connection: &mut Connection,
) -> Result<()> {
    match (&previous.integrity, target.file()) {
        // `read` fails if the file is written to meanwhile.
        (Some(source), Some(target)) => previous.read(|_| Ok(source.copy_database(target)?)),
        _ => copy_pages(previous, connection),
    }
}

/// Copies through SQLite, which is slower but works in memory too.
fn copy_pages(previous: &Snapshot, target: &mut Connection) -> Result<()> {
    const ALL_PAGES: i32 = -1;
    previous.read(
        |source| match Backup::new(source.0, target)?.step(ALL_PAGES)? {
            StepResult::Done => Ok(()),
            _ => Err(Error::CannotUpdate("it is locked")),
        },
    )
}

/// Deletes from such a copy all but the rows of these files, and gives the files their new ids.
pub(super) fn keep_only(connection: &Connection, kept: &[(FileId, ReusableRows)]) -> Result<()> {
    delete::documents(connection, || {
        let sql = "INSERT INTO to_delete (id) SELECT id FROM document WHERE id > ? AND id < ?";
        let mut select_between = connection.prepare(sql)?;
        let mut last_kept = 0;
        for (_, rows) in kept {
            select_between.execute([last_kept, rows.ids.first.0])?;
            last_kept = rows.ids.last.0;
        }
        select_between.execute([last_kept, i64::MAX])?;
        Ok(connection.execute_batch(MARK_CHANGED_PACKAGES)?)
    })?;
    connection.execute_batch(CLEAR_DERIVED)?;

    let sql = "UPDATE document SET file_id = ? WHERE id BETWEEN ? AND ?";
    let mut set_file = connection.prepare(sql)?;
    for (file, rows) in kept.iter().filter(|(file, rows)| *file != rows.old_file) {
        set_file.execute((file, rows.ids.first, rows.ids.last))?;
    }
    Ok(())
}
