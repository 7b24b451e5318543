//! Finds packages by words, or by an API that they provide.

mod apis;
mod index;
mod query;
mod text;

pub use index::SearchIndex;
pub use query::SearchQuery;
