//! Whether OLM would let each bundle's CRDs replace the cluster's. OLM checks this after it has
//! chosen the bundle, so an unsafe CRD stops an upgrade and never changes it.
//!
//! `tracker` follows the cluster's CRDs from bundle to bundle, and has `olm_v0` or `olm_v1` compare
//! each pair.

mod definition;
mod normalize;
mod olm_v0;
mod olm_v1;
mod safety;
mod schema;
mod tracker;

pub use definition::Crd;
pub(super) use safety::write_summary;
pub use safety::{Safety, Verdict};
pub(super) use tracker::CrdTracker;
pub use tracker::OlmVersion;

#[cfg(test)]
mod tests;
