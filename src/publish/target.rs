//! Checks that a path to write was meant as one, and is not among those that are read.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use crate::model::image;
use crate::source::{self, SourceSpec};

/// The name of a file or folder to write is that of something remote.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(
        "{name} looks like an image reference, which only `opshelf push` writes to: for a file or \
         folder of that name, write ./{name}",
        name = .0.display()
    )]
    Image(PathBuf),
    /// The address is left out, since it may hold a login.
    #[error("the destination looks like an image or a URL, and only a local path can be written")]
    Url,
}

/// Refuses to make a path whose name would be remote as a source. Whoever writes
/// `--to quay.io/me/catalog:v1` expects a push, and must not be told that it was written.
pub fn check_is_local(path: &Path) -> Result<(), Error> {
    if path.symlink_metadata().is_ok() {
        return Ok(());
    }
    if SourceSpec::parse(path).is_ok_and(|spec| spec.local_path().is_some()) {
        return Ok(());
    }
    if image::Reference::parse(&path.to_string_lossy()).is_ok() {
        return Err(Error::Image(path.to_owned()));
    }
    Err(Error::Url)
}

/// Returns the first of some files that a local source is read from, under whatever name.
pub fn first_source_file<File: AsRef<Path>>(
    files: impl IntoIterator<Item = File>,
    sources: &[SourceSpec],
) -> Option<File> {
    let mut files = files
        .into_iter()
        .filter(|file| file.as_ref().exists())
        .peekable();
    // With no file to look for, the sources need not be listed.
    files.peek()?;
    let mut source_files = HashSet::new();
    for source in sources.iter().filter_map(SourceSpec::local_path) {
        // In any other layout, only a source that is one file can be a snapshot or a result's file.
        let listed =
            source::file_based_catalog_files(source).unwrap_or_else(|| vec![source.to_owned()]);
        source_files.extend(listed.iter().filter_map(|file| file.canonicalize().ok()));
    }
    files.find(|file| {
        let real = file.as_ref().canonicalize();
        real.is_ok_and(|real| source_files.contains(&real))
    })
}
