//! Reads long answers a page at a time. Between pages a slow client holds no connection and no
//! thread.

use std::collections::VecDeque;
use std::sync::Arc;

use super::error::Result;
use super::reader::{Columns, Reader};
use super::snapshot::Snapshot;

const PAGE_BYTES: usize = 32 << 10;
const CURSOR_COLUMNS: usize = 3;

type Cursor = [i64; CURSOR_COLUMNS];

/// Reads an item from the columns after the cursor, and says about how many bytes it holds.
type ReadItem<T> = fn(Reader<'_>, &mut Columns<'_>) -> Result<(T, usize)>;

/// An iterator over the rows of a query, with keyset pagination.
///
/// The query's first three columns are its cursor: integers that rise from row to row, padded with
/// zeros if fewer will do. Its parameters `?1` to `?3` are the cursor of the last row that was
/// read, which is all zeros at first. Its own arguments start at `?4`.
pub struct Pages<T> {
    snapshot: Arc<Snapshot>,
    sql: &'static str,
    arguments: Vec<String>,
    read_item: ReadItem<T>,
    /// There is no cursor after the last page, or after an error.
    cursor: Option<Cursor>,
    page: VecDeque<T>,
}

impl<T> Pages<T> {
    pub(super) fn new(
        snapshot: &Arc<Snapshot>,
        sql: &'static str,
        arguments: &[&str],
        read_item: ReadItem<T>,
    ) -> Self {
        Self {
            snapshot: Arc::clone(snapshot),
            sql,
            arguments: arguments.iter().map(|&text| text.to_owned()).collect(),
            read_item,
            cursor: Some(Cursor::default()),
            page: VecDeque::new(),
        }
    }

    /// Tells whether no item is left. It reads the next page if it needs to.
    pub fn is_exhausted(&mut self) -> Result<bool> {
        if self.page.is_empty()
            && let Some(cursor) = self.cursor.take()
            && let Err(error) = self.read_page(cursor)
        {
            self.page.clear();
            return Err(error);
        }
        Ok(self.page.is_empty())
    }

    fn read_page(&mut self, after: Cursor) -> Result<()> {
        self.cursor = self.snapshot.read(|reader| -> Result<_> {
            let mut statement = reader.0.prepare_cached(self.sql)?;
            // A query with no arguments has only the cursor parameters that it uses.
            for (number, value) in (1..=statement.parameter_count()).zip(after) {
                statement.raw_bind_parameter(number, value)?;
            }
            for (number, argument) in (CURSOR_COLUMNS + 1..).zip(&self.arguments) {
                statement.raw_bind_parameter(number, argument)?;
            }

            let mut rows = statement.raw_query();
            let mut page_bytes = 0;
            while let Some(row) = rows.next()? {
                let mut columns = Columns::starting_at(row, CURSOR_COLUMNS);
                let (item, bytes) = (self.read_item)(reader, &mut columns)?;
                self.page.push_back(item);
                page_bytes += bytes + size_of::<T>();
                if page_bytes >= PAGE_BYTES {
                    return Ok(Some([row.get(0)?, row.get(1)?, row.get(2)?]));
                }
            }
            Ok(None)
        })?;
        Ok(())
    }
}

impl<T> Iterator for Pages<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        if let Err(error) = self.is_exhausted() {
            return Some(Err(error));
        }
        self.page.pop_front().map(Ok)
    }
}
