//! Reads bundle folders, and the bundle images that `fetch` has unpacked as such.

mod channels;
mod declared;
mod header;
mod packages;
pub mod ranking;
mod tree;

pub use declared::{DeclaredBundle, read_declared};
pub use header::{BundleHeader, PackageLink};
pub use packages::read;
pub use tree::{BundleFolder, BundlePart, BundleTree, list};
