// TRANSITIONAL: this whole file. load/pipeline.rs uses the aliases, and index_db.rs the methods.
#![allow(dead_code, unused_imports)]

use rusqlite::{Params, Row};

use super::error::Result;
use super::reader::Reader;
pub use super::reuse::{ReusableRows as Reusable, RowCopier as Copier};
pub use super::writer::EncodedDocument as Prepared;

impl Reader<'_> {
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
