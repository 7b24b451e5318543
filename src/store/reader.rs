//! Runs cached statements. The other files of the store add their queries to [`Reader`].

use rusqlite::{Connection, Params, Row};

use super::Result;

/// A connection to a snapshot, or to the draft of one.
#[derive(Clone, Copy)]
pub struct Reader<'a>(pub(super) &'a Connection);

impl Reader<'_> {
    pub(super) fn each(
        self,
        sql: &str,
        params: impl Params,
        mut each: impl FnMut(&Row<'_>) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.0.prepare_cached(sql)?;
        let mut rows = statement.query(params)?;
        while let Some(row) = rows.next()? {
            each(row)?;
        }
        Ok(())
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

    /// Every row, as a tuple.
    pub(super) fn all<T>(self, sql: &str, params: impl Params) -> Result<Vec<T>>
    where
        T: for<'r> TryFrom<&'r Row<'r>, Error = rusqlite::Error>,
    {
        self.map(sql, params, |row| Ok(row.try_into()?))
    }

    /// The first row, if there is one.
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
