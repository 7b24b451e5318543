//! Copies the rows of unchanged files from the previous snapshot, so that a reload parses only what has changed.
//!
//! A file's documents are numbered without a gap, and so are its entries. Copying shifts both, which leaves every
//! row where parsing the file would have put it.

use std::collections::HashMap;

use rusqlite::types::ToSqlOutput;

use super::{BUILT_BY, Reader, Result, Snapshot, Writer};
use crate::model::Api;

/// The rows of one file in the previous snapshot.
#[derive(Clone, Copy, Debug)]
pub struct Reusable {
    /// How many warnings parsing it gave.
    pub warnings: usize,
    first: i64,
    last: i64,
}

/// What each table gives for the documents ?1 to ?2. ?3 shifts documents, ?4 shifts entries, and ?5 is the file.
/// What `derive` adds is left out, but for the CSVs of a package whose description is in the same file.
const TABLES: &[(&str, &str)] = &[
    (
        "document",
        "SELECT id + ?3, ?5, line, byte_offset, byte_length, schema, package, name, is_legacy FROM document WHERE id",
    ),
    ("document_json", "SELECT document_id + ?3, zstd FROM document_json WHERE document_id"),
    ("package", "SELECT id + ?3, name, default_channel, description FROM package WHERE id"),
    ("icon", "SELECT package_id + ?3, media_type, base64 FROM icon WHERE package_id"),
    ("channel", "SELECT id + ?3, package, name, head FROM channel WHERE id"),
    ("entry", "SELECT id + ?4, channel_id + ?3, name, replaces, skip_range, rank, encoded FROM entry WHERE channel_id"),
    ("edge", "SELECT id + ?4, position, target FROM entry CROSS JOIN edge ON entry_id = id WHERE channel_id"),
    ("bundle", "SELECT id + ?3, package, name, version, release, image, has_csv FROM bundle WHERE id"),
    (
        "bundle_body",
        "SELECT bundle_id + ?3, iif(own_length = length(encoded), encoded, substr(encoded, 1, own_length)), own_length
         FROM bundle_body WHERE bundle_id",
    ),
    ("bundle_manifests", "SELECT bundle_id + ?3, has_csv, length, zstd FROM bundle_manifests WHERE bundle_id"),
    (
        "bundle_csv",
        "SELECT bundle_id + ?3, icon_at, length, zstd FROM bundle_csv CROSS JOIN bundle ON id = bundle_id
         WHERE (SELECT id FROM package WHERE name = bundle.package) BETWEEN ?1 AND ?2 AND bundle_id",
    ),
    ("property", "SELECT bundle_id + ?3, position, type, value FROM property WHERE bundle_id"),
    ("related_image", "SELECT bundle_id + ?3, position, name, image FROM related_image WHERE bundle_id"),
    (
        "deprecation",
        "SELECT document_id + ?3, position, package, schema, name, message FROM deprecation WHERE document_id",
    ),
];

impl Snapshot {
    /// By the digest of the file. Empty if other code has made the rows.
    pub fn reusable_files(&self) -> Result<HashMap<String, Reusable>> {
        let sql = "SELECT digest, warnings, first, last FROM file
                   JOIN (SELECT file_id, min(id) AS first, max(id) AS last FROM document GROUP BY file_id) ON file_id = id
                   WHERE warnings IS NOT NULL AND ?";
        let files: Vec<(String, u32, i64, i64)> =
            self.read(|reader| reader.all(sql, [self.built_by == BUILT_BY]))?;
        let reusable = |(digest, warnings, first, last)| {
            (
                digest,
                Reusable {
                    warnings: warnings as usize,
                    first,
                    last,
                },
            )
        };
        Ok(files.into_iter().map(reusable).collect())
    }
}

/// Copies from one snapshot. Each of its files may be copied once.
pub struct Copier<'a> {
    previous: &'a Snapshot,
    /// Each with the shift of its documents.
    copied: Vec<(Reusable, i64)>,
}

impl<'a> Copier<'a> {
    pub fn new(previous: &'a Snapshot) -> Self {
        Self {
            previous,
            copied: Vec::new(),
        }
    }

    pub fn copy(&mut self, rows: Reusable, file: u32, writer: &Writer) -> Result<()> {
        let target = writer.reader();
        let sql = "SELECT coalesce(max(id), 0) + 1, (SELECT coalesce(max(id), 0) + 1 FROM entry) FROM document";
        let (next_document, next_entry): (i64, i64) = target
            .0
            .prepare_cached(sql)?
            .query_row([], |row| row.try_into())?;
        let shift = next_document - rows.first;
        self.copied.push((rows, shift));
        self.previous.read(|source| {
            let sql =
                "SELECT coalesce(min(id), 0) FROM entry INDEXED BY entry_by_name WHERE channel_id BETWEEN ? AND ?";
            let first_entry: i64 =
                source.0.prepare_cached(sql)?.query_row([rows.first, rows.last], |row| row.get(0))?;
            let parameters = [rows.first, rows.last, shift, next_entry - first_entry, file.into()];
            TABLES.iter().try_for_each(|(table, select)| copy_rows(source, select, &parameters, target, table))
        })
    }

    /// Copies who provides which API. That table is in the order of the APIs, so it takes one pass for all files.
    pub fn finish(mut self, writer: &mut Writer) -> Result<()> {
        self.copied.sort_by_key(|(rows, _)| rows.first);
        let shifted = |id: i64| {
            let (rows, shift) = self
                .copied
                .get(self.copied.partition_point(|(rows, _)| rows.last < id))?;
            (rows.first <= id).then_some(id + shift)
        };
        self.previous.read(|source| {
            source.each(
                "SELECT id, api_group, version, kind FROM api WHERE ?",
                [!self.copied.is_empty()],
                |row| {
                    let api = Api {
                        group: row.get(1)?,
                        version: row.get(2)?,
                        kind: row.get(3)?,
                    };
                    let sql = "SELECT bundle_id FROM provider WHERE api_id = ?";
                    source.each(sql, [row.get::<_, i64>(0)?], |row| {
                        shifted(row.get(0)?)
                            .map_or(Ok(()), |bundle| writer.add_provider(&api, bundle))
                    })
                },
            )
        })
    }
}

fn copy_rows(
    source: Reader<'_>,
    select: &str,
    parameters: &[i64],
    target: Reader<'_>,
    table: &str,
) -> Result<()> {
    let mut select = source
        .0
        .prepare_cached(&format!("{select} BETWEEN ?1 AND ?2"))?;
    for (number, value) in (1..=select.parameter_count()).zip(parameters) {
        select.raw_bind_parameter(number, value)?;
    }
    let columns = select.column_count();
    let mut insert = target.0.prepare_cached(&format!(
        "INSERT INTO {table} VALUES (?{})",
        ", ?".repeat(columns - 1)
    ))?;
    let mut rows = select.raw_query();
    while let Some(row) = rows.next()? {
        for column in 0..columns {
            insert.raw_bind_parameter(column + 1, ToSqlOutput::Borrowed(row.get_ref(column)?))?;
        }
        insert.raw_execute()?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::super::Storage;
    use super::*;

    #[test]
    fn every_table_is_copied_or_made_anew() {
        let made_anew = ["catalog", "file", "api", "provider", "listing"];
        let writer = Writer::create(&Storage::Memory).unwrap();
        let tables: Vec<(String,)> = writer
            .reader()
            .all("SELECT name FROM sqlite_schema WHERE type = 'table'", [])
            .unwrap();
        for (table,) in tables {
            assert!(
                made_anew.contains(&&*table) || TABLES.iter().any(|(name, _)| *name == table),
                "{table}"
            );
        }
    }
}
