//! Checks that the name of a folder to write was meant as one.

use std::path::{Path, PathBuf};

use crate::model::image;
use crate::source::SourceSpec;

/// The name of a folder to write is that of something remote.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "{name} looks like an image reference, and only a folder can be written: for a folder of \
         that name, write ./{name}",
        name = .0.display()
    )]
    Image(PathBuf),
    /// The address is left out, since it may hold a login.
    #[error("the destination looks like an image or a URL, and only a folder can be written")]
    Url,
}

/// Refuses to make a folder whose name would be remote as a source. Whoever writes
/// `--to quay.io/me/catalog:v1` expects a push, and must not be told that it was written.
pub fn check_is_local(folder: &Path) -> Result<(), Error> {
    if folder.symlink_metadata().is_ok() {
        return Ok(());
    }
    if SourceSpec::parse(folder).is_ok_and(|spec| spec.local_path().is_some()) {
        return Ok(());
    }
    if image::Reference::parse(&folder.to_string_lossy()).is_ok() {
        return Err(Error::Image(folder.to_owned()));
    }
    Err(Error::Url)
}
