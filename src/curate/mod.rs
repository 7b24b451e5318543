//! Browsing a catalog, comparing two, and making a smaller or a larger one. Knows nothing of files, SQL or gRPC.
//!
//! Every verdict on an upgrade or a requirement comes from `plan`, and every verdict on validity from `check`.

pub mod add;
pub mod diff;
pub mod figure;
pub mod filter;
pub mod images;
mod listing;
mod order;
mod search;
mod unknown;

pub use listing::{About, Listing, ProvidedApi, Storefront, Summary};
pub use order::naturally;
pub use search::{Hit, search, suggestion};
pub use unknown::Unknown;
