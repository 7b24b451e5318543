//! Finds the bundles in a tree of folders, and lists the files of each.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::{Path, PathBuf};

use crate::check::{Code, Findings};
use crate::format::DocumentKind;
use crate::model::{FileId, image};
use crate::source::fetch::Content;
use crate::source::files::{FileRole, FileTable, report_file, report_unreadable};
use crate::source::folder::WalkEntry;
use crate::source::indexignore::folders_above;
use crate::source::read::context::ReadOptions;

/// This file says how the bundles in the folders beside it are linked.
const CI_FILE: &str = "ci.yaml";

/// The files of one bundle.
#[derive(Debug)]
pub struct BundleFolder {
    pub(super) folder: FileId,
    pub(super) manifests: Vec<FileId>,
    pub(super) metadata: Vec<FileId>,
    pub(super) ci_file: Option<FileId>,
    /// The folder was unpacked from this image.
    pub(super) image: Option<String>,
    /// A lone bundle is a source by itself, and not one of a tree.
    pub is_lone: bool,
}

impl BundleFolder {
    /// Describes what shapes the bundle besides its files, for the catalog's digest.
    pub fn settings(&self, options: &ReadOptions) -> String {
        let image = self.image.as_deref().unwrap_or_default();
        let template = options.image_template.as_ref().map(image::Template::as_str);
        format!(
            "{image} {template:?} {:?} {}",
            options.mode, options.bundles_alone
        )
    }
}

/// The `manifests/` or the `metadata/` of a folder that may be a bundle.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct BundlePart<'a> {
    /// This is the bundle's path below the root, which ends in a slash unless it is empty.
    bundle: &'a str,
    subfolder: Subfolder,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Subfolder {
    Manifests,
    Metadata,
}

impl<'a> BundlePart<'a> {
    /// Returns the part that a file is directly inside, if any.
    pub fn of(file: &'a str) -> Option<Self> {
        let (folder, _) = split_last(file);
        let (bundle, name) = split_last(folder.strip_suffix('/')?);
        let subfolder = match name {
            "manifests" => Subfolder::Manifests,
            "metadata" => Subfolder::Metadata,
            _ => return None,
        };
        Some(Self { bundle, subfolder })
    }
}

/// Splits a relative path after its last slash.
fn split_last(path: &str) -> (&str, &str) {
    path.split_at(path.rfind('/').map_or(0, |slash| slash + 1))
}

/// A walked folder, with the folders in it that have both `manifests/` and `metadata/`.
pub struct BundleTree<'a> {
    root: &'a Path,
    entries: &'a [WalkEntry],
    bundles: HashSet<&'a str>,
}

impl<'a> BundleTree<'a> {
    pub fn new(root: &'a Path, entries: &'a [WalkEntry]) -> Self {
        let parts: HashSet<BundlePart<'_>> = entries
            .iter()
            .filter(|entry| entry.is_file() && !entry.is_hidden())
            .filter_map(|file| BundlePart::of(&file.name))
            .collect();
        let mut bundles = HashSet::new();
        for &BundlePart { bundle, .. } in &parts {
            let has = |subfolder| parts.contains(&BundlePart { bundle, subfolder });
            if has(Subfolder::Manifests) && has(Subfolder::Metadata) {
                bundles.insert(bundle);
            }
        }
        Self {
            root,
            entries,
            bundles,
        }
    }

    /// Tells whether a file is in the `metadata/` of a bundle.
    pub fn is_metadata(&self, file: &str) -> bool {
        BundlePart::of(file).is_some_and(|part| {
            part.subfolder == Subfolder::Metadata && self.bundles.contains(part.bundle)
        })
    }

    /// Returns the outermost bundle that a file is anywhere below.
    fn bundle_above<'f>(&self, file: &'f str) -> Option<&'f str> {
        folders_above(file).find(|folder| self.bundles.contains(folder))
    }

    fn path_of(&self, bundle: &str) -> PathBuf {
        match bundle.strip_suffix('/') {
            Some(relative) => self.root.join(relative),
            None => self.root.to_owned(),
        }
    }
}

/// Lists the bundles of a tree, in path order.
pub fn list(
    tree: &BundleTree<'_>,
    content: &Content,
    files: &mut FileTable,
    findings: &mut Findings,
) -> Vec<BundleFolder> {
    let mut folders: BTreeMap<&str, BundleFolder> = BTreeMap::new();
    let mut ci_files: HashMap<&str, FileId> = HashMap::new();
    for entry in tree.entries.iter().filter(|entry| !entry.is_hidden()) {
        let bundle = tree.bundle_above(&entry.name);
        let part = BundlePart::of(&entry.name).filter(|part| Some(part.bundle) == bundle);
        let (parent, file_name) = split_last(&entry.name);
        if bundle.is_some() && part.is_none() {
            // A bundle's other files, such as its tests, are no part of a catalog.
            continue;
        }
        if let Err(error) = &entry.kind {
            report_unreadable(files.mention(&entry.path), error, findings);
        } else if let Some(part) = part {
            let file = files.add_entry(entry);
            let folder = folders
                .entry(part.bundle)
                .or_insert_with(|| empty_folder(tree, part.bundle, content, files));
            match part.subfolder {
                Subfolder::Manifests => folder.manifests.push(file),
                Subfolder::Metadata => folder.metadata.push(file),
            }
        } else if file_name.eq_ignore_ascii_case(CI_FILE) {
            ci_files.insert(parent, files.add_entry(entry));
        } else {
            check_stray_file(entry, files, findings);
        }
    }
    for (bundle, folder) in &mut folders {
        if !folder.is_lone {
            let (parent, _) = split_last(bundle.trim_end_matches('/'));
            folder.ci_file = ci_files.get(parent).copied();
        } else if *content == Content::Unknown {
            // Only a user's own folder has anything beside it.
            folder.ci_file = list_ci_file_beside(tree.root, files);
        }
    }
    folders.into_values().collect()
}

fn empty_folder(
    tree: &BundleTree<'_>,
    bundle: &str,
    content: &Content,
    files: &mut FileTable,
) -> BundleFolder {
    let image = if let Content::Bundle { image } = content {
        image.clone()
    } else {
        None
    };
    BundleFolder {
        folder: files.mention(&tree.path_of(bundle)),
        manifests: Vec::new(),
        metadata: Vec::new(),
        ci_file: None,
        image,
        is_lone: bundle.is_empty(),
    }
}

fn list_ci_file_beside(bundle: &Path, files: &mut FileTable) -> Option<FileId> {
    let path = bundle.join("..").join(CI_FILE);
    if !path.is_file() {
        return None;
    }
    Some(files.add(path, CI_FILE.to_owned(), FileRole::AlwaysRead))
}

/// A tree has makefiles, templates and the like between its bundles, and those are passed over.
/// Catalog content there would be lost, so it is an error.
fn check_stray_file(entry: &WalkEntry, files: &mut FileTable, findings: &mut Findings) {
    let separate = "give each kind as a SOURCE of its own, or list this file in `.indexignore`";
    let (what, hint) = match entry.document_kind() {
        DocumentKind::Catalog => ("part of a file-based catalog", separate),
        DocumentKind::PackageManifest => ("a package manifest", separate),
        DocumentKind::Csv => (
            "a ClusterServiceVersion outside any bundle",
            "a bundle has both `manifests/` and `metadata/`; if this is not a bundle, list it in \
             `.indexignore`",
        ),
        DocumentKind::Template
        | DocumentKind::Custom
        | DocumentKind::ConfigMap
        | DocumentKind::Object
        | DocumentKind::Unknown => return,
    };
    let message = format!("this is {what}, in a tree of bundle folders");
    report_file(
        Code::MixedSource,
        files.mention(&entry.path),
        message,
        hint,
        findings,
    );
}
