//! TRANSITIONAL: use `oci::pem`.

pub use crate::oci::pem::{certificates, key};
