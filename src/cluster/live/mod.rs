//! Reads a [`ClusterState`](crate::plan::ClusterState) from an API server, with `list` alone.
//!
//! A kind that cannot be listed does not stop the others. The state's `listings` record that it is
//! unknown rather than empty, and an [`Omission`] tells the user.

mod error;
mod omission;
mod reader;

pub use error::{Error, require};
pub use omission::Omission;
pub use reader::{Query, read_state};
