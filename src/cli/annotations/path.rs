//! The path by which an annotation names a file.

use std::path::{Component, Path, PathBuf};

/// Writes a path from the working folder if it is below that, and with no `./`, since an
/// annotation is matched to a file of the repository by its text.
pub fn from_working_folder(file: &str) -> String {
    let path = Path::new(file);
    let working_folder = std::env::current_dir().unwrap_or_default();
    let relative = path.strip_prefix(working_folder).unwrap_or(path);
    let parts = relative.components();
    let cleaned: PathBuf = parts.filter(|part| *part != Component::CurDir).collect();
    let is_url = file.contains("://");
    if is_url || cleaned.as_os_str().is_empty() {
        return file.to_owned();
    }
    cleaned.to_string_lossy().into_owned()
}
