//! The client for container images, in a registry or in an OCI layout. Knows nothing of catalogs.
//!
//! An [`ImageStore`] hands out manifests and blobs. [`Image`] follows them to the labels and layers
//! of one platform, and [`Unpacker`] copies chosen paths out of those layers. In the other
//! direction, [`build`] makes an image in a folder, and [`push`] sends it on. Every call blocks, so
//! none may be made from an async task.

mod blob;
pub mod build;
mod credentials;
mod error;
mod image;
mod layer;
mod layer_cache;
mod layout;
mod layout_writer;
mod limits;
mod manifest;
mod mirrors;
pub mod net;
mod options;
pub mod path;
pub mod pem;
mod progress;
mod push;
pub mod reference;
mod registry;
mod settings;
mod stash;
mod store;
pub mod tls;
mod tree;
mod unpack;

pub use blob::sha256_digest;
pub use error::{ContentError, Error};
pub use image::{Image, PlatformManifest};
pub use layer_cache::is_layer_cache_name;
pub use layout::OciLayout;
pub use layout_writer::LayoutWriter;
pub use manifest::architecture;
pub use options::Options;
pub use progress::progress_bar;
pub use push::{Transfer, push};
pub use reference::FullReference;
pub use registry::{JobError, Registry, RegistryWriter, try_each_mirror};
pub use store::ImageStore;
pub use tree::FileTree;
pub use unpack::Unpacker;
