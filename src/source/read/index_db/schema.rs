//! Writes the SQL that suits whichever version of opm's schema a database has.
//!
//! It goes by the columns that are there and not by the version number, and reads old schemas
//! directly, since opm's own migrations lose data. opm's tables have no index by bundle or package,
//! so what is needed of them is copied to small temporary tables that have one.

use std::collections::HashSet;

use rusqlite::Connection;

use crate::format::limits::DOCUMENT_BYTES;

/// The tables and columns that a database has.
pub struct Schema {
    columns: HashSet<(String, String)>,
}

impl Schema {
    pub fn read(connection: &Connection) -> rusqlite::Result<Self> {
        let mut statement = connection.prepare(
            "SELECT t.name, c.name FROM sqlite_schema AS t, pragma_table_info(t.name) AS c
             WHERE t.type = 'table'",
        )?;
        let rows = statement.query_map([], |row| row.try_into())?;
        let columns = rows.collect::<rusqlite::Result<_>>()?;
        Ok(Self { columns })
    }

    fn has(&self, table: &str, column: &str) -> bool {
        self.columns
            .contains(&(table.to_owned(), column.to_owned()))
    }

    /// Tells whether it has the tables that every version of opm's schema has.
    pub fn is_catalog(&self) -> bool {
        self.has("operatorbundle", "csv")
            && self.has("channel_entry", "depth")
            && self.has("package", "name")
            && self.has("channel", "name")
    }

    /// Tells whether some table has the APIs that a bundle requires.
    pub fn has_requirements(&self) -> bool {
        self.has("dependencies", "value") || self.has("api_requirer", "kind")
    }

    /// Tells whether some table has the images of a bundle's containers.
    pub fn has_images(&self) -> bool {
        self.has("related_image", "image")
    }

    /// Returns the statements that make the temporary tables:
    ///
    /// - `fact` has the properties, dependencies and images of each bundle.
    /// - `known` has each bundle's name and `skipRange`.
    /// - `link` has each edge of each channel. The spine is the chains of `replaces` from the
    ///   heads, and every other row with a target stands for a skip.
    /// - `head` has the head of each channel.
    pub fn create_temporary_tables(&self) -> String {
        let properties = self.select_facts("properties", "api_provider");
        let dependencies = self.select_facts("dependencies", "api_requirer");
        let images = if self.has_images() {
            "UNION SELECT operatorbundle_name, 'images', '', image FROM related_image"
        } else {
            ""
        };
        let skip_range =
            self.column_or_csv("skiprange", r#"$.metadata.annotations."olm.skipRange""#);
        format!(
            "CREATE TEMP TABLE fact (bundle TEXT, role TEXT, type TEXT, value TEXT);
             INSERT INTO fact {properties} UNION {dependencies} {images};
             CREATE INDEX temp.fact_by_bundle ON fact (bundle);

             CREATE TEMP TABLE known (name TEXT PRIMARY KEY, skip_range TEXT);
             INSERT OR IGNORE INTO known
                 SELECT name, {skip_range} FROM operatorbundle WHERE name IS NOT NULL;

             CREATE TEMP TABLE link AS
                 WITH RECURSIVE spine (id) AS (
                     SELECT entry_id FROM channel_entry
                     WHERE depth = (SELECT min(depth) FROM channel_entry)
                     UNION
                     SELECT replaces FROM spine JOIN channel_entry ON entry_id = id
                     WHERE replaces IS NOT NULL)
                 SELECT own.package_name AS package, own.channel_name AS channel, known.name,
                        skip_range, other.operatorbundle_name AS target,
                        own.entry_id IN spine AS is_spine
                 FROM channel_entry AS own JOIN known ON known.name = own.operatorbundle_name
                 LEFT JOIN channel_entry AS other ON other.entry_id = own.replaces
                 ORDER BY own.entry_id;
             CREATE INDEX temp.link_by_channel ON link (package, channel, name);

             CREATE TEMP TABLE head AS
                 SELECT package_name AS package, name, head_operatorbundle_name AS head
                 FROM channel;
             CREATE INDEX temp.head_by_package ON head (package, name)"
        )
    }

    /// Returns the query for a bundle's version, image and manifests. Where the manifests are over
    /// the size limit, it gives an integer in their place.
    pub fn select_bundle(&self) -> String {
        let version = self.column_or_csv("version", "$.spec.version");
        let image = self.column_or_null("bundlepath");
        format!(
            "SELECT {version}, {image},
                 CASE WHEN octet_length(bundle) > {DOCUMENT_BYTES}
                        OR octet_length(csv) > {DOCUMENT_BYTES} THEN 0
                      WHEN octet_length(bundle) > 0 THEN bundle
                      ELSE csv END
             FROM operatorbundle WHERE name = ?"
        )
    }

    /// Selects rows for `fact` from a table, or else from the table of APIs that came before it.
    fn select_facts(&self, table: &str, api_table: &str) -> String {
        let select = format!("SELECT operatorbundle_name, '{table}'");
        let api = "'olm.gvk', json_object('group', group_name, 'kind', kind, 'version', version)";
        if self.has(table, "value") {
            format!("{select}, type, CAST(value AS TEXT) FROM {table}")
        } else if self.has(api_table, "operatorbundle_name") {
            format!("{select}, {api} FROM {api_table}")
        } else if self.has(api_table, "channel_entry_id") {
            format!(
                "{select}, {api} FROM {api_table} JOIN channel_entry ON entry_id = channel_entry_id"
            )
        } else {
            "SELECT 0, 0, 0, 0 WHERE false".to_owned()
        }
    }

    /// opm's migration 5 adds the columns `version` and `skiprange`, and leaves them empty. So
    /// where a bundle has no version, both are read from a JSON path in its CSV.
    fn column_or_csv(&self, column: &str, json_path: &str) -> String {
        let version = self.column_or_null("version");
        let column = self.column_or_null(column);
        let csv = "iif(json_valid(CAST(csv AS TEXT)), CAST(csv AS TEXT))";
        format!("iif({version} IS NULL, json_extract({csv}, '{json_path}'), {column})")
    }

    fn column_or_null<'a>(&self, column: &'a str) -> &'a str {
        if self.has("operatorbundle", column) {
            column
        } else {
            "NULL"
        }
    }
}
