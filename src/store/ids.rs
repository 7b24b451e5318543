//! The ids of rows. They mean something only within one snapshot.

use rusqlite::types::{FromSql, FromSqlResult, ToSql, ToSqlOutput, ValueRef};

use crate::format::limits;
use crate::model::FileId;

/// A document's id, which is positive and rises in catalog order. A package, channel or bundle has
/// the id of its document.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DocumentId(pub(super) i64);

/// A row of the `entry` table.
#[derive(Clone, Copy, Debug)]
pub struct EntryId(i64);

impl EntryId {
    /// Numbers an entry after its channel, so that entries are in catalog order too.
    pub(super) fn new(channel: DocumentId, position: usize) -> Self {
        // A channel is one document, so its entries are fewer than a document's values.
        const ENTRIES_PER_CHANNEL: i64 = limits::VALUES as i64;
        Self(channel.0 * ENTRIES_PER_CHANNEL + position as i64)
    }
}

/// A row of the `api` table.
#[derive(Clone, Copy, Debug)]
pub struct ApiId(pub(super) i64);

/// A row of the `dictionary` table.
#[derive(Clone, Copy, Debug)]
pub struct DictionaryId(pub(super) i64);

/// A row of the `shared_body` table.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SharedBodyId(pub(super) i64);

/// Lets each newtype be a parameter or a column, as the integer that it wraps.
macro_rules! stored_as_integer {
    ($($id:ty),*) => {$(
        impl ToSql for $id {
            fn to_sql(&self) -> rusqlite::Result<ToSqlOutput<'_>> {
                self.0.to_sql()
            }
        }

        impl FromSql for $id {
            fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
                FromSql::column_result(value).map(Self)
            }
        }
    )*};
}

stored_as_integer!(
    DocumentId,
    EntryId,
    ApiId,
    DictionaryId,
    SharedBodyId,
    FileId
);
