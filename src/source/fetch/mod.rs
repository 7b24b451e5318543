//! Turns a [`SourceSpec`](super::spec::SourceSpec) into files on disk, and tells its revision. Each
//! kind of source that has to be copied has a module with a `fetch` and a `revision` function.
//!
//! Every call blocks, so none may be made from an async task.

mod cache;
mod config_map;
mod copy;
mod dispatch;
mod error;
mod image;
mod oci_layout;
mod options;
mod parallel;
mod scratch;
mod server;
mod unpack;

pub use cache::{CopyCache, FollowedSource};
pub use copy::{Content, LocalCopy, PulledImage};
pub use dispatch::identity;
pub use error::{Error, Fault};
pub use options::Options;
pub use parallel::fetch_all;
pub use unpack::{CONFIGS_LABEL, DATABASE_LABEL};
