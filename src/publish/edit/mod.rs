//! Edits one package in a catalog folder or a template, and leaves every other byte alone.
//!
//! ```text
//! path ─locate─▶ Location ─open─▶ OpenCatalog ─▶ Editor ─finish─▶ ChangeSet ─commit─▶ Committed
//! ```
//!
//! An [`Editor`] collects edits and new documents in memory. Its [`ChangeSet`] is then written, or
//! shown as a patch. What to change is the caller's decision.

mod basic;
mod change_set;
mod documents;
mod editor;
mod error;
mod file_change;
mod folder;
mod location;
mod open;
mod pending;
mod semver;
mod template;

pub use change_set::{ChangeSet, Committed};
pub use documents::DocumentEditor;
pub use editor::PackageEditor;
pub use error::Error;
pub use location::Location;
pub use open::{Editor, OpenCatalog};
pub use semver::{SemverEditor, Tier};
pub use template::{TemplateFile, UnpushedBundle};
