//! Runs cached statements and reads their rows.

use rusqlite::config::DbConfig;
use rusqlite::types::{FromSql, ValueRef};
use rusqlite::{Connection, Params, Row};

use super::checked_blob::verified;
use super::error::{Error, Result};
use crate::model::names::non_empty;

/// The cache has room for every statement that one connection runs more than once.
const CACHED_STATEMENTS: usize = 80;

/// Sets up a new connection, for reading or for writing.
pub fn configure(connection: &Connection) -> Result<()> {
    // Without the "query planner stability guarantee", binding a parameter can make SQLite plan
    // the statement again.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
    Ok(())
}

/// A borrowed connection to a snapshot, or to one that is still being written. Other files of the
/// store add their queries to it.
#[derive(Clone, Copy)]
pub struct Reader<'a>(pub(super) &'a Connection);

impl Reader<'_> {
    pub(super) fn for_each_row(
        self,
        sql: &str,
        params: impl Params,
        mut visit: impl FnMut(&mut Columns<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.0.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        while let Some(row) = rows.next()? {
            visit(&mut Columns::new(row))?;
        }
        Ok(())
    }

    pub(super) fn rows<T>(
        self,
        sql: &str,
        params: impl Params,
        mut read: impl FnMut(&mut Columns<'_>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        self.for_each_row(sql, params, |row| {
            items.push(read(row)?);
            Ok(())
        })?;
        Ok(items)
    }

    /// Reads every row of a query that has one column.
    pub(super) fn values<T: FromSql>(self, sql: &str, params: impl Params) -> Result<Vec<T>> {
        self.rows(sql, params, |row| row.read())
    }

    pub(super) fn first_row<T>(
        self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&mut Columns<'_>) -> Result<T>,
    ) -> Result<Option<T>> {
        let mut statement = self.0.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        let first = rows.next()?;
        first.map(|row| read(&mut Columns::new(row))).transpose()
    }

    /// Reads the first row of a query that has one in every sound snapshot.
    pub(super) fn required_row<T>(
        self,
        sql: &str,
        params: impl Params,
        read: impl FnOnce(&mut Columns<'_>) -> Result<T>,
    ) -> Result<T> {
        self.first_row(sql, params, read)?.ok_or(Error::Damaged)
    }
}

/// Reads the columns of a row one after another, in the order of the `SELECT`.
///
/// So the code has no column numbers that a new column would shift, and it does not pay for
/// looking up a name in every row.
pub struct Columns<'a> {
    row: &'a Row<'a>,
    next: usize,
}

impl<'a> Columns<'a> {
    fn new(row: &'a Row<'a>) -> Self {
        Self::starting_at(row, 0)
    }

    pub fn starting_at(row: &'a Row<'a>, index: usize) -> Self {
        Self { row, next: index }
    }

    pub fn read<T: FromSql>(&mut self) -> Result<T> {
        let index = self.advance();
        Ok(self.row.get(index)?)
    }

    /// Reads a count, a length or an index.
    pub fn usize(&mut self) -> Result<usize> {
        usize::try_from(self.read::<i64>()?).map_err(|_| Error::Damaged)
    }

    /// Reads a text column in which the empty string stands for "none".
    pub fn non_empty(&mut self) -> Result<Option<String>> {
        self.read().map(non_empty)
    }

    /// Borrows text, where [`Self::read`] would copy it.
    pub fn str(&mut self) -> Result<&'a str> {
        Ok(self.borrow()?.as_str()?)
    }

    pub fn blob(&mut self) -> Result<&'a [u8]> {
        Ok(self.borrow()?.as_blob()?)
    }

    pub fn blob_or_null(&mut self) -> Result<Option<&'a [u8]>> {
        Ok(self.borrow()?.as_blob_or_null()?)
    }

    /// Borrows the content of a blob that ends in a checksum.
    pub fn checked_blob(&mut self) -> Result<&'a [u8]> {
        verified(self.blob()?)
    }

    pub fn checked_blob_or_null(&mut self) -> Result<Option<&'a [u8]>> {
        self.blob_or_null()?.map(verified).transpose()
    }

    fn borrow(&mut self) -> Result<ValueRef<'a>> {
        let index = self.advance();
        Ok(self.row.get_ref(index)?)
    }

    fn advance(&mut self) -> usize {
        self.next += 1;
        self.next - 1
    }
}
