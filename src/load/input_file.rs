//! One file of input for opm's template commands, which may also be stdin or a pipe.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::error::Error as LoadError;
use super::report::Report;
use crate::check::Findings;
use crate::format::limits::DOCUMENT_BYTES;
use crate::format::manifests::first_document;
use crate::format::{template, utf8};
use crate::model::names::{Quoted, listed};
use crate::source::{FileTable, SourceSpec};
use crate::staging::LockedTempDir;

const STDIN_NAME: &str = "stdin";
const TEMPLATE_SCHEMAS: [&str; 3] = [template::BASIC, template::SEMVER, template::SUBSTITUTES];

/// The input cannot be read, or is not the template that was asked for.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot read {name}: {cause}")]
    Read { name: String, cause: io::Error },
    #[error("cannot copy {name} to a temporary file: {cause}")]
    Copy { name: String, cause: io::Error },
    #[error(
        "{name} is not a template: its `schema` is none of {}",
        listed(TEMPLATE_SCHEMAS)
    )]
    NotATemplate { name: String },
    #[error("{name} has the schema {}, not {}", Quoted(.found), Quoted(.expected))]
    OtherTemplate {
        name: String,
        found: &'static str,
        expected: &'static str,
    },
    #[error(transparent)]
    Load(#[from] LoadError),
}

/// A file that a load can read more than once.
pub struct InputFile {
    /// This is what messages call the input.
    name: String,
    path: PathBuf,
    /// A stream has been copied to this folder.
    _copy: Option<LockedTempDir>,
}

impl InputFile {
    /// Reads stdin to its end.
    pub fn stdin() -> Result<Self, Error> {
        Self::copy(STDIN_NAME.to_owned(), io::stdin().lock())
    }

    /// Takes a file or a folder as it is, and reads anything else, such as a pipe, to its end.
    pub fn open(path: &Path) -> Result<Self, Error> {
        let name = path.display().to_string();
        if path.is_file() || path.is_dir() {
            return Ok(Self {
                name,
                path: path.to_owned(),
                _copy: None,
            });
        }
        match File::open(path) {
            Ok(stream) => Self::copy(name, stream),
            Err(cause) => Err(Error::Read { name, cause }),
        }
    }

    pub fn source(&self) -> SourceSpec {
        SourceSpec::on_disk(&self.path)
    }

    /// Returns the schema of the template in the file, which must be `expected` if that is given.
    pub fn template_schema(&self, expected: Option<&'static str>) -> Result<&'static str, Error> {
        let written = self.first_schema()?;
        let name = self.name.clone();
        let found = TEMPLATE_SCHEMAS.into_iter().find(|known| *known == written);
        match (found, expected) {
            (None, _) => Err(Error::NotATemplate { name }),
            (Some(found), Some(expected)) if found != expected => Err(Error::OtherTemplate {
                name,
                found,
                expected,
            }),
            (Some(found), _) => Ok(found),
        }
    }

    /// Makes the findings of a failed load name the input, and not its temporary copy.
    pub fn name_in(&self, error: &mut LoadError) {
        let LoadError::Invalid(report) = error else {
            return;
        };
        for finding in &mut report.findings {
            if Path::new(&finding.file) == self.path {
                finding.file.clone_from(&self.name);
            }
        }
    }

    fn copy(name: String, mut stream: impl Read) -> Result<Self, Error> {
        let copied = LockedTempDir::private(&std::env::temp_dir()).and_then(|folder| {
            io::copy(&mut stream, &mut File::create(folder.work_path())?)?;
            Ok(folder)
        });
        match copied {
            Ok(folder) => Ok(Self {
                name,
                path: folder.work_path(),
                _copy: Some(folder),
            }),
            Err(cause) => Err(Error::Copy { name, cause }),
        }
    }

    /// Returns the `schema` of the first document, which is empty if there is none.
    fn first_schema(&self) -> Result<String, Error> {
        let mut text = Vec::new();
        let limit = DOCUMENT_BYTES as u64 + 1;
        File::open(&self.path)
            .and_then(|file| utf8(file).take(limit).read_to_end(&mut text))
            .map_err(|cause| Error::Read {
                name: self.name.clone(),
                cause,
            })?;

        let mut files = FileTable::default();
        let mut findings = Findings::default();
        let file = files.mention(&self.path);
        let first = first_document(&text, file, |_, value| value.string("schema"));
        let schema = first.or_report(&mut findings);
        if findings.errors() > 0 {
            return Err(LoadError::Invalid(Report::new(&findings, &files)).into());
        }
        Ok(schema.unwrap_or_default())
    }
}
