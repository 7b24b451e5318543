//! Browses a catalog, compares two, and makes a smaller or a larger one. Knows nothing of files,
//! SQL or gRPC: it reads a [`Catalog`](crate::model::Catalog), one package at a time.
//!
//! Every verdict on an upgrade or a requirement comes from `plan`, and every verdict on validity
//! from `check`.

pub mod add;
pub mod deprecate;
pub mod diagram;
pub mod diff;
mod display;
mod error;
pub mod filter;
pub mod graph;
pub mod images;
mod list;
pub mod lookup;
pub mod mirror;
mod olm_v1;
pub mod opm_graph;
mod order;
mod package;
pub mod remove;
pub mod revision;
mod running_images;
mod search;
mod views;

pub use error::Error;
pub use list::{list_package, list_packages};
pub use olm_v1::{WithSupport, add_support, list_packages_with_support};
pub use running_images::running_images;
pub use search::{SearchIndex, SearchQuery};
pub use views::{
    BundleListingView, ChannelListingView, PackageHeaderView, PackageListingView,
    PackageSummaryView, SearchHitView, SearchView,
};
