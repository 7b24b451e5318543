//! Helpers for writing rows.

use rusqlite::{Connection, Params};

use crate::store::error::Result;

/// Inserts one row, and returns its rowid. Each value stands beside the name of its column:
///
/// ```text
/// insert!(connection, icon { package_id: id, base64: text })
/// ```
///
/// runs the cached statement `INSERT INTO icon (package_id, base64) VALUES (:package_id, :base64)`.
macro_rules! insert {
    ($connection:expr, $table:ident {
        $first:ident: $first_value:expr $(, $column:ident: $value:expr)* $(,)?
    }) => {
        $crate::store::tables::sql::run_insert(
            $connection,
            concat!(
                "INSERT INTO ", stringify!($table),
                " (", stringify!($first), $(", ", stringify!($column),)* ")",
                " VALUES (:", stringify!($first), $(", :", stringify!($column),)* ")",
            ),
            rusqlite::params![$first_value $(, $value)*],
        )
    };
}
pub(super) use insert;

pub fn run_insert(connection: &Connection, sql: &str, values: impl Params) -> Result<i64> {
    connection.prepare_cached(sql)?.execute(values)?;
    Ok(connection.last_insert_rowid())
}

/// Converts "none" to the empty string, which is how the tables store it.
pub fn or_empty(text: &Option<String>) -> &str {
    text.as_deref().unwrap_or_default()
}
