//! Reads each `--state` argument as what it is: a file, a folder or standard input.

use std::io;
use std::path::{Path, PathBuf};

use super::error::Error;
use super::folder;
use super::stream::{OtherDocuments, StateReader};
use crate::plan::ClusterState;

/// The path that stands for standard input.
const STDIN_PATH: &str = "-";

/// Reads the objects of all the files and folders into one state. `-` is standard input.
pub fn read_state(paths: &[PathBuf]) -> Result<ClusterState, Error> {
    let mut reader = StateReader::default();
    for path in paths {
        if path == Path::new(STDIN_PATH) {
            let outcome = reader.read(io::stdin(), OtherDocuments::Refuse);
            outcome.map_err(Error::Stdin)?;
        } else if path.is_dir() {
            folder::read(&mut reader, path)?;
        } else {
            let outcome = reader.read_file(path, OtherDocuments::Refuse);
            outcome.map_err(|source| Error::File {
                path: path.clone(),
                source,
            })?;
        }
    }
    Ok(reader.into_state())
}
