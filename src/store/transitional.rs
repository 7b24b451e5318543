// TRANSITIONAL: this whole file. It keeps the old names working.
#![allow(dead_code, unused_imports)]

use std::sync::Arc;

use rusqlite::{Params, Row};

use super::error::Result;
use super::json_lines::{ByteOffsetIndex, DocumentFilter};
use super::pages::Pages;
use super::reader::Reader;
use super::registry::{Lookup, LookupError};
pub use super::reuse::{ReusableRows as Reusable, RowCopier as Copier};
use super::snapshot::Snapshot;
pub use super::writer::EncodedDocument as Prepared;
use crate::model::{Api, Detail, PackageContents};
use crate::wire::{EncodedBundle, api};

pub mod metas {
    pub use super::super::json_lines::ByteOffsetIndex as Ruler;

    #[derive(Debug, Default)]
    pub struct Filter {
        pub schema: String,
        pub package: String,
        pub name: String,
    }
}

#[derive(Debug)]
pub enum Miss {
    Package(Option<String>),
    Channel(Option<String>),
    Entry(Option<String>),
}

fn nested<T>(outcome: Result<T, LookupError>) -> Result<Result<T, Miss>> {
    match outcome {
        Ok(found) => Ok(Ok(found)),
        Err(LookupError::PackageNotFound { nearest }) => Ok(Err(Miss::Package(nearest))),
        Err(LookupError::ChannelNotFound { nearest }) => Ok(Err(Miss::Channel(nearest))),
        Err(LookupError::EntryNotFound { nearest }) => Ok(Err(Miss::Entry(nearest))),
        Err(LookupError::Store(error)) => Err(error),
    }
}

impl<T> Pages<T> {
    pub fn is_spent(&mut self) -> Result<bool> {
        self.is_exhausted()
    }
}

impl Snapshot {
    pub fn replacers(self: &Arc<Self>, name: &str) -> Pages<api::ChannelEntry> {
        self.entries_replacing(name)
    }

    pub fn providers(self: &Arc<Self>, api: &Api, only_heads: bool) -> Pages<api::ChannelEntry> {
        if only_heads {
            self.heads_providing(api)
        } else {
            self.entries_providing(api)
        }
    }

    pub fn graph_size(&self) -> Result<(u32, u32)> {
        self.graph_counts()
            .map(|counts| (counts.channels, counts.entries))
    }

    pub fn lines(self: &Arc<Self>, filter: &metas::Filter) -> Result<Pages<Vec<u8>>> {
        use crate::model::names::non_empty;
        self.json_lines(&DocumentFilter {
            schema: non_empty(filter.schema.clone()),
            package: non_empty(filter.package.clone()),
            name: non_empty(filter.name.clone()),
        })
    }

    pub fn lines_near(
        self: &Arc<Self>,
        index: &ByteOffsetIndex,
        offset: u64,
    ) -> (Pages<Vec<u8>>, u64) {
        self.json_lines_near(index, offset)
    }

    pub fn ruler(self: &Arc<Self>) -> Result<ByteOffsetIndex> {
        self.byte_offset_index()
    }
}

impl Reader<'_> {
    pub fn get_package(self, name: &str) -> Result<Result<api::Package, Miss>> {
        nested(super::registry::get_package(self, name))
    }

    pub fn get_bundle(
        self,
        package: &str,
        channel: &str,
        lookup: Lookup<'_>,
    ) -> Result<Result<EncodedBundle, Miss>> {
        nested(super::registry::get_bundle(self, package, channel, lookup))
    }

    pub fn default_provider(self, api: &Api) -> Result<Option<EncodedBundle>> {
        super::registry::default_provider(self, api)
    }

    pub fn package_contents(self, name: &str) -> Result<PackageContents> {
        self.package(name, Detail::Graph)
    }

    pub(super) fn csv_json(self, package: &str, bundle: &str) -> Result<Option<String>> {
        super::catalog::csv_json(self, package, bundle)
    }

    pub(super) fn each(
        self,
        sql: &str,
        params: impl Params,
        each: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<()> {
        self.map(sql, params, each).map(drop)
    }

    pub(super) fn map<T>(
        self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&Row<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        self.0
            .prepare_cached(sql)?
            .query_and_then(params, read)?
            .collect()
    }

    pub(super) fn all<T>(self, sql: &str, params: impl Params) -> Result<Vec<T>>
    where
        T: for<'r> TryFrom<&'r Row<'r>, Error = rusqlite::Error>,
    {
        self.map(sql, params, |row| Ok(row.try_into()?))
    }

    pub(super) fn one<T>(
        self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&Row<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.0
            .prepare_cached(sql)?
            .query(params)?
            .next()?
            .map(read)
            .transpose()
    }
}
