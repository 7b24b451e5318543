//! Reads opm's `index.db`, at any version of its schema, without ever writing to it.
//!
//! It goes by the columns that are there and not by the version number, and reads old layouts directly, since
//! opm's own migrations lose data. The tables have no index by bundle or package, so small copies in memory get one.

use std::path::Path;

use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags, Row};

use super::snapshot::immutable_uri;
use super::{Error, Reader, Result};
use crate::format::limits::DOCUMENT_BYTES;
use crate::model::names::non_empty;
use crate::model::{Channel, Entry};

pub struct IndexDb {
    connection: Connection,
    bundle_sql: String,
    /// Whether it is so old that only a CSV tells which APIs a bundle requires.
    pub lacks_requirements: bool,
    /// The same, for the images of its containers.
    pub lacks_images: bool,
}

/// A row of `operatorbundle`, and what other tables say of it.
#[derive(Debug, Default)]
pub struct StoredBundle {
    pub name: String,
    pub version: String,
    pub image: String,
    /// JSON texts, end to end. Empty where opm has dropped them.
    pub manifests: String,
    /// Each a type and a JSON text.
    pub properties: Vec<(String, String)>,
    pub dependencies: Vec<(String, String)>,
    pub images: Vec<String>,
}

impl IndexDb {
    /// Gives [`Error::Foreign`] for a database that is no catalog.
    pub fn open(path: &Path) -> Result<Self> {
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY
            | OpenFlags::SQLITE_OPEN_URI
            | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(immutable_uri(path)?, flags)?;
        // A view could run for ever, and a catalog has none.
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_VIEW, false)?;
        connection.execute_batch("PRAGMA temp_store = MEMORY; PRAGMA trusted_schema = OFF")?;
        let sql = "SELECT t.name, c.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c WHERE t.type = 'table'";
        let columns: Vec<(String, String)> = Reader(&connection).all(sql, [])?;
        let has =
            |table: &str, column: &str| columns.iter().any(|(t, c)| t == table && c == column);
        if !(has("operatorbundle", "csv")
            && has("channel_entry", "depth")
            && has("package", "name")
            && has("channel", "name"))
        {
            return Err(Error::Foreign);
        }

        let column = |name: &'static str| {
            if has("operatorbundle", name) {
                name
            } else {
                "NULL"
            }
        };
        // Migration 5 adds these two columns and leaves them empty.
        let or_from_csv = |name, path: &str| {
            let csv = "iif(json_valid(CAST(csv AS TEXT)), CAST(csv AS TEXT))";
            format!(
                "iif({} IS NULL, json_extract({csv}, '{path}'), {})",
                column("version"),
                column(name)
            )
        };
        let skip_range = or_from_csv("skiprange", r#"$.metadata.annotations."olm.skipRange""#);
        let facts = |table: &str, api_table: &str| {
            let api =
                "'olm.gvk', json_object('group', group_name, 'kind', kind, 'version', version)";
            if has(table, "value") {
                format!(
                    "SELECT operatorbundle_name, '{table}', type, CAST(value AS TEXT) FROM {table}"
                )
            } else if has(api_table, "operatorbundle_name") {
                format!("SELECT operatorbundle_name, '{table}', {api} FROM {api_table}")
            } else if has(api_table, "channel_entry_id") {
                let entries = "JOIN channel_entry ON entry_id = channel_entry_id";
                format!("SELECT operatorbundle_name, '{table}', {api} FROM {api_table} {entries}")
            } else {
                "SELECT 0, 0, 0, 0 WHERE false".to_owned()
            }
        };
        let lacks_images = !has("related_image", "image");
        let images = if lacks_images {
            ""
        } else {
            "UNION SELECT operatorbundle_name, 'images', '', image FROM related_image"
        };
        // The spine is the chains of `replaces` from the heads. Every other row with a target stands for a skip.
        connection.execute_batch(&format!(
            "CREATE TEMP TABLE fact (bundle TEXT, role TEXT, type TEXT, value TEXT);
             INSERT INTO fact {} UNION {} {images};
             CREATE INDEX temp.fact_by_bundle ON fact (bundle);
             CREATE TEMP TABLE known (name TEXT PRIMARY KEY, skip_range TEXT);
             INSERT OR IGNORE INTO known SELECT name, {skip_range} FROM operatorbundle WHERE name IS NOT NULL;
             CREATE TEMP TABLE link AS
                 WITH RECURSIVE spine (id) AS (
                     SELECT entry_id FROM channel_entry WHERE depth = (SELECT min(depth) FROM channel_entry)
                     UNION SELECT replaces FROM spine JOIN channel_entry ON entry_id = id WHERE replaces IS NOT NULL)
                 SELECT own.package_name AS package, own.channel_name AS channel, known.name, skip_range,
                        other.operatorbundle_name AS target, own.entry_id IN spine AS is_spine
                 FROM channel_entry AS own JOIN known ON known.name = own.operatorbundle_name
                 LEFT JOIN channel_entry AS other ON other.entry_id = own.replaces ORDER BY own.entry_id;
             CREATE INDEX temp.link_by_channel ON link (package, channel, name);
             CREATE TEMP TABLE head AS SELECT package_name AS package, name, head_operatorbundle_name AS head FROM channel;
             CREATE INDEX temp.head_by_package ON head (package, name)",
            facts("properties", "api_provider"),
            facts("dependencies", "api_requirer"),
        ))?;
        let bundle_sql = format!(
            "SELECT {}, {}, CASE WHEN octet_length(bundle) > {DOCUMENT_BYTES} OR octet_length(csv) > {DOCUMENT_BYTES} THEN 0
                 WHEN octet_length(bundle) > 0 THEN bundle ELSE csv END FROM operatorbundle WHERE name = ?",
            or_from_csv("version", "$.spec.version"),
            column("bundlepath"),
        );
        let lacks_requirements = !has("dependencies", "value") && !has("api_requirer", "kind");
        Ok(Self {
            connection,
            bundle_sql,
            lacks_requirements,
            lacks_images,
        })
    }

    /// Each package's name and default channel.
    pub fn packages(&self) -> Result<Vec<(String, String)>> {
        let sql = "SELECT name, default_channel FROM package WHERE name IS NOT NULL ORDER BY name";
        Reader(&self.connection).map(sql, [], |row| Ok((text(row, 0)?, text(row, 1)?)))
    }

    pub fn channels(&self, package: &str) -> Result<Vec<Channel>> {
        let sql = "SELECT name, head FROM head WHERE package = ? ORDER BY name";
        Reader(&self.connection).map(sql, [package], |row| {
            let (name, declared_head) = (text(row, 0)?, Some(text(row, 1)?));
            let entries = self.entries(package, &name)?;
            Ok(Channel {
                package: package.to_owned(),
                name,
                entries,
                declared_head,
                ..Channel::default()
            })
        })
    }

    fn entries(&self, package: &str, channel: &str) -> Result<Vec<Entry>> {
        let sql = "SELECT name, skip_range, target, is_spine FROM link WHERE package = ? AND channel = ? ORDER BY name, rowid";
        let mut entries: Vec<Entry> = Vec::new();
        Reader(&self.connection).each(sql, [package, channel], |row| {
            let (name, target) = (text(row, 0)?, text(row, 2)?);
            let mut entry = match entries.pop_if(|entry| entry.name == name) {
                Some(entry) => entry,
                None => Entry {
                    name,
                    skip_range: non_empty(text(row, 1)?),
                    ..Entry::default()
                },
            };
            if row.get(3)? {
                entry.replaces = entry.replaces.max(non_empty(target));
            } else if !target.is_empty() {
                entry.skips.push(target);
            }
            entries.push(entry);
            Ok(())
        })?;
        Ok(entries)
    }

    /// Gives `None` if its manifests are over the size limit.
    pub fn bundle(&self, name: &str) -> Result<Option<StoredBundle>> {
        let reader = Reader(&self.connection);
        let read = |row: &Row<'_>| {
            let (version, image, manifests) = (text(row, 0)?, text(row, 1)?, text(row, 2)?);
            let bundle = StoredBundle {
                name: name.to_owned(),
                version,
                image,
                manifests,
                ..StoredBundle::default()
            };
            Ok(row.get_ref(2)?.as_i64().is_err().then_some(bundle))
        };
        let Some(mut bundle) = reader.one(&self.bundle_sql, [name], read)?.flatten() else {
            return Ok(None);
        };
        reader.each(
            "SELECT role, type, value FROM fact WHERE bundle = ?",
            [name],
            |row| {
                match text(row, 0)?.as_str() {
                    "properties" => bundle.properties.push((text(row, 1)?, text(row, 2)?)),
                    "dependencies" => bundle.dependencies.push((text(row, 1)?, text(row, 2)?)),
                    _ => bundle.images.push(text(row, 2)?),
                }
                Ok(())
            },
        )?;
        Ok(Some(bundle))
    }
}

/// Whatever the schema says, a column may hold text, a blob or NULL.
fn text(row: &Row<'_>, column: usize) -> Result<String> {
    Ok(String::from_utf8_lossy(row.get_ref(column)?.as_bytes().unwrap_or_default()).into_owned())
}
