//! The client side of the gRPC health protocol, which the kubelet runs inside every catalog pod.

mod address;
mod client;
mod error;
mod tls;

pub use address::Address;
pub use client::{HealthProbe, HealthReply};
pub use error::Error;
pub use tls::{ClientIdentity, TlsSettings, Trust};
