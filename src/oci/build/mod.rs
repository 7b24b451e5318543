//! Makes an image in a temporary folder, ready to be pushed.
//!
//! Every byte follows from the files and the base image. No time, owner, host or thread has a part
//! in it, so the same input gives the same digest.

mod base;
mod blob_folder;
mod configuration;
mod image;
mod layer;
mod media_type;

pub use base::{Base, BaseManifests};
pub use blob_folder::BlobFolder;
pub use image::{BuiltImage, PlatformImage};
pub use layer::{Layer, LayerFile};
pub(super) use media_type::INDEX as INDEX_MEDIA_TYPE;
