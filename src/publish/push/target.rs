//! Where an image is pushed to.

use std::fmt;
use std::path::{Path, PathBuf};

use super::error::Error;
use crate::oci::build::BuiltImage;
use crate::oci::{self, FullReference, LayoutWriter, OciLayout, RegistryWriter, Transfer};
use crate::source::SourceSpec;

/// An image in a layout always gets a name, so that the next push knows which one to replace.
const DEFAULT_LAYOUT_NAME: &str = "latest";

/// A tag in a registry, or a name in an OCI layout.
#[derive(Debug)]
pub enum Target {
    Registry(FullReference),
    Layout { folder: PathBuf, name: String },
}

impl Target {
    /// Reads an image's name as a SOURCE is read, so that a slip of the hand is never taken for a
    /// repository on Docker Hub.
    pub fn parse(argument: &Path) -> Result<Self, Error> {
        match SourceSpec::parse(argument).map_err(|_| Error::Target)? {
            SourceSpec::Image { reference, .. } if reference.digest().is_some() => {
                Err(Error::TargetDigest)
            }
            SourceSpec::Image { reference, .. } => Ok(Self::Registry(reference)),
            SourceSpec::OciLayout { layout, .. } => Self::in_layout(&layout),
            SourceSpec::Path(_) | SourceSpec::ConfigMap { .. } | SourceSpec::Server { .. } => {
                Err(Error::Target)
            }
        }
    }

    fn in_layout(layout: &OciLayout) -> Result<Self, Error> {
        let folder = layout.folder().to_owned();
        let name = layout.name().unwrap_or(DEFAULT_LAYOUT_NAME).to_owned();
        if folder.as_os_str().is_empty() {
            return Err(Error::Target);
        }
        if name.starts_with("sha256:") {
            return Err(Error::TargetDigest);
        }
        if !is_layout_name(&name) {
            return Err(Error::LayoutName(name));
        }
        Ok(Self::Layout { folder, name })
    }

    /// Returns the SOURCE that names the image with this digest here.
    pub fn pinned(&self, digest: &str) -> String {
        match self {
            Self::Registry(reference) => {
                format!("{}/{}@{digest}", reference.host(), reference.repository())
            }
            Self::Layout { folder, .. } => format!("oci:{}:{digest}", folder.display()),
        }
    }

    pub(super) fn push(
        &self,
        image: &BuiltImage<'_>,
        options: &oci::Options,
    ) -> Result<Transfer, oci::Error> {
        let shown = self.to_string();
        match self {
            Self::Registry(reference) => {
                oci::push(image, &RegistryWriter::connect(reference, options)?, &shown)
            }
            Self::Layout { folder, name } => {
                oci::push(image, &LayoutWriter::open(folder, name)?, &shown)
            }
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Registry(reference) => reference.fmt(f),
            Self::Layout { folder, name } => write!(f, "oci:{}:{name}", folder.display()),
        }
    }
}

/// Tells whether the OCI's grammar allows a name: letters and digits, with single separators or `--`.
fn is_layout_name(name: &str) -> bool {
    let name = name.replace("--", "-");
    let mut words = name.split(['-', '.', '_', '+', ':', '@', '/']);
    words.all(|word| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}
