//! Finds and reads the settings files of Podman and Docker.

use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use crate::format::utf8;

/// This folder holds the system's settings for Podman and CRI-O.
pub const SYSTEM_FOLDER: &str = "/etc/containers";
/// This folder holds the distribution's defaults, which the system's settings override.
pub const VENDOR_FOLDER: &str = "/usr/share/containers";

/// Returns the folder of the user's own settings for Podman.
pub fn user_folder() -> Option<PathBuf> {
    let config_folder = path_from_env("XDG_CONFIG_HOME").or_else(|| in_home(".config"))?;
    Some(config_folder.join("containers"))
}

/// Returns the ID of the user that this process runs as, unless `/proc` is not mounted.
pub fn user_id() -> Option<u32> {
    Some(Path::new("/proc/self").metadata().ok()?.uid())
}

pub fn in_home(name: &str) -> Option<PathBuf> {
    Some(path_from_env("HOME")?.join(name))
}

/// Returns the path in an environment variable, unless that is unset or empty.
pub fn path_from_env(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable)
        .filter(|value| !value.is_empty())
        .map(PathBuf::from)
}

/// Returns the text of a settings file, or `None` if there is no such file.
pub fn read(path: &Path) -> io::Result<Option<String>> {
    match File::open(path) {
        Ok(file) => io::read_to_string(utf8(file)).map(Some),
        Err(error) => match error.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => Ok(None),
            _ => Err(error),
        },
    }
}

/// Lists the files of a folder that have an extension, in name order. A folder that cannot be read
/// has none.
pub fn files_with_extension(folder: &Path, extension: &str) -> Vec<PathBuf> {
    let Ok(entries) = folder.read_dir() else {
        return Vec::new();
    };
    let mut files: Vec<_> = entries
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.extension().is_some_and(|found| found == extension))
        .collect();
    files.sort();
    files
}
