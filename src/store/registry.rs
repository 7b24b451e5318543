//! The queries behind the registry's RPCs. Each goes through indexes, in a fixed order.

use std::sync::Arc;

use rusqlite::Row;

use super::{Pages, Reader, Result, Snapshot, compress};
use crate::model::{Api, names};
use crate::wire::bundle::FullView;
use crate::wire::{self, EncodedBundle, api};

/// Which entry of a channel is wanted.
#[derive(Clone, Copy, Debug)]
pub enum Lookup<'a> {
    Head,
    Named(&'a str),
    Replacing(&'a str),
}

/// The first thing that a lookup did not find, with the nearest name that there is.
#[derive(Debug)]
pub enum Miss {
    Package(Option<String>),
    Channel(Option<String>),
    Entry(Option<String>),
}

const PACKAGE_NAMES: &str = "
    SELECT id, 0, 0, name FROM package
    WHERE name > coalesce((SELECT name FROM package WHERE id = ?1), '') ORDER BY name";

const PACKAGE: &str = "
    SELECT package.default_channel, channel.name, coalesce(channel.head, ''),
           (SELECT message FROM deprecation WHERE package = ?1 AND schema = 'olm.package'),
           (SELECT message FROM deprecation WHERE package = ?1 AND schema = 'olm.channel' AND name = channel.name)
    FROM channel CROSS JOIN package ON package.name = channel.package
    WHERE channel.package = ?1 ORDER BY channel.name";

const LISTING: &str = "
    SELECT position, 0, 0, body.encoded, entry.encoded, is_inline, listing.bundle_id
    FROM listing
    CROSS JOIN entry ON entry.id = listing.entry_id
    CROSS JOIN bundle_body AS body ON body.bundle_id = listing.bundle_id
    WHERE position > ?1 ORDER BY position";

/// The head, if ?3 is NULL.
const ENTRY: &str = "
    SELECT bundle.id, body.encoded, entry.skip_range
    FROM channel
    CROSS JOIN entry ON entry.channel_id = channel.id AND entry.name = coalesce(?3, channel.head)
    CROSS JOIN bundle ON bundle.package = channel.package AND bundle.name = entry.name
    CROSS JOIN bundle_body AS body ON body.bundle_id = bundle.id
    WHERE channel.package = ?1 AND channel.name = ?2";

/// SQLite takes a bare column from the row that has the minimum.
const REPLACEMENT: &str = "
    SELECT entry.name, min(entry.rank)
    FROM channel CROSS JOIN edge ON edge.target = ?3
    CROSS JOIN entry ON entry.id = edge.entry_id AND entry.channel_id = channel.id
    WHERE channel.package = ?1 AND channel.name = ?2";

/// The entry's own `replaces` is sent even when a skip matched, as opm does.
const REPLACERS: &str = "
    SELECT edge.entry_id, edge.position, 0, channel.package, channel.name, entry.name, entry.replaces
    FROM edge
    CROSS JOIN entry ON entry.id = edge.entry_id
    CROSS JOIN channel ON channel.id = entry.channel_id
    WHERE edge.target = ?4 AND (edge.entry_id, edge.position) > (?1, ?2)
      AND (edge.position = 0 OR entry.replaces <> ?4)
    ORDER BY edge.entry_id, edge.position";

macro_rules! providers {
    ($entries:literal, $skips:literal) => {
        concat!(
            "SELECT provider.bundle_id, listing.position, edge.position, channel.package, channel.name, entry.name, target
             FROM provider
             CROSS JOIN listing ON listing.bundle_id = provider.bundle_id
             CROSS JOIN entry ON entry.id = listing.entry_id
             CROSS JOIN channel ON channel.id = entry.channel_id
             CROSS JOIN edge ON edge.entry_id = entry.id
             WHERE api_id = (SELECT id FROM api WHERE api_group = ?4 AND version = ?5 AND kind = ?6)
               AND provider.bundle_id >= ?1 AND (provider.bundle_id, listing.position, edge.position) > (?1, ?2, ?3)
               AND ", $entries, " AND (edge.position = 0 OR (target <> entry.replaces AND ", $skips, "))
             ORDER BY provider.bundle_id, listing.position, edge.position"
        )
    };
}
const PROVIDERS: &str = providers!("true", "true");
const PROVIDING_HEADS: &str = providers!(
    "is_head",
    "EXISTS (SELECT 1 FROM entry AS skipped WHERE channel_id = channel.id AND name = target)"
);

const DEFAULT_PROVIDER: &str = "
    SELECT min(package.name), package.default_channel
    FROM provider
    CROSS JOIN listing ON listing.bundle_id = provider.bundle_id AND is_head
    CROSS JOIN entry ON entry.id = listing.entry_id
    CROSS JOIN channel ON channel.id = entry.channel_id
    CROSS JOIN package ON package.name = channel.package AND package.default_channel = channel.name
    WHERE api_id = ?";

const CUSTOM_DOCUMENTS: &str = "
    SELECT id, 0, 0, zstd FROM document CROSS JOIN document_json ON document_id = id
    WHERE schema = ?4 AND package = ?5 AND id > ?1
      AND schema NOT IN ('olm.package', 'olm.channel', 'olm.bundle', 'olm.deprecations')
    ORDER BY id";

impl Snapshot {
    pub fn list_packages(self: &Arc<Self>) -> Pages<api::PackageName> {
        Pages::new(self, PACKAGE_NAMES, &[], |_, row| {
            Ok((api::PackageName { name: row.get(3)? }, 64))
        })
    }

    pub fn list_bundles(self: &Arc<Self>) -> Pages<EncodedBundle> {
        Pages::new(self, LISTING, &[], |reader, row| {
            let fragments = [row.get_ref(3)?.as_blob()?, row.get_ref(4)?.as_blob()?].concat();
            let full_view = if row.get(5)? {
                reader.full_view(row.get(6)?)?
            } else {
                FullView::default()
            };
            let bundle = EncodedBundle {
                fragments,
                full_view,
            };
            let size = bundle.size();
            Ok((bundle, size))
        })
    }

    pub fn replacers(self: &Arc<Self>, name: &str) -> Pages<api::ChannelEntry> {
        Pages::new(self, REPLACERS, &[name], channel_entry)
    }

    pub fn providers(self: &Arc<Self>, api: &Api, only_heads: bool) -> Pages<api::ChannelEntry> {
        let sql = if only_heads {
            PROVIDING_HEADS
        } else {
            PROVIDERS
        };
        Pages::new(
            self,
            sql,
            &[&api.group, &api.version, &api.kind],
            channel_entry,
        )
    }

    pub fn custom_documents(
        self: &Arc<Self>,
        schema: &str,
        package: &str,
    ) -> Pages<prost_types::Struct> {
        Pages::new(self, CUSTOM_DOCUMENTS, &[schema, package], |_, row| {
            let json = compress::unpack_text(row.get_ref(3)?.as_blob()?)?;
            Ok((
                wire::to_struct(&crate::format::parse_json(&json)?),
                4 * json.len(),
            ))
        })
    }
}

fn channel_entry(_: Reader<'_>, row: &Row<'_>) -> Result<(api::ChannelEntry, usize)> {
    let (package_name, channel_name) = (row.get(3)?, row.get(4)?);
    let entry = api::ChannelEntry {
        package_name,
        channel_name,
        bundle_name: row.get(5)?,
        replaces: row.get(6)?,
    };
    let size = prost::Message::encoded_len(&entry);
    Ok((entry, size))
}

impl Reader<'_> {
    pub fn get_package(self, name: &str) -> Result<Result<api::Package, Miss>> {
        let deprecation =
            |message: Option<String>| message.map(|message| api::Deprecation { message });
        let mut package = api::Package {
            name: name.to_owned(),
            ..api::Package::default()
        };
        self.each(PACKAGE, [name], |row| {
            if package.channels.is_empty() {
                package.default_channel_name = row.get(0)?;
                package.deprecation = deprecation(row.get(3)?);
            }
            package.channels.push(api::Channel {
                name: row.get(1)?,
                csv_name: row.get(2)?,
                deprecation: deprecation(row.get(4)?),
            });
            Ok(())
        })?;
        Ok(if package.channels.is_empty() {
            Err(self.miss(name, "", Lookup::Head)?)
        } else {
            Ok(package)
        })
    }

    pub fn get_bundle(
        self,
        package: &str,
        channel: &str,
        lookup: Lookup<'_>,
    ) -> Result<Result<EncodedBundle, Miss>> {
        let found = match lookup {
            Lookup::Head => self.single_view(package, channel, None)?,
            Lookup::Named(name) => self.single_view(package, channel, Some(name))?,
            Lookup::Replacing(name) => {
                match self
                    .one(REPLACEMENT, [package, channel, name], |row| {
                        Ok(row.get::<_, Option<String>>(0)?)
                    })?
                    .flatten()
                {
                    Some(replacement) => self.single_view(package, channel, Some(&replacement))?,
                    None => None,
                }
            }
        };
        found.map_or_else(
            || self.miss(package, channel, lookup).map(Err),
            |bundle| Ok(Ok(bundle)),
        )
    }

    /// The head of a default channel that provides the API, in the first such package by name.
    pub fn default_provider(self, api: &Api) -> Result<Option<EncodedBundle>> {
        let place = self.one(DEFAULT_PROVIDER, [self.api_id(api)?], |row| {
            Ok(row.try_into()?)
        })?;
        match place {
            Some((Some::<String>(package), Some::<String>(channel))) => {
                self.single_view(&package, &channel, None)
            }
            _ => Ok(None),
        }
    }

    fn single_view(
        self,
        package: &str,
        channel: &str,
        name: Option<&str>,
    ) -> Result<Option<EncodedBundle>> {
        self.one(ENTRY, (package, channel, name), |row| {
            let fragments = [
                row.get_ref(1)?.as_blob()?,
                &wire::bundle::single_view(channel, row.get(2)?),
            ]
            .concat();
            Ok(EncodedBundle {
                fragments,
                full_view: self.full_view(row.get(0)?)?,
            })
        })
    }

    fn miss(self, package: &str, channel: &str, lookup: Lookup<'_>) -> Result<Miss> {
        // Bounds what a client's typing can cost.
        const MOST_COMPARED: u32 = 2000;
        let nearest = |name: &str, known: &[(String,)]| {
            names::nearest(name, known.iter().map(|(known,)| known.as_str())).map(str::to_owned)
        };
        let channels: Vec<(String,)> = self.all(
            "SELECT name FROM channel WHERE package = ? ORDER BY name",
            [package],
        )?;
        if channels.is_empty() {
            let packages = self.all(
                "SELECT name FROM package ORDER BY name LIMIT ?",
                [MOST_COMPARED],
            )?;
            return Ok(Miss::Package(nearest(package, &packages)));
        }
        if !channels.iter().any(|(name,)| name == channel) {
            return Ok(Miss::Channel(nearest(channel, &channels)));
        }
        let Lookup::Named(name) = lookup else {
            return Ok(Miss::Entry(None));
        };
        let entries = self.all(
            "SELECT entry.name FROM channel CROSS JOIN entry ON channel_id = channel.id
             WHERE package = ? AND channel.name = ? LIMIT ?",
            (package, channel, MOST_COMPARED),
        )?;
        Ok(Miss::Entry(nearest(name, &entries)))
    }
}

#[cfg(test)]
mod tests {
    use super::super::{Storage, Writer, csv, full_view};
    use super::*;

    #[test]
    fn no_query_scans_a_table_or_sorts() {
        let writer = Writer::create(&Storage::Memory).unwrap();
        let streams = [
            PACKAGE_NAMES,
            LISTING,
            REPLACERS,
            PROVIDERS,
            PROVIDING_HEADS,
            CUSTOM_DOCUMENTS,
        ];
        let lookups = [
            PACKAGE,
            ENTRY,
            REPLACEMENT,
            DEFAULT_PROVIDER,
            full_view::PARTS,
            csv::SOURCE,
        ];
        for sql in streams.into_iter().chain(lookups) {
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
                ["SCAN", "TEMP B-TREE", "AUTOMATIC"]
                    .iter()
                    .any(|word| step.contains(word))
            };
            assert!(
                plan.iter().any(|step| step.starts_with("SEARCH")) && !plan.iter().any(is_slow),
                "{sql}\n{plan:#?}"
            );
        }
    }
}
