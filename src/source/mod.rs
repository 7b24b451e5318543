//! Where a catalog's bytes come from. Knows nothing of SQL or gRPC.

mod digest;
mod folder;
mod indexignore;
pub mod remote;
pub mod watch;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

pub use digest::{Digest, Hashing, digest_files};

use crate::check::{Code, Findings, Spot};
use crate::model::Origin;

/// The files of some sources, in catalog order. An [`Origin`]'s `file` is an index into them.
#[derive(Debug, Default)]
pub struct Listing {
    pub files: Vec<Listed>,
}

#[derive(Debug)]
pub struct Listed {
    /// As the user would type it.
    pub path: PathBuf,
    /// The path below its source, which stays the same when the catalog is mounted somewhere else.
    pub name: String,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Documents,
    Database,
    /// Not to be read: it is listed so that a finding can name it.
    Mentioned,
}

impl Listing {
    /// Lists the files of each source. `is_foreign` picks out file names that are never part of a catalog.
    pub fn of(sources: &[PathBuf], is_foreign: fn(&str) -> bool, findings: &mut Findings) -> Self {
        let mut listing = Self::default();
        for source in sources {
            if let Err(error) = listing.add_source(source, is_foreign, findings) {
                listing.unreadable(source, &error, findings);
            }
        }
        listing
    }

    fn add_source(&mut self, source: &Path, is_foreign: fn(&str) -> bool, findings: &mut Findings) -> io::Result<()> {
        let metadata = source.metadata()?;
        if metadata.is_dir() {
            folder::list(source, is_foreign, self, findings);
            return Ok(());
        }
        if !metadata.is_file() {
            return Err(io::Error::other("it is neither a file nor a folder"));
        }
        let kind = if starts_with(source, b"SQLite format 3\0")? { Kind::Database } else { Kind::Documents };
        let name = source.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let origin = self.push(source.to_owned(), name, kind);
        if kind == Kind::Documents {
            let message = "opm would refuse a single file as a catalog";
            findings.add(Code::OpmRefuses, origin, Spot::Offset(0), message, "give opm the folder that holds it");
        }
        Ok(())
    }

    fn push(&mut self, path: PathBuf, name: String, kind: Kind) -> Origin {
        self.files.push(Listed { path, name, kind });
        Origin::file(self.files.len() as u32 - 1)
    }

    /// Lists a path only so that a finding can name it.
    pub fn mention(&mut self, path: &Path) -> Origin {
        self.push(path.to_owned(), String::new(), Kind::Mentioned)
    }

    fn unreadable(&mut self, path: &Path, error: &io::Error, findings: &mut Findings) {
        report_unreadable(self.mention(path), error, findings);
    }

    /// The files to read, each with its index.
    pub fn readable(&self) -> impl Iterator<Item = (u32, &Listed)> {
        (0..).zip(&self.files).filter(|(_, file)| file.kind != Kind::Mentioned)
    }
}

pub fn report_unreadable(origin: Origin, error: &io::Error, findings: &mut Findings) {
    let hint = match error.kind() {
        io::ErrorKind::NotFound => "check the path; if it is a link, check where that leads",
        io::ErrorKind::PermissionDenied => "let the user that runs opshelf read it, or list it in `.indexignore`",
        _ => "remove it, or list it in `.indexignore`",
    };
    findings.add(Code::UnreadableFile, origin, Spot::Offset(0), format!("cannot read it: {error}"), hint);
}

fn starts_with(path: &Path, magic: &[u8]) -> io::Result<bool> {
    let mut start = Vec::new();
    File::open(path)?.take(magic.len() as u64).read_to_end(&mut start)?;
    Ok(start == magic)
}
