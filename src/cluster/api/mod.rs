//! A client for the Kubernetes API server. Reading one object takes only the verb `get` on that
//! object, and nothing takes `watch`.
//!
//! Every call blocks, so none may be made from an async task.

mod client;
mod config;
mod error;
mod list;
mod name;
mod pods;
mod port_forward;

pub use client::ApiServer;
pub use config::{Access, ConfigSource};
pub use error::Error;
pub use list::Selection;
pub use name::{ConfigMapName, NameError};
pub use pods::PodPort;
