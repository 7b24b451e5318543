//! The readers, one for each [`Layout`](super::layout::Layout).
//!
//! A reader's `list` adds the layout's files to the table, where there are several. Its `read` then
//! turns them into the documents of a file-based catalog, and hands those to a [`Sink`].
//!
//! Where channels come from CSVs, a bundle's document cannot be made before all the CSVs are known.
//! So those readers make two passes. The first reads the CSVs and keeps a few facts of each. The
//! second is one job for each bundle, which reads its manifests.

pub mod bundle_folders;
pub mod config_map_manifest;
pub mod config_map_volume;
mod context;
pub mod file_based;
pub mod index_db;
pub mod package_manifests;
pub mod server_answers;
mod shared;
mod sink;
pub mod snapshot;
mod substitutes;
pub mod template;

pub use context::{Context, ReadOptions};
pub use sink::{JobOutput, Sink, Stopped};
