//! Writing and querying a snapshot. All SQL is here or in `migrations/`. Knows nothing of sources
//! or sockets.
//!
//! A snapshot is written under a temporary name, sealed with a checksum, and never changed after
//! that. `tables` maps the model to rows and back. Each of the query files serves one kind of
//! client: `registry` for gRPC, `json_lines` for catalogd's API, `export` for rendering, `catalog`
//! for the model's `Catalog` trait, and `catalog_checks` for the load. `any_format` reads the
//! snapshots of earlier releases.

mod any_format;
mod catalog;
mod catalog_checks;
mod checked_blob;
mod compress;
mod delete;
mod elide;
mod error;
mod export;
mod full_view;
mod ids;
mod integrity;
mod json_lines;
mod numbering;
mod pages;
mod pool;
mod reader;
mod registry;
mod reuse;
mod schema;
mod seal;
mod snapshot;
pub mod sqlite;
mod tables;
#[cfg(test)]
mod testing;
mod unsealed;
mod writer;

pub use any_format::{OlderSnapshot, SnapshotFile};
pub use error::{Error, descriptor_shortage, lacks_descriptors};
pub use export::StoredDocument;
pub use json_lines::{ByteOffsetIndex, DocumentFilter, JsonLines};
pub use pages::Pages;
pub use pool::{MAX_PRIORITY_THREADS, give_thread_priority};
pub use reader::Reader;
pub use registry::{Lookup, LookupError};
pub use reuse::ReusableRows;
pub use schema::{BUILT_BY, FORMAT};
pub use seal::PartialChecksum;
pub use snapshot::{Snapshot, immutable_uri};
pub use tables::csv::{CompressedCsv, CsvSource};
pub use tables::document::{DocumentHeader, FileContents};
pub use unsealed::{
    Storage, UnsealedSnapshot, cache_file_name, cache_origin_file_name, is_own_file,
};
pub use writer::{EncodedDocument, Writer};
