//! What a registry and an OCI layout have in common.

use std::io::Read;

use super::blob::VerifyingReader;
use super::error::Error;
use super::limits::{self, MAX_JSON_BYTES};
use super::manifest::Descriptor;

/// The manifest or index that a reference names.
pub struct RootManifest {
    pub json: Vec<u8>,
    pub digest: String,
}

/// A place that holds the manifests and blobs of one image.
pub trait ImageStore {
    /// Reads and verifies the manifest or index that the image's reference names.
    fn root_manifest(&self) -> Result<RootManifest, Error>;

    /// Reads and verifies a manifest that an index names.
    fn manifest(&self, descriptor: &Descriptor) -> Result<Vec<u8>, Error>;

    /// Opens a blob, which the caller must verify.
    fn open_blob(&self, descriptor: &Descriptor) -> Result<impl Read, Error>;

    /// Runs `attempt`, and runs it again after a transient error if this store can have those.
    fn with_retries<T>(&self, attempt: impl FnMut() -> Result<T, Error>) -> Result<T, Error>;

    /// Reads and verifies a blob that holds a manifest or a configuration.
    fn json_blob(&self, descriptor: &Descriptor) -> Result<Vec<u8>, Error> {
        if descriptor.size > MAX_JSON_BYTES {
            let digest = descriptor.digest.clone();
            return Err(limits::Error::JsonBlob { digest }.into());
        }
        self.with_retries(|| {
            let mut blob = VerifyingReader::new(self.open_blob(descriptor)?, descriptor);
            let mut json = Vec::new();
            // `verify` reports a failed read.
            let _ = blob.read_to_end(&mut json);
            blob.verify()?;
            Ok(json)
        })
    }
}
