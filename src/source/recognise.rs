//! Tells the kind of a local source from its content, and lists its files accordingly.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::folder::{self, Found, What};
use super::{BundleFolder, CONFIG_MAP_KEYS, Group, Kind, Listing};
use crate::check::{Code, Findings, Spot};
use crate::format::Sniffed;

/// Says how the bundles in the folders beside it are linked.
const CI_FILE: &str = "ci.yaml";

impl Listing {
    pub(super) fn add_file(&mut self, path: &Path, findings: &mut Findings) -> io::Result<()> {
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .into_owned();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        let kind = match database_kind(path)? {
            Some(kind) => Ok(kind),
            None => match Sniffed::file(File::open(path)?)? {
                Sniffed::ConfigMap => Ok(Kind::ConfigMap),
                Sniffed::Template => Ok(Kind::Template),
                Sniffed::Csv => Err((
                    "this is one manifest of a bundle, not a catalog",
                    "give the bundle's folder, which holds `manifests/` and `metadata/`",
                )),
                Sniffed::PackageManifest => Err((
                    "this is a package manifest, without its bundles",
                    "give the folder that holds it",
                )),
                Sniffed::Unknown
                    if ["db", "sqlite", "sqlite3"]
                        .iter()
                        .any(|known| extension == *known) =>
                {
                    Err((
                        "this is not an SQLite database",
                        "if it was downloaded or copied out of an image, fetch it again, and unpack it if it is an archive",
                    ))
                }
                _ => Ok(Kind::Documents),
            },
        };
        let origin = self.push(path.to_owned(), name, kind.unwrap_or(Kind::Mentioned));
        match kind {
            Ok(Kind::Documents) => {
                let message = "opm would refuse a single file as a catalog";
                findings.add(
                    Code::OpmRefuses,
                    origin,
                    Spot::Offset(0),
                    message,
                    "give opm the folder that holds it",
                );
            }
            Ok(_) => {}
            Err((message, hint)) => {
                findings.add(Code::UnknownSource, origin, Spot::Offset(0), message, hint)
            }
        }
        Ok(())
    }

    /// A folder that opm would serve has a `schema` in every file, and so is always a file-based catalog.
    pub(super) fn add_folder(
        &mut self,
        root: &Path,
        is_foreign: fn(&str) -> bool,
        findings: &mut Findings,
    ) -> io::Result<()> {
        let found = folder::walk(root, is_foreign);
        let files = || {
            found
                .iter()
                .filter(|found| matches!(found.what, Ok(What::File)))
        };
        let visible = || files().filter(|file| !is_hidden(&file.name));

        let bundles = bundle_prefixes(visible());
        let is_metadata = |file: &&Found| matches!(place_in_bundle(&file.name), Some((prefix, "metadata")) if bundles.contains(prefix));
        if visible()
            .find(is_metadata)
            .is_some_and(|file| !sniff(file).has_schema() && !sniff_is_empty(file))
        {
            self.add_bundles(root, &found, &bundles, findings);
            return Ok(());
        }
        let keys = CONFIG_MAP_KEYS.map(|key| files().find(|file| file.name == key));
        if keys[..2].iter().any(Option::is_some) && !files().any(|file| sniff(file).has_schema()) {
            let folder = self.mention(root).file.0;
            let keys = keys.map(|file| file.map(|file| self.push_found(file)));
            self.groups.push(Group::Volume { folder, keys });
            return Ok(());
        }

        let mut has_csv = false;
        for file in visible() {
            match sniff(file) {
                sniffed if sniffed.has_schema() => {
                    has_csv = false;
                    break;
                }
                Sniffed::PackageManifest => {
                    self.add_package_manifests(&found, findings);
                    return Ok(());
                }
                Sniffed::Csv => has_csv = true,
                Sniffed::ConfigMap if found.len() == 1 => {
                    return self.add_file(&file.path, findings);
                }
                Sniffed::Unknown
                    if found.len() == 1 && matches!(database_kind(&file.path), Ok(Some(_))) =>
                {
                    return self.add_file(&file.path, findings);
                }
                _ => {}
            }
        }
        if has_csv {
            let message = "this folder has a ClusterServiceVersion, but nothing that says which package it is in";
            let hint = "a bundle needs `metadata/annotations.yaml` beside `manifests/`, and package manifests need \
                        a readable file with `packageName` and `channels`";
            findings.add(
                Code::UnknownSource,
                self.mention(root),
                Spot::Offset(0),
                message,
                hint,
            );
            if !visible().any(|file| place_in_bundle(&file.name).is_some()) {
                // Reading them shows the fault in a package manifest that does not parse.
                self.add_package_manifests(&found, findings);
            }
        } else {
            folder::add(found, self, findings);
        }
        Ok(())
    }

    fn add_package_manifests(&mut self, found: &[Found], findings: &mut Findings) {
        let mut files = Vec::new();
        for found in found.iter().filter(|found| !is_hidden(&found.name)) {
            match &found.what {
                Ok(_) => files.push(self.push_found(found)),
                Err(error) => self.unreadable(&found.path, error, findings),
            }
        }
        self.groups.push(Group::PackageManifests(files));
    }

    fn add_bundles(
        &mut self,
        root: &Path,
        found: &[Found],
        prefixes: &HashSet<&str>,
        findings: &mut Findings,
    ) {
        let mut folders: BTreeMap<&str, BundleFolder> = BTreeMap::new();
        let mut ci_files = BTreeMap::new();
        for found in found.iter().filter(|found| !is_hidden(&found.name)) {
            let mut ancestors =
                std::iter::once(0).chain(found.name.match_indices('/').map(|(at, _)| at + 1));
            let prefix = ancestors.find_map(|end| prefixes.get(&found.name[..end]).copied());
            let place = place_in_bundle(&found.name).filter(|(own, _)| Some(*own) == prefix);
            let (parent, name) = found
                .name
                .split_at(found.name.rfind('/').map_or(0, |at| at + 1));
            match (&found.what, place) {
                (_, None) if prefix.is_some() => {}
                (Err(error), _) => self.unreadable(&found.path, error, findings),
                (Ok(_), Some((prefix, role))) => {
                    let file = self.push_found(found);
                    let folder = folders.entry(prefix).or_insert_with(|| {
                        let path = if prefix.is_empty() {
                            root.to_owned()
                        } else {
                            root.join(prefix.trim_end_matches('/'))
                        };
                        BundleFolder {
                            folder: self.mention(&path).file.0,
                            is_lone: prefix.is_empty(),
                            ..BundleFolder::default()
                        }
                    });
                    if role == "manifests" {
                        &mut folder.manifests
                    } else {
                        &mut folder.metadata
                    }
                    .push(file);
                }
                (Ok(_), None) if name.eq_ignore_ascii_case(CI_FILE) => {
                    ci_files.insert(parent, self.push_found(found));
                }
                (Ok(_), None) => self.check_stray(found, findings),
            }
        }
        for (prefix, mut folder) in folders {
            let parent = &prefix[..prefix
                .trim_end_matches('/')
                .rfind('/')
                .map_or(0, |at| at + 1)];
            folder.ci = ci_files.get(parent).copied();
            self.bundles.push(folder);
        }
    }

    /// Gives a lone bundle the `ci.yaml` beside its folder, if there is one.
    pub fn add_ci_file(&mut self, bundle: usize) {
        let path = self.files[self.bundles[bundle].folder as usize]
            .path
            .join("..")
            .join(CI_FILE);
        if self.bundles[bundle].is_lone && path.is_file() {
            self.bundles[bundle].ci =
                Some(self.push(path, CI_FILE.to_owned(), Kind::Grouped).file.0);
        }
    }

    /// A tree of bundles has makefiles, templates and the like between them. Catalog content there would be lost.
    fn check_stray(&mut self, file: &Found, findings: &mut Findings) {
        let apart = "give each kind as a SOURCE of its own, or list this file in `.indexignore`";
        let (what, hint) = match sniff(file) {
            Sniffed::Catalog => ("part of a file-based catalog", apart),
            Sniffed::PackageManifest => ("a package manifest", apart),
            Sniffed::Csv => (
                "a ClusterServiceVersion outside any bundle",
                "a bundle has both `manifests/` and `metadata/`; if this is none, list it in `.indexignore`",
            ),
            _ => return,
        };
        let origin = self.mention(&file.path);
        findings.add(
            Code::MixedSource,
            origin,
            Spot::Offset(0),
            format!("this is {what}, in a tree of bundle folders"),
            hint,
        );
    }

    fn push_found(&mut self, found: &Found) -> u32 {
        self.push(found.path.clone(), found.name.clone(), Kind::Grouped)
            .file
            .0
    }
}

/// A file that cannot be read is reported by whoever reads it in earnest.
fn sniff(file: &Found) -> Sniffed {
    File::open(&file.path)
        .and_then(Sniffed::file)
        .unwrap_or(Sniffed::Unknown)
}

fn sniff_is_empty(file: &Found) -> bool {
    file.path
        .metadata()
        .is_ok_and(|metadata| metadata.len() == 0)
}

fn is_hidden(name: &str) -> bool {
    name.starts_with('.') || name.contains("/.")
}

/// For a file right inside `manifests/` or `metadata/`: what comes before that folder, and which it is.
fn place_in_bundle(name: &str) -> Option<(&str, &'static str)> {
    let (folder, _) = name.rsplit_once('/')?;
    ["manifests", "metadata"].into_iter().find_map(|role| {
        folder
            .strip_suffix(role)
            .filter(|prefix| prefix.is_empty() || prefix.ends_with('/'))
            .map(|prefix| (prefix, role))
    })
}

fn bundle_prefixes<'a>(files: impl Iterator<Item = &'a Found>) -> HashSet<&'a str> {
    let places: HashSet<_> = files
        .filter_map(|file| place_in_bundle(&file.name))
        .collect();
    let is_whole = |prefix: &&str| {
        ["manifests", "metadata"]
            .iter()
            .all(|role| places.contains(&(*prefix, *role)))
    };
    places
        .iter()
        .map(|(prefix, _)| *prefix)
        .filter(is_whole)
        .collect()
}

/// SQLite keeps an application id in its header, which tells a snapshot from an `index.db`.
fn database_kind(path: &Path) -> io::Result<Option<Kind>> {
    let mut header = Vec::new();
    File::open(path)?.take(72).read_to_end(&mut header)?;
    let kind = if header.get(68..) == Some(b"opsh") {
        Kind::Snapshot
    } else {
        Kind::Index
    };
    Ok(header.starts_with(b"SQLite format 3\0").then_some(kind))
}
