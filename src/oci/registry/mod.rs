//! Images in a registry.

mod client;
mod error;
mod failover;
mod tls;
mod transport;

pub use client::Registry;
pub use error::Error;
pub use failover::{JobError, try_each_mirror};
