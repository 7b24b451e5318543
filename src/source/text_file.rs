//! Reads a small text file that configures a command.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use crate::format::utf8;

/// A text file could not be read whole.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {}: {cause}", .path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("{} is over the limit of {max_mebibytes} MiB", .path.display())]
    TooLarge { path: PathBuf, max_mebibytes: u64 },
}

/// Returns a file's text as UTF-8 with no byte-order mark. The limit applies to that text.
pub fn read(path: &Path, max_mebibytes: u64) -> Result<Vec<u8>, Error> {
    let max_bytes = max_mebibytes << 20;
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| utf8(file).take(max_bytes + 1).read_to_end(&mut bytes))
        .map_err(|cause| Error::Read {
            path: path.to_owned(),
            cause,
        })?;
    if bytes.len() as u64 > max_bytes {
        return Err(Error::TooLarge {
            path: path.to_owned(),
            max_mebibytes,
        });
    }
    Ok(bytes)
}
