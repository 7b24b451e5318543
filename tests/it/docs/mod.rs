//! Checks the README and the manual: their examples against the binary, and their links.

mod examples;
mod grpcurl;
mod links;

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Lists the files below a folder of the repository, without build output and hidden folders.
fn files_below(folder: &str) -> impl Iterator<Item = PathBuf> {
    let is_ours = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        let is_foreign = name.starts_with('.') || name == "target" || name == "node_modules";
        entry.depth() == 0 || entry.file_type().is_file() || !is_foreign
    };
    WalkDir::new(Path::new(ROOT).join(folder))
        .sort_by_file_name()
        .into_iter()
        .filter_entry(is_ours)
        .map(Result::unwrap)
        .filter(|entry| entry.file_type().is_file())
        .map(DirEntry::into_path)
}

/// Lists every Markdown file of the repository.
fn pages() -> Vec<PathBuf> {
    let pages: Vec<PathBuf> = files_below("")
        .filter(|path| path.extension().is_some_and(|extension| extension == "md"))
        .collect();
    assert!(pages.contains(&Path::new(ROOT).join("docs/tutorial.md")));
    pages
}
