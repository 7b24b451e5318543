//! Works out where the copy of each image goes in a mirror registry.

use std::collections::{BTreeMap, HashMap};
use std::str::FromStr;

use crate::model::image::{self, Reference};
use crate::model::names::Quoted;

/// In a mirror's path, this stands for the registry of the source.
const HOST_PLACEHOLDER: &str = "{host}";

const DOCKER_HUB: &str = "docker.io";
const DEFAULT_TAG: &str = "latest";

/// A registry, with the path below which copies go.
#[derive(Clone, Debug)]
pub struct Mirror {
    prefix: String,
}

/// One image to copy, which is one line of a mapping file.
pub struct ImageMapping {
    /// The image to pull. It has a tag or a digest but never both, which copying tools refuse.
    pub source: String,
    pub destination: String,
}

/// The repository of the copies, by that of their source.
pub type RepositoryMirrors = BTreeMap<String, String>;

/// Where a cluster is to look for images. It has separate rules for digests and for tags.
#[derive(Debug, Default)]
pub struct MirrorRules {
    pub by_digest: RepositoryMirrors,
    pub by_tag: RepositoryMirrors,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it must be a registry host and an optional path, as in `mirror.example.com:5000/olm`")]
    InvalidMirror,
    #[error("a mirror set cannot name {}, since its host has a `_`", Quoted(.0))]
    UnderscoreInHost(String),
    #[error(
        "the copy of {} would be {}, which is not a valid image reference: {cause}",
        Quoted(.image),
        Quoted(.destination)
    )]
    InvalidDestination {
        image: String,
        destination: String,
        cause: image::Error,
    },
    #[error(
        "{} and {} would both be copied to {}: \
         end the mirror with `/{HOST_PLACEHOLDER}` to keep registries apart",
        Quoted(.first),
        Quoted(.second),
        Quoted(.destination)
    )]
    Collision {
        first: String,
        second: String,
        destination: String,
    },
}

impl FromStr for Mirror {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let prefix = text.trim_end_matches('/');
        let example = format!("{}/image", prefix.replace(HOST_PLACEHOLDER, "host"));
        let parsed = Reference::parse(&example).map_err(|_| Error::InvalidMirror)?;
        if parsed.host.is_none() || parsed.tag.is_some() || parsed.digest.is_some() {
            return Err(Error::InvalidMirror);
        }
        Ok(Self {
            prefix: prefix.to_owned(),
        })
    }
}

impl Mirror {
    /// Maps each image to its copy, in order.
    pub fn map<'a>(
        &self,
        images: impl IntoIterator<Item = Reference<'a>>,
    ) -> Result<Vec<ImageMapping>, Error> {
        let mappings = images.into_iter().map(|image| self.map_one(image));
        let mappings: Vec<ImageMapping> = mappings.collect::<Result<_, _>>()?;
        check_collisions(&mappings)?;
        Ok(mappings)
    }

    /// Makes a rule for each repository, so that no other image of a registry is redirected.
    pub fn rules<'a>(
        &self,
        images: impl IntoIterator<Item = Reference<'a>>,
    ) -> Result<MirrorRules, Error> {
        let images: Vec<Reference<'a>> = images.into_iter().collect();
        // A rule must not send two tags to one copy, even if one of them was copied earlier.
        self.map(images.iter().copied())?;
        let mut rules = MirrorRules::default();
        for image in images {
            let (source, copy) = self.repositories(image);
            for repository in [&source, &copy] {
                let host = repository.split('/').next().unwrap_or_default();
                if host.contains('_') {
                    return Err(Error::UnderscoreInHost(repository.clone()));
                }
            }
            match image.digest {
                Some(_) => rules.by_digest.insert(source, copy),
                None => rules.by_tag.insert(source, copy),
            };
        }
        Ok(rules)
    }

    /// Returns the full name of an image's repository, and that of its copy.
    fn repositories(&self, image: Reference<'_>) -> (String, String) {
        let host = image.host.unwrap_or(DOCKER_HUB);
        let path = if host == DOCKER_HUB && !image.path.contains('/') {
            format!("library/{}", image.path)
        } else {
            image.path.to_owned()
        };
        let host_in_path = host.to_ascii_lowercase().replace(':', "-");
        let prefix = self.prefix.replace(HOST_PLACEHOLDER, &host_in_path);
        (format!("{host}/{path}"), format!("{prefix}/{path}"))
    }

    fn map_one(&self, image: Reference<'_>) -> Result<ImageMapping, Error> {
        let (repository, copy_repository) = self.repositories(image);
        let tag = image.tag.unwrap_or(DEFAULT_TAG);
        let source = match image.digest {
            Some(digest) => [&repository, digest].join("@"),
            None => [&repository, tag].join(":"),
        };

        // Registries delete manifests that have no tag, so a digest's digits become the tag.
        let destination_tag = match image.digest {
            Some(digest) => digest.rsplit_once(':').map_or(digest, |(_, digits)| digits),
            None => tag,
        };
        let destination = [&copy_repository, destination_tag].join(":");
        if let Err(cause) = Reference::parse(&destination) {
            return Err(Error::InvalidDestination {
                image: source,
                destination,
                cause,
            });
        }
        Ok(ImageMapping {
            source,
            destination,
        })
    }
}

fn check_collisions(mappings: &[ImageMapping]) -> Result<(), Error> {
    let mut sources_by_destination = HashMap::new();
    // Two sources with one digest are the same image, so only tags can collide.
    for mapping in mappings.iter().filter(|it| !it.source.contains('@')) {
        let first = *sources_by_destination
            .entry(&mapping.destination)
            .or_insert(&mapping.source);
        if *first != mapping.source {
            return Err(Error::Collision {
                first: first.clone(),
                second: mapping.source.clone(),
                destination: mapping.destination.clone(),
            });
        }
    }
    Ok(())
}
