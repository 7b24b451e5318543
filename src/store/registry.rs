//! The queries behind the registry's RPCs. Each goes through indexes, in a fixed order.
//!
//! `CROSS JOIN` tells SQLite to keep the tables in the order in which they are written. The queries
//! of streams start with the three cursor columns that [`Pages`] needs.

use std::sync::Arc;

use prost::Message;

use super::error::{Error, QueryError, Result};
use super::pages::Pages;
use super::reader::{Columns, Reader};
use super::snapshot::Snapshot;
use super::tables::body::{body_columns, join_body, read_fragments};
use super::tables::document::{json_columns, read_json_text};
use super::{full_view, tables};
use crate::check::MAX_OLM_MESSAGE_BYTES;
use crate::model::{Api, names};
use crate::wire::bundle::FullView;
use crate::wire::{self, EncodedBundle, api};

/// A misspelt name is compared with this many others at most, which bounds what a client can cost.
const MAX_NAMES_COMPARED: u32 = 2000;
/// A package's name counts for this many bytes of a page.
const PACKAGE_NAME_BYTES: usize = 64;
/// A `google.protobuf.Struct` takes about this many times the memory of its JSON.
const STRUCT_BYTES_PER_JSON_BYTE: usize = 4;

/// Which entry of a channel is wanted.
#[derive(Clone, Copy, Debug)]
pub enum Lookup<'a> {
    Head,
    Named(&'a str),
    /// This wants the entry nearest the head that replaces or skips the named bundle.
    Replacing(&'a str),
}

/// The first thing that a lookup did not find, with the `nearest` name that does exist.
#[derive(Debug, thiserror::Error)]
pub enum LookupError {
    #[error("the package is not in the catalog")]
    PackageNotFound { nearest: Option<String> },
    #[error("the channel is not in the package")]
    ChannelNotFound { nearest: Option<String> },
    #[error("the entry is not in the channel")]
    EntryNotFound { nearest: Option<String> },
    #[error(transparent)]
    Store(#[from] Error),
}

impl QueryError for LookupError {
    fn is_checksum_failure(&self) -> bool {
        matches!(self, Self::Store(Error::Checksum))
    }
}

const PACKAGE_NAMES: &str = "
    SELECT id, 0, 0, name FROM package
    WHERE name > coalesce((SELECT name FROM package WHERE id = ?1), '') ORDER BY name";

const PACKAGE: &str = "
    SELECT channel.name, coalesce(channel.head, ''),
        (SELECT message FROM deprecation
         WHERE package = ?1 AND schema = 'olm.channel' AND name = channel.name),
        package.default_channel,
        (SELECT message FROM deprecation WHERE package = ?1 AND schema = 'olm.package')
    FROM channel CROSS JOIN package ON package.name = channel.package
    WHERE channel.package = ?1 ORDER BY channel.name";

const LISTING: &str = concat!(
    "SELECT position, 0, 0, entry.encoded, ",
    body_columns!(),
    ", is_inline, listing.bundle_id
    FROM listing
    CROSS JOIN entry ON entry.id = listing.entry_id",
    join_body!("listing.bundle_id"),
    "WHERE position > ?1 ORDER BY position"
);

/// If `?3` is NULL, this finds the head.
const ENTRY: &str = concat!(
    "SELECT bundle.id, entry.skip_range, ",
    body_columns!(),
    " FROM channel
    CROSS JOIN entry ON entry.channel_id = channel.id AND entry.name = coalesce(?3, channel.head)
    CROSS JOIN bundle ON bundle.package = channel.package AND bundle.name = entry.name",
    join_body!("bundle.id"),
    "WHERE channel.package = ?1 AND channel.name = ?2"
);

/// SQLite takes a bare column from the row that has the minimum.
const REPLACEMENT: &str = "
    SELECT entry.name, min(entry.rank)
    FROM channel CROSS JOIN edge ON edge.target = ?3
    CROSS JOIN entry ON entry.id = edge.entry_id AND entry.channel_id = channel.id
    WHERE channel.package = ?1 AND channel.name = ?2";

/// The entry's own `replaces` is sent even when a skip matched, as opm does.
const ENTRIES_REPLACING: &str = "
    SELECT edge.entry_id, edge.position, 0,
        channel.package, channel.name, entry.name, entry.replaces
    FROM edge
    CROSS JOIN entry ON entry.id = edge.entry_id
    CROSS JOIN channel ON channel.id = entry.channel_id
    WHERE edge.target = ?4 AND (edge.entry_id, edge.position) > (?1, ?2)
      AND (edge.position = 0 OR entry.replaces <> ?4)
    ORDER BY edge.entry_id, edge.position";

/// Selects the entries that provide an API, once for their `replaces` and once for each other
/// bundle that they skip. The two conditions narrow the entries and the skips.
macro_rules! select_providers {
    (entries: $entries:literal, skips: $skips:literal) => {
        concat!(
            "SELECT provider.bundle_id, listing.position, edge.position,
                channel.package, channel.name, entry.name, target
            FROM provider
            CROSS JOIN listing ON listing.bundle_id = provider.bundle_id
            CROSS JOIN entry ON entry.id = listing.entry_id
            CROSS JOIN channel ON channel.id = entry.channel_id
            CROSS JOIN edge ON edge.entry_id = entry.id
            WHERE api_id = (SELECT id FROM api WHERE api_group = ?4 AND version = ?5 AND kind = ?6)
              AND provider.bundle_id >= ?1
              AND (provider.bundle_id, listing.position, edge.position) > (?1, ?2, ?3)
              AND ",
            $entries,
            " AND (edge.position = 0 OR (target <> entry.replaces AND ",
            $skips,
            "))
            ORDER BY provider.bundle_id, listing.position, edge.position"
        )
    };
}

const ENTRIES_PROVIDING: &str = select_providers!(entries: "true", skips: "true");

const HEADS_PROVIDING: &str = select_providers!(
    entries: "is_head",
    skips: "EXISTS (SELECT 1 FROM entry AS skipped WHERE channel_id = channel.id AND name = target)"
);

const DEFAULT_PROVIDER: &str = "
    SELECT min(package.name), package.default_channel
    FROM provider
    CROSS JOIN listing ON listing.bundle_id = provider.bundle_id AND is_head
    CROSS JOIN entry ON entry.id = listing.entry_id
    CROSS JOIN channel ON channel.id = entry.channel_id
    CROSS JOIN package ON package.name = channel.package AND package.default_channel = channel.name
    WHERE api_id = ?";

const CUSTOM_DOCUMENTS: &str = concat!(
    "SELECT id, 0, 0, ",
    json_columns!(),
    " FROM document CROSS JOIN document_json ON document_id = id
    WHERE schema = ?4 AND package = ?5 AND id > ?1
      AND schema NOT IN ('olm.package', 'olm.channel', 'olm.bundle', 'olm.deprecations')
    ORDER BY id"
);

impl Snapshot {
    pub fn get_package(&self, name: &str) -> Result<api::Package, LookupError> {
        self.read(|reader| get_package(reader, name))
    }

    pub fn get_bundle(
        &self,
        package: &str,
        channel: &str,
        lookup: Lookup<'_>,
    ) -> Result<EncodedBundle, LookupError> {
        self.read(|reader| get_bundle(reader, package, channel, lookup))
    }

    /// Finds a default channel whose head provides the API, in the first such package by name, and
    /// returns that head.
    pub fn default_provider(&self, api: &Api) -> Result<Option<EncodedBundle>> {
        self.read(|reader| default_provider(reader, api))
    }

    pub fn list_packages(self: &Arc<Self>) -> Pages<api::PackageName> {
        Pages::new(self, PACKAGE_NAMES, &[], |_, row| {
            Ok((api::PackageName { name: row.read()? }, PACKAGE_NAME_BYTES))
        })
    }

    /// Returns each bundle once for every channel that it is in.
    pub fn list_bundles(self: &Arc<Self>) -> Pages<EncodedBundle> {
        Pages::new(self, LISTING, &[], read_listed_bundle)
    }

    /// Returns the entries, of any package, that replace or skip the named bundle.
    pub fn entries_replacing(self: &Arc<Self>, name: &str) -> Pages<api::ChannelEntry> {
        Pages::new(self, ENTRIES_REPLACING, &[name], read_channel_entry)
    }

    pub fn entries_providing(self: &Arc<Self>, api: &Api) -> Pages<api::ChannelEntry> {
        let key = [api.group.as_str(), &api.version, &api.kind];
        Pages::new(self, ENTRIES_PROVIDING, &key, read_channel_entry)
    }

    pub fn heads_providing(self: &Arc<Self>, api: &Api) -> Pages<api::ChannelEntry> {
        let key = [api.group.as_str(), &api.version, &api.kind];
        Pages::new(self, HEADS_PROVIDING, &key, read_channel_entry)
    }

    /// Returns the documents that have this package, and a schema that OLM does not define.
    pub fn custom_documents(
        self: &Arc<Self>,
        schema: &str,
        package: &str,
    ) -> Pages<prost_types::Struct> {
        Pages::new(self, CUSTOM_DOCUMENTS, &[schema, package], |reader, row| {
            let json = read_json_text(reader, row)?;
            let document = wire::to_struct(&crate::format::parse_json(&json)?);
            Ok((document, STRUCT_BYTES_PER_JSON_BYTE * json.len()))
        })
    }
}

fn read_listed_bundle(reader: Reader<'_>, row: &mut Columns<'_>) -> Result<(EncodedBundle, usize)> {
    let channel_fields = row.checked_blob()?;
    let fragments = read_fragments(row, channel_fields)?;
    // OLM installs a bundle that has no image from the manifests in this list.
    let is_inline: bool = row.read()?;
    let full_view = if is_inline {
        full_view::read(reader, row.read()?)?
    } else {
        FullView::default()
    };
    let bundle = EncodedBundle {
        fragments,
        full_view,
    };
    let bytes = bundle.size();
    Ok((bundle, bytes))
}

fn read_channel_entry(_: Reader<'_>, row: &mut Columns<'_>) -> Result<(api::ChannelEntry, usize)> {
    let entry = api::ChannelEntry {
        package_name: row.read()?,
        channel_name: row.read()?,
        bundle_name: row.read()?,
        replaces: row.read()?,
    };
    let bytes = entry.encoded_len();
    Ok((entry, bytes))
}

fn read_deprecation(row: &mut Columns<'_>) -> Result<Option<api::Deprecation>> {
    let message: Option<String> = row.read()?;
    Ok(message.map(|message| api::Deprecation { message }))
}

fn get_package(reader: Reader<'_>, name: &str) -> Result<api::Package, LookupError> {
    let mut package = api::Package {
        name: name.to_owned(),
        ..api::Package::default()
    };
    reader.for_each_row(PACKAGE, [name], |row| {
        let is_first_row = package.channels.is_empty();
        package.channels.push(api::Channel {
            name: row.read()?,
            csv_name: row.read()?,
            deprecation: read_deprecation(row)?,
        });
        if is_first_row {
            package.default_channel_name = row.read()?;
            package.deprecation = read_deprecation(row)?;
        }
        Ok(())
    })?;
    if package.channels.is_empty() {
        return Err(package_not_found(reader, name)?);
    }
    Ok(package)
}

fn get_bundle(
    reader: Reader<'_>,
    package: &str,
    channel: &str,
    lookup: Lookup<'_>,
) -> Result<EncodedBundle, LookupError> {
    let found = match lookup {
        Lookup::Head => reader.channel_head(package, channel)?,
        Lookup::Named(_) | Lookup::Replacing(_) => find_bundle(reader, package, channel, lookup)?,
    };
    match found {
        Some(bundle) => Ok(bundle),
        None => Err(bundle_not_found(reader, package, channel, lookup)?),
    }
}

impl Reader<'_> {
    /// Finds the answer to GetBundleForChannel. opm's servers of legacy sources send only the CSV
    /// for it, so such a head must not be lost to the console for the size of its other manifests.
    pub(super) fn channel_head(
        self,
        package: &str,
        channel: &str,
    ) -> Result<Option<EncodedBundle>> {
        let Some(mut head) = find_bundle(self, package, channel, Lookup::Head)? else {
            return Ok(None);
        };
        if head.size() > MAX_OLM_MESSAGE_BYTES && self.is_legacy(package)? {
            head.full_view = head
                .full_view
                .without_objects()
                .map_err(|_| Error::Damaged)?;
        }
        Ok(Some(head))
    }
}

fn default_provider(reader: Reader<'_>, api: &Api) -> Result<Option<EncodedBundle>> {
    let api_id = tables::api::find(reader, api)?;
    reader.required_row(DEFAULT_PROVIDER, [api_id], |row| {
        let Some(package) = row.read::<Option<String>>()? else {
            return Ok(None);
        };
        find_bundle(reader, &package, row.str()?, Lookup::Head)
    })
}

fn find_bundle(
    reader: Reader<'_>,
    package: &str,
    channel: &str,
    lookup: Lookup<'_>,
) -> Result<Option<EncodedBundle>> {
    let name = match lookup {
        Lookup::Head => None,
        Lookup::Named(name) => Some(name),
        Lookup::Replacing(old) => {
            let replacement: Option<String> =
                reader.required_row(REPLACEMENT, [package, channel, old], |row| row.read())?;
            return match replacement {
                Some(name) => find_bundle(reader, package, channel, Lookup::Named(&name)),
                None => Ok(None),
            };
        }
    };
    reader.first_row(ENTRY, (package, channel, name), |row| {
        let id = row.read()?;
        let channel_fields = wire::bundle::single_view(channel, row.read()?);
        Ok(EncodedBundle {
            fragments: read_fragments(row, &channel_fields)?,
            full_view: full_view::read(reader, id)?,
        })
    })
}

fn package_not_found(reader: Reader<'_>, package: &str) -> Result<LookupError> {
    let sql = "SELECT name FROM package ORDER BY name LIMIT ?";
    let packages = reader.values(sql, [MAX_NAMES_COMPARED])?;
    let nearest = nearest(package, &packages);
    Ok(LookupError::PackageNotFound { nearest })
}

/// Works out whether it is the package, the channel or the entry that does not exist.
fn bundle_not_found(
    reader: Reader<'_>,
    package: &str,
    channel: &str,
    lookup: Lookup<'_>,
) -> Result<LookupError> {
    let sql = "SELECT name FROM channel WHERE package = ? ORDER BY name";
    let channels: Vec<String> = reader.values(sql, [package])?;
    if channels.is_empty() {
        return package_not_found(reader, package);
    }
    if !channels.iter().any(|name| name == channel) {
        let nearest = nearest(channel, &channels);
        return Ok(LookupError::ChannelNotFound { nearest });
    }
    let Lookup::Named(name) = lookup else {
        return Ok(LookupError::EntryNotFound { nearest: None });
    };
    let sql = "SELECT entry.name FROM channel CROSS JOIN entry ON channel_id = channel.id
        WHERE package = ? AND channel.name = ? LIMIT ?";
    let entries = reader.values(sql, (package, channel, MAX_NAMES_COMPARED))?;
    let nearest = nearest(name, &entries);
    Ok(LookupError::EntryNotFound { nearest })
}

fn nearest(name: &str, known: &[String]) -> Option<String> {
    names::nearest(name, known.iter().map(String::as_str)).map(str::to_owned)
}

#[test]
fn no_query_scans_a_table_or_sorts() {
    super::testing::assert_indexed_and_unsorted(&[
        PACKAGE_NAMES,
        PACKAGE,
        LISTING,
        ENTRY,
        REPLACEMENT,
        ENTRIES_REPLACING,
        ENTRIES_PROVIDING,
        HEADS_PROVIDING,
        DEFAULT_PROVIDER,
        CUSTOM_DOCUMENTS,
    ]);
}
