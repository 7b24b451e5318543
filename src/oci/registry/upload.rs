//! The requests of the distribution API that push one image to one registry.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use http::header::{CONTENT_LENGTH, CONTENT_TYPE, LOCATION};
use http::{Method, StatusCode};
use reqwest::Url;
use reqwest::blocking::{Body, RequestBuilder, Response};

use super::auth::Access;
use super::client::{DIGEST_HEADER, Registry, if_found};
use super::error::Error as RegistryError;
use super::http::{READ_TIMEOUT, header, host_of};
use super::retry::with_retries;
use super::transport::Transport;
use crate::oci::error::Error;
use crate::oci::manifest::Descriptor;
use crate::oci::mirrors::{PushRule, RegistriesConf};
use crate::oci::options::Options;
use crate::oci::push::ImageWriter;
use crate::oci::reference::FullReference;

/// The client's timeout covers the sending of a body too, so an upload gets time for this rate.
const MIN_BYTES_PER_SECOND: u64 = 16 * 1024;

/// A session that may push to the repository and the tag of one reference.
pub struct RegistryWriter {
    registry: Registry,
}

impl RegistryWriter {
    /// Connects to the registry that the reference names, and never to a mirror of it.
    pub fn connect(reference: &FullReference, options: &Options) -> Result<Self, Error> {
        let rule = RegistriesConf::read()?.push_rule(&reference.to_string());
        if rule == PushRule::Blocked {
            return Err(Error::PushBlocked);
        }
        let transport = Transport::choose(options, rule == PushRule::Insecure);
        let registry = Registry::connect(reference, Access::Push, transport, options)?;
        Ok(Self { registry })
    }

    fn has_blob(&self, blob: &Descriptor) -> Result<bool, Error> {
        let url = self.registry.url(&format!("blobs/{}", blob.digest));
        let response = self.registry.send(Method::HEAD, &url, |request| request);
        Ok(if_found(response.map_err(Error::from))?.is_some())
    }

    /// Opens an upload, and sends the whole blob in the request that closes it.
    fn upload(&self, blob: &Descriptor, file: &Arc<File>) -> Result<(), RegistryError> {
        let mut url = self.start_upload()?;
        url.query_pairs_mut().append_pair("digest", &blob.digest);
        let timeout = READ_TIMEOUT + Duration::from_secs(blob.size / MIN_BYTES_PER_SECOND);
        self.put(&url, blob, |request| {
            let content = FileReader {
                file: Arc::clone(file),
                offset: 0,
            };
            request
                .header(CONTENT_TYPE, "application/octet-stream")
                .timeout(timeout)
                .body(Body::sized(content, blob.size))
        })
    }

    /// Returns the URL that takes a blob.
    fn start_upload(&self) -> Result<Url, RegistryError> {
        let url = self.registry.url("blobs/uploads/");
        let response = self.write(Method::POST, &url, |request| {
            request.header(CONTENT_LENGTH, 0)
        })?;
        let location = header(&response, LOCATION.as_str());
        location
            .and_then(|location| response.url().join(location).ok())
            .ok_or_else(|| protocol_error(&url, "it gave no upload location"))
    }

    fn put_manifest_as(&self, name: &str, manifest: &Descriptor, file: &Path) -> Result<(), Error> {
        let json = fs::read(file).map_err(Error::Write)?;
        let media_type = manifest.media_type.as_deref().unwrap_or_default();
        let url = self.registry.url(&format!("manifests/{name}"));
        let add_body =
            |request: RequestBuilder| request.header(CONTENT_TYPE, media_type).body(json.clone());
        with_retries(|| Ok(self.put(&url, manifest, add_body)?))
    }

    /// Sends a blob or a manifest, and checks that the registry has stored it unchanged.
    fn put(
        &self,
        url: &Url,
        content: &Descriptor,
        add_body: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<(), RegistryError> {
        let response = self.write(Method::PUT, url, add_body)?;
        // A redirect may have turned the request into a GET, as of a proxy's login page.
        if response.status() != StatusCode::CREATED && response.url() != url {
            return Err(protocol_error(
                url,
                "it redirected an upload, and did not store it",
            ));
        }
        if header(&response, DIGEST_HEADER).is_some_and(|stored| stored != content.digest) {
            return Err(protocol_error(
                url,
                "it stored an upload under another digest",
            ));
        }
        Ok(())
    }

    /// Sends a request that changes the repository. Status 404 then means no missing image.
    fn write(
        &self,
        method: Method,
        url: &Url,
        complete: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response, RegistryError> {
        match self.registry.send(method, url, complete) {
            Err(RegistryError::NotFound { host }) => Err(RegistryError::NoRepository { host }),
            outcome => outcome,
        }
    }
}

impl ImageWriter for RegistryWriter {
    fn put_blob(&self, blob: &Descriptor, file: &Path) -> Result<bool, Error> {
        let file = Arc::new(File::open(file).map_err(Error::Write)?);
        let mut is_sent = false;
        // Each try asks again, since an upload may have arrived whose reply was lost.
        with_retries(|| {
            if !self.has_blob(blob)? {
                is_sent = true;
                self.upload(blob, &file)?;
            }
            Ok(())
        })?;
        Ok(is_sent)
    }

    fn put_manifest(&self, manifest: &Descriptor, file: &Path) -> Result<(), Error> {
        self.put_manifest_as(&manifest.digest, manifest, file)
    }

    fn put_root(&self, root: &Descriptor, file: &Path) -> Result<(), Error> {
        self.put_manifest_as(self.registry.reference().tag_or_digest(), root, file)
    }
}

fn protocol_error(url: &Url, cause: &str) -> RegistryError {
    RegistryError::Protocol {
        host: host_of(url),
        cause: cause.to_owned(),
    }
}

/// Reads a file at an offset of its own, so that a request can be sent again with another login.
struct FileReader {
    file: Arc<File>,
    offset: u64,
}

impl Read for FileReader {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.file.read_at(buffer, self.offset)?;
        self.offset += count as u64;
        Ok(count)
    }
}
