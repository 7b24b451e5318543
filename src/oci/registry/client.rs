//! Requests for one image at one registry, with a login and retries.

use std::io::{self, Read};
use std::path::PathBuf;
use std::time::Duration;

use bytes::Bytes;
use oci_client::client::SizedStream;
use oci_client::errors::{DigestError, OciDistributionError};
use oci_client::secrets::RegistryAuth;
use oci_client::{Client, RegistryOperation, manifest};
use tokio::io::AsyncReadExt;
use tokio::runtime::Runtime;
use tokio_util::io::StreamReader;
use tracing::warn;

use super::error::{Error as RegistryError, RequestContext};
use super::tls::http_client;
use super::transport::Transport;
use crate::oci::credentials;
use crate::oci::error::{Error, Recovery};
use crate::oci::manifest::Descriptor;
use crate::oci::net::client_runtime;
use crate::oci::options::Options;
use crate::oci::reference::FullReference;
use crate::oci::store::{ImageStore, RootManifest};

const RETRY_DELAYS: [Duration; 3] = [
    Duration::from_millis(250),
    Duration::from_secs(1),
    Duration::from_secs(3),
];

const MANIFEST_TYPES: [&str; 4] = [
    manifest::OCI_IMAGE_INDEX_MEDIA_TYPE,
    manifest::OCI_IMAGE_MEDIA_TYPE,
    manifest::IMAGE_MANIFEST_LIST_MEDIA_TYPE,
    manifest::IMAGE_MANIFEST_MEDIA_TYPE,
];

/// A session with one registry, about one image.
pub struct Registry {
    client: Client,
    image: oci_client::Reference,
    auth: RegistryAuth,
    login_file: Option<PathBuf>,
    transport: Transport,
    runtime: Runtime,
}

impl Registry {
    /// Finds the login for an image, and authenticates for pulling it.
    pub(super) fn connect(
        reference: &FullReference,
        transport: Transport,
        options: &Options,
    ) -> Result<Self, Error> {
        let image = reference.0.clone();
        let runtime = client_runtime().map_err(RegistryError::Runtime)?;
        let authfile = options.authfile.as_deref();
        let found = credentials::find_all(image.registry(), image.repository(), authfile)?;
        let (auth, login_file) = match found.into_iter().next() {
            Some((login, file)) => (RegistryAuth::Basic(login.user, login.password), Some(file)),
            None => (RegistryAuth::Anonymous, None),
        };
        let registry = Self {
            client: http_client(image.registry(), transport, &options.ca_files)?,
            image,
            auth,
            login_file,
            transport,
            runtime,
        };
        registry.authenticate()?;
        Ok(registry)
    }

    /// Asks for the image's digest with HEAD, which registries do not count as a pull.
    pub fn digest(&self) -> Result<String, Error> {
        self.with_retries(|| self.call(self.client.fetch_manifest_digest(&self.image, &self.auth)))
    }

    fn authenticate(&self) -> Result<(), Error> {
        let token = self.with_retries(|| {
            self.call(
                self.client
                    .auth(&self.image, &self.auth, RegistryOperation::Pull),
            )
        })?;
        // The client would panic on a token that no header can hold.
        if token.is_some_and(|token| http::HeaderValue::from_str(&token).is_err()) {
            let host = self.image.registry().to_owned();
            return Err(RegistryError::Token { host }.into());
        }
        Ok(())
    }

    fn pull_manifest(&self, image: &oci_client::Reference) -> Result<(Bytes, String), Error> {
        self.with_retries(|| {
            self.call(
                self.client
                    .pull_manifest_raw(image, &self.auth, &MANIFEST_TYPES),
            )
        })
    }

    fn call<T>(
        &self,
        request: impl Future<Output = Result<T, OciDistributionError>>,
    ) -> Result<T, Error> {
        let outcome = self.runtime.block_on(request);
        outcome.map_err(|error| self.classify(error))
    }

    fn classify(&self, error: OciDistributionError) -> Error {
        if let OciDistributionError::DigestError(DigestError::VerificationError {
            expected,
            actual,
        }) = error
        {
            return Error::Digest { expected, actual };
        }
        let request = RequestContext {
            host: self.image.registry(),
            transport: self.transport,
            login_file: self.login_file.as_deref(),
        };
        RegistryError::from_client(&error, &request).into()
    }
}

impl ImageStore for Registry {
    fn root_manifest(&self) -> Result<RootManifest, Error> {
        let (json, digest) = self.pull_manifest(&self.image)?;
        let json = json.into();
        Ok(RootManifest { json, digest })
    }

    fn manifest(&self, descriptor: &Descriptor) -> Result<Vec<u8>, Error> {
        let image = self.image.clone_with_digest(descriptor.digest.clone());
        let (json, _digest) = self.pull_manifest(&image)?;
        Ok(json.into())
    }

    fn open_blob(&self, descriptor: &Descriptor) -> Result<impl Read, Error> {
        let digest = descriptor.digest.as_str();
        let stream = self.call(self.client.pull_blob_stream(&self.image, digest))?;
        Ok(Download {
            body: StreamReader::new(stream),
            runtime: &self.runtime,
        })
    }

    fn with_retries<T>(&self, mut attempt: impl FnMut() -> Result<T, Error>) -> Result<T, Error> {
        for delay in RETRY_DELAYS {
            match attempt() {
                Err(error) if error.recovery() == Recovery::Retry => {
                    warn!("trying again in {delay:?}: {error}");
                    std::thread::sleep(delay);
                }
                outcome => return outcome,
            }
        }
        attempt()
    }
}

/// A blocking reader of a reply's body. `SyncIoBridge` would hang here: it blocks on a runtime's
/// handle, which cannot drive the sockets of a runtime that has no thread of its own.
struct Download<'a> {
    body: StreamReader<SizedStream, Bytes>,
    runtime: &'a Runtime,
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.runtime.block_on(self.body.read(buffer))
    }
}
