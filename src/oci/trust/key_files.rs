//! The key files that the settings name, each read once.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::error::{Error, KeyError};
use super::parse::policy::KeySource;

const MAX_KEY_FILE_BYTES: u64 = 16 << 20;

/// A file that cannot be read is an error only for the images that need it: a distribution's
/// policy names keys that may not be installed.
pub struct KeyFiles(BTreeMap<PathBuf, Result<Vec<u8>, KeyError>>);

impl KeyFiles {
    pub fn read<'a>(sources: impl Iterator<Item = KeySource<'a>>) -> Self {
        let mut files = BTreeMap::new();
        for source in sources {
            if let KeySource::File(path) = source {
                files.entry(path.clone()).or_insert_with(|| read(path));
            }
        }
        Self(files)
    }

    /// Returns the content of each file in path order. One that cannot be read is empty.
    pub fn contents(&self) -> impl Iterator<Item = &[u8]> {
        self.0
            .values()
            .map(|file| file.as_deref().unwrap_or_default())
    }

    /// Parses the keys in some of the sources that were given to [`Self::read`].
    pub fn parse<K>(
        &self,
        sources: &[KeySource<'_>],
        parse: impl Fn(&[u8]) -> Result<Vec<K>, KeyError>,
    ) -> Result<Vec<K>, Error> {
        let mut keys = Vec::new();
        for source in sources {
            let (name, parsed) = match source {
                KeySource::Inline(bytes) => ("inside the policy".to_owned(), parse(bytes)),
                KeySource::File(path) => {
                    let bytes = self.0[*path].as_deref().map_err(KeyError::clone);
                    (path.display().to_string(), bytes.and_then(&parse))
                }
            };
            keys.extend(parsed.map_err(|cause| Error::Key { name, cause })?);
        }
        Ok(keys)
    }
}

fn read(path: &Path) -> Result<Vec<u8>, KeyError> {
    let mut bytes = Vec::new();
    File::open(path)
        .and_then(|file| file.take(MAX_KEY_FILE_BYTES + 1).read_to_end(&mut bytes))
        .map_err(|cause| KeyError::Read(cause.into()))?;
    if bytes.len() as u64 > MAX_KEY_FILE_BYTES {
        return Err(KeyError::TooLarge(MAX_KEY_FILE_BYTES));
    }
    Ok(bytes)
}
