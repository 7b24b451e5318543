//! Edits the documents of one package in a catalog folder, and leaves every other byte alone.
//!
//! A [`PackageEditor`] collects edits and new documents in memory. It then becomes a `ChangeSet`,
//! which is written or shown as a patch. What to change is the caller's decision.

mod change_set;
mod editor;
mod error;
mod file_change;
mod folder;
mod pending;

pub use editor::PackageEditor;
pub use error::Error;
