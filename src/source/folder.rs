//! The walk of a catalog folder: every file at any depth, by name, less what `.indexignore` excludes.

use std::fs::{self, FileType};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::indexignore::{FILE_NAME, Rules};
use super::{Kind, Listing};
use crate::check::{Code, Findings, Spot};

/// Kubernetes mounts a volume as a hidden folder, this link to it, and a link through that for each file.
const VOLUME_LINK: &str = "..data";

/// Lists a folder as a file-based catalog.
pub(super) fn list(
    root: &Path,
    is_foreign: fn(&str) -> bool,
    listing: &mut Listing,
    findings: &mut Findings,
) {
    add(walk(root, is_foreign), listing, findings);
}

pub(super) fn walk(root: &Path, is_foreign: fn(&str) -> bool) -> Vec<Found> {
    let mut walk = Walk {
        rules: Rules::default(),
        found: Vec::new(),
        is_foreign,
    };
    walk.folder(root, "", false);
    // Rules apply once all are known: a `.indexignore` also governs names that sort before its own.
    walk.found.retain(|found| !walk.rules.excludes(&found.name));
    walk.found
}

/// Whether `.indexignore` hides a name below the root, which need not exist.
pub fn is_ignored(root: &Path, name: &str, is_foreign: fn(&str) -> bool) -> bool {
    let mut walk = Walk {
        rules: Rules::default(),
        found: Vec::new(),
        is_foreign,
    };
    walk.folder(root, "", false);
    walk.rules.excludes(name)
}

pub(super) fn add(found: Vec<Found>, listing: &mut Listing, findings: &mut Findings) {
    for Found { path, name, what } in found {
        match what {
            Ok(What::File) => drop(listing.push(path, name, Kind::Documents)),
            Ok(What::VolumeLink) => {
                let message = "opm would refuse this mounted volume, for its link to a folder";
                let hint = "add a key `.indexignore` that holds `..*`";
                findings.add(
                    Code::OpmRefuses,
                    listing.mention(&path),
                    Spot::Offset(0),
                    message,
                    hint,
                );
            }
            Err(error) => listing.unreadable(&path, &error, findings),
        }
    }
}

struct Walk {
    rules: Rules,
    found: Vec<Found>,
    is_foreign: fn(&str) -> bool,
}

pub(super) struct Found {
    pub path: PathBuf,
    pub name: String,
    pub what: io::Result<What>,
}

pub(super) enum What {
    File,
    VolumeLink,
}

impl Walk {
    /// `prefix` is the folder's name below the root, with a slash after it unless it is the root.
    fn folder(&mut self, folder: &Path, prefix: &str, is_in_volume: bool) {
        let children = match children(folder) {
            Ok(children) => children,
            Err(error) => {
                return self.found.push(Found {
                    path: folder.to_owned(),
                    name: prefix.to_owned(),
                    what: Err(error),
                });
            }
        };
        let is_volume = !is_in_volume
            && children
                .iter()
                .any(|(path, kind)| kind.is_symlink() && path.ends_with(VOLUME_LINK));
        for (path, kind) in children {
            let own_name = path.file_name().unwrap_or_default().to_string_lossy();
            let name = format!("{prefix}{own_name}");
            let target = if kind.is_symlink() {
                path.metadata().map(|target| target.file_type())
            } else {
                Ok(kind)
            };
            let is_volume_item = is_volume
                && path
                    .read_link()
                    .is_ok_and(|target| target.starts_with(VOLUME_LINK));
            let what = match target {
                _ if is_volume && own_name == VOLUME_LINK => Ok(What::VolumeLink),
                _ if (is_volume && own_name.starts_with("..")) || (self.is_foreign)(&own_name) => {
                    continue;
                }
                Ok(target) if target.is_dir() && (kind.is_dir() || is_volume_item) => {
                    self.folder(&path, &format!("{name}/"), is_in_volume || is_volume_item);
                    continue;
                }
                Ok(target) if target.is_dir() => Err(io::Error::other(
                    "it is a link to a folder, and those are not followed",
                )),
                Ok(target) if !target.is_file() => Err(io::Error::other(
                    "it is a pipe, socket or device, not a file",
                )),
                Ok(_) if own_name == FILE_NAME => match self.read_rules(&path, prefix) {
                    Ok(()) => continue,
                    // It has no name, so that no rule can hide the error.
                    Err(error) => {
                        return self.found.push(Found {
                            path,
                            name: String::new(),
                            what: Err(error),
                        });
                    }
                },
                Ok(_) => Ok(What::File),
                Err(error) => Err(error),
            };
            self.found.push(Found { path, name, what });
        }
    }

    fn read_rules(&mut self, path: &Path, prefix: &str) -> io::Result<()> {
        const LIMIT: u64 = 1 << 20;
        let mut bytes = Vec::new();
        if crate::format::utf8(fs::File::open(path)?)
            .take(LIMIT + 1)
            .read_to_end(&mut bytes)? as u64
            > LIMIT
        {
            return Err(io::Error::other("it is over the size limit of 1 MiB"));
        }
        self.rules.add(prefix, &String::from_utf8_lossy(&bytes));
        Ok(())
    }
}

fn children(folder: &Path) -> io::Result<Vec<(PathBuf, FileType)>> {
    let entries = fs::read_dir(folder)?
        .map(|entry| entry.and_then(|entry| Ok((entry.path(), entry.file_type()?))));
    let mut children = entries.collect::<io::Result<Vec<_>>>()?;
    children.sort_by(|a, b| a.0.as_os_str().cmp(b.0.as_os_str()));
    Ok(children)
}

/// Returns the path of everything that a walk finds, whether or not it can be read.
#[allow(dead_code)] // TRANSITIONAL
pub(super) fn paths(root: &Path, is_foreign: fn(&str) -> bool) -> Vec<PathBuf> {
    let entries = walk(root, is_foreign);
    entries.into_iter().map(|entry| entry.path).collect()
}
