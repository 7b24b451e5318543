//! Which catalogs to serve: those of the command line, or those of a file that is itself followed.

use std::path::{Path, PathBuf};
use std::time::Instant;

use crate::format::catalog_list;
use crate::load::follow::machine::SETTLE_TIME;
use crate::source::watch::Stamp;
use crate::source::{SourceSpec, spec, text_file};

const MAX_MEBIBYTES: u64 = 1;

pub enum CatalogList {
    Fixed(Vec<CatalogDefinition>),
    File(PathBuf),
}

/// One catalog of a list.
pub struct CatalogDefinition {
    pub name: String,
    pub sources: Vec<SourceSpec>,
    /// The catalog has this gRPC port to itself.
    pub port: Option<u16>,
}

/// The file of catalogs cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Read(#[from] text_file::Error),
    /// The place is the file, with the line if the fault has one.
    #[error("{place}: {cause}")]
    Invalid {
        place: String,
        cause: catalog_list::Error,
    },
    #[error("{}: catalog `{name}`: {cause}", .path.display())]
    Source {
        path: PathBuf,
        name: String,
        cause: spec::Error,
    },
}

/// The file of catalogs, and what is known of its changes.
pub(super) struct ListFile {
    pub path: PathBuf,
    /// The file was like this when it was last looked at.
    stamp: Stamp,
    /// This is set while the file's last change has yet to be read.
    changed_at: Option<Instant>,
}

impl ListFile {
    pub fn new(path: PathBuf) -> Self {
        Self {
            stamp: stamp(&path),
            path,
            changed_at: None,
        }
    }

    pub fn is_settling(&self) -> bool {
        self.changed_at.is_some()
    }

    /// Reads the file if it has changed and then stayed the same for a while, since half of a list
    /// may pass for a whole one.
    pub fn read_if_settled(&mut self) -> Option<Result<Vec<CatalogDefinition>, Error>> {
        if self.note_change() || self.changed_at?.elapsed() < SETTLE_TIME {
            return None;
        }
        self.changed_at = None;
        let outcome = self.read();
        (!self.note_change()).then_some(outcome)
    }

    pub fn read(&self) -> Result<Vec<CatalogDefinition>, Error> {
        let path = &self.path;
        let text = text_file::read(path, MAX_MEBIBYTES)?;
        let listed = catalog_list::read(&text).map_err(|located| Error::Invalid {
            place: match located.line {
                Some(line) => format!("{}:{line}", path.display()),
                None => path.display().to_string(),
            },
            cause: located.error,
        })?;

        let folder = path.parent().unwrap_or(Path::new(""));
        let mut definitions = Vec::new();
        for catalog in listed {
            let texts = catalog.sources.iter();
            let sources = texts.map(|text| SourceSpec::parse_in(folder, text));
            let sources = sources.collect::<Result<_, _>>();
            definitions.push(CatalogDefinition {
                sources: sources.map_err(|cause| Error::Source {
                    path: path.clone(),
                    name: catalog.name.clone(),
                    cause,
                })?,
                name: catalog.name,
                port: catalog.port,
            });
        }
        Ok(definitions)
    }

    /// Tells whether the file has changed since the last call.
    fn note_change(&mut self) -> bool {
        let latest = stamp(&self.path);
        let has_changed = latest != self.stamp;
        if has_changed {
            self.stamp = latest;
            self.changed_at = Some(Instant::now());
        }
        has_changed
    }
}

fn stamp(path: &Path) -> Stamp {
    Stamp::of(&[path.to_owned()], |_| false)
}
