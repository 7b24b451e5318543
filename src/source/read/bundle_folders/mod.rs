//! Reads bundle folders, and the bundle images that `fetch` has unpacked as such.

mod channels;
mod declared;
mod header;
mod packages;
pub mod ranking;
mod release_config;
mod tree;

pub use declared::{DeclaredBundle, read_declared};
pub use header::{BundleHeader, PackageLink};
pub use packages::read;
pub use release_config::read_release_config;
pub use tree::{BundleFolder, BundlePart, BundleTree, list};
