//! Provides a temporary folder that tests fill with files.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tempfile::TempDir;

/// A folder is removed, with all that it holds, when it is dropped.
pub struct Folder(TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// Makes a catalog of one JSON file, with a document on each line.
    pub fn of(documents: &[Value]) -> Self {
        let folder = Self::new();
        folder.write_json("catalog.json", documents);
        folder
    }

    /// Writes a file, and creates the folders that lead to it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Writes a JSON file with a document on each line.
    pub fn write_json(&self, name: &str, documents: &[Value]) -> &Self {
        let lines: String = documents
            .iter()
            .map(|document| format!("{document}\n"))
            .collect();
        self.write(name, lines)
    }

    pub fn join(&self, name: &str) -> PathBuf {
        self.path().join(name)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Returns the folder's path as a command-line argument.
    pub fn arg(&self) -> &str {
        self.path().to_str().unwrap()
    }

    /// Lists the names directly inside the folder, sorted.
    pub fn names(&self) -> Vec<String> {
        let mut names: Vec<String> = fs::read_dir(self.path())
            .unwrap()
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.sort();
        names
    }
}
