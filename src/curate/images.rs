//! The images that a catalog names, and where each goes in a mirror.

use std::collections::HashMap;
use std::str::FromStr;

use serde::Serialize;

use crate::model::image::{self, Reference};
use crate::model::names::Quoted;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Image {
    pub image: String,
    /// Whether it is some bundle's own image, and not only a related one.
    pub is_bundle: bool,
    /// The packages that name it.
    pub packages: Vec<String>,
}

/// A registry, with the path below which copies go. `{host}` in the path stands for the source's registry.
#[derive(Clone, Debug)]
pub struct Mirror(String);

const HOST: &str = "{host}";

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("it must be a registry host and an optional path, as in `mirror.example.com:5000/olm`")]
    Mirror,
    #[error("the copy of {} would be {}, which is no image reference: {cause}", Quoted(.image), Quoted(.copy))]
    Destination {
        image: String,
        copy: String,
        cause: image::Error,
    },
    #[error(
        "{} and {} would both be copied to {}: end the mirror with `/{HOST}` to keep registries apart",
        Quoted(.first), Quoted(.second), Quoted(.copy)
    )]
    Collision {
        first: String,
        second: String,
        copy: String,
    },
}

impl FromStr for Mirror {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let prefix = text.trim_end_matches('/');
        match Reference::parse(&format!("{}/image", prefix.replace(HOST, "host"))) {
            Ok(Reference {
                host: Some(_),
                tag: None,
                digest: None,
                ..
            }) => Ok(Self(prefix.to_owned())),
            _ => Err(Error::Mirror),
        }
    }
}

/// One line of a mapping.
pub struct Transfer {
    /// With a tag or a digest but never both, which copying tools refuse.
    pub source: String,
    pub destination: String,
}

impl Mirror {
    /// A transfer for each image, in order. One pinned by digest gets the digest's digits as its tag, since
    /// registries delete manifests that have none.
    pub fn transfers<'a>(
        &self,
        images: impl IntoIterator<Item = Reference<'a>>,
    ) -> Result<Vec<Transfer>, Error> {
        let mut sources: HashMap<String, String> = HashMap::new();
        let mut transfers = Vec::new();
        for Reference {
            host,
            path,
            tag,
            digest,
        } in images
        {
            let host = host.unwrap_or("docker.io");
            let library = if host == "docker.io" && !path.contains('/') {
                "library/"
            } else {
                ""
            };
            let (separator, pin) =
                digest.map_or((':', tag.unwrap_or("latest")), |digest| ('@', digest));
            let source = format!("{host}/{library}{path}{separator}{pin}");
            let prefix = self
                .0
                .replace(HOST, &host.to_ascii_lowercase().replace(':', "-"));
            let copy = format!(
                "{prefix}/{library}{path}:{}",
                pin.rsplit(':').next().unwrap_or(pin)
            );
            if let Err(cause) = Reference::parse(&copy) {
                return Err(Error::Destination {
                    image: source,
                    copy,
                    cause,
                });
            }
            // With one digest, two sources are the same image.
            if digest.is_none()
                && let Some(first) = sources
                    .insert(copy.clone(), source.clone())
                    .filter(|first| *first != source)
            {
                return Err(Error::Collision {
                    first,
                    second: source,
                    copy,
                });
            }
            transfers.push(Transfer {
                source,
                destination: copy,
            });
        }
        Ok(transfers)
    }
}
