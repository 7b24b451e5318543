//! Reads the Kubernetes objects in a folder that also holds other things, as a must-gather does.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use tracing::warn;
use walkdir::{DirEntry, WalkDir};

use super::error::{Error, StreamError};
use super::stream::{OtherDocuments, StateReader};
use crate::cluster::resources::OLM_GROUPS;
use crate::format::utf8;
use crate::model::names::{Plain, counted};

const EXTENSIONS: [&str; 3] = ["yaml", "yml", "json"];
/// This much of a file that cannot be read is searched for OLM's API groups.
const SEARCHED_BYTES: u64 = 64 << 20;

/// Reads the YAML and JSON files at any depth, in name order. A must-gather holds the output of
/// commands that failed, so a file that cannot be read is an error only if it may concern OLM.
pub fn read(reader: &mut StateReader, root: &Path) -> Result<(), Error> {
    let objects_before = reader.object_count();
    let mut skipped = Vec::new();
    let walk = WalkDir::new(root).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| !is_hidden(entry)) {
        let path = entry.map_err(|error| walk_error(root, error))?.into_path();
        if !has_known_extension(&path) || !path.is_file() {
            continue;
        }
        match reader.read_file(&path, OtherDocuments::Ignore) {
            Ok(()) => {}
            Err(source) if may_concern_olm(root, &path) => {
                return Err(Error::File { path, source });
            }
            Err(StreamError::Empty) => {}
            Err(cause) => skipped.push(format!("{}: {cause}", path.display())),
        }
    }
    if let Some(first) = skipped.first() {
        let files = counted(skipped.len(), "unreadable file");
        warn!(
            "left out {files} with no OLM object, such as {}",
            Plain(first)
        );
    }
    if reader.object_count() == objects_before {
        let path = root.to_owned();
        return Err(Error::NoObjects { path });
    }
    Ok(())
}

fn is_hidden(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}

fn has_known_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// Tells whether one of OLM's API groups is in a file's path or its text, or may be.
fn may_concern_olm(root: &Path, path: &Path) -> bool {
    let below_root = path.strip_prefix(root).unwrap_or(path);
    let mut text = below_root.as_os_str().as_encoded_bytes().to_vec();
    let read =
        File::open(path).and_then(|file| utf8(file).take(SEARCHED_BYTES).read_to_end(&mut text));
    let is_named = |group: &&str| memchr::memmem::find(&text, group.as_bytes()).is_some();
    read.is_err() || OLM_GROUPS.iter().any(is_named)
}

fn walk_error(root: &Path, error: walkdir::Error) -> Error {
    let path = error.path().unwrap_or(root).to_owned();
    // Any other error is about a loop of links, and the walk follows none.
    let cause = error.into_io_error().unwrap_or(io::ErrorKind::Other.into());
    let source = cause.into();
    Error::File { path, source }
}
