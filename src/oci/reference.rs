//! Image references with their defaults filled in.

use crate::model::image;
use crate::model::names::Quoted;

const DOCKER_HUB: &str = "docker.io";

/// A reference that has a host, and either a tag or a digest.
#[derive(Clone, Debug)]
pub struct FullReference(pub(super) oci_client::Reference);

#[derive(Debug, thiserror::Error)]
#[error("{} is no image reference: {cause}", Quoted(.text))]
pub struct Error {
    text: String,
    cause: image::Error,
}

impl FullReference {
    /// Fills in Docker's defaults: `docker.io`, `library/` and `latest`. A digest overrides a tag.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let parts = image::Reference::parse(text).map_err(|cause| Error {
            text: text.to_owned(),
            cause,
        })?;
        let host = canonical_host(parts.host.unwrap_or(DOCKER_HUB));
        let path = if host == DOCKER_HUB && !parts.path.contains('/') {
            format!("library/{}", parts.path)
        } else {
            parts.path.to_owned()
        };
        let reference = match parts.digest {
            Some(digest) => oci_client::Reference::with_digest(host, path, digest.to_owned()),
            None => {
                let tag = parts.tag.unwrap_or("latest");
                oci_client::Reference::with_tag(host, path, tag.to_owned())
            }
        };
        Ok(Self(reference))
    }

    pub fn digest(&self) -> Option<&str> {
        self.0.digest()
    }
}

/// Returns a host in lower case, with Docker Hub's three names reduced to one.
pub(super) fn canonical_host(host: &str) -> String {
    match host {
        "index.docker.io" | "registry-1.docker.io" => DOCKER_HUB.to_owned(),
        _ => host.to_ascii_lowercase(),
    }
}
