//! Writes documents into a draft, in catalog order.

use std::collections::HashMap;

use rusqlite::{Connection, Params, params};
use rusqlite_migration::Migrations;

use super::csv::PackedCsv;
use super::{
    BUILT_BY, Error, MIGRATIONS, Reader, Result, Storage, UnsealedSnapshot, compress, derive,
};
use crate::format::fbc::{Content, Document};
use crate::model::{Api, Bundle, Channel, Graph, Meaning};
use crate::wire;

/// A document with its blobs made. That is the costly part, and the parser threads do it.
pub struct Prepared {
    /// With its JSON compressed, and without its manifests.
    document: Document,
    is_legacy: bool,
    body: Vec<u8>,
    manifests: Option<PackedManifests>,
}

struct PackedManifests {
    has_csv: bool,
    length: u32,
    zstd: Vec<u8>,
}

impl Prepared {
    pub fn new(mut document: Document, is_legacy: bool) -> Self {
        document.json = compress::pack(&document.json);
        let Content::Bundle(bundle, manifests) = &mut document.content else {
            return Self {
                document,
                is_legacy,
                body: Vec::new(),
                manifests: None,
            };
        };
        let manifests = Some(std::mem::take(manifests))
            .filter(|manifests| !manifests.objects.is_empty())
            .map(|manifests| {
                let encoded = wire::bundle::manifests(&manifests);
                PackedManifests {
                    has_csv: manifests.csv.is_some(),
                    length: encoded.len() as u32,
                    zstd: compress::pack(&encoded),
                }
            });
        Self {
            body: wire::bundle::body(bundle),
            document,
            is_legacy,
            manifests,
        }
    }
}

pub struct Writer {
    connection: Connection,
    draft: UnsealedSnapshot,
    /// The APIs of recent bundles. Successive releases mostly provide the same ones.
    recent_apis: HashMap<Api, i64>,
}

impl Writer {
    pub fn create(place: &Storage) -> Result<Self> {
        let (draft, mut connection) = UnsealedSnapshot::create(place)?;
        // A draft that fails is thrown away whole, so it needs no journal.
        connection.execute_batch(
            "PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
             PRAGMA foreign_keys = OFF; PRAGMA temp_store = MEMORY; PRAGMA cache_size = -2048",
        )?;
        Migrations::from_slice(MIGRATIONS)
            .to_latest(&mut connection)
            .map_err(|error| match error {
                rusqlite_migration::Error::RusqliteError { err, .. } => Error::Sql(err),
                other => Error::Migration(other),
            })?;
        connection.set_db_config(
            rusqlite::config::DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG,
            true,
        )?;
        connection.set_prepared_statement_cache_capacity(64);
        connection.execute_batch("BEGIN")?;
        Ok(Self {
            connection,
            draft,
            recent_apis: HashMap::new(),
        })
    }

    /// `warnings` is how many parsing it gave, if a reload may reuse its rows.
    pub fn add_file(
        &self,
        id: crate::model::FileId,
        name: &str,
        digest: &str,
        warnings: Option<u32>,
    ) -> Result<()> {
        self.insert(
            "INSERT INTO file VALUES (?, ?, ?, ?)",
            (id.0, name, digest, warnings),
        )
        .map(drop)
    }

    pub fn add(&mut self, prepared: &Prepared) -> Result<()> {
        let Document {
            origin,
            schema,
            package,
            name,
            json,
            content,
        } = &prepared.document;
        let id = self.insert(
            "INSERT INTO document VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
            (
                origin.file.0,
                origin.line,
                origin.offset as i64,
                origin.length,
                schema,
                package,
                name,
                prepared.is_legacy,
            ),
        )?;
        self.insert("INSERT INTO document_json VALUES (?, ?)", (id, json))?;
        match content {
            Content::Package(package, icon) => {
                let row = (
                    id,
                    &package.name,
                    or_empty(&package.default_channel),
                    &package.description,
                );
                self.insert("INSERT INTO package VALUES (?, ?, ?, ?)", row)?;
                if let Some(icon) = icon {
                    self.insert(
                        "INSERT INTO icon VALUES (?, ?, ?)",
                        (id, &icon.media_type, &icon.base64),
                    )?;
                }
            }
            Content::Channel(channel) => self.add_channel(id, channel)?,
            Content::Bundle(bundle, _) => self.add_bundle(id, bundle, prepared)?,
            Content::Deprecations(list) => {
                for (position, entry) in (0..).zip(&list.entries) {
                    let row = (
                        id,
                        position,
                        package,
                        &entry.schema,
                        or_empty(&entry.name),
                        &entry.message,
                    );
                    self.insert("INSERT INTO deprecation VALUES (?, ?, ?, ?, ?, ?)", row)?;
                }
            }
            Content::Custom => {}
        }
        Ok(())
    }

    /// Works out what depends on several documents. Call it once, after the last.
    pub fn derive(&self) -> Result<()> {
        derive::all(&self.connection)
    }

    pub fn add_csv(&self, csv: &PackedCsv) -> Result<()> {
        let row = (csv.bundle_id, csv.icon_at, csv.length, &csv.zstd);
        self.insert("INSERT INTO bundle_csv VALUES (?, ?, ?, ?)", row)
            .map(drop)
    }

    pub fn reader(&self) -> Reader<'_> {
        Reader(&self.connection)
    }

    pub fn finish(self, digest: &str, warnings: usize) -> Result<UnsealedSnapshot> {
        self.insert(
            "INSERT INTO catalog VALUES (?, ?, ?)",
            (digest, BUILT_BY, warnings.min(u32::MAX as usize) as u32),
        )?;
        self.connection.execute_batch("COMMIT")?;
        self.connection.close().map_err(|(_, error)| error)?;
        Ok(self.draft)
    }

    fn add_channel(&self, id: i64, channel: &Channel) -> Result<()> {
        let graph = Graph::new(&channel.entries);
        let head = channel.head();
        let head_name = channel
            .declared_head
            .as_ref()
            .or(head.map(|head| &channel.entries[head].name));
        self.insert(
            "INSERT INTO channel VALUES (?, ?, ?, ?)",
            (id, &channel.package, &channel.name, head_name),
        )?;
        let mut ranks = vec![0; channel.entries.len()];
        (0..)
            .zip(graph.nearest_first(head))
            .for_each(|(rank, index)| ranks[index] = rank);
        for (entry, rank) in channel.entries.iter().zip(ranks) {
            let encoded = wire::bundle::list_view(&channel.name, entry);
            let row = (
                id,
                &entry.name,
                or_empty(&entry.replaces),
                or_empty(&entry.skip_range),
                rank,
                encoded,
            );
            let entry_id = self.insert("INSERT INTO entry VALUES (NULL, ?, ?, ?, ?, ?, ?)", row)?;
            for (position, target) in (0..).zip(
                std::iter::once(or_empty(&entry.replaces))
                    .chain(entry.skips.iter().map(String::as_str)),
            ) {
                self.insert(
                    "INSERT INTO edge VALUES (?, ?, ?)",
                    (entry_id, position, target),
                )?;
            }
        }
        Ok(())
    }

    fn add_bundle(&mut self, id: i64, bundle: &Bundle, prepared: &Prepared) -> Result<()> {
        let Bundle {
            package,
            name,
            version,
            release,
            image,
            has_csv,
            ..
        } = bundle;
        self.insert(
            "INSERT INTO bundle VALUES (?, ?, ?, ?, ?, ?, ?)",
            (
                id,
                package,
                name,
                version.as_str(),
                or_empty(release),
                or_empty(image),
                has_csv,
            ),
        )?;
        self.insert(
            "INSERT INTO bundle_body VALUES (?, ?, ?)",
            (id, &prepared.body, prepared.body.len() as u32),
        )?;
        if let Some(PackedManifests {
            has_csv,
            length,
            zstd,
        }) = &prepared.manifests
        {
            self.insert(
                "INSERT INTO bundle_manifests VALUES (?, ?, ?, ?)",
                (id, has_csv, length, zstd),
            )?;
        }
        for (position, property) in (0..)
            .zip(&bundle.properties)
            .filter(|(_, property)| property.is_listed())
        {
            self.insert(
                "INSERT INTO property VALUES (?, ?, ?, ?)",
                (id, position, &property.kind, &property.value),
            )?;
            if let Meaning::Provides(api) = &property.meaning {
                self.add_provider(api, id)?;
            }
        }
        for (position, related) in (0..).zip(&bundle.related_images) {
            self.insert(
                "INSERT INTO related_image VALUES (?, ?, ?, ?)",
                (id, position, &related.name, &related.image),
            )?;
        }
        Ok(())
    }

    pub(super) fn add_provider(&mut self, api: &Api, bundle_id: i64) -> Result<()> {
        let api_id = self.api_id(api)?;
        self.insert(
            "INSERT OR IGNORE INTO provider VALUES (?, ?)",
            (api_id, bundle_id),
        )
        .map(drop)
    }

    fn api_id(&mut self, api: &Api) -> Result<i64> {
        if let Some(&id) = self.recent_apis.get(api) {
            return Ok(id);
        }
        let id = match self.reader().api_id(api)? {
            Some(id) => id,
            None => self.insert(
                "INSERT INTO api VALUES (NULL, ?, ?, ?)",
                params![api.group, api.version, api.kind],
            )?,
        };
        if self.recent_apis.len() >= 2048 {
            self.recent_apis.clear();
        }
        self.recent_apis.insert(api.clone(), id);
        Ok(id)
    }

    fn insert(&self, sql: &str, row: impl Params) -> Result<i64> {
        self.connection.prepare_cached(sql)?.execute(row)?;
        Ok(self.connection.last_insert_rowid())
    }
}

/// Format 1 stores "none" as the empty string.
fn or_empty(text: &Option<String>) -> &str {
    text.as_deref().unwrap_or_default()
}
