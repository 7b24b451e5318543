//! Where a catalog's documents come from.
//!
//! ```text
//! SourceSpec ─fetch─▶ LocalCopy ─detect─▶ Layout ─read─▶ Sink
//! ```
//!
//! An [`Inventory`] takes all the sources of one load through these steps. The [`Sink`] at the end
//! is the load's, so this module knows nothing of how documents are checked or stored.

mod detect;
mod digest;
pub mod fetch;
mod files;
mod folder;
mod glob;
mod indexignore;
pub mod inventory;
mod known_digests;
mod layout;
mod read;
pub mod spec;
pub mod text_file;
pub mod watch;

pub use digest::Digest;
pub use files::{FileRole, FileTable};
pub use folder::is_ignored;
pub use inventory::{Inventory, file_based_catalog_files};
pub use known_digests::{FileState, KnownDigests};
pub use read::bundle_folders::DeclaredBundle;
pub use read::template::KnownPaths;
pub use read::{JobOutput, ReadOptions, Sink, Stopped};
pub use spec::SourceSpec;
