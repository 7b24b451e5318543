//! Keeps what is needed of each layer, so that no layer is downloaded twice.
//!
//! The cache only saves traffic. Whatever goes wrong in it is a warning, and the pull goes on.

mod cache;
mod claims;
mod layer_file;

pub use cache::{LayerCache, is_layer_cache_name};
