//! The questions of [`plan::Catalog`]. Each holds a connection for one query, so that the registry never waits long.

use prost::Message;

use super::{Error, Reader, Result, Snapshot, compress};
use crate::model::{Api, Entry};
use crate::plan::{self, Listed, Outline, Release};
use crate::wire::api;

/// The id of bundle ?2 of package ?1. Of several with one name, the first is served.
macro_rules! bundle_id {
    () => {
        "(SELECT min(id) FROM bundle WHERE package = ?1 AND name = ?2)"
    };
}

const CHANNELS: &str = "SELECT DISTINCT name FROM channel WHERE package = ? ORDER BY name";

const ENTRIES: &str = "
    SELECT edge.position, target, entry.name, skip_range, bundle.version
    FROM channel
    CROSS JOIN entry ON entry.channel_id = channel.id
    CROSS JOIN bundle ON bundle.id = (SELECT min(id) FROM bundle WHERE package = ?1 AND name = entry.name)
    CROSS JOIN edge ON edge.entry_id = entry.id
    WHERE channel.package = ?1 AND channel.name = ?2 ORDER BY channel.id, entry.name, entry.id, edge.position";

const RELEASES: &str = "SELECT name, version FROM bundle WHERE package = ? ORDER BY name, id";

const BUNDLE_PROPERTIES: &str = concat!(
    "SELECT ?2, type, value FROM property WHERE bundle_id = ",
    bundle_id!(),
    " ORDER BY position"
);

const VALUES: &str = concat!(
    "SELECT coalesce(group_concat(value, char(10)), '') FROM property WHERE type = ?3 AND bundle_id = ",
    bundle_id!()
);

const PACKAGE_PROPERTIES: &str = "
    SELECT name, type, value FROM bundle CROSS JOIN property ON bundle_id = bundle.id
    WHERE package = ?1 AND bundle.id = (SELECT min(id) FROM bundle AS first WHERE package = ?1 AND name = bundle.name)
    ORDER BY name, bundle.id, position";

const PROVIDERS: &str =
    "SELECT DISTINCT package FROM provider CROSS JOIN bundle ON id = bundle_id WHERE api_id = ?";

const LABELS: &str = "SELECT DISTINCT package, value FROM property CROSS JOIN bundle ON id = bundle_id WHERE type = 'olm.label'";

const MANIFESTS: &str = concat!(
    "SELECT zstd FROM bundle_manifests WHERE bundle_id = ",
    bundle_id!()
);

/// The one field of an `api.Bundle` that holds its display data. Decoding it passes over the other manifests.
#[derive(Message)]
struct CsvField {
    #[prost(string, tag = "4")]
    json: String,
}

impl Snapshot {
    fn ask<T>(&self, job: impl FnOnce(Reader<'_>) -> Result<T>) -> Result<T, plan::Error> {
        self.read(job)
            .map_err(|error| plan::Error::Store(error.to_string()))
    }

    /// How many channels there are, and how many entries that OLM sees in them.
    pub fn graph_size(&self) -> Result<(u32, u32)> {
        let sql = "SELECT (SELECT count(*) FROM channel), (SELECT coalesce(max(position), 0) FROM listing)";
        self.read(|reader| reader.one(sql, [], |row| Ok(row.try_into()?)))?
            .ok_or(Error::Damaged)
    }
}

impl plan::Catalog for Snapshot {
    fn package_names(&self) -> Result<Vec<String>, plan::Error> {
        self.ask(|reader| reader.texts("SELECT DISTINCT package FROM channel ORDER BY package", []))
    }

    fn outline(&self, package: &str) -> Result<Option<Outline>, plan::Error> {
        self.ask(|reader| {
            let default_channel = reader.texts(
                "SELECT default_channel FROM package WHERE name = ? LIMIT 1",
                [package],
            )?;
            let (default_channel, mut channels) =
                (default_channel.concat(), reader.texts(CHANNELS, [package])?);
            channels.sort_by_key(|name| *name != default_channel);
            Ok((!channels.is_empty()).then_some(Outline {
                default_channel,
                channels,
            }))
        })
    }

    fn listed(&self, package: &str, channel: &str) -> Result<Listed, plan::Error> {
        let mut listed = Listed::default();
        self.ask(|reader| {
            reader.each(ENTRIES, [package, channel], |row| {
                if let (1.., Some(entry)) = (row.get::<_, u32>(0)?, listed.entries.last_mut()) {
                    entry.skips.push(row.get(1)?);
                } else {
                    let (replaces, name, skip_range) = (row.get(1)?, row.get(2)?, row.get(3)?);
                    listed.entries.push(Entry {
                        name,
                        replaces,
                        skips: Vec::new(),
                        skip_range,
                    });
                    listed.versions.push(row.get(4)?);
                }
                Ok(())
            })
        })?;
        Ok(listed)
    }

    fn releases(&self, package: &str) -> Result<Vec<Release>, plan::Error> {
        self.ask(|reader| {
            reader.map(RELEASES, [package], |row| {
                Ok(Release {
                    bundle: row.get(0)?,
                    version: row.get(1)?,
                })
            })
        })
    }

    fn properties(
        &self,
        package: &str,
        bundle: Option<&str>,
        each: &mut dyn FnMut(&str, &str, &str),
    ) -> Result<(), plan::Error> {
        let each = |row: &rusqlite::Row<'_>| {
            each(
                row.get_ref(0)?.as_str()?,
                row.get_ref(1)?.as_str()?,
                row.get_ref(2)?.as_str()?,
            );
            Ok(())
        };
        self.ask(|reader| match bundle {
            Some(bundle) => reader.each(BUNDLE_PROPERTIES, [package, bundle], each),
            None => reader.each(PACKAGE_PROPERTIES, [package], each),
        })
    }

    fn values(&self, package: &str, bundle: &str, kind: &str) -> Result<String, plan::Error> {
        self.ask(|reader| {
            reader
                .one(VALUES, [package, bundle, kind], |row| Ok(row.get(0)?))?
                .ok_or(Error::Damaged)
        })
    }

    fn providers(&self, api: &Api) -> Result<Vec<String>, plan::Error> {
        self.ask(|reader| reader.texts(PROVIDERS, [reader.api_id(api)?]))
    }

    fn labels(&self) -> Result<Vec<(String, String)>, plan::Error> {
        self.ask(|reader| reader.all(LABELS, []))
    }

    fn discouraged(&self, package: &str) -> Result<Vec<String>, plan::Error> {
        self.ask(|reader| {
            reader.texts(
                "SELECT name FROM deprecation WHERE package = ? AND schema = 'olm.bundle'",
                [package],
            )
        })
    }

    fn manifests(&self, package: &str, bundle: &str) -> Result<Vec<String>, plan::Error> {
        self.ask(|reader| {
            let encoded = reader.one(MANIFESTS, [package, bundle], |row| {
                compress::unpack(row.get_ref(0)?.as_blob()?)
            })?;
            Ok(api::Bundle::decode(&encoded.unwrap_or_default()[..])
                .map_err(|_| Error::Damaged)?
                .object)
        })
    }

    fn csv(&self, package: &str, bundle: &str) -> Result<String, plan::Error> {
        self.ask(|reader| reader.csv_json(package, bundle))
    }
}

impl Reader<'_> {
    /// A bundle's ClusterServiceVersion, or nothing.
    pub(super) fn csv_json(self, package: &str, bundle: &str) -> Result<String> {
        let id = self.one(concat!("SELECT ", bundle_id!()), [package, bundle], |row| {
            Ok(row.get(0)?)
        })?;
        let mut encoded = Vec::new();
        match id.flatten().map(|id| self.full_view(id)) {
            // Metadata with a value of the wrong type makes no CSV, and has a finding that says so.
            None | Some(Err(Error::Document(_))) => return Ok(String::new()),
            Some(view) => view?.write(&mut encoded),
        }
        Ok(CsvField::decode(&encoded[..])
            .map_err(|_| Error::Damaged)?
            .json)
    }

    fn texts(self, sql: &str, params: impl rusqlite::Params) -> Result<Vec<String>> {
        self.map(sql, params, |row| Ok(row.get(0)?))
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Place, Writer};
    use super::*;

    #[test]
    fn a_question_about_one_package_scans_no_table() {
        let writer = Writer::create(&Place::Memory).unwrap();
        for sql in [
            CHANNELS,
            ENTRIES,
            RELEASES,
            BUNDLE_PROPERTIES,
            VALUES,
            PACKAGE_PROPERTIES,
            PROVIDERS,
            MANIFESTS,
        ] {
            let mut statement = writer
                .reader()
                .0
                .prepare(&format!("EXPLAIN QUERY PLAN {sql}"))
                .unwrap();
            let plan: Vec<String> = statement
                .raw_query()
                .mapped(|row| row.get(3))
                .map(Result::unwrap)
                .collect();
            let is_slow = |step: &String| {
                ["SCAN", "ORDER BY", "AUTOMATIC"]
                    .iter()
                    .any(|word| step.contains(word))
            };
            assert!(
                !plan.is_empty() && !plan.iter().any(is_slow),
                "{sql}\n{plan:#?}"
            );
        }
    }
}
