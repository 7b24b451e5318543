//! Reads opm's SQLite catalog, `index.db`.

mod bundle;
mod database;
mod error;
mod packages;
mod schema;

pub use packages::read;
