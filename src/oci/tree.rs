//! An image's file system, as names in memory. Links are followed here, where they cannot lead out
//! of the image.

use std::collections::{BTreeMap, HashMap};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use super::error::{ContentError, Error};
use super::layer::{EntryKind, LayerEntry};
use super::limits::{MAX_LINKS, MAX_PATH_DEPTH, NameCounter};
use super::stash::StashId;

/// An entry named `.wh.NAME` hides `NAME` of the lower layers.
const WHITEOUT_PREFIX: &[u8] = b".wh.";
/// An entry with this name hides all that the lower layers have in its folder.
const OPAQUE_WHITEOUT: &str = ".wh..wh..opq";
/// A path may have this many components left to follow, those of link targets included.
const MAX_PENDING_COMPONENTS: usize = 2 * MAX_PATH_DEPTH;

/// The paths that an image has, once its layers are laid over each other.
pub struct FileTree {
    root: Inode,
    names: NameCounter,
}

enum Inode {
    Folder(Children),
    File(StashId),
    Link(PathBuf),
    /// A device or a pipe.
    Special,
}

type Children = BTreeMap<OsString, Inode>;

/// What is at or below some paths, by the names that it has there.
#[derive(Default)]
pub(super) struct Listing {
    pub files: Vec<(PathBuf, StashId)>,
    /// These are the devices, the pipes and the links that lead nowhere.
    pub unreadable: Vec<PathBuf>,
}

/// The place that a path leads to.
struct Resolved<'a> {
    /// This path passes through no links.
    path: PathBuf,
    inode: Option<&'a Inode>,
}

impl FileTree {
    pub(super) fn new() -> Self {
        Self {
            root: Inode::Folder(Children::new()),
            names: NameCounter::default(),
        }
    }

    pub fn is_file(&self, path: &Path) -> bool {
        matches!(self.get(path), Some(Inode::File(_)))
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        matches!(self.get(path), Some(Inode::Folder(_)))
    }

    /// Lays a layer over the tree. Its whiteouts hide only what lower layers hold, wherever they
    /// stand in it.
    pub(super) fn apply(&mut self, entries: Vec<LayerEntry>) -> Result<(), Error> {
        self.apply_whiteouts(&entries)?;
        for entry in entries {
            if hidden_name(&entry.path).is_none() {
                self.insert(&entry.path, entry.kind)?;
            }
        }
        Ok(())
    }

    /// Removes what a layer hides. A whiteout must not follow a link that its own layer hides or
    /// replaces, or it would hide what the link led to.
    fn apply_whiteouts(&mut self, entries: &[LayerEntry]) -> Result<(), Error> {
        let mut whiteouts = Vec::new();
        let mut replacements = HashMap::new();
        for entry in entries {
            let path = entry.path.as_path();
            if let Some(hidden) = hidden_name(path) {
                whiteouts.push((path.components().count(), path, hidden));
            } else if path.file_name().is_some() {
                replacements.insert(path, &entry.kind);
            }
        }
        // The outer ones come first, since they may hide a link on the way to the inner ones.
        whiteouts.sort_by_key(|&(depth, ..)| depth);
        for (depth, path, hidden) in whiteouts {
            if depth > MAX_PENDING_COMPONENTS {
                return Err(too_long(path).into());
            }
            if !self.make_folders_above(path, &mut replacements)? {
                continue;
            }
            let siblings = self.parent_of(path)?;
            if path.ends_with(OPAQUE_WHITEOUT) {
                siblings.clear();
            } else {
                siblings.remove(hidden);
            }
        }
        Ok(())
    }

    /// Makes the folders that a layer has above a whiteout, and takes them out of `replacements`.
    /// Returns false if the layer has something else there, which hides all below it anyway.
    fn make_folders_above(
        &mut self,
        whiteout: &Path,
        replacements: &mut HashMap<&Path, &EntryKind>,
    ) -> Result<bool, Error> {
        let ancestors: Vec<_> = whiteout.ancestors().skip(1).collect();
        for ancestor in ancestors.into_iter().rev() {
            match replacements.get(ancestor) {
                Some(EntryKind::Folder) => {
                    replacements.remove(ancestor);
                    let name = ancestor.file_name().unwrap_or_default();
                    if let Some(inode) = self.parent_of(ancestor)?.get_mut(name) {
                        inode.make_folder();
                    }
                }
                Some(_) => return Ok(false),
                None => {}
            }
        }
        Ok(true)
    }

    /// Lists what is at or below some paths.
    pub(super) fn list(&self, roots: &[PathBuf]) -> Result<Listing, Error> {
        let mut listing = Listing::default();
        // Links to folders can multiply the names, so they are counted again.
        let mut names = NameCounter::default();
        let mut pending = roots.to_vec();
        while let Some(path) = pending.pop() {
            names.add(path.as_os_str().len())?;
            let resolved = self.resolve(&path).ok_or_else(|| too_long(&path))?;
            match resolved.inode {
                Some(Inode::File(id)) => listing.files.push((path, *id)),
                Some(Inode::Folder(children)) => {
                    pending.extend(children.keys().map(|name| path.join(name)));
                }
                Some(Inode::Link(_) | Inode::Special) | None => listing.unreadable.push(path),
            }
        }
        Ok(listing)
    }

    fn insert(&mut self, path: &Path, kind: EntryKind) -> Result<(), Error> {
        let Some(name) = path.file_name() else {
            return Ok(());
        };
        let mut name_bytes = name.len();
        let inode = match kind {
            EntryKind::Folder => Inode::Folder(Children::new()),
            EntryKind::File(id) => Inode::File(id),
            EntryKind::Symlink(target) => {
                name_bytes += target.as_os_str().len();
                Inode::Link(target)
            }
            EntryKind::HardLink(target) => self.hard_link_to(&target),
            EntryKind::Special => Inode::Special,
        };
        self.names.add(name_bytes)?;
        let siblings = self.parent_of(path)?;
        // A folder that is laid over another keeps what that one holds.
        let is_merged = inode.is_folder() && siblings.get(name).is_some_and(Inode::is_folder);
        if !is_merged {
            siblings.insert(name.to_owned(), inode);
        }
        Ok(())
    }

    /// A hard link keeps the file that its target has now, whatever later layers do to that name.
    fn hard_link_to(&self, target: &Path) -> Inode {
        if let Some(Inode::File(id)) = self.get(target) {
            Inode::File(*id)
        } else {
            Inode::Link(Path::new("/").join(target))
        }
    }

    /// Returns the folder that holds a path, and makes it if need be.
    fn parent_of(&mut self, path: &Path) -> Result<&mut Children, Error> {
        let parent = path.parent().unwrap_or(path);
        let parent = self.resolve(parent).ok_or_else(|| too_long(path))?.path;
        let mut children = self.root.make_folder();
        for name in &parent {
            if !children.contains_key(name) {
                self.names.add(name.len())?;
            }
            children = children
                .entry(name.to_owned())
                .or_insert_with(|| Inode::Folder(Children::new()))
                .make_folder();
        }
        Ok(children)
    }

    fn get(&self, path: &Path) -> Option<&Inode> {
        self.resolve(path)?.inode
    }

    /// Follows a path and the links on it. Returns `None` if the way is over a limit.
    fn resolve(&self, path: &Path) -> Option<Resolved<'_>> {
        // The next component to follow is the last.
        let mut pending: Vec<Component<'_>> = path.components().rev().collect();
        // Each name from the root to the current place, with what is there.
        let mut trail: Vec<(&OsStr, Option<&Inode>)> = Vec::new();
        let mut links = 0;
        while let Some(component) = pending.pop() {
            match component {
                Component::RootDir => trail.clear(),
                Component::ParentDir => {
                    trail.pop();
                }
                Component::Normal(name) => {
                    let current = trail.last().map_or(Some(&self.root), |&(_, inode)| inode);
                    let child = current.and_then(|inode| inode.child(name));
                    if let Some(Inode::Link(target)) = child {
                        links += 1;
                        let components = target.components().rev();
                        pending.extend(components.take(MAX_PENDING_COMPONENTS + 1));
                    } else {
                        trail.push((name, child));
                    }
                }
                Component::Prefix(_) | Component::CurDir => {}
            }
            if links > MAX_LINKS
                || trail.len() > MAX_PATH_DEPTH
                || pending.len() > MAX_PENDING_COMPONENTS
            {
                return None;
            }
        }
        Some(Resolved {
            path: trail.iter().map(|&(name, _)| name).collect(),
            inode: trail.last().map_or(Some(&self.root), |&(_, inode)| inode),
        })
    }
}

impl Inode {
    fn is_folder(&self) -> bool {
        matches!(self, Self::Folder(_))
    }

    fn child(&self, name: &OsStr) -> Option<&Self> {
        match self {
            Self::Folder(children) => children.get(name),
            Self::File(_) | Self::Link(_) | Self::Special => None,
        }
    }

    /// Returns a folder's children. Anything else is replaced by a folder first, as happens when a
    /// layer has a path through it.
    fn make_folder(&mut self) -> &mut Children {
        match self {
            Self::Folder(children) => children,
            Self::File(_) | Self::Link(_) | Self::Special => {
                *self = Self::Folder(Children::new());
                self.make_folder()
            }
        }
    }
}

/// Returns the name that a whiteout hides, or `None` if the path is no whiteout.
fn hidden_name(path: &Path) -> Option<&OsStr> {
    let name = path.file_name()?.as_bytes().strip_prefix(WHITEOUT_PREFIX)?;
    Some(OsStr::from_bytes(name))
}

fn too_long(path: &Path) -> ContentError {
    let path = path.to_owned();
    ContentError::PathTooLong { path }
}
