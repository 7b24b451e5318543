//! Walks a folder: every file at any depth, in name order, less what `.indexignore` excludes.

use std::fs::{self, File, FileType};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::indexignore::{self, IgnoreRules};
use crate::format::{DocumentKind, utf8};

/// Kubernetes mounts a volume as a hidden folder, this link to it, and for each item a link that
/// leads through this one.
const VOLUME_LINK: &str = "..data";
const MAX_INDEXIGNORE_MIB: u64 = 1;

/// Picks out the names of files and folders that are never part of a catalog.
type IsForeign = fn(&str) -> bool;

/// Something that a walk has found.
pub(super) struct WalkEntry {
    pub path: PathBuf,
    /// This is the path below the root of the walk.
    pub name: String,
    /// An error says why the entry cannot be part of a catalog.
    pub kind: io::Result<EntryKind>,
}

pub(super) enum EntryKind {
    File,
    /// The entry is the `..data` link of a mounted volume.
    VolumeLink,
}

impl WalkEntry {
    pub fn is_file(&self) -> bool {
        matches!(self.kind, Ok(EntryKind::File))
    }

    /// Tells whether its name, or that of a folder above it, starts with a dot.
    pub fn is_hidden(&self) -> bool {
        self.name.starts_with('.') || self.name.contains("/.")
    }

    /// Looks at the start of the file. If that fails, the file's reader will report it.
    pub fn document_kind(&self) -> DocumentKind {
        let kind = File::open(&self.path).and_then(DocumentKind::of_file);
        kind.unwrap_or(DocumentKind::Unknown)
    }
}

pub(super) fn walk(root: &Path, is_foreign: IsForeign) -> Vec<WalkEntry> {
    let Walker {
        mut entries, rules, ..
    } = Walker::run(root, is_foreign);
    // The rules apply once all are known, since an `.indexignore` also governs the names that sort
    // before its own.
    entries.retain(|entry| !rules.excludes(&entry.name));
    entries
}

/// Returns the path of everything that a walk finds, whether or not it can be read.
pub(super) fn paths(root: &Path, is_foreign: IsForeign) -> Vec<PathBuf> {
    let entries = walk(root, is_foreign);
    entries.into_iter().map(|entry| entry.path).collect()
}

/// Tells whether `.indexignore` hides a name below the root. No such file need exist.
pub fn is_ignored(root: &Path, name: &str, is_foreign: IsForeign) -> bool {
    ignore_rules(root, is_foreign).excludes(name)
}

/// Returns the rules of every `.indexignore` below the root.
pub(super) fn ignore_rules(root: &Path, is_foreign: IsForeign) -> IgnoreRules {
    Walker::run(root, is_foreign).rules
}

struct Walker {
    rules: IgnoreRules,
    entries: Vec<WalkEntry>,
    is_foreign: IsForeign,
}

/// An item of a folder, with any link not yet followed.
struct Child {
    path: PathBuf,
    file_type: FileType,
}

impl Walker {
    fn run(root: &Path, is_foreign: IsForeign) -> Self {
        let mut walker = Self {
            rules: IgnoreRules::default(),
            entries: Vec::new(),
            is_foreign,
        };
        walker.visit(root, "", false);
        walker
    }

    /// Walks one folder. `prefix` is its name below the root, which ends in a slash unless it is
    /// empty. A volume inside a volume is not recognised, so that links cannot lead in a circle.
    fn visit(&mut self, folder: &Path, prefix: &str, is_in_volume: bool) {
        let children = match sorted_children(folder) {
            Ok(children) => children,
            Err(error) => {
                self.add(folder, prefix.to_owned(), Err(error));
                return;
            }
        };
        let is_volume = !is_in_volume && children.iter().any(Child::is_volume_link);
        for child in children {
            let file_name = child.path.file_name().unwrap_or_default().to_string_lossy();
            let name = format!("{prefix}{file_name}");
            if is_volume && file_name == VOLUME_LINK {
                self.add(&child.path, name, Ok(EntryKind::VolumeLink));
                continue;
            }
            if (is_volume && file_name.starts_with("..")) || (self.is_foreign)(&file_name) {
                continue;
            }
            let target = match child.target_type() {
                Ok(target) => target,
                Err(error) => {
                    self.add(&child.path, name, Err(error));
                    continue;
                }
            };
            let is_volume_item = is_volume && child.leads_through_volume_link();
            if target.is_dir() && (child.file_type.is_dir() || is_volume_item) {
                self.visit(
                    &child.path,
                    &format!("{name}/"),
                    is_in_volume || is_volume_item,
                );
            } else if target.is_file() && file_name == indexignore::FILE_NAME {
                if let Err(error) = self.read_rules(&child.path, prefix) {
                    // The entry gets no name, so that no rule can hide the error.
                    self.add(&child.path, String::new(), Err(error));
                    return;
                }
            } else {
                self.add(&child.path, name, entry_kind(target));
            }
        }
    }

    fn add(&mut self, path: &Path, name: String, kind: io::Result<EntryKind>) {
        let path = path.to_owned();
        self.entries.push(WalkEntry { path, name, kind });
    }

    fn read_rules(&mut self, path: &Path, prefix: &str) -> io::Result<()> {
        let limit = MAX_INDEXIGNORE_MIB << 20;
        let mut bytes = Vec::new();
        utf8(File::open(path)?)
            .take(limit + 1)
            .read_to_end(&mut bytes)?;
        if bytes.len() as u64 > limit {
            let message = format!("it is over the size limit of {MAX_INDEXIGNORE_MIB} MiB");
            return Err(io::Error::other(message));
        }
        self.rules.add(prefix, &String::from_utf8_lossy(&bytes));
        Ok(())
    }
}

impl Child {
    fn is_volume_link(&self) -> bool {
        self.file_type.is_symlink() && self.path.ends_with(VOLUME_LINK)
    }

    fn leads_through_volume_link(&self) -> bool {
        let target = self.path.read_link();
        target.is_ok_and(|target| target.starts_with(VOLUME_LINK))
    }

    /// Returns its type once any links are followed.
    fn target_type(&self) -> io::Result<FileType> {
        if self.file_type.is_symlink() {
            Ok(self.path.metadata()?.file_type())
        } else {
            Ok(self.file_type)
        }
    }
}

/// Classifies what the walk does not enter.
fn entry_kind(target: FileType) -> io::Result<EntryKind> {
    if target.is_file() {
        Ok(EntryKind::File)
    } else if target.is_dir() {
        Err(io::Error::other(
            "it is a link to a folder, and those are not followed",
        ))
    } else {
        Err(io::Error::other(
            "it is a pipe, socket or device, not a file",
        ))
    }
}

fn sorted_children(folder: &Path) -> io::Result<Vec<Child>> {
    let mut children = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        children.push(Child {
            path: entry.path(),
            file_type: entry.file_type()?,
        });
    }
    children.sort_by(|a, b| a.path.as_os_str().cmp(b.path.as_os_str()));
    Ok(children)
}
