//! A source's files on disk, and what fetching them has shown of their content.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::scratch::Scratch;

/// The files of a source, ready to be read. Dropping it removes whatever had to be copied.
#[derive(Debug)]
pub struct LocalCopy {
    pub path: PathBuf,
    pub content: Content,
    /// This is the revision that was copied, which need not be the one that a poll saw just before.
    pub revision: Option<Revision>,
    pub image: Option<PulledImage>,
    /// This is `None` for a local path, which is read where it is.
    temporary: Option<Temporary>,
}

/// A text that changes when its source does.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Revision(pub(super) String);

/// The image that a copy was made from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PulledImage {
    /// This is the image as the user named it.
    pub source: String,
    pub digest: String,
    /// A signature was required of the image, and it has one.
    pub is_verified: bool,
    /// This is the fingerprint of the policy and the keys that accepted the image.
    pub trust: String,
}

#[derive(Debug)]
struct Temporary {
    /// What a message calls the copy, since its own path would mean nothing to a user.
    name: String,
    _scratch: Scratch,
}

/// What the path of a [`LocalCopy`] is known to hold.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Content {
    /// The user's own file or folder, which may hold anything or be missing.
    Unknown,
    /// A folder with a file-based catalog.
    Catalog,
    /// A file: opm's `index.db`, or a snapshot.
    Database,
    /// A bundle folder, with the image that it came from if a cluster could pull that.
    Bundle { image: Option<String> },
    /// A file with a ConfigMap's manifest.
    ConfigMap,
    /// A folder with the file-based documents that a server's answers imply.
    Server,
}

impl LocalCopy {
    pub(super) fn in_place(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            content: Content::Unknown,
            revision: None,
            image: None,
            temporary: None,
        }
    }

    /// Takes over a scratch folder that holds `path`. Messages will call that path `name`.
    pub(super) fn in_scratch(
        scratch: Scratch,
        path: PathBuf,
        name: &str,
        content: Content,
        revision: String,
    ) -> Self {
        let temporary = Temporary {
            name: name.to_owned(),
            _scratch: scratch,
        };
        Self {
            path,
            content,
            revision: Some(Revision(revision)),
            image: None,
            temporary: Some(temporary),
        }
    }

    /// Returns the name that a user knows a copied file by, or `None` for any other file.
    pub fn shown(&self, file: &Path) -> Option<PathBuf> {
        let name = Path::new(&self.temporary.as_ref()?.name);
        let below = file.strip_prefix(&self.path).ok()?;
        if below.as_os_str().is_empty() {
            Some(name.to_owned())
        } else {
            Some(name.join(below))
        }
    }
}
