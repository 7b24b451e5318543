//! Images in a registry.
//!
//! `client` speaks the distribution API, and `upload` the part of it that pushes. Below them, `auth`
//! answers challenges, and `http` sends each request as `tls` and `proxy` say.

mod auth;
mod client;
mod download;
mod error;
mod failover;
mod http;
mod proxy;
mod retry;
mod tls;
mod transport;
mod upload;

pub use client::Registry;
pub use error::Error;
pub use failover::{JobError, try_each_mirror};
pub use upload::RegistryWriter;
