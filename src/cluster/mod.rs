//! Kubernetes objects, from files or from the API server.

pub mod api;
pub mod bundle;
pub mod files;
pub mod live;
pub mod objects;
pub mod progress;
pub mod resources;
pub mod visibility;
