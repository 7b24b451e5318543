//! Images in a registry.
//!
//! `client` speaks the distribution API. Below it, `auth` answers challenges, and `http` sends each
//! request as `tls` and `proxy` say.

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

pub use client::Registry;
pub use error::Error;
pub use failover::{JobError, try_each_mirror};
