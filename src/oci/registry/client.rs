//! The requests of the distribution API, for one image at one registry.

use std::io::Read;

use http::header::{ACCEPT, RANGE};
use http::{Method, StatusCode};
use reqwest::Url;
use reqwest::blocking::{RequestBuilder, Response};

use super::auth::{Access, Authenticator};
use super::download::Download;
use super::error::Error as RegistryError;
use super::http::{HttpClient, header, is_busy, small_body, successful};
use super::retry::with_retries;
use super::transport::Transport;
use crate::oci::error::Error;
use crate::oci::manifest::Descriptor;
use crate::oci::options::Options;
use crate::oci::reference::{DOCKER_HUB, FullReference};
use crate::oci::store::{ImageStore, RootManifest};
use crate::oci::{blob, credentials};

const DOCKER_HUB_API: &str = "registry-1.docker.io";
pub const DIGEST_HEADER: &str = "docker-content-digest";
const MANIFEST_TYPES: &str = "application/vnd.oci.image.index.v1+json, \
    application/vnd.oci.image.manifest.v1+json, \
    application/vnd.docker.distribution.manifest.list.v2+json, \
    application/vnd.docker.distribution.manifest.v2+json";

/// A session with one registry, about one image.
pub struct Registry {
    image: FullReference,
    http: HttpClient,
    authenticator: Authenticator,
    /// This is the URL of `/v2/`, in the scheme that the registry speaks.
    api_root: Url,
    /// OpenShift's own registry keeps signatures beside its images.
    has_signature_api: bool,
}

impl Registry {
    /// Finds the logins for an image, and asks its registry how it wants to be spoken to.
    pub(super) fn connect(
        image: &FullReference,
        access: Access,
        transport: Transport,
        options: &Options,
    ) -> Result<Self, Error> {
        let host = image.host();
        let authfile = options.authfile.as_deref();
        let logins = credentials::find_all(host, image.repository(), authfile)?;
        let http = HttpClient::new(host, transport, &options.ca_files)?;
        let (api_root, greeting) = with_retries(|| {
            let greeted = match transport {
                Transport::Tls | Transport::UnverifiedTls => greet(&http, "https", host),
                Transport::PlainHttp => greet(&http, "http", host),
                Transport::Insecure => greet_insecurely(&http, host),
            };
            Ok(greeted?)
        })?;
        Ok(Self {
            image: image.clone(),
            http,
            authenticator: Authenticator::new(image, access, logins, &greeting),
            api_root,
            has_signature_api: header(&greeting, "x-registry-supports-signatures") == Some("1"),
        })
    }

    /// Returns the image as this registry names it. A mirror's name differs from the user's.
    pub fn reference(&self) -> &FullReference {
        &self.image
    }

    /// Asks for the image's digest with HEAD, which registries do not count as a pull.
    pub fn digest(&self) -> Result<String, Error> {
        let name = self.image.tag_or_digest();
        let response = with_retries(|| Ok(self.request_manifest(Method::HEAD, name)?))?;
        match header(&response, DIGEST_HEADER) {
            Some(digest) => Ok(digest.to_owned()),
            None => Ok(self.root_manifest()?.digest),
        }
    }

    /// Reads another manifest of the image's repository, if there is one by that name.
    pub fn find_manifest(&self, tag_or_digest: &str) -> Result<Option<Vec<u8>>, Error> {
        let manifest = if_found(self.pull_manifest(tag_or_digest))?;
        Ok(manifest.map(|manifest| manifest.json))
    }

    /// Reads the index of the manifests that refer to one, if the registry has that API.
    pub fn referrers(&self, digest: &str) -> Result<Option<Vec<u8>>, Error> {
        match self.get(&self.url(&format!("referrers/{digest}"))) {
            // Registries that lack the API refuse in many ways.
            Err(Error::Registry(error)) if !error.is_transient() => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// Reads the signatures of a manifest from OpenShift's API, if the registry has that.
    pub fn extension_signatures(&self, digest: &str) -> Result<Option<Vec<u8>>, Error> {
        if !self.has_signature_api {
            return Ok(None);
        }
        let mut url = self.url(&format!("signatures/{digest}"));
        url.set_path(&format!("/extensions{}", url.path()));
        if_found(self.get(&url))
    }

    /// Reads a small file from any web server, if it is there. The registry's login is not sent.
    pub fn get_url(&self, url: &str) -> Result<Option<Vec<u8>>, Error> {
        let url = url.parse().map_err(|_| RegistryError::LookasideUrl)?;
        if_found(with_retries(|| {
            let response = self.http.send(self.http.request(Method::GET, &url))?;
            Ok(small_body(successful(response)?)?)
        }))
    }

    /// Reads a manifest, and checks it against its name or else against the registry's word.
    fn pull_manifest(&self, tag_or_digest: &str) -> Result<RootManifest, Error> {
        let (stated_digest, json) = with_retries(|| {
            let response = self.request_manifest(Method::GET, tag_or_digest)?;
            let stated_digest = header(&response, DIGEST_HEADER).map(str::to_owned);
            Ok((stated_digest, small_body(response)?))
        })?;
        let is_digest = tag_or_digest.contains(':');
        let digest = if is_digest {
            tag_or_digest.to_owned()
        } else {
            stated_digest.unwrap_or_else(|| blob::sha256_digest(&json))
        };
        blob::verify(&json, &digest)?;
        Ok(RootManifest { json, digest })
    }

    fn request_manifest(&self, method: Method, name: &str) -> Result<Response, RegistryError> {
        let url = self.url(&format!("manifests/{name}"));
        self.send(method, &url, |request| {
            request.header(ACCEPT, MANIFEST_TYPES)
        })
    }

    fn get(&self, url: &Url) -> Result<Vec<u8>, Error> {
        with_retries(|| Ok(small_body(self.send(Method::GET, url, |request| request)?)?))
    }

    /// Sends a request, and fails unless the reply is a success. Only the registry itself is shown
    /// a login, and not the storage that it may name for an upload.
    pub(super) fn send(
        &self,
        method: Method,
        url: &Url,
        add_headers: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response, RegistryError> {
        let request = || add_headers(self.http.request(method.clone(), url));
        if url.origin() != self.api_root.origin() {
            return successful(self.http.send(request())?);
        }
        successful(self.authenticator.send(&self.http, url, request)?)
    }

    /// Returns the URL of something in the image's repository.
    pub(super) fn url(&self, path: &str) -> Url {
        let mut url = self.api_root.clone();
        url.set_path(&format!("/v2/{}/{path}", self.image.repository()));
        url
    }
}

impl ImageStore for Registry {
    fn root_manifest(&self) -> Result<RootManifest, Error> {
        self.pull_manifest(self.image.tag_or_digest())
    }

    fn manifest(&self, descriptor: &Descriptor) -> Result<Vec<u8>, Error> {
        Ok(self.pull_manifest(&descriptor.digest)?.json)
    }

    fn open_blob(&self, descriptor: &Descriptor) -> Result<impl Read, Error> {
        let url = self.url(&format!("blobs/{}", descriptor.digest));
        let response = self.send(Method::GET, &url, |request| request)?;
        Ok(Download::new(response, descriptor.size, move |offset| {
            let range = format!("bytes={offset}-");
            with_retries(|| Ok(self.send(Method::GET, &url, |get| get.header(RANGE, &range))?))
        }))
    }

    fn with_retries<T>(&self, attempt: impl FnMut() -> Result<T, Error>) -> Result<T, Error> {
        with_retries(attempt)
    }
}

/// Asks for `/v2/`, and returns that URL with the reply. A denial or a missing page is no failure:
/// the request for the image will tell more.
fn greet(http: &HttpClient, scheme: &str, host: &str) -> Result<(Url, Response), RegistryError> {
    let url = api_root(scheme, host)?;
    let mut response = http.send(http.request(Method::GET, &url))?;
    if is_busy(&response) || response.status() == StatusCode::BAD_REQUEST {
        response = successful(response)?;
    }
    Ok((url, response))
}

fn greet_insecurely(http: &HttpClient, host: &str) -> Result<(Url, Response), RegistryError> {
    match greet(http, "https", host) {
        Err(RegistryError::NoTls { .. } | RegistryError::Unreachable { .. }) => {
            greet(http, "http", host)
        }
        outcome => outcome,
    }
}

fn api_root(scheme: &str, host: &str) -> Result<Url, RegistryError> {
    let host = match host {
        DOCKER_HUB => DOCKER_HUB_API,
        other => other,
    };
    Url::parse(&format!("{scheme}://{host}/v2/")).map_err(|cause| RegistryError::Address {
        host: host.to_owned(),
        cause: cause.to_string(),
    })
}

pub fn if_found<T>(outcome: Result<T, Error>) -> Result<Option<T>, Error> {
    match outcome {
        Err(Error::Registry(RegistryError::NotFound { .. })) => Ok(None),
        outcome => outcome.map(Some),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn docker_hub_is_asked_at_the_host_that_opm_asks() {
        for name in ["docker.io/a:v1", "index.docker.io/a:v1"] {
            let image = FullReference::parse(name).unwrap();
            let url = api_root("https", image.host()).unwrap();
            assert_eq!(url.as_str(), "https://registry-1.docker.io/v2/");
        }
    }
}
