//! Paths inside an image, which are kept relative to its root.

use std::path::{Component, Path, PathBuf};

use crate::model::names::Quoted;

/// Reduces a path to plain names below the root. As in a container, `..` stops at the root.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => normal.push(name),
            Component::ParentDir => {
                normal.pop();
            }
            Component::Prefix(_) | Component::RootDir | Component::CurDir => {}
        }
    }
    normal
}

/// Formats a path for a message, as a container would see it.
pub fn quoted(path: &Path) -> String {
    let absolute = Path::new("/").join(path);
    Quoted(&absolute.to_string_lossy()).to_string()
}
