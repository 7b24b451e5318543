//! Where a catalog's bytes come from. Knows nothing of SQL or gRPC.

mod digest;
pub mod fetch;
mod files;
mod folder;
mod indexignore;
mod recognise;
pub mod spec;
pub mod watch;

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use digest::{Digest, Hashing, digest_files};
pub use files::*;
pub use folder::is_ignored;
pub use spec::SourceSpec;

use crate::check::{Code, Findings, Spot};
use crate::format::template::Template;
use crate::model::Origin;

/// The keys of a ConfigMap catalog, in the order that they are read.
pub const CONFIG_MAP_KEYS: [&str; 3] = [
    "customResourceDefinitions",
    "clusterServiceVersions",
    "packages",
];

/// The files of some sources, in catalog order. An [`Origin`]'s `file` is an index into them.
#[derive(Debug, Default)]
pub struct Listing {
    pub files: Vec<Listed>,
    pub groups: Vec<Group>,
    /// Those of all sources, less those of templates.
    pub bundles: Vec<BundleFolder>,
    /// The local copies of the sources, which last at least as long as the listing.
    pub fetched: Vec<Arc<fetch::LocalCopy>>,
    /// Whether a whole source could not be read.
    pub lacks_a_source: bool,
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
    /// Part of a file-based catalog.
    Documents,
    /// Documents that were made from the answers of a running server.
    Answers,
    Snapshot,
    /// opm's `index.db`.
    Index,
    ConfigMap,
    Template,
    /// Read as part of a [`Group`] or a [`BundleFolder`].
    Grouped,
    /// Not to be read: it is listed so that a finding can name it.
    Mentioned,
}

/// Files that make sense only together.
#[derive(Debug)]
pub enum Group {
    PackageManifests(Vec<u32>),
    /// A mounted ConfigMap, with a file for each of [`CONFIG_MAP_KEYS`] that it has.
    Volume {
        folder: u32,
        keys: [Option<u32>; 3],
    },
    /// With a folder for each of its bundles.
    Template(Template, Vec<BundleFolder>),
}

#[derive(Clone, Debug, Default)]
pub struct BundleFolder {
    pub folder: u32,
    pub manifests: Vec<u32>,
    pub metadata: Vec<u32>,
    pub ci: Option<u32>,
    /// The image that it was unpacked from, if any.
    pub image: String,
    /// Whether it is a source by itself, and not one of a tree.
    pub is_lone: bool,
}

impl Listing {
    /// Lists the files of a local source. `is_foreign` picks out file names that are never part of a catalog.
    pub fn add_source(
        &mut self,
        source: &Path,
        is_foreign: fn(&str) -> bool,
        findings: &mut Findings,
    ) {
        let listed = source
            .metadata()
            .and_then(|metadata| match metadata.file_type() {
                kind if kind.is_dir() => source
                    .read_dir()
                    .and_then(|_| self.add_folder(source, is_foreign, findings)),
                kind if kind.is_file() => self.add_file(source, findings),
                _ => Err(io::Error::other("it is neither a file nor a folder")),
            });
        if let Err(error) = listed {
            self.lacks_a_source = true;
            self.unreadable(source, &error, findings);
        }
    }

    /// The name that a user knows a file by.
    pub fn shown(&self, file: u32) -> PathBuf {
        let path = &self.files[file as usize].path;
        self.fetched
            .iter()
            .find_map(|copy| copy.shown(path))
            .unwrap_or_else(|| path.clone())
    }

    pub fn all_bundles(&self) -> impl Iterator<Item = &BundleFolder> {
        let of_templates = self.groups.iter().flat_map(|group| match group {
            Group::Template(_, bundles) => &bundles[..],
            _ => &[],
        });
        self.bundles.iter().chain(of_templates)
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
        (0..)
            .zip(&self.files)
            .filter(|(_, file)| file.kind != Kind::Mentioned)
    }
}

pub fn report_unreadable(origin: Origin, error: &io::Error, findings: &mut Findings) {
    let hint = match error.kind() {
        io::ErrorKind::NotFound => "check the path; if it is a link, check where that leads",
        io::ErrorKind::PermissionDenied => {
            "let the user that runs opshelf read it, or list it in `.indexignore`"
        }
        _ => "remove it, or list it in `.indexignore`",
    };
    findings.add(
        Code::UnreadableFile,
        origin,
        Spot::Offset(0),
        format!("cannot read it: {error}"),
        hint,
    );
}
