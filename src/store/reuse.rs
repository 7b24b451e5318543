//! Copies the rows of unchanged files from the previous snapshot, so that a reload parses only what
//! has changed.
//!
//! A file's documents are numbered without a gap, and so are its entries. Copying shifts both,
//! which leaves every row where parsing the file would have put it. The columns to copy are read
//! from the schema, so a new one is copied with no change here.
//!
//! A row that several documents share is copied with the first of them, and gets a new id.

use std::collections::HashMap;

use rusqlite::types::{ToSqlOutput, ValueRef};

use super::error::Result;
use super::ids::{DocumentId, EntryId};
use super::reader::Reader;
use super::schema::{BUILT_BY, DOCUMENT_TABLES, SHARED_TABLES};
use super::snapshot::Snapshot;
use super::tables::api;
use super::tables::sql::run_insert;
use super::writer::Writer;
use crate::model::FileId;

const REUSABLE_FILES: &str = "
    SELECT digest, warnings, first, last FROM file
    JOIN (SELECT file_id, min(id) AS first, max(id) AS last FROM document GROUP BY file_id)
        ON file_id = id
    WHERE warnings IS NOT NULL";

const NEXT_DOCUMENT: &str = "SELECT coalesce(max(id), 0) + 1 FROM document";
const NEXT_ENTRY: &str = "SELECT coalesce(max(id), 0) + 1 FROM entry";
const FIRST_ENTRY: &str = "
    SELECT coalesce(min(id), 0) FROM entry INDEXED BY entry_by_name
    WHERE channel_id BETWEEN ? AND ?";

/// The rows of one file in the previous snapshot.
#[derive(Clone, Copy, Debug)]
pub struct ReusableRows {
    /// Parsing the file gave this many warnings.
    pub warnings: usize,
    first: DocumentId,
    last: DocumentId,
}

impl Snapshot {
    /// Returns the files whose rows a reload may copy, by their digest. There are none if another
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
                    first: row.read()?,
                    last: row.read()?,
                };
                Ok((digest, rows))
            })
        })?;
        Ok(files.into_iter().collect())
    }
}

/// Copies files from one snapshot, each at most once. Call [`Self::finish`] after the last.
pub struct RowCopier<'a> {
    previous: &'a Snapshot,
    /// The statements are made for the first file that is copied.
    tables: Vec<TableCopy>,
    shared: SharedRows,
    copied: Vec<CopiedFile>,
}

/// Says where a file's rows were, and where they go.
struct CopiedFile {
    rows: ReusableRows,
    new_id: FileId,
    document_shift: i64,
    entry_shift: i64,
}

impl<'a> RowCopier<'a> {
    pub fn new(previous: &'a Snapshot) -> Self {
        Self {
            previous,
            tables: Vec::new(),
            shared: SharedRows::default(),
            copied: Vec::new(),
        }
    }

    /// Appends the rows of one file to the new snapshot, in which the file has the id `file`.
    pub fn copy(&mut self, rows: ReusableRows, file: FileId, writer: &Writer) -> Result<()> {
        let target = writer.reader();
        if self.tables.is_empty() {
            self.tables = table_copies(target)?;
        }
        let next_document: DocumentId = target.required_row(NEXT_DOCUMENT, [], |row| row.read())?;
        let next_entry: EntryId = target.required_row(NEXT_ENTRY, [], |row| row.read())?;
        self.previous.read(|source| {
            let documents = [rows.first, rows.last];
            let first_entry: EntryId =
                source.required_row(FIRST_ENTRY, documents, |row| row.read())?;
            let file = CopiedFile {
                rows,
                new_id: file,
                document_shift: next_document.0 - rows.first.0,
                entry_shift: next_entry.0 - first_entry.0,
            };
            for table in &self.tables {
                table.run(&file, &mut self.shared, source, target)?;
            }
            self.copied.push(file);
            Ok(())
        })
    }

    /// Copies who provides which API. That table is in the order of the APIs, so one pass over it
    /// serves all the files.
    pub fn finish(mut self, writer: &mut Writer) -> Result<()> {
        if self.copied.is_empty() {
            return Ok(());
        }
        self.copied.sort_by_key(|file| file.rows.first);
        self.previous.read(|source| {
            api::for_each_provider(source, |api, bundle| match self.new_id_of(bundle) {
                Some(bundle) => writer.add_provider(api, bundle),
                None => Ok(()),
            })
        })
    }

    /// Returns the id that a document was copied to, if it was. `copied` must be sorted.
    fn new_id_of(&self, old: DocumentId) -> Option<DocumentId> {
        let index = self.copied.partition_point(|file| file.rows.last < old);
        let file = self.copied.get(index)?;
        (file.rows.first <= old).then_some(DocumentId(old.0 + file.document_shift))
    }
}

fn table_copies(reader: Reader<'_>) -> Result<Vec<TableCopy>> {
    let mut copies = Vec::new();
    for table in DOCUMENT_TABLES {
        let of_file = format!("{} BETWEEN :first AND :last", table.document_column);
        let condition = match table.name {
            "provider" => continue, // `RowCopier::finish` copies it.
            // A CSV holds the package's description, so that must be in the same, unchanged file.
            "bundle_csv" => format!(
                "{of_file} AND (
                    SELECT package.id FROM bundle
                    CROSS JOIN package ON package.name = bundle.package
                    WHERE bundle.id = bundle_id
                ) BETWEEN :first AND :last"
            ),
            _ => of_file,
        };
        let document_column = Some(table.document_column);
        copies.push(TableCopy::new(
            reader,
            table.name,
            document_column,
            &condition,
        )?);
    }
    let condition = "entry_id IN (SELECT id FROM entry WHERE channel_id BETWEEN :first AND :last)";
    copies.push(TableCopy::new(reader, "edge", None, condition)?);
    Ok(copies)
}

/// Returns the SQL for the value that a column has in the new snapshot.
fn new_value(table: &str, column: &str, document_column: Option<&str>) -> String {
    if document_column == Some(column) {
        return format!("{column} + :document_shift");
    }
    match (table, column) {
        ("document", "file_id") => ":file".to_owned(),
        ("entry", "id") | ("edge", "entry_id") => format!("{column} + :entry_shift"),
        // A deprecation comes from another document, and is derived again.
        ("bundle_body", "deprecation") => "NULL".to_owned(),
        _ => column.to_owned(),
    }
}

/// Copies each shared row at most once.
#[derive(Default)]
struct SharedRows {
    /// The key is the table's index in `SHARED_TABLES`, and the row's id in the previous snapshot.
    new_ids: HashMap<(usize, i64), i64>,
}

impl SharedRows {
    /// Returns the id that a shared row has in the new snapshot, copying it if need be.
    fn copy(
        &mut self,
        table: usize,
        id: i64,
        source: Reader<'_>,
        target: Reader<'_>,
    ) -> Result<i64> {
        if let Some(&new_id) = self.new_ids.get(&(table, id)) {
            return Ok(new_id);
        }
        let name = SHARED_TABLES[table].name;
        let blob = SHARED_TABLES[table].blob_column;
        let select = format!("SELECT {blob} FROM {name} WHERE id = ?");
        let insert = format!("INSERT INTO {name} ({blob}) VALUES (?)");
        let new_id = source.required_row(&select, [id], |row| {
            run_insert(target.0, &insert, [row.blob()?])
        })?;
        self.new_ids.insert((table, id), new_id);
        Ok(new_id)
    }
}

/// The two statements that copy one file's rows of one table.
struct TableCopy {
    select: String,
    insert: String,
    /// For each column that refers to a shared row, this has the index in `SHARED_TABLES`.
    shared_tables: Vec<Option<usize>>,
}

impl TableCopy {
    fn new(
        reader: Reader<'_>,
        table: &str,
        document_column: Option<&str>,
        condition: &str,
    ) -> Result<Self> {
        let columns: Vec<String> =
            reader.values("SELECT name FROM pragma_table_info(?)", [table])?;
        let values: Vec<String> = columns
            .iter()
            .map(|column| new_value(table, column, document_column))
            .collect();
        let shared_tables = columns
            .iter()
            .map(|column| {
                SHARED_TABLES
                    .iter()
                    .position(|table| table.reference == column)
            })
            .collect();
        let placeholders = vec!["?"; columns.len()].join(", ");
        let columns = columns.join(", ");
        let values = values.join(", ");
        Ok(Self {
            select: format!("SELECT {values} FROM {table} WHERE {condition}"),
            insert: format!("INSERT INTO {table} ({columns}) VALUES ({placeholders})"),
            shared_tables,
        })
    }

    fn run(
        &self,
        file: &CopiedFile,
        shared: &mut SharedRows,
        source: Reader<'_>,
        target: Reader<'_>,
    ) -> Result<()> {
        let mut select = source.0.prepare_cached(&self.select)?;
        for (name, value) in [
            (":first", file.rows.first.0),
            (":last", file.rows.last.0),
            (":document_shift", file.document_shift),
            (":entry_shift", file.entry_shift),
            (":file", file.new_id.0.into()),
        ] {
            if let Some(index) = select.parameter_index(name)? {
                select.raw_bind_parameter(index, value)?;
            }
        }

        let mut insert = target.0.prepare_cached(&self.insert)?;
        let mut rows = select.raw_query();
        while let Some(row) = rows.next()? {
            for (column, shared_table) in self.shared_tables.iter().enumerate() {
                let mut value = row.get_ref(column)?;
                if let (Some(table), ValueRef::Integer(id)) = (*shared_table, value) {
                    value = ValueRef::Integer(shared.copy(table, id, source, target)?);
                }
                // Columns count from 0, and parameters from 1.
                insert.raw_bind_parameter(column + 1, ToSqlOutput::Borrowed(value))?;
            }
            insert.raw_execute()?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::super::testing::assert_indexed;
    use super::super::unsealed::Storage;
    use super::*;

    #[test]
    fn copying_one_file_scans_no_table() {
        let writer = Writer::create(&Storage::Memory).unwrap();
        for table in table_copies(writer.reader()).unwrap() {
            assert_indexed(&[&table.select]);
        }
    }
}
