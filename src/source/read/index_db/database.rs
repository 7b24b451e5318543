//! Queries an `index.db`, without ever writing to it or locking it.

use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, Row};

use super::bundle::{BundleRows, TypedJson};
use super::error::Error;
use super::schema::Schema;
use crate::model::names::non_empty;
use crate::model::{Bundle, Channel, Entry, FileId, Origin};
use crate::source::read::shared::linked_package::channel;
use crate::store::{descriptor_shortage, immutable_uri};

pub struct IndexDb {
    file: FileId,
    connection: Connection,
    schema: Schema,
    select_bundle: String,
}

/// A row of the table `package`.
pub struct PackageRow {
    pub name: String,
    pub default_channel: String,
}

impl IndexDb {
    pub fn open(file: FileId, path: &Path) -> Result<Self, Error> {
        if has_unmerged_log(path) {
            return Err(Error::UnmergedLog);
        }
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection =
            Connection::open_with_flags(immutable_uri(path)?, flags).map_err(|error| {
                descriptor_shortage(&error).map_or(Error::Query(error), Error::Locate)
            })?;
        // A view could run for ever, and a catalog has none.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
        connection.execute_batch("PRAGMA temp_store = MEMORY; PRAGMA trusted_schema = OFF")?;
        let schema = Schema::read(&connection)?;
        if !schema.is_catalog() {
            return Err(Error::NotACatalog);
        }
        connection.execute_batch(&schema.create_temporary_tables())?;
        Ok(Self {
            file,
            connection,
            select_bundle: schema.select_bundle(),
            schema,
        })
    }

    pub fn packages(&self) -> rusqlite::Result<Vec<PackageRow>> {
        let mut statement = self.connection.prepare(
            "SELECT name, default_channel FROM package WHERE name IS NOT NULL ORDER BY name",
        )?;
        let rows = statement.query_map([], |row| {
            Ok(PackageRow {
                name: text(row, 0)?,
                default_channel: text(row, 1)?,
            })
        })?;
        rows.collect()
    }

    pub fn channels(&self, package: &str) -> rusqlite::Result<Vec<Channel>> {
        let sql = "SELECT name, head FROM head WHERE package = ? ORDER BY name";
        let mut statement = self.connection.prepare_cached(sql)?;
        let rows = statement.query_map([package], |row| {
            let name = text(row, 0)?;
            let head = text(row, 1)?;
            Ok(channel(
                package,
                &name,
                &head,
                self.entries(package, &name)?,
            ))
        })?;
        rows.collect()
    }

    /// Folds a channel's edges, of which an entry may have several, into entries.
    fn entries(&self, package: &str, channel: &str) -> rusqlite::Result<Vec<Entry>> {
        let mut statement = self.connection.prepare_cached(
            "SELECT name, skip_range, target, is_spine FROM link
             WHERE package = ? AND channel = ? ORDER BY name, rowid",
        )?;
        let mut rows = statement.query([package, channel])?;
        let mut entries: Vec<Entry> = Vec::new();
        while let Some(row) = rows.next()? {
            let name = text(row, 0)?;
            let skip_range = non_empty(text(row, 1)?);
            let target = non_empty(text(row, 2)?);
            let is_spine: bool = row.get(3)?;
            let mut entry = match entries.pop_if(|entry| entry.name == name) {
                Some(entry) => entry,
                None => Entry {
                    name,
                    skip_range,
                    ..Entry::default()
                },
            };
            if is_spine {
                entry.replaces = entry.replaces.max(target);
            } else if let Some(skipped) = target {
                entry.skips.push(skipped);
            }
            entries.push(entry);
        }
        Ok(entries)
    }

    /// Returns what the tables say of a bundle, or `None` if its manifests are over the size limit.
    pub fn bundle(&self, name: &str) -> rusqlite::Result<Option<BundleRows>> {
        let mut statement = self.connection.prepare_cached(&self.select_bundle)?;
        let mut rows = statement.query([name])?;
        let Some(row) = rows.next()? else {
            return Ok(None);
        };
        let is_too_large = row.get_ref(2)?.as_i64().is_ok();
        if is_too_large {
            return Ok(None);
        }
        let mut bundle = BundleRows {
            bundle: Bundle {
                origin: Origin::file(self.file),
                name: name.to_owned(),
                version: text(row, 0)?.into(),
                image: non_empty(text(row, 1)?),
                ..Bundle::default()
            },
            manifests: text(row, 2)?,
            takes_requirements_from_csv: !self.schema.has_requirements(),
            takes_images_from_csv: !self.schema.has_images(),
            ..BundleRows::default()
        };
        self.add_facts(name, &mut bundle)?;
        Ok(Some(bundle))
    }

    fn add_facts(&self, name: &str, bundle: &mut BundleRows) -> rusqlite::Result<()> {
        let sql = "SELECT role, type, value FROM fact WHERE bundle = ?";
        let mut statement = self.connection.prepare_cached(sql)?;
        let mut rows = statement.query([name])?;
        while let Some(row) = rows.next()? {
            let kind = text(row, 1)?;
            let value = text(row, 2)?;
            match text(row, 0)?.as_str() {
                "properties" => bundle.properties.push(TypedJson { kind, json: value }),
                "dependencies" => bundle.dependencies.push(TypedJson { kind, json: value }),
                _ => bundle.images.push(value),
            }
        }
        Ok(())
    }
}

/// The file is opened as immutable, so SQLite would miss whatever is in its write-ahead log.
fn has_unmerged_log(path: &Path) -> bool {
    let mut log = path.as_os_str().to_owned();
    log.push("-wal");
    Path::new(&log).metadata().is_ok_and(|log| log.len() > 0)
}

/// Reads a column as a string. Whatever the schema says, it may hold text, a blob or NULL.
fn text(row: &Row<'_>, column: usize) -> rusqlite::Result<String> {
    let bytes = row.get_ref(column)?.as_bytes().unwrap_or_default();
    Ok(String::from_utf8_lossy(bytes).into_owned())
}
