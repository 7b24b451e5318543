//! Long answers, read a page at a time. Between pages a slow client holds no connection and no thread.

use std::collections::VecDeque;
use std::sync::Arc;

use rusqlite::Row;

use super::{Reader, Result, Snapshot};

const PAGE_BYTES: usize = 16 << 10;

/// Reads an item from columns 3 and up, and says about how many bytes it holds.
pub(super) type ReadItem<T> = fn(Reader<'_>, &Row<'_>) -> Result<(T, usize)>;

/// The rows of a query whose first three columns are integers that rise from row to row.
/// Its parameters 1 to 3 are those of the last row read, at first 0; the rest are `keys`.
pub struct Pages<T> {
    snapshot: Arc<Snapshot>,
    sql: &'static str,
    keys: Vec<String>,
    read_item: ReadItem<T>,
    /// `None` after the last page.
    cursor: Option<[i64; 3]>,
    page: VecDeque<T>,
}

impl<T> Pages<T> {
    pub(super) fn new(
        snapshot: &Arc<Snapshot>,
        sql: &'static str,
        keys: &[&str],
        read_item: ReadItem<T>,
    ) -> Self {
        let keys = keys.iter().map(|&key| key.to_owned()).collect();
        Self {
            snapshot: Arc::clone(snapshot),
            sql,
            keys,
            read_item,
            cursor: Some([0; 3]),
            page: VecDeque::new(),
        }
    }

    /// Whether there is nothing left.
    pub fn is_spent(&mut self) -> Result<bool> {
        if self.page.is_empty()
            && let Some(cursor) = self.cursor.take()
        {
            self.turn_page(cursor).inspect_err(|_| self.page.clear())?;
        }
        Ok(self.page.is_empty())
    }

    fn turn_page(&mut self, cursor: [i64; 3]) -> Result<()> {
        self.snapshot.read(|reader| {
            let mut statement = reader.0.prepare_cached(self.sql)?;
            for (number, value) in (1..=statement.parameter_count()).zip(cursor) {
                statement.raw_bind_parameter(number, value)?;
            }
            for (number, key) in (4..).zip(&self.keys) {
                statement.raw_bind_parameter(number, key)?;
            }
            let mut rows = statement.raw_query();
            let mut bytes = 0;
            while let Some(row) = rows.next()? {
                let (item, size) = (self.read_item)(reader, row)?;
                self.page.push_back(item);
                bytes += size + size_of::<T>();
                if bytes >= PAGE_BYTES {
                    self.cursor = Some([row.get(0)?, row.get(1)?, row.get(2)?]);
                    break;
                }
            }
            Ok(())
        })
    }
}

impl<T> Iterator for Pages<T> {
    type Item = Result<T>;

    fn next(&mut self) -> Option<Result<T>> {
        self.is_spent().map(|_| self.page.pop_front()).transpose()
    }
}
