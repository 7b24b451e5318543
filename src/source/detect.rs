//! Tells the [`Layout`] of a local copy from its content, and has that layout list its files.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::fetch::Content;
use super::files::{FileRole, FileTable, report_file};
use super::folder::{self, WalkEntry};
use super::layout::Layout;
use super::read::bundle_folders::{self, BundlePart, BundleTree};
use super::read::{config_map_volume, file_based, package_manifests, server_answers, template};
use crate::check::{Code, Findings};
use crate::format::DocumentKind;
use crate::model::FileId;
use crate::store;

const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";
const SQLITE_EXTENSIONS: [&str; 3] = ["db", "sqlite", "sqlite3"];
/// SQLite keeps an application id at this place in its header.
const APPLICATION_ID_OFFSET: usize = 68;
const SNAPSHOT_APPLICATION_ID: &[u8] = b"opsh";

/// Adds the files of a source to the table, and returns their layout. If there is none, a finding
/// says why. An error means that the source as a whole cannot be read.
pub(super) fn detect(
    path: &Path,
    content: &Content,
    files: &mut FileTable,
    findings: &mut Findings,
) -> io::Result<Option<Layout>> {
    let mut detector = Detector { files, findings };
    let metadata = path.metadata()?;
    if metadata.is_dir() {
        // A walk goes on past a folder that it cannot read, but that must not be the whole source.
        path.read_dir()?;
        detector.folder(path, content)
    } else if metadata.is_file() {
        detector.file(path)
    } else {
        Err(io::Error::other("it is neither a file nor a folder"))
    }
}

struct Detector<'a> {
    files: &'a mut FileTable,
    findings: &'a mut Findings,
}

impl Detector<'_> {
    fn file(&mut self, path: &Path) -> io::Result<Option<Layout>> {
        if let Some(database) = Database::of(path)? {
            let file = self.add_lone_file(path, FileRole::AlwaysRead);
            return Ok(Some(match database {
                Database::Snapshot => Layout::Snapshot(file),
                Database::Other => Layout::IndexDb(file),
            }));
        }
        Ok(match DocumentKind::of_file(File::open(path)?)? {
            DocumentKind::ConfigMap => {
                let file = self.add_lone_file(path, FileRole::AlwaysRead);
                Some(Layout::ConfigMapManifest(file))
            }
            DocumentKind::Template => {
                let file = self.add_lone_file(path, FileRole::AlwaysRead);
                template::list(file, self.files, self.findings).map(Layout::Template)
            }
            DocumentKind::Csv => self.unknown_source(
                path,
                "this is one manifest of a bundle, not a catalog",
                "give the bundle's folder, which holds `manifests/` and `metadata/`",
            ),
            DocumentKind::PackageManifest => self.unknown_source(
                path,
                "this is a package manifest, without its bundles",
                "give the folder that holds it",
            ),
            DocumentKind::Unknown if has_sqlite_extension(path) => self.unknown_source(
                path,
                "this is not an SQLite database",
                "if it was downloaded or copied out of an image, fetch it again, and unpack it if \
                 it is an archive",
            ),
            DocumentKind::Catalog
            | DocumentKind::Custom
            | DocumentKind::Object
            | DocumentKind::Unknown => {
                let file = self.add_lone_file(path, FileRole::Reusable);
                let message = "opm would refuse a single file as a catalog";
                let hint = "give opm the folder that holds it";
                report_file(Code::OpmRefuses, file, message, hint, self.findings);
                Some(Layout::FileBased(vec![file]))
            }
        })
    }

    /// Tries each rule in turn. A folder that opm would serve has a `schema` in every file, and no
    /// rule takes such a folder for anything but a file-based catalog.
    fn folder(&mut self, root: &Path, content: &Content) -> io::Result<Option<Layout>> {
        let entries = folder::walk(root, store::is_own_file);
        if *content == Content::Server {
            let files = server_answers::list(entries, self.files, self.findings);
            return Ok(Some(Layout::ServerAnswers(files)));
        }
        let tree = BundleTree::new(root, &entries);
        if is_bundle_tree(&tree, &entries) {
            let folders = bundle_folders::list(&tree, content, self.files, self.findings);
            return Ok(Some(Layout::BundleFolders(folders)));
        }
        if is_config_map_volume(&entries) {
            let volume = config_map_volume::list(root, &entries, self.files);
            return Ok(Some(Layout::ConfigMapVolume(volume)));
        }
        if let [only] = &entries[..]
            && is_a_source_by_itself(only)
        {
            return self.file(&only.path);
        }
        Ok(match first_clue(&entries) {
            Clue::Schema | Clue::Nothing => {
                let files = file_based::list(entries, self.files, self.findings);
                Some(Layout::FileBased(files))
            }
            Clue::PackageManifest => Some(self.package_manifests(&entries)),
            Clue::OnlyCsvs => self.csvs_without_package(root, &entries),
        })
    }

    fn csvs_without_package(&mut self, root: &Path, entries: &[WalkEntry]) -> Option<Layout> {
        self.unknown_source(
            root,
            "this folder has a ClusterServiceVersion, but nothing that says which package it is in",
            "a bundle needs `metadata/annotations.yaml` beside `manifests/`, and package \
             manifests need a readable file with `packageName` and `channels`",
        );
        if visible_files(entries).any(|file| BundlePart::of(&file.name).is_some()) {
            return None;
        }
        // Reading the files shows the fault in a package manifest that does not parse.
        Some(self.package_manifests(entries))
    }

    fn package_manifests(&mut self, entries: &[WalkEntry]) -> Layout {
        Layout::PackageManifests(package_manifests::list(entries, self.files, self.findings))
    }

    fn add_lone_file(&mut self, path: &Path, role: FileRole) -> FileId {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        self.files.add(path.to_owned(), name.into_owned(), role)
    }

    /// Reports that a path has no layout.
    fn unknown_source(&mut self, path: &Path, message: &str, hint: &str) -> Option<Layout> {
        let file = self.files.mention(path);
        report_file(Code::UnknownSource, file, message, hint, self.findings);
        None
    }
}

/// A file-based catalog may have folders called `manifests` and `metadata` too, so the first file
/// of metadata decides.
fn is_bundle_tree(tree: &BundleTree<'_>, entries: &[WalkEntry]) -> bool {
    let Some(file) = visible_files(entries).find(|file| tree.is_metadata(&file.name)) else {
        return false;
    };
    let is_empty = file
        .path
        .metadata()
        .is_ok_and(|metadata| metadata.len() == 0);
    !is_empty && !file.document_kind().has_schema()
}

/// The key `packages` is not enough, as that is a likely name for any file.
fn is_config_map_volume(entries: &[WalkEntry]) -> bool {
    let mut files = entries.iter().filter(|entry| entry.is_file());
    let telling_keys = [config_map_volume::CRDS_KEY, config_map_volume::CSVS_KEY];
    let has_key = files
        .clone()
        .any(|file| telling_keys.contains(&file.name.as_str()));
    has_key && !files.any(|file| file.document_kind().has_schema())
}

/// Tells whether a folder that holds only this entry stands for it.
fn is_a_source_by_itself(entry: &WalkEntry) -> bool {
    if !entry.is_file() || entry.is_hidden() {
        return false;
    }
    let kind = entry.document_kind();
    kind == DocumentKind::ConfigMap
        || (kind == DocumentKind::Unknown && matches!(Database::of(&entry.path), Ok(Some(_))))
}

/// What tells a file-based catalog from package manifests.
enum Clue {
    Schema,
    PackageManifest,
    /// There is neither of those, but there are CSVs.
    OnlyCsvs,
    Nothing,
}

/// Looks at the files in order, up to the first that has a schema or is a package manifest.
fn first_clue(entries: &[WalkEntry]) -> Clue {
    let mut clue = Clue::Nothing;
    for file in visible_files(entries) {
        match file.document_kind() {
            DocumentKind::Catalog | DocumentKind::Template | DocumentKind::Custom => {
                return Clue::Schema;
            }
            DocumentKind::PackageManifest => return Clue::PackageManifest,
            DocumentKind::Csv => clue = Clue::OnlyCsvs,
            DocumentKind::ConfigMap | DocumentKind::Object | DocumentKind::Unknown => {}
        }
    }
    clue
}

fn visible_files(entries: &[WalkEntry]) -> impl Iterator<Item = &WalkEntry> {
    entries
        .iter()
        .filter(|entry| entry.is_file() && !entry.is_hidden())
}

fn has_sqlite_extension(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    SQLITE_EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

/// Whose an SQLite file is, by its header.
enum Database {
    Snapshot,
    Other,
}

impl Database {
    /// Returns `None` for a file that is not an SQLite database.
    fn of(path: &Path) -> io::Result<Option<Self>> {
        let length = APPLICATION_ID_OFFSET + SNAPSHOT_APPLICATION_ID.len();
        let mut header = Vec::new();
        File::open(path)?
            .take(length as u64)
            .read_to_end(&mut header)?;
        Ok(if !header.starts_with(SQLITE_MAGIC) {
            None
        } else if header.get(APPLICATION_ID_OFFSET..) == Some(SNAPSHOT_APPLICATION_ID) {
            Some(Self::Snapshot)
        } else {
            Some(Self::Other)
        })
    }
}
