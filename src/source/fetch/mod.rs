//! Turns a [`SourceSpec`] into files on disk, and tells its revision. There is one module for each
//! kind of source that has to be copied.
//!
//! Every call blocks, so none may be made from an async task.

mod cache;
mod copy;
mod dispatch;
mod server;

pub use cache::CopyCache;
pub use copy::{Content, LocalCopy};
pub use dispatch::{Error, Revision, revision};

pub use super::remote::Options;
