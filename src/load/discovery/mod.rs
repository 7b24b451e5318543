//! Loads the catalogs that a cluster's CatalogSources and ClusterCatalogs stand for.
//!
//! `needs` picks the catalogs, `route` lists the ways to each, and `loader` tries those in turn. A
//! catalog that cannot be read is no error: it becomes a [`Note`](note::Note).

mod loader;
mod needs;
mod note;
mod route;

pub use loader::{Discovered, Discovery};
pub use needs::Needs;
