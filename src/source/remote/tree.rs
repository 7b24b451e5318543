//! An image's file system as names in memory. Links are followed here, where they cannot lead out of the image.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

use super::Cause;
use super::layer::{ENTRIES, Entry, FileId, Kind, NAME_BYTES, quoted, too_many_names};

const DEPTH: usize = 128;
/// How many links one path may pass through, as in Linux.
const LINKS: usize = 40;

type Folder = BTreeMap<OsString, Node>;

pub enum Node {
    Folder(Folder),
    File(FileId),
    Link(PathBuf),
    Special,
}

pub struct Tree {
    root: Node,
    budget: Budget,
}

#[derive(Default)]
struct Budget {
    names: usize,
    bytes: usize,
}

impl Budget {
    fn spend(&mut self, name: &OsStr) -> Result<(), Cause> {
        self.names += 1;
        self.bytes += name.len();
        if self.names > ENTRIES || self.bytes > NAME_BYTES {
            Err(too_many_names())
        } else {
            Ok(())
        }
    }
}

impl Default for Tree {
    fn default() -> Self {
        Self {
            root: Node::Folder(Folder::new()),
            budget: Budget::default(),
        }
    }
}

impl Tree {
    /// Lays a layer over the tree. Its whiteouts hide only what lower layers hold, wherever they stand in it.
    pub fn apply(&mut self, entries: Vec<Entry>) -> Result<(), Cause> {
        let (whiteouts, additions): (Vec<_>, Vec<_>) = entries
            .into_iter()
            .partition(|entry| hidden(entry).is_some());
        for whiteout in &whiteouts {
            let folder = self.folder_of(&whiteout.path)?;
            match hidden(whiteout).unwrap_or_default() {
                b".wh..opq" => folder.clear(),
                name => _ = folder.remove(OsStr::from_bytes(name)),
            }
        }
        for Entry { path, kind } in additions {
            let Some(name) = path.file_name() else {
                continue;
            };
            let node = match kind {
                Kind::Folder => Node::Folder(Folder::new()),
                Kind::File { id, .. } => Node::File(id),
                Kind::Symlink(target) => {
                    self.budget.bytes += target.as_os_str().len();
                    Node::Link(target)
                }
                Kind::HardLink(target) => match self.get(&target) {
                    Some(Node::File(id)) => Node::File(*id),
                    _ => Node::Link(Path::new("/").join(target)),
                },
                Kind::Special => Node::Special,
            };
            self.budget.spend(name)?;
            let folder = self.folder_of(&path)?;
            if !matches!(
                (folder.get(name), &node),
                (Some(Node::Folder(_)), Node::Folder(_))
            ) {
                folder.insert(name.to_owned(), node);
            }
        }
        Ok(())
    }

    /// The folder that holds a path, made if need be.
    fn folder_of(&mut self, path: &Path) -> Result<&mut Folder, Cause> {
        let parent = path.parent().unwrap_or(path);
        let (real, _) = self.resolve(parent).ok_or_else(|| endless(path))?;
        let mut node = &mut self.root;
        for name in &real {
            let folder = node.as_folder();
            if !folder.contains_key(name) {
                self.budget.spend(name)?;
            }
            node = folder.entry(name.to_owned()).or_insert(Node::Special);
        }
        Ok(node.as_folder())
    }

    /// What a path leads to.
    pub fn get(&self, path: &Path) -> Option<&Node> {
        self.resolve(path)?.1
    }

    /// The same place by a path with no links in it, and what is there. `None` if the way is too long.
    fn resolve(&self, path: &Path) -> Option<(PathBuf, Option<&Node>)> {
        let mut pending: Vec<Component<'_>> = path.components().rev().collect();
        let (mut real, mut nodes, mut links) = (PathBuf::new(), Vec::new(), 0);
        let here = |nodes: &[Option<_>]| nodes.last().copied().unwrap_or(Some(&self.root));
        while let Some(component) = pending.pop() {
            match component {
                Component::RootDir => (real, nodes) = (PathBuf::new(), Vec::new()),
                Component::ParentDir => _ = (real.pop(), nodes.pop()),
                Component::Normal(name) => {
                    let child = if let Some(Node::Folder(folder)) = here(&nodes) {
                        folder.get(name)
                    } else {
                        None
                    };
                    if let Some(Node::Link(target)) = child {
                        links += 1;
                        pending.extend(target.components().rev().take(2 * DEPTH + 1));
                    } else {
                        real.push(name);
                        nodes.push(child);
                    }
                }
                _ => {}
            }
            if links > LINKS || nodes.len() > DEPTH || pending.len() > 2 * DEPTH {
                return None;
            }
        }
        Some((real, here(&nodes)))
    }

    /// Each file at or below some paths, by the name that it has there.
    pub fn files_under(&self, roots: &[PathBuf]) -> Result<Vec<(PathBuf, FileId)>, Cause> {
        let (mut files, mut budget, mut pending) = (Vec::new(), Budget::default(), roots.to_vec());
        while let Some(path) = pending.pop() {
            budget.spend(path.as_os_str())?;
            match self.resolve(&path).ok_or_else(|| endless(&path))?.1 {
                Some(Node::File(id)) => files.push((path, *id)),
                Some(Node::Folder(folder)) => {
                    pending.extend(folder.keys().map(|name| path.join(name)))
                }
                _ => {
                    return Err(Cause::Content(format!(
                        "{} is a device, a pipe or a link to something that the image lacks; \
                         put a file in its place or remove it, and build the image again",
                        quoted(&path)
                    )));
                }
            }
        }
        Ok(files)
    }
}

impl Node {
    /// A path through something that is no folder replaces it with one.
    fn as_folder(&mut self) -> &mut Folder {
        match self {
            Self::Folder(folder) => folder,
            other => {
                *other = Self::Folder(Folder::new());
                other.as_folder()
            }
        }
    }
}

/// The name that a whiteout hides.
fn hidden(entry: &Entry) -> Option<&[u8]> {
    entry.path.file_name()?.as_bytes().strip_prefix(b".wh.")
}

fn endless(path: &Path) -> Cause {
    Cause::Content(format!(
        "{} is over {DEPTH} folders deep or passes through over {LINKS} links, which may form a loop; \
         remove it, and build the image again",
        quoted(path)
    ))
}
