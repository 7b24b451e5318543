//! A client for the Kubernetes API server. Reading an object takes the verb `get` on that object,
//! and no `list` or `watch`.
//!
//! Every call blocks, so none may be made from an async task.

mod client;
mod config;
mod error;
mod name;

pub use client::ApiServer;
pub use config::Access;
pub use error::Error;
pub use name::{ConfigMapName, NameError};
