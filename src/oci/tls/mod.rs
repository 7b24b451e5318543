//! A TLS client that accepts the servers that Go's programs accept.

mod p521;
mod verifier;

pub use verifier::{Trusted, config_builder};
