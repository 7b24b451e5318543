//! The media types of a built image, which are all the OCI's.

pub const INDEX: &str = "application/vnd.oci.image.index.v1+json";
pub const MANIFEST: &str = "application/vnd.oci.image.manifest.v1+json";
pub const CONFIGURATION: &str = "application/vnd.oci.image.config.v1+json";
pub const GZIP_LAYER: &str = "application/vnd.oci.image.layer.v1.tar+gzip";
const PLAIN_LAYER: &str = "application/vnd.oci.image.layer.v1.tar";
const ZSTD_LAYER: &str = "application/vnd.oci.image.layer.v1.tar+zstd";

/// Returns the OCI's name for the type of an ordinary layer. Podman refuses a manifest that mixes
/// those names with Docker's.
pub fn of_layer(media_type: &str) -> Option<&'static str> {
    match media_type {
        GZIP_LAYER | "application/vnd.docker.image.rootfs.diff.tar.gzip" => Some(GZIP_LAYER),
        PLAIN_LAYER | "application/vnd.docker.image.rootfs.diff.tar" => Some(PLAIN_LAYER),
        ZSTD_LAYER => Some(ZSTD_LAYER),
        _ => None,
    }
}
