//! Bounds on what an image can make this process download, hold and write.

pub const MIB: u64 = 1 << 20;
pub const GIB: u64 = 1 << 30;

/// This bounds a manifest or a configuration. Registries take no larger manifest.
pub const MAX_JSON_BYTES: u64 = 4 * MIB;
pub const MAX_NESTED_INDEXES: usize = 4;
/// This bounds the manifests that are read to find every platform of a base image.
pub const MAX_BASE_MANIFESTS: usize = 32;
pub const MAX_LAYERS: usize = 500;
/// This bounds a layer as it is stored.
pub const MAX_LAYER_BYTES: u64 = 4 * GIB;
/// This bounds a layer once it is decompressed.
pub const MAX_UNPACKED_BYTES: u64 = 16 * GIB;
/// This bounds all that is written to disk.
pub const MAX_WRITTEN_BYTES: u64 = 8 * GIB;
/// This bounds what comes before an entry's content, because the tar crate holds long names and
/// attributes in memory.
pub const MAX_HEADER_BYTES: u64 = MIB;
pub const MAX_FILES: usize = 500_000;
/// This bounds the names of all files and the targets of all links together.
pub const MAX_NAME_BYTES: usize = 64 * MIB as usize;
pub const MAX_PATH_DEPTH: usize = 128;
/// One path may pass through as many links as Linux allows.
pub const MAX_LINKS: usize = 40;

/// An image is over one of the limits.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("its index.json is over the limit of {} MiB", MAX_JSON_BYTES / MIB)]
    LayoutIndex,
    #[error("the description {digest} is over the limit of {} MiB", MAX_JSON_BYTES / MIB)]
    JsonBlob { digest: String },
    #[error("the image is over the limit of {MAX_NESTED_INDEXES} nested indexes")]
    NestedIndexes,
    #[error("the image is over the limit of {MAX_BASE_MANIFESTS} manifests")]
    BaseManifests,
    #[error("the image is over the limit of {MAX_LAYERS} layers")]
    Layers,
    #[error("the layer {digest} is over the limit of {} GiB", MAX_LAYER_BYTES / GIB)]
    Layer { digest: String },
    #[error("the layer {digest}, unpacked, is over the limit of {} GiB", MAX_UNPACKED_BYTES / GIB)]
    UnpackedLayer { digest: String },
    #[error("the catalog in the image is over the limit of {} GiB", MAX_WRITTEN_BYTES / GIB)]
    Written,
    #[error(
        "the image is over the limit of {MAX_FILES} files or {} MiB of names",
        MAX_NAME_BYTES as u64 / MIB
    )]
    Names,
}

/// Counts names against [`MAX_FILES`] and [`MAX_NAME_BYTES`].
#[derive(Default)]
pub struct NameCounter {
    names: usize,
    bytes: usize,
}

impl NameCounter {
    /// Counts one more name, which takes `bytes` bytes.
    pub fn add(&mut self, bytes: usize) -> Result<(), Error> {
        self.names += 1;
        self.bytes += bytes;
        if self.names > MAX_FILES || self.bytes > MAX_NAME_BYTES {
            return Err(Error::Names);
        }
        Ok(())
    }
}
