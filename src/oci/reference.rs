//! Image references with their defaults filled in.

use std::fmt;

use crate::model::image;
use crate::model::names::Quoted;

pub(super) const DOCKER_HUB: &str = "docker.io";

/// A reference that has a host, and either a tag or a digest.
#[derive(Clone, Debug)]
pub struct FullReference {
    host: String,
    repository: String,
    version: Version,
}

#[derive(Clone, Debug)]
enum Version {
    Tag(String),
    Digest(String),
}

#[derive(Debug, thiserror::Error)]
#[error("{} is not a valid image reference: {cause}", Quoted(.text))]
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
        let repository = if host == DOCKER_HUB && !parts.path.contains('/') {
            format!("library/{}", parts.path)
        } else {
            parts.path.to_owned()
        };
        let version = match parts.digest {
            Some(digest) => Version::Digest(digest.to_owned()),
            None => Version::Tag(parts.tag.unwrap_or("latest").to_owned()),
        };
        Ok(Self {
            host,
            repository,
            version,
        })
    }

    /// Returns the registry's host, with its port if it has one.
    pub fn host(&self) -> &str {
        &self.host
    }

    /// Returns the repository's path, without the host.
    pub fn repository(&self) -> &str {
        &self.repository
    }

    pub fn digest(&self) -> Option<&str> {
        match &self.version {
            Version::Tag(_) => None,
            Version::Digest(digest) => Some(digest),
        }
    }

    /// Returns the name by which a registry knows the manifest.
    pub fn tag_or_digest(&self) -> &str {
        let (Version::Tag(name) | Version::Digest(name)) = &self.version;
        name
    }
}

impl fmt::Display for FullReference {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.host, self.repository)?;
        match &self.version {
            Version::Tag(tag) => write!(formatter, ":{tag}"),
            Version::Digest(digest) => write!(formatter, "@{digest}"),
        }
    }
}

/// Returns a host in lower case, with Docker Hub's three names reduced to one.
pub(super) fn canonical_host(host: &str) -> String {
    match host {
        "index.docker.io" | "registry-1.docker.io" => DOCKER_HUB.to_owned(),
        _ => host.to_ascii_lowercase(),
    }
}
