//! Images in an OCI layout: the folder that `skopeo copy`, `oras` and `buildah push` write.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::Cause;
use super::image::{self, Descriptor, JSON_BYTES, Manifest, Store};
use crate::model::names::{Quoted, listed};

#[derive(Clone, Debug)]
pub struct Layout {
    folder: PathBuf,
    /// Picks one of several images.
    name: Option<String>,
}

impl Layout {
    pub fn new(folder: &Path, name: Option<&str>) -> Self {
        Self {
            folder: folder.to_owned(),
            name: name.map(str::to_owned),
        }
    }

    pub fn is_at(folder: &Path) -> bool {
        folder.join("oci-layout").is_file() && folder.join("index.json").is_file()
    }

    fn open(&self, name: &str) -> Result<File, Cause> {
        let path = self.folder.join(name);
        // Opening a pipe would block.
        let opened = path.metadata().and_then(|metadata| {
            if metadata.is_file() {
                File::open(&path)
            } else {
                Err(std::io::Error::other("it is not a file"))
            }
        });
        opened.map_err(|error| {
            Cause::Content(format!(
                "cannot read {}: {error}; give the folder of a whole OCI layout",
                path.display()
            ))
        })
    }
}

impl Store for Layout {
    fn top(&self) -> Result<(Vec<u8>, String), Cause> {
        let mut bytes = Vec::new();
        let read = crate::format::utf8(self.open("index.json")?)
            .take(JSON_BYTES + 1)
            .read_to_end(&mut bytes);
        read.map_err(|error| Cause::Content(format!("cannot read its index.json: {error}")))?;
        let index: Manifest = image::parse("its index.json", &bytes)?;
        let all = index.manifests.as_deref().unwrap_or_default();
        let names = || {
            listed(
                all.iter()
                    .map(|image| image.name().unwrap_or(&image.digest)),
            )
        };
        let chosen = match (&self.name, all) {
            (Some(name), _) => all
                .iter()
                .find(|image| image.name() == Some(name) || image.digest == *name)
                .ok_or_else(|| {
                    Cause::Content(format!(
                        "it holds no image named {}, only {}",
                        Quoted(name),
                        names()
                    ))
                })?,
            (None, []) => {
                return Err(Cause::Content(
                    "it holds no image; copy one into it".to_owned(),
                ));
            }
            (None, [first, rest @ ..]) if rest.iter().all(|image| image.digest == first.digest) => {
                first
            }
            (None, [first, ..])
                if all
                    .iter()
                    .all(|image| image.platform.is_some() && image.name() == first.name()) =>
            {
                image::for_this_platform(all)?
            }
            (None, _) => {
                let cure = format!("pick one with oci:{}:NAME", self.folder.display());
                return Err(Cause::Content(format!(
                    "it holds several images, {}; {cure}",
                    names()
                )));
            }
        };
        Ok((self.manifest(chosen)?, chosen.digest.clone()))
    }

    fn manifest(&self, descriptor: &Descriptor) -> Result<Vec<u8>, Cause> {
        image::small_blob(self, descriptor)
    }

    fn blob(&self, descriptor: &Descriptor) -> Result<Box<dyn Read + '_>, Cause> {
        Ok(Box::new(self.open(&format!(
            "blobs/{}",
            descriptor.digest.replace(':', "/")
        ))?))
    }

    fn retrying<T>(&self, mut attempt: impl FnMut() -> Result<T, Cause>) -> Result<T, Cause> {
        attempt()
    }
}
